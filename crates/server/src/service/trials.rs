//! Reads of a study's trials, served from the cache once it has caught up.

use std::sync::Arc;

use asktell_api::{Best, Params, StudyView, Trial, TrialHistory, TrialPage, TrialState};

use super::Service;
use crate::deadline::answered;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct TrialFilter {
    /// Only numbers above this.
    pub(crate) after: u64,
    pub(crate) state: Option<TrialState>,
    pub(crate) limit: usize,
}

impl Service {
    pub(crate) async fn trials(&self, name: &str, filter: TrialFilter) -> Result<TrialPage> {
        let state = self.open(name).await?.state().await;
        let later = state.trials.iter().skip(filter.after as usize);
        let mut matching = later.filter(|trial| filter.state.is_none_or(|state| trial.state == state));
        let trials: Vec<_> = matching.by_ref().take(filter.limit).map(|trial| Trial::clone(trial)).collect();
        let next = matching.next().and(trials.last()).map(|last| last.number as i64);
        Ok(TrialPage { trials, next })
    }

    /// The study and all of its trials, at one revision.
    pub(crate) async fn snapshot(&self, name: &str) -> Result<(StudyView, Vec<Arc<Trial>>)> {
        let state = self.open(name).await?.state().await;
        Ok((state.plan.view(&state.head, &state.counts), state.trials.clone()))
    }

    /// The numbers of the running trials that an edit has ruled out.
    pub(crate) async fn ruled_out(&self, name: &str) -> Result<Vec<u64>> {
        let state = self.open(name).await?.state().await;
        Ok(state.running().filter(|trial| state.is_ruled_out(trial)).map(|trial| trial.number).collect())
    }

    pub(crate) async fn trial(&self, name: &str, id: i64) -> Result<Arc<Trial>> {
        self.open(name)
            .await?
            .state()
            .await
            .trial_with_id(id)
            .cloned()
            .ok_or_else(|| Error::no_trial("id", id))
    }

    pub(crate) async fn history(&self, name: &str, id: i64) -> Result<TrialHistory> {
        let id = self.trial(name, id).await?.id;
        Ok(TrialHistory { events: answered(self.store.history(id)).await? })
    }

    pub(crate) async fn best(&self, name: &str, context: Option<Params>) -> Result<Best> {
        let live = self.open(name).await?;
        let recommendation = self.analyze_live(&live, move |optimizer, fit| match &context {
            Some(context) => optimizer.best_under(fit, context),
            None => Ok(optimizer.best(fit)),
        });
        let recommendation = recommendation.await??;
        let state = live.state().await;
        let trials = recommendation.numbers.iter().filter_map(|&number| state.trial(number));
        Ok(Best { trials: trials.map(|trial| Trial::clone(trial)).collect(), ..recommendation.best })
    }
}
