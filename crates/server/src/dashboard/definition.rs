//! The form of a study's definition, for a new study and for an edit. `assets/definition.js` reads it.
//!
//! What it has no input for is carried along as JSON, so that saving the form loses nothing.

use asktell_api::{Outcome, Parameter, StudyDefinition, Value};
use maud::{Markup, html};
use serde::Serialize;
use serde_json::json;

use super::parts::card;

const TYPES: [(&str, &str); 5] = [
    ("float", "Number"),
    ("int", "Whole number"),
    ("ordinal", "Ordered list"),
    ("categorical", "Categories"),
    ("architecture", "Neural network"),
];
const GOALS: [(&str, &str); 7] = [
    ("maximize", "Maximize"),
    ("minimize", "Minimize"),
    ("target", "Hit a value"),
    ("learn", "Map it"),
    ("threshold", "Exceed a value"),
    ("log_likelihood", "Log likelihood"),
    ("", "Only limit or record"),
];

#[derive(Clone, Copy, PartialEq)]
enum Row {
    /// Of a study that does not exist yet.
    Draft,
    /// Stored trials know it by its name.
    Stored,
    /// Added to a study that may have trials.
    Added,
}

pub(super) fn fields(definition: &StudyDefinition, is_stored: bool) -> Markup {
    let (existing, added) = if is_stored { (Row::Stored, Row::Added) } else { (Row::Draft, Row::Draft) };
    let others = rest(definition, &["name", "parameters", "outcomes", "constraints", "max_trials"]);
    html! {
        (card("parameters", "What can you vary?", "", html! {
            .rows data-rows="parameters" { @for own in &definition.parameters { (parameter(own, existing)) } }
            template { (parameter(&Parameter::default(), added)) }
            button type="button" data-add { "Add a parameter" }
        }))
        (card("outcomes", "What do you measure?", "Give several outcomes a goal to find their best trade-offs.", html! {
            .rows data-rows="outcomes" { @for own in &definition.outcomes { (outcome(own, existing)) } }
            template { (outcome(&Outcome::default(), added)) }
            button type="button" data-add { "Add an outcome" }
        }))
        (card("rules", "Rules and budget", "", html! {
            .fields.line.top {
                label.grow { "Constraints, one per line"
                    textarea name="constraints" rows="2" spellcheck="false" placeholder="water + ethanol + acetone == 100" {
                        (definition.constraints.as_deref().unwrap_or_default().join("\n"))
                    }
                    span.hint { "Put names with spaces or signs in backticks: " code { "`T [C]` <= 40 or salt != 'LiPF6'" } }
                }
                label { "Most experiments" input name="max_trials" value=[definition.max_trials] placeholder="No limit" autocomplete="off"; }
            }
            details {
                summary { "Other settings, as JSON" }
                textarea name="others" rows="6" spellcheck="false" aria-label="Other settings, as JSON" { (format!("{others:#}")) }
            }
        }))
    }
}

fn rest(value: &impl Serialize, shown: &[&str]) -> serde_json::Value {
    let mut fields = json!(value);
    fields
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|name, _| !shown.contains(&name.as_str())));
    fields
}

fn number(class: &str, title: &str, name: &str, value: Option<f64>, placeholder: &str) -> Markup {
    html! { label class=(class) { (title) input name=(name) value=[value.map(Value::from)] placeholder=(placeholder) autocomplete="off"; } }
}

fn choice(title: &str, name: &str, options: &[(&str, &str)], chosen: serde_json::Value) -> Markup {
    let chosen = chosen.as_str().unwrap_or_default();
    html! {
        label.choice { (title)
            select name=(name) {
                @for (value, text) in options { option value=(value) selected[*value == chosen] { (text) } }
                @if options.iter().all(|(value, _)| *value != chosen) { option selected { (chosen) } }
            }
        }
    }
}

fn row(
    name: &str,
    unit: &Option<String>,
    kind: Row,
    rest: serde_json::Value,
    [inputs, options]: [Markup; 2],
) -> Markup {
    let kept: Vec<&str> =
        rest.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str)).collect();
    html! {
        .row.fields.line role="group" data-rest=(rest) {
            label.name { "Name" input name="name" value=(name) readonly[kind == Row::Stored] required autocomplete="off"; }
            (inputs)
            label.narrow { "Unit" input name="unit" value=[unit] autocomplete="off"; }
            (options)
            button.quiet type="button" data-remove { "Remove" }
            @if !kept.is_empty() { p.hint { "Also set, and kept as it is: " (kept.join(", ")) } }
        }
    }
}

fn parameter(parameter: &Parameter, kind: Row) -> Markup {
    let choices = parameter.values.as_deref().unwrap_or_default();
    let inputs = html! {
        (choice("Type", "type", &TYPES, json!(parameter.kind)))
        (number("narrow ranged", "From", "min", parameter.min, ""))
        (number("narrow ranged", "To", "max", parameter.max, ""))
        (number("narrow ranged", "Step", "step", parameter.step, "Any"))
        label.listed { "Values, one per line"
            textarea name="values" rows=(choices.len().clamp(2, 6)) data-typed=(json!(choices)) wrap="off" spellcheck="false" {
                (choices.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"))
            }
        }
    };
    let options = html! {
        .checks {
            label.ranged { input type="checkbox" name="log" checked[parameter.log == Some(true)]; "Log scale" }
            label title="Such as the humidity: it matters, but you cannot set it" {
                input type="checkbox" name="context" checked[parameter.context == Some(true)]; "Measured, not set"
            }
        }
        @if kind == Row::Added { label { "Its value so far" input name="past" placeholder="In earlier trials" autocomplete="off"; } }
    };
    let rest = rest(parameter, &["name", "type", "min", "max", "step", "values", "log", "context", "unit"]);
    row(&parameter.name, &parameter.unit, kind, rest, [inputs, options])
}

fn outcome(outcome: &Outcome, kind: Row) -> Markup {
    let inputs = html! {
        (choice("Goal", "goal", &GOALS, json!(outcome.goal)))
        (number("narrow valued", "Value", "value", outcome.value, ""))
        (number("narrow", "At least", "min", outcome.min, "Any"))
        (number("narrow", "At most", "max", outcome.max, "Any"))
    };
    row(
        &outcome.name,
        &outcome.unit,
        kind,
        rest(outcome, &["name", "goal", "value", "min", "max", "unit"]),
        [inputs, html! {}],
    )
}
