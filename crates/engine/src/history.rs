//! A study's trials, typed and indexed so that recording one costs the same however many there are.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use asktell_api::{Trial, TrialState};

use crate::space::{Placement, Point};
use crate::stopping::Curve;
use crate::{Study, digest};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Measured {
    pub value: f64,
    /// The standard error, or zero if it is not known.
    pub error: f64,
}

/// A trial as the engine sees it.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub id: i64,
    pub number: u64,
    revision: u64,
    pub state: TrialState,
    excluded: bool,
    pub point: Point,
    /// Where it differs from what was run. It counts as tried too, or it would be asked for for ever.
    suggested: Option<Point>,
    pub placement: Placement,
    /// The study has a pool, and neither what was run nor what was suggested is a row of it.
    pub is_unlisted: bool,
    pub features: Vec<f64>,
    /// One entry per outcome.
    pub values: Vec<Option<Measured>>,
    /// One entry per outcome, or none if it reported no progress.
    pub curves: Vec<Curve>,
    /// As told.
    pub cost: Option<f64>,
    /// When its context was read, in nanoseconds, if the study has any.
    read_at: Option<i128>,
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
        let state = if study.is_impossible(trial) { TrialState::Infeasible } else { trial.state };
        // What was measured of settings that cannot work, or by failing equipment, is only a stand-in.
        let is_trusted = !matches!(state, TrialState::Infeasible | TrialState::Failed);
        let measured = |name: &String| {
            let value = *trial.outcomes.get(name).filter(|value| is_trusted && value.is_finite())?;
            Some(Measured { value, error: trial.std_errors.get(name).copied().unwrap_or(0.0) })
        };
        let was_run = is_trusted && !trial.outcomes.is_empty();
        let listed = |name: &str| {
            was_run
                .then(|| space.known_outcome(&reading.point, name))?
                .map(|value| Measured { value, error: 0.0 })
        };
        let names = || study.outcomes().iter().map(|outcome| &outcome.name);
        let values: Vec<_> = names().map(|name| measured(name).or_else(|| listed(name))).collect();
        let curves: Vec<_> = names()
            .filter(|_| !trial.progress.is_empty())
            .map(|name| Curve::new(&trial.progress, name))
            .collect();
        let ends: Vec<_> = curves
            .iter()
            .filter_map(Curve::last)
            .map(|(step, value)| (step.to_bits(), value.to_bits()))
            .collect();
        // A reading comes with the ask, unless a tell gives another.
        let was_told =
            |name| trial.suggested.as_ref().is_some_and(|asked| asked.get(name) != trial.params.get(name));
        let read_at = if space.context().any(was_told) { trial.updated_at } else { trial.created_at };
        let bits: Vec<_> =
            values.iter().map(|value| value.map(|m| (m.value.to_bits(), m.error.to_bits()))).collect();
        Some(Self {
            id: trial.id,
            number: trial.number,
            revision: trial.revision,
            state,
            cost: trial.cost,
            excluded: trial.excluded,
            digest: digest((&reading.point, bits, ends, state)),
            read_at: space.context().next().filter(|_| !trial.excluded).map(|_| read_at.as_nanosecond()),
            curves,
            is_unlisted: std::iter::once(&reading)
                .chain(&suggested)
                .all(|own| space.is_off_the_list(&own.point)),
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

    /// A measured value lies beyond its outcome's limits.
    pub fn breaks_a_limit(&self, study: &Study) -> bool {
        let mut values = study.outcomes().iter().zip(&self.values);
        values.any(|(outcome, measured)| measured.is_some_and(|measured| !outcome.accepts(measured.value)))
    }

    /// Every limited outcome is measured, and acceptable.
    pub fn meets_limits(&self, study: &Study) -> bool {
        let mut limited = study.outcomes().iter().enumerate().filter(|(_, outcome)| outcome.is_limited());
        limited.all(|(index, outcome)| self.value(index).is_some_and(|value| outcome.accepts(value)))
    }

    fn curve_bytes(&self) -> usize {
        self.curves.iter().map(Curve::bytes).sum()
    }

    /// Something can be learned from it.
    pub fn is_result(&self) -> bool {
        let is_verdict = matches!(self.state, TrialState::Infeasible | TrialState::Failed);
        let was_cut_short = self.state == TrialState::Stopped && !self.curves.is_empty();
        !self.excluded && (is_verdict || was_cut_short || self.values.iter().any(Option::is_some))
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
    /// By the time of their context reading.
    readings: BTreeMap<(i128, u64), Arc<Record>>,
    holders: HashMap<Point, Holders>,
    curve_bytes: usize,
    spent: u64,
}

impl History {
    pub fn record(&mut self, study: &Study, trial: &Trial) {
        self.replace(trial.number, trial.state, Record::new(study, trial).map(Arc::new));
    }

    /// Replaces the record with the same number.
    pub fn rewrite(&mut self, record: Record) {
        self.replace(record.number, record.state, Some(Arc::new(record)));
    }

    /// Keeps only the trial's number, as if it had never been run.
    pub fn set_aside(&mut self, number: u64) {
        self.replace(number, TrialState::Cancelled, None);
    }

    fn replace(&mut self, number: u64, state: TrialState, record: Option<Arc<Record>>) {
        let is_spent = |state: TrialState| u64::from(state.is_pending() || state.is_finished());
        if let Some((state, earlier)) = self.trials.insert(number, (state, record.clone())) {
            self.spent -= is_spent(state);
            if let Some(earlier) = earlier {
                self.results.remove(&(earlier.revision, earlier.number));
                self.pending.remove(&earlier.number);
                self.readings.remove(&(earlier.read_at.unwrap_or_default(), number));
                self.curve_bytes -= earlier.curve_bytes();
                self.hold(&earlier, -1);
            }
        }
        self.spent += is_spent(state);
        let Some(record) = record else { return };
        self.hold(&record, 1);
        self.curve_bytes += record.curve_bytes();
        self.readings.extend(record.read_at.map(|time| ((time, number), record.clone())));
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

    /// Every trial, in the order of their numbers.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.trials.values().filter_map(|(_, record)| record.as_deref())
    }

    /// The trials that have context, the latest reading first.
    pub fn readings(&self) -> impl Iterator<Item = &Record> {
        self.readings.values().rev().map(Arc::as_ref)
    }

    pub fn curve_bytes(&self) -> usize {
        self.curve_bytes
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
