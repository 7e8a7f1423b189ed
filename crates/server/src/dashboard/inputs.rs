//! Inputs for a trial's settings and results. `assets/results.js` reads them by their `data-` attributes.

use asktell_api::{Outcome, Parameter, ParameterType, Trial, Value};
use maud::{Markup, html};
use serde_json::json;

use super::format::label;

/// Left blank, it gives no value.
pub(super) fn setting(parameter: &Parameter, value: Option<&Value>) -> Markup {
    let is_number = matches!(parameter.kind, ParameterType::Float | ParameterType::Int);
    let range = parameter
        .min
        .zip(parameter.max)
        .map(|(min, max)| format!("{} to {}", Value::from(min), Value::from(max)));
    html! {
        label { (label(&parameter.name, &parameter.unit))
            @if let Some(choices) = &parameter.values {
                select data-parameter=(parameter.name) data-json {
                    option value="" selected[value.is_none()] {}
                    @for choice in choices.iter().chain(value.filter(|value| !choices.contains(value))) {
                        option value=(json!(choice)) selected[value == Some(choice)] { (choice) }
                    }
                }
            } @else if is_number {
                input data-parameter=(parameter.name) value=[value] placeholder=[range] autocomplete="off";
            } @else {
                input data-parameter=(parameter.name) data-json value=[value.map(|value| json!(value))] placeholder="JSON";
            }
        }
    }
}

/// With the trial's measurement in it, as it would be typed.
pub(super) fn result(outcome: &Outcome, trial: Option<&Trial>) -> Markup {
    let numbers = trial.and_then(|trial| {
        let single = trial.outcomes.get(&outcome.name).map(std::slice::from_ref);
        trial.replicates.get(&outcome.name).map(Vec::as_slice).or(single)
    });
    let typed: Vec<String> =
        numbers.into_iter().flatten().map(|number| Value::from(*number).to_string()).collect();
    html! {
        label.result { (label(&outcome.name, &outcome.unit))
            input data-outcome=(outcome.name) value=(typed.join("; ")) autocomplete="off";
        }
    }
}

pub(super) fn spreadsheet(title: &str) -> Markup {
    html! { label { (title) input type="file" name="file" accept=".csv,.tsv,.txt,.xlsx"; } }
}
