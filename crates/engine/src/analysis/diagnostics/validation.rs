//! Predicting each result from the results at all other settings.

use asktell_api::{Coverage, LeftOut};
use asktell_model::{Gp, Normal, normal};
use indexmap::IndexMap;

use crate::history::{Measured, Record};
use crate::models::Model;
use crate::{Optimizer, digest};

const NOMINAL: [f64; 7] = [0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95];

/// A point of the model that is a result of this study.
pub(super) struct Row<'a> {
    /// Its place among the model's points.
    pub index: usize,
    pub record: &'a Record,
    pub measured: Measured,
    pub target: f64,
    pub belief: Normal,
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
        for ((indices, results), beliefs) in groups.values().zip(process.leave_groups_out(&indices)) {
            for ((&index, &(record, mut measured)), belief) in indices.iter().zip(results).zip(beliefs) {
                let target = process.targets()[index];
                if indices.len() != results.len() {
                    // A large study's model holds the mean of replicates.
                    measured.value = model.value(target);
                }
                rows.push(Row { index, record, measured, target, belief });
            }
        }
        rows.sort_by_key(|row| row.record.number);
        Self { model, process, rows, settings: groups.len() }
    }

    /// One minus the squared error over that of guessing the mean.
    pub fn skill(&self) -> f64 {
        let mean = self.rows.iter().map(|row| row.target).sum::<f64>() / self.rows.len() as f64;
        let squares = |guess: &dyn Fn(&Row) -> f64| -> f64 {
            self.rows.iter().map(|row| (row.target - guess(row)).powi(2)).sum()
        };
        1.0 - squares(&|row| row.belief.mean) / squares(&|_| mean).max(1e-12)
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
