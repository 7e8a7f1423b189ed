//! Results that the others contradict.
//!
//! A fit explains an outlier away, as noise, as roughness or by bending the scale. So the most
//! surprising result is judged by a model fitted without it, and if it is condemned, the next one is.

use std::sync::Arc;

use asktell_api::LeftOut;
use asktell_model::stats::quantile;
use asktell_model::{Data, Gp, Normal, Surrogate, normal};

use super::refits::MOST_REFITTED;
use super::validation::{Row, Validation};
use crate::models::{Model, Z_95};
use crate::purpose::Purpose;
use crate::training::thinned;
use crate::{Fit, Optimizer};

const MOST_NAMED: usize = 5;
/// A result closer to its prediction than this many deviations is not worth a refit.
const SUSPICIOUS: f64 = 2.2;
/// The chance of naming any result if errors were normal. Theirs are heavier-tailed, hence so low.
const FALSE_ALARM: f64 = 1e-4;
/// However sure the model is, a miss below this share of the spread of the results does no harm.
const HARMLESS: f64 = 0.3;
/// A likelihood this many nats below its peak holds no posterior mass.
const NEGLIGIBLE: f64 = 30.0;

impl Optimizer {
    pub(super) fn outliers(&self, fit: &Fit, outcome: usize, validation: &Validation) -> Vec<LeftOut> {
        let Validation { model, process, rows, .. } = validation;
        let data = validation.data();
        let [low, high] = [0.1, 0.9].map(|share| quantile(data.values.iter().copied(), share));
        let threshold = -normal::quantile(FALSE_ALARM / (2 * rows.len()) as f64);

        let (settings, mut rng) = (self.settings(outcome), self.study.rng("outliers", outcome as u64));
        let mut hyperparameters = fit.hyperparameters.get(outcome).cloned().flatten();
        let mut kept: Vec<usize> = (0..data.len()).collect();
        let (mut named, mut surprises) = (Vec::<LeftOut>::new(), surprises_of(process));
        while named.len() < MOST_NAMED.min(rows.len() / 8) {
            let placed = rows.iter().filter_map(|row| Some((kept.binary_search(&row.index).ok()?, row)));
            let worst = placed.max_by(|a, b| surprises[a.0].total_cmp(&surprises[b.0]));
            let Some((place, suspect)) = worst.filter(|(place, _)| surprises[*place] > SUSPICIOUS) else {
                break;
            };
            kept.remove(place);
            let rest = data.select(kept.iter().copied());
            let fitted = match hyperparameters.take() {
                Some(fitted) if rest.len() > MOST_REFITTED => fitted,
                start => start.unwrap_or_default().refit(
                    &settings,
                    &thinned(rest.clone(), MOST_REFITTED, self.study.space().target()),
                    &mut rng,
                ),
            };
            let (process, warp) = fitted.model(&settings, &rest, None);
            (hyperparameters, surprises) = (Some(fitted), surprises_of(&process));
            let mut judge = Model::clone(model);
            (judge.surrogate, judge.warp) = (Arc::new(process), warp);
            let verdict = judged(&judge, suspect, &data);
            let is_harmless = (verdict.measured - verdict.predicted).abs() < HARMLESS * (high - low)
                || self.is_beside_the_point(outcome, &verdict, &data);
            // Where other results miss by more than the model expects, so may this one.
            let leniency = (quantile(surprises.iter().copied(), 0.95) / normal::quantile(0.975)).max(1.0);
            if verdict.residual.abs() < leniency * threshold || is_harmless {
                break;
            }
            named.push(LeftOut {
                measured: suspect.record.value(outcome).unwrap_or(verdict.measured),
                ..verdict
            });
        }
        let strays = rows.iter().filter_map(|row| stray(row, outcome, validation.repeatability?));
        let mut strays: Vec<LeftOut> = strays
            .filter(|own| {
                own.residual.abs() > threshold
                    && (own.measured - own.predicted).abs() > HARMLESS * (high - low)
            })
            .filter(|own| named.iter().all(|known| known.number != own.number))
            .collect();
        strays.sort_by(|a, b| b.residual.abs().total_cmp(&a.residual.abs()));
        named.into_iter().chain(strays).take(MOST_NAMED).collect()
    }

    /// A study of a threshold or a posterior leaves most of its space unexplored, and so mispredicts it. That
    /// does no harm while the result and its prediction lie on one side of the threshold, or far below the peak.
    fn is_beside_the_point(&self, outcome: usize, verdict: &LeftOut, data: &Data) -> bool {
        let both = [verdict.measured, verdict.predicted];
        match (self.study.purpose(), self.study.outcomes()[outcome].value) {
            (Purpose::Threshold(own), Some(value)) if own == outcome => {
                (both[0] > value) == (both[1] > value)
            }
            (Purpose::Posterior(own), _) if own == outcome => {
                let peak = quantile(data.values.iter().copied(), 1.0);
                both.iter().all(|value| *value < peak - NEGLIGIBLE)
            }
            _ => false,
        }
    }
}

/// A replicate beside the mean of its twins. Averaged with them, a slip would only look like doubt.
fn stray(row: &Row, outcome: usize, noise: f64) -> Option<LeftOut> {
    let count = Some(row.twins.len() as f64).filter(|count| *count >= 2.0)?;
    let (measured, predicted) = (row.record.value(outcome)?, row.twins.iter().sum::<f64>() / count);
    let sd = noise * (1.0 + count.recip()).sqrt();
    let [low, high] = [-Z_95, Z_95].map(|z| predicted + z * sd);
    let (trial, number) = (row.record.id, row.record.number);
    Some(LeftOut { trial, number, measured, predicted, low, high, residual: (measured - predicted) / sd })
}

/// How many deviations each point lies from its prediction by all the others.
fn surprises_of(process: &Gp) -> Vec<f64> {
    let beliefs = process.leave_one_out().into_iter().zip(process.targets());
    beliefs.map(|(belief, target)| (target - belief.mean).abs() / belief.sd).collect()
}

fn judged(judge: &Model, suspect: &Row, data: &Data) -> LeftOut {
    let surrogate: &dyn Surrogate = judge.surrogate.as_ref();
    let belief = surrogate.predict(&data.inputs.select([suspect.index]))[0];
    let value = suspect.measured.value;
    let told_error = judge.target(value + suspect.measured.error) - judge.target(value);
    suspect
        .beside(judge, Normal { sd: belief.sd.hypot(surrogate.noise().sqrt()).hypot(told_error), ..belief })
}
