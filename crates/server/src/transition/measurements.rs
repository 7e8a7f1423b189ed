use std::sync::Arc;

use asktell_api::{FieldProblem, Measurement, Numbers, Samples, Trial, Value};
use indexmap::IndexMap;

use super::{Rules, conflict};
use crate::error::{Error, MOST_PROBLEMS, Result};

/// What becomes of a value that the trial already has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// The same value changes nothing, and another is a conflict.
    Add,
    Replace,
}

pub(super) fn merge(
    rules: Rules,
    trial: &mut Trial,
    outcomes: Option<&IndexMap<String, Measurement>>,
    std_errors: Option<&Numbers>,
    cost: Option<f64>,
    mode: Mode,
) -> Result<()> {
    check_names(rules, "outcomes", outcomes.into_iter().flat_map(IndexMap::keys))?;
    check_names(rules, "std_errors", std_errors.into_iter().flat_map(IndexMap::keys))?;
    for (name, measurement) in outcomes.into_iter().flatten() {
        let compared = |samples| Some((rules.study.divergence(name, &samples)?, samples));
        match measurement.samples().and_then(compared) {
            Some((divergence, samples)) => merge_samples(trial, name, divergence, samples, mode)?,
            None => merge_outcome(trial, name, measurement, mode)?,
        }
    }
    for (name, &error) in std_errors.into_iter().flatten() {
        let path = format!("std_errors.{name}");
        if !trial.outcomes.contains_key(name) {
            return Err(Error::invalid(&path, format!("give the value of `{name}` in `outcomes` too")));
        }
        // An estimate from the replicates gives way to what the user knows.
        let estimate = trial.replicates.get(name).and_then(|values| standard_error(values));
        let told = trial.std_errors.get(name).copied().filter(|&stored| Some(stored) != estimate);
        check_amount(trial, &path, error, told, mode)?;
        trial.std_errors.insert(name.clone(), error);
    }
    if let Some(cost) = cost {
        check_amount(trial, "cost", cost, trial.cost, mode)?;
        trial.cost = Some(cost);
    }
    Ok(())
}

fn merge_outcome(trial: &mut Trial, name: &String, measurement: &Measurement, mode: Mode) -> Result<()> {
    let values = match measurement {
        Measurement::Single(value) => std::slice::from_ref(value),
        Measurement::Replicates(values) => values,
        Measurement::Vectors(_) => {
            let message =
                "only an outcome with reference `samples` takes vectors; give a number or a list of numbers";
            return Err(Error::invalid(&format!("outcomes.{name}"), message));
        }
    };
    if values.is_empty() {
        return Err(Error::invalid(
            &format!("outcomes.{name}"),
            "the list is empty; leave out what was not measured",
        ));
    }
    let value = mean(values);
    if let Some(&stored) = trial.outcomes.get(name).filter(|_| mode == Mode::Add) {
        let same = stored == value
            && (values.len() == 1 || trial.replicates.get(name).is_some_and(|old| old == values));
        return if same {
            Ok(())
        } else {
            Err(conflict(trial, &format!("outcomes.{name}"), Value::Number(stored)))
        };
    }
    trial.outcomes.insert(name.clone(), value);
    trial.std_errors.shift_remove(name);
    trial.replicates.shift_remove(name);
    trial.samples.shift_remove(name);
    if values.len() > 1 {
        trial.replicates.insert(name.clone(), values.to_vec());
        trial.std_errors.extend(standard_error(values).map(|error| (name.clone(), error)));
    }
    Ok(())
}

/// The outcome's value is the divergence, and the samples are kept beside it.
fn merge_samples(
    trial: &mut Trial,
    name: &String,
    divergence: Result<f64, String>,
    samples: Samples,
    mode: Mode,
) -> Result<()> {
    // A retry may reach a processor that rounds otherwise, so it is known by its samples.
    if trial.samples.get(name).is_some_and(|stored| **stored == samples) {
        return Ok(());
    }
    let path = format!("outcomes.{name}");
    let divergence = divergence.map_err(|fault| Error::invalid(&path, fault))?;
    if mode == Mode::Add && trial.samples.contains_key(name) {
        return Err(conflict(trial, &path, "other samples"));
    }
    merge_outcome(trial, name, &Measurement::Single(divergence), mode)?;
    trial.samples.insert(name.clone(), Arc::new(samples));
    Ok(())
}

/// Measures the trial's samples against an edited definition's references.
pub(super) fn compare_again(rules: Rules, trial: &mut Trial) -> Result<()> {
    for (name, samples) in &trial.samples {
        let Some(divergence) = rules.study.divergence(name, samples) else { continue };
        let refusal = |fault| {
            let message = format!(
                "the samples of trial {} would no longer fit `{name}`, so use a new name: {fault}",
                trial.id
            );
            Error::invalid("outcomes", message)
        };
        trial.outcomes.insert(name.clone(), divergence.map_err(refusal)?);
    }
    Ok(())
}

fn check_amount(trial: &Trial, path: &str, amount: f64, stored: Option<f64>, mode: Mode) -> Result<()> {
    match stored {
        _ if amount < 0.0 => Err(Error::invalid(path, "cannot be negative; give zero or more")),
        Some(stored) if mode == Mode::Add && stored != amount => {
            Err(conflict(trial, path, Value::Number(stored)))
        }
        _ => Ok(()),
    }
}

pub(super) fn remove(rules: Rules, trial: &mut Trial, names: &[String]) -> Result<()> {
    check_names(rules, "remove_outcomes", names.iter())?;
    for name in names {
        trial.outcomes.shift_remove(name);
        trial.std_errors.shift_remove(name);
        trial.replicates.shift_remove(name);
        trial.samples.shift_remove(name);
    }
    Ok(())
}

pub(super) fn check_names<'a>(
    rules: Rules,
    field: &str,
    names: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let current = || rules.study.definition().outcomes.iter().map(|outcome| outcome.name.as_str());
    let problems: Vec<_> = names
        .filter(|name| !current().any(|known| known == *name) && !rules.former_outcomes.contains(name))
        .take(MOST_PROBLEMS)
        .map(|name| FieldProblem::unknown(format!("{field}.{name}"), "outcome", name, current()))
        .collect();
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    // Near the largest floats the sum overflows, and JSON has no infinity to store.
    if mean.is_finite() {
        mean
    } else {
        values.iter().map(|value| value / count).sum::<f64>().clamp(f64::MIN, f64::MAX)
    }
}

fn standard_error(values: &[f64]) -> Option<f64> {
    let (mean, count) = (mean(values), values.len() as f64);
    let spread = values.iter().fold(0.0, |spread: f64, value| spread.hypot(value - mean));
    Some(spread / (count * (count - 1.0)).sqrt()).filter(|error| error.is_finite())
}
