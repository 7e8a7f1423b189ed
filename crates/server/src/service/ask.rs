//! The asks that wait for a study are served as one greedy batch: read, compute outside any transaction,
//! and commit unless another batch or an edit came between.

use std::collections::VecDeque;
use std::sync::Arc;

use asktell_api::{AskRequest, AskResponse, AskStatus, EventType, FieldProblem, Trial, TrialState};
use asktell_engine::{Fit, Funds, Horizon, Suggestions};
use asktell_store::{Head, Key};
use tokio::sync::oneshot;

use super::cache::Live;
use super::draft::Draft;
use super::fitting::stored;
use super::state::State;
use super::turn::Claim;
use super::writer::{Answer, Job, Weight};
use super::{Caller, Service, replay, unless_panic};
use crate::deadline::answered;
use crate::error::{Error, Result};
use crate::pool::Urgency;
use crate::transition::{Change, check_lease, finite_predictions};

/// The most trials that one ask may want.
const MOST_TRIALS: usize = 1000;
/// A batch takes no more asks once it has this many trials, so that the first need not wait for ever more.
const FULL_BATCH: usize = 64;
const LONGEST_WORKER: usize = 200;

pub(super) struct Ask {
    request: AskRequest,
    actor: Option<String>,
    key: Option<Key>,
    /// It was in a batch that panicked, and is now tried by itself.
    alone: bool,
    done: oneshot::Sender<Result<AskResponse>>,
}

impl Ask {
    fn count(&self) -> usize {
        self.request.count.unwrap_or(1)
    }

    /// Of two such asks, the second must see what the first was given.
    fn must_follow(&self, other: &Self) -> bool {
        let same_worker = self.request.worker.is_some() && self.request.worker == other.request.worker;
        let same_key =
            self.key.as_ref().zip(other.key.as_ref()).is_some_and(|(one, two)| one.name == two.name);
        same_worker || same_key || self.alone || other.alone
    }

    /// Nobody is waiting, and nobody could come back for the trials.
    fn is_abandoned(&self) -> bool {
        self.done.is_closed() && self.key.is_none() && self.request.worker.is_none()
    }

    fn answer(self, outcome: Result<AskResponse>) {
        self.done.send(outcome).ok();
    }
}

impl Answer for AskResponse {
    fn trials(&mut self) -> &mut [Trial] {
        &mut self.trials
    }
}

/// What one ask is to be given, and what that was computed from.
struct Offer {
    request: AskRequest,
    /// The numbers of the worker's running trials.
    resumed: Vec<u64>,
    suggestions: Suggestions,
    fit: Option<Arc<Fit>>,
    funds: Option<Arc<Funds>>,
    seen: Head,
    replica: i64,
}

impl Service {
    pub(crate) async fn ask(&self, name: &str, caller: &Caller, request: AskRequest) -> Result<AskResponse> {
        check(&request)?;
        let key = caller.key("ask", &request);
        self.with_live(name, |live| {
            let (done, answer) = oneshot::channel();
            let ask = Ask {
                request: request.clone(),
                actor: caller.actor.clone(),
                key: key.clone(),
                alone: false,
                done,
            };
            let queued = live.asks.push([ask]);
            if matches!(queued, Ok(true)) {
                tokio::spawn(self.clone().serve_asks(live));
            }
            async move { queued.map(|_| answer)?.await.map_err(|_| Error::Internal)? }
        })
        .await
    }

    async fn serve_asks(self, live: Arc<Live>) {
        while live.asks.has_work() {
            let (mut batch, mut claim) = (Vec::new(), Claim::default());
            match unless_panic(self.serve_batch(&live, &mut batch, &mut claim)).await {
                Ok(()) => {}
                Err(Error::Internal) if batch.len() > 1 => live.asks.with(|waiting| {
                    batch.into_iter().rev().for_each(|ask| waiting.push_front(Ask { alone: true, ..ask }));
                }),
                Err(error) => batch.into_iter().for_each(|ask| ask.answer(Err(error.clone()))),
            }
            self.give_up_turn(live.id, &claim).await;
        }
    }

    /// Answers and removes the asks of `batch`. Those that an error leaves in it are unanswered.
    async fn serve_batch(&self, live: &Arc<Live>, batch: &mut Vec<Ask>, claim: &mut Claim) -> Result<()> {
        loop {
            // The batch is fixed before the study is read, so each ask knows every result acknowledged before it.
            live.asks.with(|waiting| fill(batch, waiting));
            if batch.is_empty() {
                return Ok(());
            }
            let read = answered(self.store.head_and_repeats(&live.name, &keys(batch))).await?;
            let (head, has_repeats) = read.ok_or_else(|| self.gone(&live.name))?;
            if head.id != live.id {
                return Err(Error::NoStudy(live.name.clone()));
            }
            if !self.has_turn(&head, claim).await? {
                continue;
            }
            // Before the offers, or a retry would be counted against the budget a second time.
            if has_repeats {
                self.replay_asks(live, batch).await?;
            }
            if batch.is_empty() {
                return Ok(());
            }
            let offers = self.keeping_turn(live.id, claim, self.offers(live, head, batch)).await?;
            if self.commit_asks(live, batch, offers).await? {
                claim.held = false;
            }
            if batch.is_empty() {
                return Ok(());
            }
            claim.contested = true;
        }
    }

    async fn replay_asks(&self, live: &Live, batch: &mut Vec<Ask>) -> Result<()> {
        let replies = answered(self.store.replies(live.id, &keys(batch))).await?;
        for reply in replies {
            let repeats = |ask: &mut Ask| ask.key.as_ref().is_some_and(|key| key.name == reply.key.name);
            for ask in batch.extract_if(.., repeats) {
                let answer = replay(&reply, ask.key.as_ref());
                ask.answer(answer);
            }
        }
        Ok(())
    }

    async fn offers(&self, live: &Arc<Live>, head: Head, batch: &[Ask]) -> Result<Vec<Result<Offer>>> {
        self.refresh(live, head.clone()).await?;
        let (optimizer, state) = self.optimizer(live).await?;
        let resumed: Vec<_> = batch.iter().map(|ask| running_trials(&state, ask)).collect();
        // Any batch since `head` may have used one of these keys, so the commit is checked against that.
        let seen = Head { asks: head.asks, ..state.head.clone() };
        let lacking =
            |(ask, resumed): (&Ask, &Vec<u64>)| if seen.paused { 0 } else { ask.count() - resumed.len() };
        let lacking: Vec<_> = batch.iter().zip(&resumed).map(lacking).collect();
        let wanted: Vec<_> = (batch.iter().zip(&resumed).zip(&lacking).filter(|(_, lacking)| **lacking > 0))
            .map(|((ask, resumed), &lacking)| remainder(&state, &ask.request, resumed, lacking))
            .collect();
        drop(state);

        let (mut fit, mut funds, mut suggested) = (None, None, Vec::new().into_iter());
        if !wanted.is_empty() {
            let fitting = self.fitting(live, &seen, optimizer, Horizon::Now).await?;
            let suggest = move || {
                let (fit, funds) = (fitting.fit(), fitting.optimizer.funds().map(Arc::new));
                (fitting.optimizer.suggest(&fit, &wanted).into_iter(), Some(fit), funds)
            };
            (suggested, fit, funds) = self.pool.run(live.id, Urgency::Request, suggest).await?;
        }
        let offer = |((ask, resumed), lacking): ((&Ask, Vec<u64>), usize)| {
            let status = if resumed.len() < ask.count() { AskStatus::Paused } else { AskStatus::Ok };
            let suggestions = match lacking {
                0 => Suggestions { trials: Vec::new(), status },
                _ => suggested.next().ok_or(Error::Internal)??,
            };
            let (request, fit, seen) = (ask.request.clone(), fit.clone(), seen.clone());
            Ok(Offer { request, resumed, suggestions, fit, funds: funds.clone(), seen, replica: self.id })
        };
        Ok(batch.iter().zip(resumed).zip(lacking).map(offer).collect())
    }

    /// Leaves the asks that were overtaken in `batch`, and says whether any other was committed.
    async fn commit_asks(
        &self,
        live: &Arc<Live>,
        batch: &mut Vec<Ask>,
        offers: Vec<Result<Offer>>,
    ) -> Result<bool> {
        let (mut jobs, mut answers) = (Vec::new(), Vec::new());
        for (ask, offer) in std::mem::take(batch).into_iter().zip(offers) {
            match offer {
                Err(error) => ask.answer(Err(error)),
                Ok(_) if ask.is_abandoned() => {}
                Ok(offer) => {
                    let accept = Arc::new(move |draft: &mut Draft| offer.accept(draft));
                    let (job, answer) = Job::new(ask.actor.clone(), ask.key.clone(), Weight::Light, accept);
                    jobs.push(job);
                    answers.push(answer);
                    batch.push(ask);
                }
            }
        }
        self.submit(live, jobs)?;
        let mut committed = false;
        for (ask, answer) in std::mem::take(batch).into_iter().zip(answers) {
            match answer.await {
                Err(Error::Overtaken) => batch.push(ask),
                answer => {
                    committed |= answer.is_ok();
                    ask.answer(answer);
                }
            }
        }
        Ok(committed)
    }
}

impl Offer {
    fn accept(&self, draft: &mut Draft) -> Result<AskResponse> {
        let (locked, seen) = (&draft.state.head, &self.seen);
        let turn_lost = locked.turn.held && locked.turn.holder != Some(self.replica);
        if turn_lost
            || (locked.asks, locked.version, draft.commit.head.paused)
                != (seen.asks, seen.version, seen.paused)
        {
            return Err(Error::Overtaken);
        }
        let lease = Change::Lease(self.request.lease_seconds);
        let mut trials = Vec::new();
        for &number in &self.resumed {
            let running = draft.trial(number).filter(|trial| trial.state == TrialState::Running);
            let renewed = draft.apply(running.ok_or(Error::Overtaken)?, lease)?;
            trials.push(Trial { resumed: Some(true), ..draft.put(renewed, None) });
        }
        let (mut status, budget) = (self.suggestions.status, draft.state.plan.definition.max_trials);
        let changed = || draft.trials().filter(|trial| trial.revision > seen.revision).map(Arc::as_ref);
        let mut left = self.funds.as_ref().map_or(0.0, |funds| funds.left_after(changed()));
        for suggestion in &self.suggestions.trials {
            let trial = Trial {
                params: suggestion.params.clone(),
                candidate: suggestion.candidate.clone(),
                predicted: suggestion.predicted.clone().and_then(finite_predictions),
                reason: Some(suggestion.reason.clone()),
                worker: self.request.worker.clone(),
                ..Trial::default()
            };
            left -= self.funds.as_ref().map_or(0.0, |funds| funds.cost_of(&trial));
            // Results that nobody asked for, or that cost more than expected, may have come meanwhile.
            if left < 0.0 || budget.is_some_and(|budget| draft.counts.against_budget >= budget) {
                status = AskStatus::BudgetSpent;
                break;
            }
            trials.push(draft.put(draft.apply(&trial, lease)?, Some(EventType::Asked)));
        }
        let commit = &mut draft.commit;
        (commit.head.asks, commit.asker) = (seen.asks + 1, Some(self.replica));
        if let Some(fit) = self.fit.as_ref().filter(|fit| commit.head.fit_key != Some(fit.key())) {
            (commit.head.fit_key, commit.fit) = (Some(fit.key()), Some(stored(seen.version, fit)));
        }
        Ok(AskResponse { trials, status })
    }
}

fn check(request: &AskRequest) -> Result<()> {
    check_lease(request.lease_seconds)?;
    if request.count.is_some_and(|count| !(1..=MOST_TRIALS).contains(&count)) {
        return Err(FieldProblem::new("count", format!("must be from 1 to {MOST_TRIALS}")).into());
    }
    if request.worker.as_ref().is_some_and(|worker| !(1..=LONGEST_WORKER).contains(&worker.chars().count())) {
        return Err(FieldProblem::new("worker", format!("must have 1 to {LONGEST_WORKER} characters")).into());
    }
    Ok(())
}

/// Moves waiting asks into the batch, oldest first, and drops those whose client has gone.
fn fill(batch: &mut Vec<Ask>, waiting: &mut VecDeque<Ask>) {
    batch.retain(|ask| !ask.done.is_closed());
    let mut trials: usize = batch.iter().map(Ask::count).sum();
    let mut later = Vec::new();
    while let Some(ask) = waiting.pop_front_if(|_| trials < FULL_BATCH) {
        if batch.iter().any(|earlier| ask.must_follow(earlier)) {
            later.push(ask);
        } else if !ask.done.is_closed() {
            trials += ask.count();
            batch.push(ask);
        }
    }
    later.into_iter().rev().for_each(|ask| waiting.push_front(ask));
}

fn keys(batch: &[Ask]) -> Vec<&str> {
    batch.iter().filter_map(|ask| Some(ask.key.as_ref()?.name.as_str())).collect()
}

fn running_trials(state: &State, ask: &Ask) -> Vec<u64> {
    let Some(worker) = &ask.request.worker else { return Vec::new() };
    let own =
        state.running().filter(|trial| trial.worker.as_ref() == Some(worker) && !state.is_ruled_out(trial));
    own.map(|trial| trial.number).take(ask.count()).collect()
}

/// The ask for the trials that join the resumed ones, whose shared values are already chosen.
fn remainder(state: &State, request: &AskRequest, resumed: &[u64], count: usize) -> AskRequest {
    let mut fixed = request.fixed.clone();
    for trial in resumed.iter().filter_map(|&number| state.trial(number)) {
        let suggested = trial.suggested.as_ref().unwrap_or(&trial.params);
        for (name, value) in request.shared.iter().flatten().filter_map(|name| suggested.get_key_value(name))
        {
            fixed.get_or_insert_default().entry(name.clone()).or_insert_with(|| value.clone());
        }
    }
    AskRequest { count: Some(count), fixed, ..request.clone() }
}
