//! A study's trials, typed and indexed so that recording one costs the same however many there are.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use asktell_api::{Trial, TrialState};

use crate::space::{Placement, Point};
use crate::{Study, digest};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Measured {
    pub value: f64,
    /// The standard error, or zero if it is not known.
    pub error: f64,
}

/// A trial as the engine sees it.
#[derive(Debug)]
pub(crate) struct Record {
    pub number: u64,
    revision: u64,
    pub state: TrialState,
    excluded: bool,
    pub point: Point,
    /// Where it differs from what was run. It counts as tried too, or it would be asked for for ever.
    suggested: Option<Point>,
    pub placement: Placement,
    pub features: Vec<f64>,
    /// One entry per outcome.
    pub values: Vec<Option<Measured>>,
    /// Changes with everything in it that a model learns from.
    pub digest: u64,
}

impl Record {
    /// `None` for settings that an edit has left with no meaning.
    pub fn new(study: &Study, trial: &Trial) -> Option<Self> {
        let space = study.space();
        let reading = space.read_stored(&trial.params)?;
        let suggested = trial.suggested.as_ref().and_then(|params| space.read_stored(params));
        let mut features = vec![0.0; space.columns().len()];
        space.encode(&reading.point, &mut features);
        // What was measured of settings that cannot work, or by failing equipment, is only a stand-in.
        let is_trusted = !matches!(trial.state, TrialState::Infeasible | TrialState::Failed);
        let measured = |name: &String| {
            let value = *trial.outcomes.get(name).filter(|value| is_trusted && value.is_finite())?;
            Some(Measured { value, error: trial.std_errors.get(name).copied().unwrap_or(0.0) })
        };
        let values: Vec<_> = study.outcomes().iter().map(|outcome| measured(&outcome.name)).collect();
        let bits: Vec<_> =
            values.iter().map(|value| value.map(|m| (m.value.to_bits(), m.error.to_bits()))).collect();
        Some(Self {
            number: trial.number,
            revision: trial.revision,
            state: trial.state,
            excluded: trial.excluded,
            digest: digest((&reading.point, bits, trial.state)),
            suggested: suggested.map(|reading| reading.point),
            point: reading.point,
            placement: reading.placement,
            features,
            values,
        })
    }

    pub fn value(&self, outcome: usize) -> Option<f64> {
        self.values[outcome].map(|measured| measured.value)
    }

    /// Something can be learned from it.
    fn is_result(&self) -> bool {
        let is_verdict = matches!(self.state, TrialState::Infeasible | TrialState::Failed);
        !self.excluded && (is_verdict || self.values.iter().any(Option::is_some))
    }
}

/// How many trials hold one point.
#[derive(Clone, Copy, Debug, Default)]
struct Holders {
    pending: i32,
    finished: i32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    trials: BTreeMap<u64, (TrialState, Option<Arc<Record>>)>,
    /// In order of arrival, so that a new result extends the list and a correction changes it.
    results: BTreeMap<(u64, u64), Arc<Record>>,
    pending: BTreeMap<u64, Arc<Record>>,
    holders: HashMap<Point, Holders>,
    spent: u64,
}

impl History {
    pub fn record(&mut self, study: &Study, trial: &Trial) {
        let is_spent = |state: TrialState| u64::from(state.is_pending() || state.is_finished());
        let record = Record::new(study, trial).map(Arc::new);
        if let Some((state, earlier)) = self.trials.insert(trial.number, (trial.state, record.clone())) {
            self.spent -= is_spent(state);
            if let Some(earlier) = earlier {
                self.results.remove(&(earlier.revision, earlier.number));
                self.pending.remove(&earlier.number);
                self.hold(&earlier, -1);
            }
        }
        self.spent += is_spent(trial.state);
        let Some(record) = record else { return };
        self.hold(&record, 1);
        if record.state.is_pending() {
            self.pending.insert(record.number, record.clone());
        }
        if record.is_result() {
            self.results.insert((record.revision, record.number), record);
        }
    }

    fn hold(&mut self, record: &Record, change: i32) {
        for point in std::iter::once(&record.point).chain(&record.suggested) {
            let holders = self.holders.entry(point.clone()).or_default();
            holders.pending += change * i32::from(record.state.is_pending());
            holders.finished += change * i32::from(record.state.is_finished());
        }
    }

    /// The trials that a model can learn from, oldest result first.
    pub fn results(&self) -> impl ExactSizeIterator<Item = &Record> + DoubleEndedIterator + Clone {
        self.results.values().map(Arc::as_ref)
    }

    pub fn pending(&self) -> impl ExactSizeIterator<Item = &Record> + Clone {
        self.pending.values().map(Arc::as_ref)
    }

    /// Suggesting the point would repeat a trial.
    pub fn is_taken(&self, point: &Point, allow_repeats: bool) -> bool {
        self.holders
            .get(point)
            .is_some_and(|holders| holders.pending > 0 || (holders.finished > 0 && !allow_repeats))
    }

    /// The pending and finished trials, which are those that use up the budget.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    pub fn next_number(&self) -> u64 {
        self.trials.last_key_value().map_or(1, |(number, _)| number + 1)
    }

    pub fn len(&self) -> usize {
        self.trials.len()
    }
}
