//! Intervals that allow for doubt about the hyperparameters.
//!
//! The best fit alone is too sure of itself: its 95% intervals hold about 80% of true values. So what is
//! reported to people is widened to cover the mixture of the models that the data allow.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use asktell_api::{Prediction, Predictions};
use asktell_model::{Features, Normal, normal};

use crate::models::Model;
use crate::{Fit, Optimizer};

const DRAWS: usize = 12;
/// More results than this settle the hyperparameters well enough.
const MOST_HEDGED: usize = 150;
const BISECTIONS: usize = 16;

type Cell = Arc<OnceLock<Vec<Model>>>;

/// The rival models of each outcome, by the key of their fit. They last until the next result.
#[derive(Clone, Default)]
pub(crate) struct Rivals(Arc<Mutex<HashMap<(u64, usize), Cell>>>);

impl Optimizer {
    /// Every modelled outcome at each point.
    pub(super) fn hedged_predictions(&self, fit: &Fit, points: &Features) -> Vec<Predictions> {
        let mut all = self.models(fit).predict(&self.study, points);
        for (index, outcome) in self.study.outcomes().iter().enumerate() {
            self.hedge(fit, index, points, all.iter_mut().filter_map(|own| own.get_mut(&outcome.name)));
        }
        all
    }

    /// Widens the best fit's predictions of an outcome at `points`.
    pub(super) fn hedge<'a>(
        &self,
        fit: &Fit,
        outcome: usize,
        points: &Features,
        predictions: impl Iterator<Item = &'a mut Prediction>,
    ) {
        let cell = {
            let mut cells = self.rivals.0.lock().unwrap_or_else(PoisonError::into_inner);
            cells.retain(|(key, _), _| *key == fit.key());
            cells.entry((fit.key(), outcome)).or_default().clone()
        };
        let rivals = cell.get_or_init(|| self.draw_rivals(fit, outcome).unwrap_or_default());
        if rivals.is_empty() {
            return;
        }
        let beliefs: Vec<Vec<Normal>> = rivals.iter().map(|rival| rival.surrogate.predict(points)).collect();
        for (index, prediction) in predictions.enumerate() {
            let mixture: Vec<(&Model, Normal)> =
                rivals.iter().zip(&beliefs).map(|(rival, own)| (rival, own[index])).collect();
            let width = prediction.high - prediction.low;
            prediction.low = prediction.low.min(quantile(&mixture, 0.025));
            prediction.high = prediction.high.max(quantile(&mixture, 0.975));
            if width > 0.0 && (prediction.high - prediction.low).is_finite() {
                prediction.sd *= (prediction.high - prediction.low) / width;
            }
        }
    }

    /// `None` unless the outcome's model is a plain process of its few results.
    fn draw_rivals(&self, fit: &Fit, outcome: usize) -> Option<Vec<Model>> {
        let model =
            self.models(fit).outcomes.swap_remove(outcome).filter(|model| model.results <= MOST_HEDGED)?;
        let (settings, results) = (self.settings(outcome), self.history.results().len());
        let data = Some(self.data(outcome, results)).filter(|data| {
            model.surrogate.process().is_some_and(|process| *process.inputs() == data.inputs)
        })?;
        let peak = fit
            .hyperparameters
            .get(outcome)
            .cloned()
            .flatten()
            .or_else(|| self.refit(outcome, results, None))?;
        let draws = peak.rivals(&settings, &data, DRAWS, &mut self.study.rng("rivals", results as u64));
        let rival = |draw: asktell_model::Hyperparameters| {
            let (process, warp) = draw.model(&settings, &data, None);
            Model { surrogate: Arc::new(process), warp, ..model.clone() }
        };
        Some(draws.into_iter().map(rival).collect())
    }
}

/// In the user's units. It lies between the same quantiles of the members.
fn quantile(mixture: &[(&Model, Normal)], probability: f64) -> f64 {
    let z = normal::quantile(probability);
    let ends = mixture.iter().map(|(model, belief)| model.value(belief.mean + model.sign * z * belief.sd));
    let (mut low, mut high) =
        ends.fold((f64::MAX, f64::MIN), |(low, high), end| (end.min(low), end.max(high)));
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        let below = |(model, belief): &(&Model, Normal)| {
            normal::cdf(model.sign * (model.target(middle) - belief.mean) / belief.sd)
        };
        match mixture.iter().map(below).sum::<f64>() < probability * mixture.len() as f64 {
            true => low = middle,
            false => high = middle,
        }
    }
    low.midpoint(high)
}
