//! Brings the cache up to date with the database.

use std::sync::Arc;

use asktell_engine::Optimizer;
use asktell_store::Head;

use super::Service;
use super::cache::{Live, StateGuard};
use super::draft::Draft;
use super::state::{Plan, Source, State};
use super::writer::{Job, Weight};
use crate::deadline::answered;
use crate::error::{Error, Result};
use crate::pool::{blocking, blocking_if};

impl Service {
    /// The study with everything that any replica has acknowledged, and its lapsed leases expired.
    pub(super) async fn open(&self, name: &str) -> Result<Arc<Live>> {
        let head = self.head(name).await?;
        let live = self.cache.entry(name, head.id);
        self.refresh(&live, head).await?;
        Ok(live)
    }

    /// For writes, which check under the lock that the cached study is still the one with this name.
    pub(super) async fn with_live<T, F>(&self, name: &str, work: impl Fn(Arc<Live>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        if let Some(live) = self.cache.get(name) {
            match work(live).await {
                Err(Error::NoStudy(_)) => {}
                outcome => return outcome,
            }
        }
        work(self.open(name).await?).await
    }

    pub(super) async fn head(&self, name: &str) -> Result<Head> {
        answered(self.store.head(name)).await?.ok_or_else(|| self.gone(name))
    }

    async fn head_of(&self, live: &Live) -> Result<Head> {
        let head = self.head(&live.name).await?;
        if head.id == live.id { Ok(head) } else { Err(Error::NoStudy(live.name.clone())) }
    }

    pub(super) fn gone(&self, name: &str) -> Error {
        self.cache.forget(name);
        Error::NoStudy(name.to_owned())
    }

    pub(super) async fn refresh(&self, live: &Arc<Live>, head: Head) -> Result<()> {
        let (now, cached) = (head.now, live.state.lock().await.as_ref().map(|state| state.head.clone()));
        // Usually a commit has just overtaken `head`, which a second look shows.
        if let Some(cached) = cached.filter(|cached| !cached.leads_to(&head))
            && !cached.leads_to(&self.head_of(live).await?)
        {
            self.reload(live).await?;
        } else {
            self.catch_up(live, head).await?;
        }
        if live.state().await.lapsed(now).next().is_some() {
            // Every commit begins by expiring what has lapsed.
            let (job, done) = Job::new(None, None, Weight::Light, Arc::new(|_: &mut Draft| Ok(())));
            self.submit(live, [job])?;
            done.await?;
        }
        Ok(())
    }

    pub(super) async fn catch_up(&self, live: &Live, head: Head) -> Result<()> {
        let mut slot = live.state.lock().await;
        let state = match &mut *slot {
            Some(state) if state.head.version >= head.version => {
                let mut trials = Vec::new();
                if state.head.revision < head.revision {
                    trials = answered(self.store.trials_since(live.id, state.head.revision)).await?;
                }
                state.absorb(head, trials.into_iter().map(Arc::new));
                state
            }
            slot => slot.insert(self.load(live, head).await?),
        };
        self.cache.resize(live, state.bytes());
        Ok(())
    }

    /// Drops what is cached of a study whose database has lost commits, as in a failover to a lagging standby.
    pub(super) async fn reload(&self, live: &Live) -> Result<()> {
        tracing::error!(study = live.name, "the database has lost changes that it had acknowledged");
        // Before the state is held, since a writer may hold the database while it waits for the state.
        let last_id = live.state().await.trials.last().map_or(0, |trial| trial.id);
        answered(self.store.skip_lost_trial_ids(last_id)).await?;
        let mut state = live.state().await;
        let head = self.head_of(live).await?;
        *state = self.load(live, head).await?;
        live.fits.clear();
        self.cache.resize(live, state.bytes());
        Ok(())
    }

    async fn load(&self, live: &Live, head: Head) -> Result<State> {
        let version = answered(self.store.version(live.id, head.version)).await?;
        let version = version.ok_or_else(|| Error::NoStudy(live.name.clone()))?;
        let trials = answered(self.store.trials_since(live.id, 0)).await?;
        let state = blocking(move || Ok(State::new(head, Arc::new(Plan::new(version)?), trials))).await?;
        state.map_err(|error: Error| {
            tracing::error!(study = live.name, "a stored definition is no longer valid: {error}");
            Error::Internal
        })
    }

    /// The optimizer with every cached trial and the latest of each `learn_from` study, and the state it is of.
    pub(super) async fn optimizer(&self, live: &Live) -> Result<(Arc<Optimizer>, StateGuard)> {
        let mut state = live.state().await;
        // One study's state is never held while waiting for another's: two may learn from each other.
        if let Some(names) = state.plan.definition.learn_from.clone() {
            drop(state);
            let (revisions, sources) = self.sources(&names).await?;
            state = live.state().await;
            if state.sources != revisions {
                state = blocking(move || {
                    state.learn_from(revisions, sources);
                    state
                })
                .await?;
            }
        }
        blocking_if(state.is_far_behind(), move || (state.optimizer(), state)).await
    }

    async fn sources(&self, names: &[String]) -> Result<(Vec<(i64, u64)>, Vec<Source>)> {
        let (mut revisions, mut sources) = (Vec::new(), Vec::new());
        for name in names {
            let state = match self.open(name).await {
                Ok(source) => source.state().await,
                // It was deleted since. The study carries on without it.
                Err(Error::NoStudy(_)) => continue,
                Err(error) => return Err(error),
            };
            revisions.push((state.head.id, state.head.revision));
            sources.push(Source { study: state.plan.study.clone(), trials: state.trials.clone() });
        }
        Ok((revisions, sources))
    }
}
