//! How each cheaper level of fidelity relates to the target, judged by settings that were run at both.
//!
//! One process over all levels copes with a level that is roughly right. One that is unrelated would spoil its
//! fit, and one on another scale would seem unrelated. So whatever is said of the target comes from results with the first kind
//! set aside and the second brought to the target's scale.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::history::Record;
use crate::models::Models;
use crate::regression::Line;
use crate::space::{Level, Point};
use crate::{Fit, Horizon, Optimizer, digest};

/// A level that correlates less than this with the target is set aside.
const USEFUL: f64 = 0.75;
/// One that correlates more than this, either way, may be rescaled.
const CLOSE: f64 = 0.95;
/// Only this much is too close to be chance in a few pairs.
const CLEAR: f64 = 0.995;
/// A close level is rescaled if its results miss the target's by this share of their spread.
const MISMATCH: f64 = 0.5;
/// A verdict is sure after this many pairs if it is clear, and after twice as many if not.
const ENOUGH_PAIRS: usize = 4;

pub(crate) struct Relation<'a> {
    pub level: &'a Level,
    pub is_useless: bool,
    /// More pairs would help to judge it.
    pub is_open: bool,
    /// How many settings were run both at it and at the target.
    pub pairs: usize,
    /// For each outcome that needs it, the map from this level's values to the target's.
    scales: Vec<Option<Line>>,
}

/// Remembers the results that speak of the target.
#[derive(Clone, Default)]
pub(crate) struct Reconciled {
    /// `None` inside if they are the results as told.
    optimizer: Arc<OnceLock<Option<(Optimizer, Fit)>>>,
    /// It outlasts changes to trials, most of which call for no new fit.
    latest_fit: Arc<Mutex<Fit>>,
}

impl Reconciled {
    pub fn forget(&mut self) {
        self.optimizer = Arc::default();
    }

    fn fit(&self, optimizer: &Optimizer) -> Fit {
        let latest = || self.latest_fit.lock().unwrap_or_else(PoisonError::into_inner);
        let mut fit = latest().clone();
        if fit.key() != optimizer.fit_key(None, Horizon::Now) {
            fit = optimizer.fit(None, Horizon::Now);
            *latest() = fit.clone();
        }
        fit
    }
}

impl Optimizer {
    /// One for each cheaper level that shares settings with a result at the target.
    pub(crate) fn relations(&self) -> Vec<Relation<'_>> {
        let target = self.study.space().target();
        if !self.study.space().has_fidelity() {
            return Vec::new();
        }
        let (sure, cheap): (Vec<&Record>, Vec<&Record>) =
            self.history.results().partition(|record| target.holds(&record.point));
        let sure: HashMap<&Point, &Record> = sure.into_iter().map(|record| (&record.point, record)).collect();
        let twins: Vec<(&Record, &Record)> = cheap
            .into_iter()
            .filter_map(|record| Some((record, *sure.get(&target.of(&record.point))?)))
            .collect();
        let relation = |level| {
            let twins: Vec<_> = twins.iter().filter(|(own, _)| Level::holds(level, &own.point)).collect();
            let mut relation =
                Relation { level, is_useless: false, is_open: false, pairs: twins.len(), scales: Vec::new() };
            for (index, outcome) in self.study.outcomes().iter().enumerate() {
                let pairs: Vec<(f64, f64)> =
                    twins.iter().filter_map(|(own, sure)| own.value(index).zip(sure.value(index))).collect();
                let scale = if outcome.goal.is_some() { relation.judge(&pairs) } else { None };
                relation.scales.push(scale);
            }
            relation.is_open &= twins.len() < 2 * ENOUGH_PAIRS;
            (!twins.is_empty()).then_some(relation)
        };
        self.study.tariff().levels.iter().filter_map(relation).collect()
    }

    /// The optimizer and the fit that speak of the target. They are these, unless a level is off.
    pub(crate) fn for_target<'a>(&'a self, fit: &'a Fit) -> (&'a Self, &'a Fit) {
        let reconciled = self.reconciled.optimizer.get_or_init(|| self.reconcile());
        reconciled.as_ref().map_or((self, fit), |(optimizer, fit)| (optimizer, fit))
    }

    pub(crate) fn target_models(&self, fit: &Fit) -> Models {
        let (optimizer, fit) = self.for_target(fit);
        optimizer.models(fit)
    }

    fn reconcile(&self) -> Option<(Self, Fit)> {
        let relations = self.relations();
        let mut altered = relations
            .iter()
            .filter(|own| own.is_useless || own.scales.iter().any(Option::is_some))
            .peekable();
        let mut reconciled = altered.peek().map(|_| Self {
            history: self.history.clone(),
            sources: self.sources.clone(),
            ..Self::new(self.study.clone())
        })?;
        for relation in altered {
            for record in self.history.results().filter(|record| relation.level.holds(&record.point)) {
                if relation.is_useless {
                    reconciled.history.set_aside(record.number);
                    continue;
                }
                let mut record = record.clone();
                for (measured, line) in record.values.iter_mut().zip(&relation.scales) {
                    if let (Some(measured), Some(line)) = (measured, line) {
                        (measured.value, measured.error) = (
                            line.at(measured.value).clamp(f64::MIN, f64::MAX),
                            line.slope().abs() * measured.error,
                        );
                        record.digest =
                            digest((record.digest, measured.value.to_bits(), measured.error.to_bits()));
                    }
                }
                reconciled.history.rewrite(record);
            }
        }
        let fit = self.reconciled.fit(&reconciled);
        Some((reconciled, fit))
    }
}

impl Relation<'_> {
    /// Weighs one outcome's values at this level and at the target, and gives their map if one is needed.
    fn judge(&mut self, pairs: &[(f64, f64)]) -> Option<Line> {
        self.is_open |= pairs.len() < ENOUGH_PAIRS;
        if let [first, second] = pairs {
            self.is_useless |= (first.0 - second.0) * (first.1 - second.1) < 0.0;
        }
        let line = Line::through(pairs.iter().copied())?;
        let is_close = line.correlation().abs() >= CLOSE;
        self.is_useless |= !is_close && line.correlation() < USEFUL;
        self.is_open |= line.correlation().abs() < CLEAR && (is_close || line.correlation() > 0.5);
        let mean = pairs.iter().map(|(_, sure)| sure).sum::<f64>() / pairs.len() as f64;
        let [miss, spread] = pairs.iter().fold([0.0f64; 2], |[miss, spread], (own, sure)| {
            [miss.hypot(own - sure), spread.hypot(sure - mean)]
        });
        (is_close && miss > MISMATCH * spread).then_some(line)
    }
}
