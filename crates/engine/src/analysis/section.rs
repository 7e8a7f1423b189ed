//! What charts show: the model along a line or over a plane, and the course of the best result.

use asktell_api::{Params, Prediction, Value};

use crate::space::Coordinate;
use crate::{Fit, Optimizer};

/// An outcome's predictions on a grid.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    /// The values of each parameter that varies.
    pub axes: Vec<Vec<Value>>,
    /// The first axis varies fastest. `None` where the constraints allow nothing.
    pub predictions: Vec<Option<Prediction>>,
}

impl Optimizer {
    /// Predicts an outcome around `centre` while `parameters` take up to `resolution` values each.
    /// Both are given by their place in the definition. `None` while the outcome has no model.
    pub fn section(
        &self,
        fit: &Fit,
        outcome: usize,
        centre: &Params,
        parameters: &[usize],
        resolution: usize,
    ) -> Option<Section> {
        let (evidence, fit) = self.for_target(fit);
        let (space, model) = (self.study.space(), evidence.models(fit).outcomes.swap_remove(outcome)?);
        let centre = space.read_stored(centre)?.point;
        let sweeps: Vec<_> = parameters.iter().map(|parameter| space.sweep(*parameter, resolution)).collect();
        let mut rng = self.study.rng("section", 0);
        let point = |mut cell: usize| {
            let mut held: Vec<(usize, &Coordinate)> = Vec::new();
            for (parameter, sweep) in parameters.iter().zip(&sweeps) {
                held.push((*parameter, &sweep[cell % sweep.len()].0));
                cell /= sweep.len();
            }
            space.holding(&centre, &held, &mut rng)
        };
        let points: Vec<_> = (0..sweeps.iter().map(Vec::len).product()).map(point).collect();
        let features = space.features(points.iter().flatten());
        let prediction = |belief| model.prediction_of(&self.study.outcomes()[outcome], belief);
        let mut found: Vec<_> = model.surrogate.predict(&features).into_iter().map(prediction).collect();
        evidence.hedge(fit, outcome, &features, found.iter_mut());
        let mut found = found.into_iter();
        Some(Section {
            predictions: points.iter().map(|point| point.as_ref().and_then(|_| found.next())).collect(),
            axes: sweeps
                .into_iter()
                .map(|sweep| sweep.into_iter().map(|(_, value)| value).collect())
                .collect(),
        })
    }

    /// The numbers of the trials that could be recommended and beat all earlier ones in an objective.
    pub fn improvements(&self, outcome: usize) -> Vec<u64> {
        let aim = Some(&self.study.outcomes()[outcome]).filter(|outcome| outcome.is_objective());
        let gains = self
            .recommendable()
            .filter_map(|record| Some((record.number, aim?.gain().of(record.value(outcome)?))));
        let mut gains: Vec<(u64, f64)> = gains.collect();
        gains.sort_by_key(|(number, _)| *number);
        let mut best = f64::NEG_INFINITY;
        gains.retain(|(_, gain)| {
            *gain > best && {
                best = *gain;
                true
            }
        });
        gains.into_iter().map(|(number, _)| number).collect()
    }
}
