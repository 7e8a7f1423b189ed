//! Group commit: the writes that are waiting for a study share one transaction, and so one wait for the disk.
//!
//! A task of its own makes the commit, so a client that vanishes cannot interrupt it.

use std::any::Any;
use std::collections::{BTreeMap, HashSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use asktell_api::Trial;
use asktell_store::{Commit, Head, Key, Reply, StudyLock};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use super::cache::{Live, StateGuard};
use super::draft::Draft;
use super::results::ENOUGH_TO_JUDGE;
use super::{Caller, Service, replay, unless_panic};
use crate::deadline::{LONG_SILENCE, SILENCE, answered, answered_within};
use crate::error::{Error, Result};
use crate::pool::blocking_if;

/// What a write answers. It is stored under the request's idempotency key.
pub(crate) trait Answer: Serialize + DeserializeOwned + Send + 'static {
    /// The trials in it that may be new. They get their ids when the draft is stored.
    fn trials(&mut self) -> &mut [Trial] {
        &mut []
    }

    /// What is stored of it.
    fn document(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }
}

impl Answer for () {}

trait AnyAnswer: Any + Send {
    fn trials(&mut self) -> &mut [Trial];
    fn document(&self) -> String;
}

impl<A: Answer> AnyAnswer for A {
    fn trials(&mut self) -> &mut [Trial] {
        Answer::trials(self)
    }

    fn document(&self) -> String {
        Answer::document(self).expect("answers have only text for keys")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Weight {
    /// It touches a few trials, and shares its transaction.
    Light,
    /// It has a transaction to itself, and is drafted off the async runtime.
    Heavy,
}

type Operation = Box<dyn Fn(&mut Draft) -> Result<Box<dyn AnyAnswer>> + Send + Sync>;

/// One write, waiting.
pub(super) struct Job {
    task: Task,
    weight: Weight,
    done: oneshot::Sender<Result<Done>>,
}

struct Task {
    operation: Operation,
    actor: Option<String>,
    key: Option<Key>,
}

enum Done {
    Now(Box<dyn AnyAnswer>),
    Before(Reply),
}

impl Job {
    pub(super) fn new<A: Answer, F: Fn(&mut Draft) -> Result<A> + Send + Sync + 'static>(
        actor: Option<String>,
        key: Option<Key>,
        weight: Weight,
        operation: Arc<F>,
    ) -> (Self, impl Future<Output = Result<A>> + use<A, F>) {
        let (done, outcome) = oneshot::channel();
        let operation: Operation = Box::new(move |draft| Ok(Box::new(operation(draft)?)));
        let job = Self { task: Task { operation, actor, key: key.clone() }, weight, done };
        let answer = async move {
            match outcome.await.map_err(|_| Error::Internal)?? {
                Done::Now(answer) => {
                    Ok(*(answer as Box<dyn Any>).downcast().expect("the operation made an A"))
                }
                Done::Before(reply) => replay(&reply, key.as_ref()),
            }
        };
        (job, answer)
    }
}

impl Service {
    /// Runs `operation` under the study's lock, and answers once its changes are on disk.
    /// If it fails, nothing of it is stored. If `key` was used before, it does not run.
    pub(crate) async fn write<A: Answer>(
        &self,
        name: &str,
        caller: &Caller,
        key: Option<Key>,
        weight: Weight,
        operation: impl Fn(&mut Draft) -> Result<A> + Send + Sync + 'static,
    ) -> Result<A> {
        let operation = Arc::new(operation);
        self.with_live(name, |live| {
            let (job, answer) = Job::new(caller.actor.clone(), key.clone(), weight, operation.clone());
            let submitted = self.submit(&live, [job]);
            async move { submitted.map(|()| answer)?.await }
        })
        .await
    }

    /// Light jobs with different keys that are submitted together are committed together.
    pub(super) fn submit(&self, live: &Arc<Live>, jobs: impl IntoIterator<Item = Job>) -> Result<()> {
        if live.writes.push(jobs)? {
            self.commits.spawn(self.clone().serve_writes(live.clone()));
        }
        Ok(())
    }

    async fn serve_writes(self, live: Arc<Live>) {
        while live.writes.has_work() {
            // The lock comes first, so that whatever arrives while it is awaited joins the group.
            let locked = unless_panic(answered(self.lock(&live))).await;
            let group = live.writes.with(next_group);
            let heavy = group.iter().any(|job| job.weight == Weight::Heavy);
            let (tasks, waiting): (Vec<_>, Vec<_>) =
                group.into_iter().map(|job| (job.task, job.done)).unzip();
            let limit = if heavy { LONG_SILENCE } else { SILENCE };
            let commit = async { self.commit_group(&live, locked?, tasks, heavy).await };
            let outcomes = unless_panic(answered_within(limit, commit))
                .await
                .unwrap_or_else(|error| waiting.iter().map(|_| Err(error.clone())).collect());
            for (done, outcome) in waiting.into_iter().zip(outcomes) {
                done.send(outcome).ok();
            }
        }
    }

    async fn commit_group(
        &self,
        live: &Arc<Live>,
        (mut lock, state): (StudyLock, StateGuard),
        tasks: Vec<Task>,
        heavy: bool,
    ) -> Result<Vec<Result<Done>>> {
        if heavy {
            lock.allow_pauses(LONG_SILENCE).await?;
        }
        let keys: Vec<_> = tasks.iter().filter_map(|task| Some(task.key.as_ref()?.name.as_str())).collect();
        let earlier = lock.replies(&keys).await?;
        let (before, stored) = (lock.head().clone(), state.trials.len() as u64);
        let head = before.clone();
        let mut group = blocking_if(heavy, move || Group::draft(state, head, tasks, earlier)).await??;

        let ids =
            lock.add(group.changed.range(stored + 1..).map(|(_, trial)| trial.clone()).collect()).await?;
        let group = blocking_if(heavy, move || {
            group.finish(stored, &ids);
            group
        });
        let Group { commit, changed, outcomes } = group.await?;
        if commit.head != before || !commit.replies.is_empty() {
            let head = commit.head.clone();
            lock.commit(commit).await?;
            self.publish(live, head, changed).await;
        }
        Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
    }

    /// Takes the study's lock, with the cached state exactly at the locked revision.
    async fn lock(&self, live: &Live) -> Result<(StudyLock, StateGuard)> {
        loop {
            // Work on the state is done before the lock is taken, so that other writers do not wait for it.
            let mut state = live.state().await;
            // A young study is cheap to copy, and each of its results matters in judging the next.
            if !state.is_shared() || state.trials.len() as u64 <= ENOUGH_TO_JUDGE {
                blocking_if(state.is_far_behind(), move || drop(state.optimizer())).await?;
            } else {
                drop(state);
            }
            let mut lock =
                self.store.lock(live.id).await?.ok_or_else(|| Error::NoStudy(live.name.clone()))?;
            let (head, mut state) = (lock.head().clone(), live.state().await);
            if !state.head.leads_to(&head) {
                drop((lock, state));
                self.reload(live).await?;
                continue;
            }
            if state.head.version == head.version {
                let news = lock.trials_since(state.head.revision).await?;
                state.absorb(head, news.into_iter().map(Arc::new));
                return Ok((lock, state));
            }
            drop((lock, state));
            self.catch_up(live, head).await?;
        }
    }

    /// Puts a commit in the cache. After an edit, the next request loads the study afresh instead.
    async fn publish(&self, live: &Arc<Live>, head: Head, changed: BTreeMap<u64, Arc<Trial>>) {
        let mut state = live.state().await;
        if state.head.version == head.version {
            state.absorb(head, changed.into_values());
            self.cache.resize(live, state.bytes());
            if state.recent_optimizer().uses_model() {
                self.prefetch_soon(live);
            }
        }
        live.committed.send_replace(());
    }
}

/// One heavy job, or the light ones before the next. A job whose key is already in the group waits for the next.
fn next_group(waiting: &mut VecDeque<Job>) -> Vec<Job> {
    let light = waiting.iter().take_while(|job| job.weight == Weight::Light).count();
    let mut keys = HashSet::new();
    let (group, repeats): (Vec<_>, Vec<_>) = (waiting.drain(..light.max(1)))
        .partition(|job| job.task.key.as_ref().is_none_or(|key| keys.insert(key.name.clone())));
    repeats.into_iter().rev().for_each(|job| waiting.push_front(job));
    group
}

/// A drafted group.
struct Group {
    commit: Commit,
    changed: BTreeMap<u64, Arc<Trial>>,
    outcomes: Vec<(Option<Key>, Result<Done>)>,
}

impl Group {
    fn draft(state: StateGuard, head: Head, tasks: Vec<Task>, earlier: Vec<Reply>) -> Result<Self> {
        let mut draft = Draft::new(&state, head)?;
        let mut run = |task: &Task| {
            let name = task.key.as_ref().map(|key| &key.name);
            if let Some(reply) = earlier.iter().find(|reply| Some(&reply.key.name) == name) {
                return Ok(Done::Before(reply.clone()));
            }
            let mark = draft.mark();
            draft.actor.clone_from(&task.actor);
            let answer = catch_unwind(AssertUnwindSafe(|| (task.operation)(&mut draft)));
            answer.unwrap_or(Err(Error::Internal)).map(Done::Now).inspect_err(|_| draft.roll_back(mark))
        };
        let outcomes = tasks.iter().map(|task| (task.key.clone(), run(task))).collect();
        Ok(Self { commit: draft.commit, changed: draft.changed, outcomes })
    }

    /// Gives the trials after the `stored` ones their ids, wherever they appear, and completes the commit.
    fn finish(&mut self, stored: u64, ids: &[i64]) {
        let identify = |trial: &mut Trial| {
            if let Some(&id) = trial.number.checked_sub(stored + 1).and_then(|index| ids.get(index as usize))
            {
                trial.id = id;
            }
        };
        self.changed.range_mut(stored + 1..).for_each(|(_, trial)| identify(Arc::make_mut(trial)));
        self.commit.changed = self.changed.range(..=stored).map(|(_, trial)| trial.clone()).collect();
        self.commit.events.iter_mut().filter_map(|event| event.trial.as_mut()).for_each(identify);
        for (key, outcome) in &mut self.outcomes {
            if let Ok(Done::Now(answer)) = outcome {
                answer.trials().iter_mut().for_each(identify);
                self.commit.replies.extend(key.take().map(|key| Reply { key, document: answer.document() }));
            }
        }
    }
}
