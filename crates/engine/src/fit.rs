//! When hyperparameters are refitted, and what a fit depends on.
//!
//! A fit is a pure function of the results up to its checkpoint and of the fit before it. So it
//! makes no difference whether it was computed ahead of time, on another machine, or just now.

use std::sync::{Arc, OnceLock};

use asktell_model::{Classifier, Gp, Hyperparameters};
use serde::{Deserialize, Serialize};

use crate::training::thinned;
use crate::transfer::Borrowing;
use crate::{Optimizer, digest};

/// Up to this many results, each new one is a checkpoint.
const REFIT_ALWAYS: usize = 96;
/// After that, checkpoints are this share of the results apart.
const SPACING: f64 = 0.05;
/// From here on an ask uses the checkpoint before the latest, so that it need not wait for a fit.
const LAG_FROM: usize = 400;
/// Hyperparameters are fitted to at most this many points; more barely change them.
const MOST_FITTED: usize = 256;

/// Which fit is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Horizon {
    /// The one that an ask needs now.
    Now,
    /// The newest that can be computed, which a later ask will need.
    Next,
}

/// The hyperparameters of a study's models. It is small, and can be stored as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fit {
    pub(crate) key: u64,
    /// The digest of the study and of the results up to the checkpoint.
    basis: u64,
    pub(crate) checkpoint: usize,
    /// One entry per model; `None` where no ask needs it.
    pub(crate) hyperparameters: Vec<Option<Hyperparameters>>,
    /// One entry per model; `None` where no related study resembles this one.
    pub(crate) borrowings: Vec<Option<Borrowing>>,
    /// Of the boundary around settings that cannot work, if there are any.
    pub(crate) classifier: Option<Classifier>,
    /// Each model's process at the checkpoint, kept so that newer results only extend it.
    #[serde(skip)]
    pub(crate) processes: Arc<OnceLock<Vec<Option<Gp>>>>,
}

impl Fit {
    /// Fits with equal keys are equal.
    pub fn key(&self) -> u64 {
        self.key
    }
}

pub(crate) fn checkpoint(results: usize, horizon: Horizon) -> usize {
    let after = |checkpoint: usize| checkpoint + (checkpoint as f64 * SPACING) as usize;
    let (mut earlier, mut latest) = (0, results.min(REFIT_ALWAYS));
    while latest >= REFIT_ALWAYS && after(latest) <= results {
        (earlier, latest) = (latest, after(latest));
    }
    if horizon == Horizon::Now && latest >= LAG_FROM { earlier } else { latest }
}

impl Optimizer {
    /// A fit that is still to be filled in, or `None` if `previous` is the one wanted.
    fn plan(&self, previous: Option<&Fit>, horizon: Horizon) -> Option<Fit> {
        let results = if self.uses_model() { self.history.results().len() } else { 0 };
        let checkpoint = checkpoint(results, horizon);
        let given = self.study.digest() ^ self.sources.digest();
        let basis = self.history.results().take(checkpoint).fold(given, |basis, record| {
            (basis.rotate_left(23) ^ record.digest).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        let key = digest((basis, previous.map(Fit::key)));
        previous.is_none_or(|previous| previous.basis != basis).then(|| Fit {
            key,
            basis,
            checkpoint,
            ..Fit::default()
        })
    }

    /// The key of what [`Self::fit`] would return. `previous` is the fit that the last ask used.
    pub fn fit_key(&self, previous: Option<&Fit>, horizon: Horizon) -> u64 {
        self.plan(previous, horizon).as_ref().or(previous).expect("without a fit there is a plan").key
    }

    /// Fits the models that an ask needs. `previous` is the fit that the last ask used.
    pub fn fit(&self, previous: Option<&Fit>, horizon: Horizon) -> Fit {
        let Some(plan) = self.plan(previous, horizon) else {
            return previous.expect("without a fit there is a plan").clone();
        };
        let refit = |model: usize| {
            let start = previous.and_then(|fit| fit.hyperparameters.get(model)?.as_ref());
            let is_listed = self.study.listed(model).is_some_and(|listed| listed.is_complete);
            (self.study.outcomes()[model].steers() && !is_listed && self.study.uses_process())
                .then(|| self.refit(model, plan.checkpoint, start))?
        };
        let models = 0..self.study.outcomes().len();
        let classifier =
            self.refit_classifier(plan.checkpoint, previous.and_then(|fit| fit.classifier.as_ref()));
        let own = Fit { hyperparameters: models.clone().map(refit).collect(), classifier, ..plan };
        Fit { borrowings: models.map(|model| self.borrow(model, &own, previous)).collect(), ..own }
    }

    /// One model's hyperparameters for the first `results` results, if they hold any data for it.
    pub(crate) fn refit(
        &self,
        model: usize,
        results: usize,
        start: Option<&Hyperparameters>,
    ) -> Option<Hyperparameters> {
        let data = thinned(self.data(model, results), MOST_FITTED, self.study.space().target());
        let mut rng = self.study.rng("fit", results as u64);
        (!data.is_empty())
            .then(|| start.cloned().unwrap_or_default().refit(&self.settings(model), &data, &mut rng))
    }
}
