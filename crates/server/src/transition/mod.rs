//! What each request does to a trial. Pure: the same trial, change and rules always give the same trial.

mod measurements;
mod settings;
mod storable;

use asktell_api::{
    Correction, FieldProblem, HeartbeatRequest, Metadata, Params, Progress, TellRequest, Trial, TrialState,
};
use asktell_engine::Study;
use asktell_engine::space::Point;
use jiff::{SignedDuration, Timestamp};

use self::measurements::Mode;
pub(crate) use self::measurements::mean;
pub(crate) use self::storable::{check_metadata, finite_predictions};
use crate::error::{Error, Result};

const LONGEST_LEASE_SECONDS: f64 = 366.0 * 24.0 * 3600.0;
const MOST_STEPS: usize = 10_000;

/// What a transition may depend on.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub(crate) study: &'a Study,
    /// Outcomes that an edit removed. Trials under way may still report them.
    pub(crate) former_outcomes: &'a [String],
    pub(crate) now: Timestamp,
}

#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    /// For an experiment that was never asked for, the trial is `Trial::default()`.
    Tell(&'a TellRequest),
    Correct(&'a Correction),
    Heartbeat(&'a HeartbeatRequest),
    /// Starts or renews the lease of a running trial, by default for as long as before.
    Lease(Option<f64>),
    Expire,
    /// Carries the trial over to an edited definition.
    Redefine {
        past_values: &'a Params,
    },
}

/// The trial after the change. It equals the one before if the change was already made.
pub(crate) fn apply(rules: Rules, before: &Trial, change: Change) -> Result<Trial> {
    let mut trial = before.clone();
    match change {
        Change::Tell(request) => tell(rules, before, &mut trial, request)?,
        Change::Correct(correction) => correct(rules, &mut trial, correction)?,
        Change::Heartbeat(request) => heartbeat(rules, &mut trial, request)?,
        Change::Lease(seconds) => lease(rules, &mut trial, seconds)?,
        Change::Expire if has_lapsed(before, rules.now) => trial.state = TrialState::Expired,
        Change::Expire => {}
        Change::Redefine { past_values } => {
            let point = settings::carry_over(rules, &mut trial, past_values);
            measurements::compare_again(rules, &mut trial)?;
            if trial.state == TrialState::Measuring {
                trial.state = measured_state(rules, &trial, point.as_ref());
            }
        }
    }
    if trial.state != TrialState::Running {
        (trial.lease_expires_at, trial.lease_seconds) = (None, None);
    }
    storable::check_numbers(&trial)?;
    Ok(trial)
}

pub(crate) fn has_lapsed(trial: &Trial, now: Timestamp) -> bool {
    trial.lease_expires_at.is_some_and(|end| end <= now)
}

pub(crate) fn check_lease(seconds: Option<f64>) -> Result<()> {
    match seconds {
        Some(seconds) if seconds <= 0.0 || seconds > LONGEST_LEASE_SECONDS => Err(Error::invalid(
            "lease_seconds",
            "must be above 0 and at most a year; leave it out for no lease",
        )),
        _ => Ok(()),
    }
}

fn tell(rules: Rules, before: &Trial, trial: &mut Trial, request: &TellRequest) -> Result<()> {
    let asked = before.number > 0;
    let measured = request.outcomes.as_ref().is_some_and(|outcomes| !outcomes.is_empty());
    let says_nothing =
        TellRequest { trial: request.trial, outcomes: request.outcomes.clone(), ..Default::default() };
    if !asked && request.params.is_none() {
        return Err(Error::invalid("trial", "give the `id` from the ask, or the `params` that were run"));
    }
    if !measured && request.state.is_none() && (!asked || *request == says_nothing) {
        return Err(Error::invalid("outcomes", "give what was measured, or a `state` such as `failed`"));
    }
    let point = settings::merge(rules, trial, request.params.as_ref(), Mode::Add)?;
    let (outcomes, std_errors) = (request.outcomes.as_ref(), request.std_errors.as_ref());
    measurements::merge(rules, trial, outcomes, std_errors, request.cost, Mode::Add)?;
    annotate(trial, request.note.as_ref(), request.metadata.as_ref())?;

    use TrialState::*;
    let news = trial.outcomes.len() > before.outcomes.len();
    // Beside a result, these two are only an echo of the trial as it was handed out or read.
    let told = request.state.filter(|state| !(measured && matches!(state, Running | Expired)));
    trial.state = match (before.state, told) {
        (state, Some(told)) if state == told => state,
        (Completed, None | Some(Measuring)) => Completed,
        (Infeasible, None) => Infeasible,
        (_, Some(Expired)) if asked => {
            return Err(Error::invalid(
                "state",
                "only a lease can expire a trial; tell `cancelled` or `failed`",
            ));
        }
        (Completed | Infeasible, Some(_)) | (_, Some(Running)) => {
            return Err(conflict(trial, "state", before.state));
        }
        (_, Some(told)) => told,
        (_, None) if news => measured_state(rules, trial, point.as_ref()),
        (state, None) => state,
    };
    if news && (told.is_none() || matches!(trial.state, Completed | Measuring)) {
        match before.state {
            Expired => warn(
                trial,
                "this result came after the lease had expired, and counts all the same".to_owned(),
            ),
            Stopped | Cancelled | Failed => {
                warn(
                    trial,
                    format!("this result came after the trial was {}, and overrides that", before.state),
                );
            }
            Infeasible => {
                warn(trial, "the trial stays infeasible; correct its `state` if it did work".to_owned())
            }
            Running | Measuring | Completed => {}
        }
    }
    // An edit may have brought new warnings, but a tell that says nothing new changes nothing.
    let warnings = std::mem::replace(&mut trial.warnings, before.warnings.clone());
    if *trial != *before {
        trial.warnings = warnings;
    }
    check_completed(trial)
}

fn correct(rules: Rules, trial: &mut Trial, correction: &Correction) -> Result<()> {
    if correction.params.is_some() || correction.outcomes.is_some() {
        // They were about the values that are now replaced.
        trial.warnings.retain(|warning| warning == settings::HELD);
    }
    let measured_before = trial.outcomes.len();
    let point = settings::merge(rules, trial, correction.params.as_ref(), Mode::Replace)?;
    let removed = correction.remove_outcomes.as_deref().unwrap_or_default();
    measurements::remove(rules, trial, removed)?;
    let (outcomes, std_errors) = (correction.outcomes.as_ref(), correction.std_errors.as_ref());
    measurements::merge(rules, trial, outcomes, std_errors, correction.cost, Mode::Replace)?;
    annotate(trial, correction.note.as_ref(), correction.metadata.as_ref())?;
    trial.excluded = correction.excluded.unwrap_or(trial.excluded);
    trial.warnings.retain(|warning| trial.excluded || warning != settings::HELD);

    use TrialState::*;
    let (more, fewer) = (trial.outcomes.len() > measured_before, trial.outcomes.len() < measured_before);
    trial.state = match (trial.state, correction.state) {
        (state, Some(told @ (Running | Expired))) if state != told => {
            return Err(Error::invalid(
                "state",
                format!("a trial cannot be made `{told}`; use `cancelled` or `measuring`"),
            ));
        }
        (_, Some(Running | Expired)) if more => measured_state(rules, trial, point.as_ref()),
        (_, Some(told)) => told,
        (Completed, None) if fewer => measured_state(rules, trial, point.as_ref()),
        (state @ (Completed | Infeasible), None) => state,
        (_, None) if more => measured_state(rules, trial, point.as_ref()),
        (state, None) => state,
    };
    check_completed(trial)
}

fn heartbeat(rules: Rules, trial: &mut Trial, request: &HeartbeatRequest) -> Result<()> {
    lease(rules, trial, request.lease_seconds)?;
    annotate(trial, None, request.metadata.as_ref())?;
    let outcomes = request.outcomes.clone().unwrap_or_default();
    measurements::check_names(rules, "outcomes", outcomes.keys())?;
    let Some(step) = request.step else {
        let fault = Error::invalid("step", "say at which step these outcomes were measured");
        return if outcomes.is_empty() { Ok(()) } else { Err(fault) };
    };
    match trial.progress.binary_search_by(|known| known.step.total_cmp(&step)) {
        // A worker that restarts from a checkpoint goes over some steps again.
        Ok(place) => trial.progress[place].outcomes.extend(outcomes),
        Err(_) if trial.progress.len() >= MOST_STEPS => {
            return Err(Error::invalid(
                "step",
                format!("a trial holds at most {MOST_STEPS} steps; report fewer"),
            ));
        }
        Err(place) => trial.progress.insert(place, Progress { step, outcomes }),
    }
    Ok(())
}

fn lease(rules: Rules, trial: &mut Trial, seconds: Option<f64>) -> Result<()> {
    check_lease(seconds)?;
    trial.lease_seconds = seconds.or(trial.lease_seconds);
    let length = |seconds: f64| SignedDuration::from_millis((seconds * 1e3).ceil() as i64);
    trial.lease_expires_at = trial.lease_seconds.map(|seconds| rules.now + length(seconds));
    Ok(())
}

/// Completed once every outcome that the optimizer needs is in.
fn measured_state(rules: Rules, trial: &Trial, point: Option<&Point>) -> TrialState {
    let known =
        |name: &str| point.is_some_and(|point| rules.study.space().known_outcome(point, name).is_some());
    let awaited = rules.study.definition().outcomes.iter().any(|outcome| {
        let needed = outcome.goal.is_some() || outcome.min.is_some() || outcome.max.is_some();
        needed && !trial.outcomes.contains_key(&outcome.name) && !known(&outcome.name)
    });
    if awaited || trial.outcomes.is_empty() { TrialState::Measuring } else { TrialState::Completed }
}

fn check_completed(trial: &Trial) -> Result<()> {
    if trial.state == TrialState::Completed && trial.outcomes.is_empty() {
        return Err(Error::invalid(
            "outcomes",
            "a completed trial needs an outcome; give one, or the state `failed`",
        ));
    }
    Ok(())
}

fn annotate(trial: &mut Trial, note: Option<&String>, metadata: Option<&Metadata>) -> Result<()> {
    check_metadata(metadata)?;
    if let Some(note) = note {
        trial.note = Some(note.clone());
    }
    if let Some(metadata) = metadata {
        trial.metadata.get_or_insert_default().extend(metadata.clone());
    }
    Ok(())
}

pub(crate) fn warn(trial: &mut Trial, warning: String) {
    if !trial.warnings.contains(&warning) {
        trial.warnings.push(warning);
    }
}

fn conflict(trial: &Trial, path: &str, stored: impl std::fmt::Display) -> Error {
    let message = format!(
        "was already told as {stored}; to replace it, send a correction to PATCH /v1/studies/{{name}}/trials/{}",
        trial.id
    );
    Error::ConflictingResult(vec![FieldProblem::new(path, message)])
}
