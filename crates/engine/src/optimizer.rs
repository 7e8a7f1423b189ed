use std::sync::{Arc, Mutex};

use asktell_api::{StrategyType, Trial};

use crate::Study;
use crate::analysis::Rivals;
use crate::history::History;
use crate::models::Models;
use crate::relation::Reconciled;
use crate::training::MOST_MODELLED;
use crate::transfer::Sources;

/// A study and its trials: everything that suggestions and analyses are computed from.
#[derive(Clone)]
pub struct Optimizer {
    pub(crate) study: Arc<Study>,
    pub(crate) history: History,
    pub(crate) sources: Sources,
    /// The models behind the latest analysis, with the key of their fit.
    pub(crate) remembered: Arc<Mutex<Option<(u64, Models)>>>,
    pub(crate) rivals: Rivals,
    pub(crate) reconciled: Reconciled,
}

impl Optimizer {
    pub fn new(study: Arc<Study>) -> Self {
        Self {
            study,
            history: History::default(),
            sources: Sources::default(),
            remembered: Arc::default(),
            rivals: Rivals::default(),
            reconciled: Reconciled::default(),
        }
    }

    pub fn study(&self) -> &Arc<Study> {
        &self.study
    }

    /// Adds a trial, or replaces the one with its number. Results count as arriving in the order of
    /// their `revision`, whatever the order of these calls.
    pub fn record(&mut self, trial: &Trial) {
        if self.sources.claim(&self.study, trial) {
            self.history.set_aside(trial.number);
        } else {
            self.history.record(&self.study, trial);
        }
        self.follow_results();
        self.forget();
    }

    /// Drops what was derived from the trials as they were.
    pub(crate) fn forget(&mut self) {
        (self.remembered, self.rivals) = Default::default();
        self.reconciled.forget();
    }

    /// Suggestions depend on a fit, so one is worth computing ahead of time.
    pub fn uses_model(&self) -> bool {
        !matches!(self.study.strategy(), StrategyType::Sobol | StrategyType::Random)
    }

    /// A warning for a value so far from the recent ones that it is probably a stand-in for a failure.
    pub fn outlier_warning(&self, outcome: &str, value: f64) -> Option<String> {
        const RECENT: usize = 50;
        let index = self.study.outcomes().iter().position(|known| known.name == outcome)?;
        let recent = self.history.results().rev().take(RECENT).filter_map(|record| record.value(index));
        let mut sizes: Vec<f64> = recent.map(f64::abs).filter(|size| *size > 0.0).collect();
        sizes.sort_by(f64::total_cmp);
        let usual = *sizes.get(sizes.len() * 3 / 4).filter(|_| sizes.len() >= 3)?;
        (value.abs() > 1e6 * usual).then(|| {
            format!(
                "`{outcome}` is {value:e}, over a million times its usual size. It is stored; if it stands for \
                 settings that cannot work, correct the trial's state to `infeasible`."
            )
        })
    }

    /// About how much memory it holds, with its fit and its remembered models. Reconciled levels have their own.
    pub fn bytes(&self) -> usize {
        let (space, outcomes) = (self.study.space(), self.study.outcomes().len());
        let point = self.history.results().next_back().map_or(0, |record| record.point.bytes());
        let per_trial = 400 + point + 24 * (space.columns().len() + outcomes);
        let factor = 8 * self.history.results().len().min(MOST_MODELLED).pow(2);
        space.bytes()
            + (self.history.len() + self.sources.results()) * per_trial
            + self.history.curve_bytes()
            + 2 * outcomes * factor * if space.has_fidelity() { 2 } else { 1 }
    }
}
