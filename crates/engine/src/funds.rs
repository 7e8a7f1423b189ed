//! What is left of `max_cost`, in a form that can be checked again when suggestions are handed out.

use std::collections::HashMap;

use asktell_api::Trial;

use crate::Optimizer;
use crate::cost::Prices;
use crate::history::Record;

/// Sums of costs may pass the budget by this share of it, which is rounding error.
pub(crate) const TOLERANCE: f64 = 1e-9;

/// A study's budget at one moment, with the prices of that moment.
pub struct Funds {
    prices: Prices,
    left: f64,
    /// By trial number.
    charges: HashMap<u64, f64>,
}

impl Optimizer {
    /// `None` without a `max_cost`.
    pub fn funds(&self) -> Option<Funds> {
        let (most, prices) = (self.study.definition().max_cost?, self.prices());
        let mut funds = Funds { prices, left: most * (1.0 + TOLERANCE), charges: HashMap::new() };
        for record in self.history.records() {
            let charge = funds.charge(record);
            funds.left -= charge;
            funds.charges.insert(record.number, charge);
        }
        Some(funds)
    }
}

impl Funds {
    /// What is left once these trials are added, or replace those with their numbers.
    pub fn left_after<'a>(&self, changed: impl IntoIterator<Item = &'a Trial>) -> f64 {
        let rise = |trial: &Trial| self.cost_of(trial) - self.charges.get(&trial.number).unwrap_or(&0.0);
        self.left - changed.into_iter().map(rise).sum::<f64>()
    }

    pub fn cost_of(&self, trial: &Trial) -> f64 {
        let study = &self.prices.study;
        let record = Record::new(study, trial).filter(|_| study.task_problem(&trial.params).is_none());
        record.map_or(0.0, |record| self.charge(&record))
    }

    fn charge(&self, record: &Record) -> f64 {
        let expected = || if self.prices.have_unit() { self.prices.of(&record.point) } else { 0.0 };
        record.charge(expected).unwrap_or(0.0)
    }
}
