//! Tells, imports, corrections and heartbeats.

use std::borrow::Cow;

use asktell_api::{
    Correction, EventType, HeartbeatRequest, HeartbeatResponse, ResultsRequest, ResultsResponse, TellRequest,
    Trial, TrialState,
};
use asktell_engine::Optimizer;

use super::draft::Draft;
use super::receipt::Receipt;
use super::writer::{Answer, Weight};
use super::{Caller, Service};
use crate::error::{Error, MOST_PROBLEMS, Result};
use crate::pool::blocking;
use crate::transition::{Change, warn};

/// An import's first results are what its later ones are checked against, until the study has this many.
pub(super) const ENOUGH_TO_JUDGE: u64 = 200;
const MOST_RESULTS: usize = 100_000;

impl Answer for Trial {
    fn trials(&mut self) -> &mut [Trial] {
        std::slice::from_mut(self)
    }
}

impl Answer for HeartbeatResponse {}

impl Service {
    pub(crate) async fn tell(&self, name: &str, caller: &Caller, request: TellRequest) -> Result<Trial> {
        let key = caller.key("tell", &request);
        let tell = move |draft: &mut Draft| draft.tell(&request, draft.state.recent_optimizer());
        self.write(name, caller, key, Weight::Light, tell).await
    }

    /// Stores all of the results or none.
    pub(crate) async fn import(
        &self,
        name: &str,
        caller: &Caller,
        request: ResultsRequest,
    ) -> Result<ResultsResponse> {
        if request.results.len() > MOST_RESULTS {
            return Err(Error::invalid("results", format!("give at most {MOST_RESULTS} at a time")));
        }
        let (dry_run, keyed) = (request.dry_run.unwrap_or(false), caller.clone());
        let (key, request) =
            blocking(move || (keyed.key("results", &request).filter(|_| !dry_run), request)).await?;
        let import = move |draft: &mut Draft| {
            draft.import(&request.results, dry_run, |index| format!("results[{index}]")).map(Receipt::from)
        };
        let receipt = self.write(name, caller, key, Weight::Heavy, import).await?;
        self.redeem(name, receipt).await
    }

    pub(crate) async fn correct(
        &self,
        name: &str,
        caller: &Caller,
        id: i64,
        correction: Correction,
    ) -> Result<Trial> {
        let key = caller.key("correct", &(id, &correction));
        self.write(name, caller, key, Weight::Light, move |draft| {
            let before = draft.trial_with_id("id", id)?;
            let mut trial = draft.apply(&before, Change::Correct(&correction))?;
            warn_of_outliers(draft.state.recent_optimizer(), &before, &mut trial);
            Ok(draft.correct(trial, correction.reason.as_deref()))
        })
        .await
    }

    pub(crate) async fn heartbeat(
        &self,
        name: &str,
        caller: &Caller,
        id: i64,
        request: HeartbeatRequest,
    ) -> Result<HeartbeatResponse> {
        let key = caller.key("heartbeat", &(id, &request));
        let beat = move |draft: &mut Draft| draft.heartbeat(id, &request);
        let mut response = self.write(name, caller, key, Weight::Light, beat).await?;
        if response.state == TrialState::Running {
            let live = self.with_live(name, async |live| Ok(live)).await?;
            let state = live.state().await;
            let may_stop = state.plan.definition.early_stopping.is_some();
            let reporting = state.trial_with_id(id).filter(|trial| may_stop && !trial.progress.is_empty());
            let number = reporting.map(|trial| trial.number);
            drop(state);
            if let Some(number) = number {
                response.should_stop = self.optimizer(&live).await?.0.should_stop(number);
            }
        }
        Ok(response)
    }
}

impl Draft<'_> {
    /// `judge` says which values are implausible.
    fn tell(&mut self, request: &TellRequest, judge: &Optimizer) -> Result<Trial> {
        let before = request.trial.map(|id| self.trial_with_id("trial", id)).transpose()?.unwrap_or_default();
        let mut trial = self.apply(&before, Change::Tell(request))?;
        warn_of_outliers(judge, &before, &mut trial);
        let study = &self.state.plan.study;
        let joins = study.counts(&trial) && (before.number == 0 || !study.counts(&before));
        if let Some(budget) = self.state.plan.definition.max_trials
            && joins
            && self.counts.against_budget >= budget
        {
            warn(
                &mut trial,
                format!("this is beyond the budget of {budget} trials, and counts all the same"),
            );
        }
        Ok(self.put(trial, Some(EventType::Told)))
    }

    /// Tells each result. Faults and warnings are put under the `place` of the result with that index.
    pub(crate) fn import(
        &mut self,
        results: &[TellRequest],
        dry_run: bool,
        place: impl Fn(usize) -> String,
    ) -> Result<ResultsResponse> {
        let (mark, mut judge) = (self.mark(), Cow::Borrowed(self.state.recent_optimizer()));
        let mut response =
            ResultsResponse { trials: Vec::with_capacity(results.len()), dry_run, ..Default::default() };
        let revision = self.commit.head.revision;
        let (mut refusal, mut problems) = (None::<Error>, Vec::new());
        for (index, request) in results.iter().enumerate() {
            match self.tell(request, &judge) {
                Ok(trial) => {
                    response
                        .warnings
                        .extend(trial.warnings.iter().map(|warning| format!("{}: {warning}", place(index))));
                    if trial.number <= ENOUGH_TO_JUDGE {
                        judge.to_mut().record(&trial);
                    }
                    response.added += usize::from(request.trial.is_none());
                    response.updated += usize::from(request.trial.is_some() && trial.revision > revision);
                    response.trials.push(trial);
                }
                Err(mut error) => {
                    let Some(fields) = error.fields() else { return Err(error) };
                    problems.extend(fields.drain(..).map(|problem| problem.under(&place(index))));
                    refusal.get_or_insert(error);
                    if problems.len() >= MOST_PROBLEMS {
                        break;
                    }
                }
            }
        }
        if let Some(mut error) = refusal {
            error.fields().into_iter().for_each(|fields| fields.append(&mut problems));
            return Err(error);
        }
        if dry_run {
            self.roll_back(mark);
        }
        Ok(response)
    }

    fn heartbeat(&mut self, id: i64, request: &HeartbeatRequest) -> Result<HeartbeatResponse> {
        let (before, mark) = (self.trial_with_id("id", id)?, self.mark());
        let trial = self.apply(&before, Change::Heartbeat(request))?;
        // A renewal alone is not worth an event.
        let has_news = trial.progress != before.progress || trial.metadata != before.metadata;
        let trial = self.put(trial, has_news.then_some(EventType::Progressed));
        if let Some(logged) = self.event_since(&mark).and_then(|event| event.trial.as_mut()) {
            logged
                .progress
                .extend(trial.progress.iter().find(|known| Some(known.step) == request.step).cloned());
        }
        // A late result still counts, so an expired trial is worth finishing.
        let should_stop = !trial.state.is_pending() && trial.state != TrialState::Expired;
        Ok(HeartbeatResponse { should_stop, state: trial.state, lease_expires_at: trial.lease_expires_at })
    }
}

fn warn_of_outliers(judge: &Optimizer, before: &Trial, trial: &mut Trial) {
    if trial.excluded || trial.state == TrialState::Infeasible {
        return;
    }
    let news = trial.outcomes.iter().filter(|(name, value)| before.outcomes.get(*name) != Some(value));
    let warnings: Vec<_> = news.filter_map(|(name, &value)| judge.outlier_warning(name, value)).collect();
    warnings.into_iter().for_each(|warning| warn(trial, warning));
}
