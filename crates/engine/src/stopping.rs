//! Judging a trial by its intermediate values.
//!
//! The completed trials show how the value at a step relates to the final one. A line through those pairs
//! forecasts the end of a trial that is under way, or that was cut short.

use std::collections::HashMap;

use asktell_api::{FieldProblem, Goal, Progress, StudyDefinition, TrialState};
use asktell_model::Normal;

use crate::Optimizer;
use crate::history::{Measured, Record};
use crate::regression::Line;
use crate::space::{Coordinate, Level, Space};

const MIN_TRIALS: usize = 4;
const RISK: f64 = 0.05;
/// Only this many of the latest completed trials are compared with.
const MOST_PEERS: usize = 64;
/// A curve keeps about this many of its steps.
const MOST_STEPS: usize = 128;
/// The slope must be this many deviations above zero, or early values say nothing: the curves may cross.
const CLEAR_SLOPE: f64 = 1.645;

/// One outcome's intermediate values, by rising step.
#[derive(Clone, Debug)]
pub(crate) struct Curve(Vec<(f64, f64)>);

impl Curve {
    pub fn new(progress: &[Progress], outcome: &str) -> Self {
        let point = |report: &Progress| Some((report.step, *report.outcomes.get(outcome)?));
        let mut all: Vec<_> = progress.iter().filter_map(point).collect();
        // The first steps are all kept: that is where curves are steep, and where stopping saves most.
        let later = all.split_off(all.len().min(MOST_STEPS / 2));
        all.extend(later.iter().rev().step_by(later.len().div_ceil(MOST_STEPS / 2).max(1)).rev());
        all.shrink_to_fit();
        Self(all)
    }

    pub fn last(&self) -> Option<(f64, f64)> {
        self.0.last().copied()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(self.0.as_slice())
    }

    /// Interpolated, and `None` outside the steps reported.
    fn at(&self, step: f64) -> Option<f64> {
        let index = self.0.partition_point(|(known, _)| *known < step);
        let after = *self.0.get(index)?;
        if after.0 == step {
            return Some(after.1);
        }
        let before = self.0[index.checked_sub(1)?];
        Some(before.1 + (after.1 - before.1) * (step - before.0) / (after.0 - before.0))
    }
}

/// The latest completed trials that reported progress, at each level of fidelity.
pub(crate) struct Peers<'a> {
    target: &'a Level,
    by_level: HashMap<Vec<Coordinate>, Vec<&'a Record>>,
}

impl<'a> Peers<'a> {
    pub fn among(space: &'a Space, results: impl DoubleEndedIterator<Item = &'a Record>) -> Self {
        let mut peers = Self { target: space.target(), by_level: HashMap::new() };
        let is_peer = |record: &&Record| record.state == TrialState::Completed && !record.curves.is_empty();
        for record in results.rev().filter(is_peer) {
            let own = peers.by_level.entry(peers.target.values_in(&record.point)).or_default();
            own.extend((own.len() < MOST_PEERS).then_some(record));
        }
        peers
    }

    /// For each one at the trial's level: its value at the step, and its final value.
    fn pairs(&self, record: &Record, outcome: usize, step: f64) -> impl Iterator<Item = (f64, f64)> + Clone {
        let peers = self.by_level.get(&self.target.values_in(&record.point)).into_iter().flatten();
        peers.filter_map(move |peer| peer.curves[outcome].at(step).zip(peer.value(outcome)))
    }

    /// The trial's final value, if enough peers show that its latest step foretells it.
    fn forecast(&self, record: &Record, outcome: usize, fewest: usize) -> Option<Normal> {
        let (step, value) = record.curves.get(outcome)?.last()?;
        let pairs = self.pairs(record, outcome, step);
        let line = Line::through(pairs.clone()).filter(|_| pairs.count() >= fewest)?;
        let slope = line.slope_belief();
        (slope.mean > CLEAR_SLOPE * slope.sd).then(|| line.forecast(value))
    }

    /// What a stopped trial would have ended at. Without it, the search would keep returning there.
    pub fn imputed(&self, record: &Record, outcome: usize) -> Option<Measured> {
        let (step, value) =
            record.curves.get(outcome).filter(|_| record.state == TrialState::Stopped)?.last()?;
        let forecast = self.forecast(record, outcome, MIN_TRIALS).or_else(|| {
            let gains = self.pairs(record, outcome, step).map(|(early, last)| last - early);
            let (low, high) = gains.fold(None, |span: Option<(f64, f64)>, gain| {
                Some(span.map_or((gain, gain), |(low, high)| (low.min(gain), high.max(gain))))
            })?;
            Some(Normal { mean: value + low.midpoint(high), sd: 0.5 * (high - low) })
        })?;
        (forecast.mean + forecast.sd)
            .is_finite()
            .then_some(Measured { value: forecast.mean, error: forecast.sd })
    }
}

impl Optimizer {
    /// The study stops trials early, and this one is unlikely to beat the best at its level, or to meet a limit.
    pub fn should_stop(&self, number: u64) -> bool {
        let Some(options) = &self.study.definition().early_stopping else { return false };
        let Some(record) = self.history.pending().find(|record| record.number == number) else {
            return false;
        };
        let space = self.study.space();
        let (peers, level) = (Peers::among(space, self.history.results()), space.level_of(&record.point));
        let log_risk = options.risk.unwrap_or(RISK).ln();
        self.study.outcomes().iter().enumerate().any(|(index, outcome)| {
            let Some((step, value)) = record.curves.get(index).and_then(Curve::last) else { return false };
            let forecast = (peers.forecast(record, index, options.min_trials.unwrap_or(MIN_TRIALS)))
                .filter(|_| step >= options.min_step.unwrap_or(f64::MIN));
            let Some(forecast) = forecast else { return false };
            if outcome.is_limited() && forecast.log_within(outcome.limits.0, outcome.limits.1).0 < log_risk {
                return true;
            }
            let sign = outcome.sign();
            let acceptable =
                self.acceptable_at(&level).filter(|result| result.state == TrialState::Completed);
            let best = acceptable.filter_map(|result| Some(sign * result.value(index)?)).reduce(f64::max);
            // The better half always runs to the end: it is where the model needs exact values.
            let ahead: f64 =
                peers.pairs(record, index, step).map(|(early, _)| (sign * (early - value)).signum()).sum();
            best.filter(|_| outcome.goal.is_some() && ahead > 0.0).is_some_and(|best| {
                Normal { mean: sign * forecast.mean, ..forecast }.log_within(best, f64::INFINITY).0 < log_risk
            })
        })
    }
}

pub(crate) fn check(study: &StudyDefinition, problems: &mut Vec<FieldProblem>) {
    let Some(options) = &study.early_stopping else { return };
    let goals: Vec<Goal> = study.outcomes.iter().filter_map(|outcome| outcome.goal).collect();
    if !matches!(goals[..], [Goal::Minimize | Goal::Maximize]) {
        let message = "needs exactly one goal, `minimize` or `maximize`; leave it out for any other study";
        problems.push(FieldProblem::new("early_stopping", message));
    }
    if options.min_trials.is_some_and(|count| !(3..=MOST_PEERS).contains(&count)) {
        problems
            .push(FieldProblem::new("early_stopping.min_trials", format!("must be from 3 to {MOST_PEERS}")));
    }
    if options.risk.is_some_and(|risk| !(risk > 0.0 && risk <= 0.5)) {
        problems.push(FieldProblem::new("early_stopping.risk", "must be above 0 and at most 0.5"));
    }
}
