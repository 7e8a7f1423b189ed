//! Predictions for people, who need more of a model than the search does.
//!
//! The best fit alone is too sure of itself, so intervals are widened to cover the mixture of the models
//! that the data allow. And once results crowd at an optimum, its warp magnifies their last digits at the
//! expense of all other places, so those are predicted by a fit to which the crowd is one result.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use asktell_api::{Prediction, Predictions};
use asktell_model::stats::extent;
use asktell_model::{Data, Features, Hyperparameters, Normal, normal};

use crate::models::Model;
use crate::outcome::Outcome;
use crate::space::vector::squared_distance;
use crate::training::MOST_MODELLED;
use crate::{Fit, Optimizer};

const DRAWS: usize = 12;
/// More results than this settle the hyperparameters well enough.
const MOST_HEDGED: usize = 150;
const BISECTIONS: usize = 16;
/// A result repeats a better one that lies within this distance, and this share of the range of the values.
const CROWDED: (f64, f64) = (0.02, 1e-3);
const SMALLEST_CROWD: usize = 2;

/// The models of one set of results.
struct Panel {
    /// Takes the place of the best fit.
    replacement: Option<Model>,
    rivals: Vec<Model>,
}

/// The other models of one outcome. A panel is missing if it would have too many results.
struct Panels {
    crowd: Features,
    /// Of all the results. It predicts among the crowd.
    near: Option<Panel>,
    /// Of the results outside the crowd. It predicts everywhere else.
    far: Option<Panel>,
}

type Cell = Arc<OnceLock<Option<Panels>>>;

/// The panels of each outcome, by the key of its fit. They last until the next result.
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

    /// Revises the best fit's predictions of an outcome at `points`.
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
        let Some(Panels { crowd, near, far }) = cell.get_or_init(|| self.convene(fit, outcome)) else {
            return;
        };
        let is_crowded = |index: usize| crowd.rows().any(|result| are_close(result, points.row(index)));
        let (among, apart): (Vec<_>, Vec<_>) =
            predictions.enumerate().partition(|(index, _)| is_crowded(*index));
        for (panel, share) in [(near, among), (far, apart)] {
            if let Some(panel) = panel.as_ref().filter(|_| !share.is_empty()) {
                let points = points.select(share.iter().map(|(index, _)| *index));
                panel.revise(&self.study.outcomes()[outcome], &points, share.into_iter().map(|(_, own)| own));
            }
        }
    }

    /// `None` unless the outcome's model is a plain process of its few results.
    fn convene(&self, fit: &Fit, outcome: usize) -> Option<Panels> {
        let model =
            self.models(fit).outcomes.swap_remove(outcome).filter(|model| model.results <= MOST_MODELLED)?;
        let (settings, results) = (self.settings(outcome), self.history.results().len());
        let (all, process) = (self.data(outcome, results), model.surrogate.process()?);
        let mut pairs = all.values.iter().zip(process.targets());
        if *process.inputs() != all.inputs
            || pairs.any(|(value, target)| (model.warp.target(*value) - target).abs() > 1e-6)
        {
            return None;
        }
        let (spread, crowd) = uncrowded(&all);
        let panel = |data: &Data| {
            (data.len() <= MOST_HEDGED).then_some(())?;
            let (rng, is_whole) = (&mut self.study.rng("rivals", results as u64), data.len() == all.len());
            let fitted = fit.hyperparameters.get(outcome).cloned().flatten();
            let peak = match is_whole {
                true => fitted.or_else(|| self.refit(outcome, results, None))?,
                false => Hyperparameters::default().refit(&settings, data, rng),
            };
            let parabola = peak.better_parabola(&settings, data);
            let (is_new, peak) = (parabola.is_some() || !is_whole, parabola.unwrap_or(peak));
            let built = |fitted: &Hyperparameters| {
                let (process, warp) = fitted.model(&settings, data, None);
                Model { surrogate: Arc::new(process), warp, ..model.clone() }
            };
            let rivals = peak.rivals(&settings, data, DRAWS, rng).iter().map(built).collect();
            Some(Panel { replacement: is_new.then(|| built(&peak)), rivals })
        };
        let near = (!crowd.is_empty()).then(|| panel(&all)).flatten();
        Some(Panels { near, far: panel(&all.select(spread)), crowd: all.inputs.select(crowd) })
    }
}

impl Panel {
    fn revise<'a>(
        &self,
        outcome: &Outcome,
        points: &Features,
        predictions: impl Iterator<Item = &'a mut Prediction>,
    ) {
        let replacement = self.replacement.as_ref().map(|model| (model, model.surrogate.predict(points)));
        let beliefs: Vec<Vec<Normal>> =
            self.rivals.iter().map(|rival| rival.surrogate.predict(points)).collect();
        for (index, prediction) in predictions.enumerate() {
            if let Some((model, beliefs)) = &replacement {
                *prediction = model.prediction_of(outcome, beliefs[index]);
            }
            let mixture: Vec<_> =
                self.rivals.iter().zip(&beliefs).map(|(rival, own)| (rival, own[index])).collect();
            widen(prediction, &mixture);
        }
    }
}

fn are_close(a: &[f64], b: &[f64]) -> bool {
    squared_distance(a, b) < CROWDED.0.powi(2)
}

/// The places of the results that stand apart, and of those that crowd around them. Exact repeats are no
/// crowd, since they show the noise.
fn uncrowded(data: &Data) -> (Vec<usize>, Vec<usize>) {
    let mut order: Vec<usize> = (0..data.len()).collect();
    order.sort_by(|a, b| data.values[*b].total_cmp(&data.values[*a]));
    let tolerance = CROWDED.1 * (data.values[order[0]] - data.values[order[data.len() - 1]]);
    let (mut spread, mut crowd) = (Vec::<usize>::new(), Vec::new());
    for index in order {
        let own = data.inputs.row(index);
        let alike =
            spread.iter().rev().take_while(|better| data.values[**better] - data.values[index] < tolerance);
        match alike.map(|better| data.inputs.row(*better)).any(|other| other != own && are_close(other, own))
        {
            true => crowd.push(index),
            false => spread.push(index),
        }
    }
    if crowd.len() < SMALLEST_CROWD {
        spread.append(&mut crowd);
    }
    spread.sort_unstable();
    (spread, crowd)
}

fn widen(prediction: &mut Prediction, mixture: &[(&Model, Normal)]) {
    if mixture.is_empty() {
        return;
    }
    let width = prediction.high - prediction.low;
    prediction.low = prediction.low.min(quantile(mixture, 0.025));
    prediction.high = prediction.high.max(quantile(mixture, 0.975));
    if width > 0.0 && (prediction.high - prediction.low).is_finite() {
        prediction.sd = (prediction.sd * ((prediction.high - prediction.low) / width)).min(f64::MAX);
    }
}

/// In the user's units. It lies between the same quantiles of the members.
fn quantile(mixture: &[(&Model, Normal)], probability: f64) -> f64 {
    let z = normal::quantile(probability);
    let ends = mixture.iter().map(|(model, belief)| model.value(belief.mean + model.sign * z * belief.sd));
    let [mut low, mut high] = extent(ends);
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
