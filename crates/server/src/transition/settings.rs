use asktell_api::{Params, Trial};
use asktell_engine::space::{Placement, Point, Reading};

use super::measurements::Mode;
use super::{Rules, conflict, warn};
use crate::error::{Error, Result};

pub(super) const HELD: &str = "these settings are so far outside the space that they look like a slip, so the \
    trial is held as excluded; correct its `params`, or set `excluded` to false if they are right";

/// Merges what was really run over the trial's settings, and returns where they lie if today's space can tell.
pub(super) fn merge(
    rules: Rules,
    trial: &mut Trial,
    told: Option<&Params>,
    mode: Mode,
) -> Result<Option<Point>> {
    let space = rules.study.space();
    let is_news = |(name, value): (&String, _)| trial.params.get(name) != Some(value);
    let Some(told) = told.filter(|told| trial.number == 0 || told.iter().any(is_news)) else {
        let Some(reading) = space.read_stored(&trial.params) else { return Ok(None) };
        // An edit may have left the suggestion outside. The first result says so.
        if trial.outcomes.is_empty() || trial.warnings.is_empty() && mode == Mode::Replace {
            reading.warnings.into_iter().for_each(|warning| warn(trial, warning));
        }
        return Ok(Some(reading.point));
    };
    let reading = read(rules, trial, told)?;
    if reading.params == trial.params {
        return Ok(Some(reading.point));
    }
    if mode == Mode::Add && !trial.outcomes.is_empty() {
        let (name, stored) =
            (trial.params.iter().find(|(name, value)| reading.params.get(*name) != Some(value)))
                .map_or_else(Default::default, |(name, value)| (format!(".{name}"), value.to_string()));
        return Err(conflict(trial, &format!("params{name}"), stored));
    }
    let was_held = trial.warnings.iter().any(|warning| warning == HELD);
    let held = reading.placement == Placement::Slip;
    trial.excluded = held || trial.excluded && !was_held;
    trial.warnings = reading.warnings;
    trial.warnings.extend(held.then(|| HELD.to_owned()));

    let previous = std::mem::replace(&mut trial.params, reading.params);
    // Only a suggestion has a reason.
    let suggested = trial.suggested.take().or(trial.reason.is_some().then_some(previous));
    trial.suggested = suggested.filter(|suggested| *suggested != trial.params);
    trial.candidate = space.candidate_id(&reading.point);
    Ok(Some(reading.point))
}

/// Judges only what is newly told: the rest may name a parameter or a category that an edit has removed.
fn read(rules: Rules, trial: &Trial, told: &Params) -> Result<Reading> {
    let space = rules.study.space();
    let mut merged = trial.params.clone();
    merged.extend(told.clone());
    let mut problems = match space.read(&merged) {
        Ok(reading) => return Ok(reading),
        Err(problems) => problems,
    };
    problems.retain(|problem| {
        trial.params.get(&problem.path).is_none_or(|old| merged.get(&problem.path) != Some(old))
    });
    let mut current = merged.clone();
    current.retain(|name, _| space.names().any(|known| known == name));
    let reading =
        problems.is_empty().then(|| space.read(&current).ok().or_else(|| space.read_stored(&current)));
    match reading.flatten() {
        Some(mut reading) => {
            reading.params.extend(merged.into_iter().filter(|(name, _)| !current.contains_key(name)));
            Ok(reading)
        }
        None if problems.is_empty() => Err(Error::invalid("params", "give a value for every parameter")),
        None => Err(Error::Invalid(problems.into_iter().map(|problem| problem.under("params")).collect())),
    }
}

/// Adds the past value of each parameter that is active in the trial and that it lacks.
pub(super) fn carry_over(rules: Rules, trial: &mut Trial, past_values: &Params) -> Option<Point> {
    let mut filled = past_values.clone();
    filled.extend(trial.params.clone());
    let reading = rules.study.space().read_stored(&filled)?;
    for (name, value) in reading.params {
        if let Some(suggested) = trial.suggested.as_mut().filter(|_| !trial.params.contains_key(&name)) {
            suggested.insert(name.clone(), value.clone());
        }
        trial.params.entry(name).or_insert(value);
    }
    Some(reading.point)
}
