//! The data of charts. Everything is a number, with choices given by their place in a list of levels.

use asktell_api::{Goal, Outcome, Parameter, ParameterType, Trial, TrialState, Value};
use serde::Serialize;
use serde_json::json;

use super::format::{count, label};
use super::study::Study;

/// Positive outcomes that span this factor are drawn on a logarithmic axis.
const LOG_SPAN: f64 = 1e4;

/// One quantity, and its value at each point of a chart.
#[derive(Serialize)]
pub(super) struct Column {
    label: String,
    log: bool,
    levels: Option<Vec<String>>,
    /// Smaller is better.
    reversed: bool,
    /// Values worth a line: limits and a target.
    marks: Vec<f64>,
    values: Vec<Option<f64>>,
}

impl Column {
    pub fn of_parameter<'a>(parameter: &Parameter, values: impl Iterator<Item = Option<&'a Value>>) -> Self {
        let place = |value: &Value| match &parameter.values {
            Some(choices) => choices.iter().position(|choice| choice == value).map(|place| place as f64),
            None => value.as_number(),
        };
        Self {
            label: label(&parameter.name, &parameter.unit),
            log: parameter.log == Some(true),
            levels: parameter.values.as_ref().map(|choices| choices.iter().map(Value::to_string).collect()),
            reversed: false,
            marks: Vec::new(),
            values: values.map(|value| place(value?)).collect(),
        }
    }

    pub fn of_grid(parameter: &Parameter, values: &[Value]) -> Self {
        Self::of_parameter(parameter, values.iter().map(Some))
    }

    pub fn of_setting(parameter: &Parameter, trials: &[&Trial]) -> Self {
        Self::of_parameter(parameter, trials.iter().map(|trial| trial.params.get(&parameter.name)))
    }

    pub fn of_outcome(outcome: &Outcome, trials: &[&Trial]) -> Self {
        let values: Vec<_> = trials.iter().map(|trial| trial.outcomes.get(&outcome.name).copied()).collect();
        let (low, high) =
            values.iter().flatten().fold((f64::MAX, f64::MIN), |(low, high), v| (v.min(low), v.max(high)));
        Self {
            label: label(&outcome.name, &outcome.unit),
            log: low > 0.0 && high > LOG_SPAN * low && outcome.goal != Some(Goal::Maximize),
            levels: None,
            reversed: outcome.goal == Some(Goal::Minimize),
            marks: [outcome.min, outcome.max, outcome.value].into_iter().flatten().collect(),
            values,
        }
    }
}

/// It has an axis on a chart.
pub(super) fn is_plottable(parameter: &Parameter) -> bool {
    use ParameterType::{Categorical, Float, Int, Ordinal};
    matches!(parameter.kind, Float | Int | Ordinal | Categorical)
}

/// The models learn from its outcomes.
pub(super) fn is_trusted(trial: &Trial) -> bool {
    !trial.excluded && !matches!(trial.state, TrialState::Failed | TrialState::Infeasible)
}

/// The trials that a chart draws.
pub(super) struct Shown<'a> {
    study: &'a Study,
    pub trials: Vec<&'a Trial>,
    /// How many it could have drawn.
    total: usize,
}

impl<'a> Shown<'a> {
    /// The results for an outcome: all of them, or an even sample of `most` and those with the numbers in `always`.
    pub fn new(study: &'a Study, outcome: &Outcome, most: usize, always: &[u64]) -> Self {
        let counts = |trial: &&Trial| is_trusted(trial) && trial.outcomes.contains_key(&outcome.name);
        let results: Vec<&Trial> = study.all().filter(counts).collect();
        let (total, kept) = (results.len(), results.len().min(most));
        let mut trials: Vec<&Trial> = (0..kept).map(|step| results[(step + 1) * total / kept - 1]).collect();
        trials.extend(always.iter().take(most).filter_map(|number| study.trial(*number)).filter(counts));
        trials.sort_by_key(|trial| trial.number);
        trials.dedup_by_key(|trial| trial.number);
        Self { study, trials, total }
    }

    /// What identifies each point, which of them are among `marked`, and which are below the target fidelity.
    pub fn points(&self, marked: &[u64]) -> serde_json::Value {
        let each = |get: &dyn Fn(&Trial) -> serde_json::Value| {
            self.trials.iter().map(|trial| get(trial)).collect::<Vec<_>>()
        };
        json!({
            "ids": each(&|trial| trial.id.into()),
            "numbers": each(&|trial| trial.number.into()),
            "marked": each(&|trial| marked.contains(&trial.number).into()),
            "rough": each(&|trial| (!self.study.is_at_target(trial)).into()),
        })
    }

    /// `hint`, and that the chart is a sample if it is.
    pub fn hint(&self, hint: &str) -> String {
        match self.trials.len() < self.total {
            true => format!(
                "{hint} Of {} results, a sample of {} is drawn.",
                count(self.total),
                count(self.trials.len())
            ),
            false => hint.to_owned(),
        }
    }
}
