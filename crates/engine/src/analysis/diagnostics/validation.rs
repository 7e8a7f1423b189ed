//! Predicting each result from the results at all other settings.

use asktell_api::{Coverage, LeftOut};
use asktell_model::{Data, Gp, Normal, normal};
use indexmap::IndexMap;

use crate::history::{Measured, Record};
use crate::models::Model;
use crate::{Optimizer, digest};

const NOMINAL: [f64; 7] = [0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95];
const FEWEST_REPEATS: usize = 10;

/// A point of the model that is a result of this study.
pub(super) struct Row<'a> {
    /// Its place among the model's points.
    pub index: usize,
    /// Replicates share it.
    pub setting: usize,
    pub record: &'a Record,
    pub measured: Measured,
    pub target: f64,
    pub belief: Normal,
    /// The values of the other replicates, if the model holds only their mean with this one.
    pub twins: Vec<f64>,
}

impl Row<'_> {
    fn residual(&self) -> f64 {
        (self.target - self.belief.mean) / self.belief.sd
    }

    /// The measurement beside a belief about it on `model`'s scale.
    pub fn beside(&self, model: &Model, belief: Normal) -> LeftOut {
        let (interval, predicted) = (model.prediction(belief), model.value(belief.mean));
        let distance = (model.target(self.measured.value) - belief.mean) / belief.sd;
        LeftOut {
            trial: self.record.id,
            number: self.record.number,
            measured: self.measured.value,
            predicted,
            low: interval.low,
            high: interval.high,
            residual: distance.copysign(self.measured.value - predicted),
        }
    }
}

pub(super) struct Validation<'a> {
    pub model: &'a Model,
    pub process: &'a Gp,
    /// In the order of the trials.
    pub rows: Vec<Row<'a>>,
    /// How many different settings the rows have.
    pub settings: usize,
    /// The pooled standard deviation of trials with equal settings, if there are enough of them.
    pub repeatability: Option<f64>,
}

impl<'a> Validation<'a> {
    pub fn new(optimizer: &'a Optimizer, outcome: usize, model: &'a Model, process: &'a Gp) -> Self {
        let key = |features: &[f64]| digest(features.iter().map(|x| x.to_bits()).collect::<Vec<_>>());
        let mut groups = IndexMap::<u64, (Vec<usize>, Vec<(&Record, Measured)>)>::new();
        for (index, features) in process.inputs().rows().enumerate() {
            groups.entry(key(features)).or_default().0.push(index);
        }
        for record in optimizer.history.results() {
            if let (Some(measured), Some(group)) =
                (record.values[outcome], groups.get_mut(&key(&record.features)))
            {
                group.1.push((record, measured));
            }
        }
        groups.retain(|_, (_, results)| !results.is_empty());
        let indices: Vec<&[usize]> = groups.values().map(|(indices, _)| &indices[..]).collect();
        let mut rows = Vec::new();
        let predicted = groups.values().zip(process.leave_groups_out(&indices));
        for (setting, ((indices, results), beliefs)) in predicted.enumerate() {
            for ((&index, &(mut record, mut measured)), belief) in indices.iter().zip(results).zip(beliefs) {
                let (target, mut twins) = (process.targets()[index], Vec::new());
                if indices.len() != results.len() {
                    // A large study's model holds the mean of replicates. The oddest of them stands for all.
                    let miss = |own: &Measured| (model.target(own.value) - belief.mean).abs();
                    record = results
                        .iter()
                        .max_by(|a, b| miss(&a.1).total_cmp(&miss(&b.1)))
                        .map_or(record, |own| own.0);
                    measured.value = model.value(target);
                    twins.extend(
                        results.iter().filter(|own| own.0.number != record.number).map(|own| own.1.value),
                    );
                }
                rows.push(Row { index, setting, record, measured, target, belief, twins });
            }
        }
        rows.sort_by_key(|row| row.record.number);
        let repeatability = pooled_deviation(
            groups.values().map(|(_, results)| results.iter().map(|(_, own)| own.value).collect()),
        );
        Self { model, process, rows, settings: groups.len(), repeatability }
    }

    /// What the model was given, signed so that larger is better.
    pub fn data(&self) -> Data {
        let values: Vec<f64> =
            self.process.targets().iter().map(|target| self.model.warp.restore(*target)).collect();
        let mut errors = vec![0.0; values.len()];
        self.rows.iter().for_each(|row| errors[row.index] = row.measured.error);
        Data { inputs: self.process.inputs().clone(), values, errors }
    }

    /// One minus the squared error of a guess at each row's target, over that of guessing their mean.
    pub fn skill(&self, guesses: impl Iterator<Item = f64>) -> f64 {
        let targets = self.rows.iter().map(|row| row.target);
        let mean = targets.clone().sum::<f64>() / self.rows.len() as f64;
        let spread: f64 = targets.clone().map(|target| (target - mean).powi(2)).sum();
        1.0 - targets.zip(guesses).map(|(target, guess)| (target - guess).powi(2)).sum::<f64>()
            / spread.max(1e-12)
    }

    pub fn calibration(&self) -> Vec<Coverage> {
        let coverage = |nominal: f64| {
            let reach = normal::quantile(0.5 + nominal / 2.0);
            let inside = self.rows.iter().filter(|row| row.residual().abs() <= reach).count();
            Coverage { nominal, observed: inside as f64 / self.rows.len() as f64 }
        };
        NOMINAL.map(coverage).into()
    }
}

fn pooled_deviation(groups: impl Iterator<Item = Vec<f64>>) -> Option<f64> {
    let (mut norm, mut repeats) = (0.0, 0);
    for values in groups {
        let mean: f64 = values.iter().map(|value| value / values.len() as f64).sum();
        norm = values.iter().map(|value| value - mean).fold(norm, f64::hypot);
        repeats += values.len() - 1;
    }
    (repeats >= FEWEST_REPEATS).then(|| norm / (repeats as f64).sqrt())
}
