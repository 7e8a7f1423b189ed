//! The answer to an import, as it is kept for retries.
//!
//! A growing sheet names every trial again in each upload. The events already hold those trials, so a stored
//! answer has only their revisions.

use std::collections::HashMap;
use std::ops::Range;

use asktell_api::{ResultsResponse, Trial};
use serde::{Deserialize, Serialize};

use super::Service;
use super::writer::Answer;
use crate::deadline::answered;
use crate::error::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    #[serde(flatten)]
    response: ResultsResponse,
    /// The trials that are left out of `response`.
    #[serde(default)]
    logged: Vec<Run>,
}

/// Neighbours in the answer, whose events are neighbours too.
#[derive(Serialize, Deserialize)]
struct Run {
    /// Of the first of them, in the whole answer.
    place: usize,
    revisions: Range<u64>,
}

impl Run {
    fn next_place(&self) -> usize {
        self.place + (self.revisions.end - self.revisions.start) as usize
    }
}

impl From<ResultsResponse> for Receipt {
    fn from(response: ResultsResponse) -> Self {
        Self { response, logged: Vec::new() }
    }
}

impl Answer for Receipt {
    fn trials(&mut self) -> &mut [Trial] {
        &mut self.response.trials
    }

    fn document(&self) -> serde_json::Result<String> {
        let (mut trials, mut logged) = (Vec::new(), Vec::<Run>::new());
        for (place, trial) in self.response.trials.iter().enumerate() {
            // Events leave out progress, and the renewal of a lease makes none.
            if !trial.progress.is_empty() || trial.lease_seconds.is_some() {
                trials.push(trial.clone());
                continue;
            }
            match logged.last_mut() {
                Some(run) if (run.next_place(), run.revisions.end) == (place, trial.revision) => {
                    run.revisions.end += 1;
                }
                _ => logged.push(Run { place, revisions: trial.revision..trial.revision + 1 }),
            }
        }
        let response = ResultsResponse { trials, warnings: self.response.warnings.clone(), ..self.response };
        serde_json::to_string(&Self { response, logged })
    }
}

impl Service {
    /// The answer with all of its trials.
    pub(super) async fn redeem(&self, name: &str, receipt: Receipt) -> Result<ResultsResponse> {
        let Receipt { mut response, logged } = receipt;
        if logged.is_empty() {
            return Ok(response);
        }
        let revisions: Vec<_> = logged.iter().flat_map(|run| run.revisions.clone()).collect();
        let study = self.head(name).await?.id;
        let events = answered(self.store.events_at(study, &revisions)).await?;
        let found: HashMap<_, _> =
            events.into_iter().filter_map(|event| Some((event.revision, event.trial?))).collect();
        let mut whole = std::mem::take(&mut response.trials).into_iter();
        for run in logged {
            let gap = run.place - response.trials.len();
            response.trials.extend(whole.by_ref().take(gap));
            for revision in run.revisions {
                response.trials.push(found.get(&revision).ok_or(Error::Internal)?.clone());
            }
        }
        response.trials.extend(whole);
        Ok(response)
    }
}
