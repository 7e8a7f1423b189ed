//! Pieces that several pages use.

use asktell_api::{Finding, FindingLevel, Params, Trial, Value};
use maud::{Markup, html};

use super::format::{label, prose, short};
use super::network;
use super::study::Study;

/// A chart for `assets/charts` to draw, by the name of its `kind`. `summary` stands in for it for screen readers.
pub(super) fn chart(kind: &str, summary: &str, figure: serde_json::Value) -> Markup {
    html! { div class={ "chart " (kind) } role="img" aria-label=(summary) data-chart=(kind) data-figure=(figure) {} }
}

/// The `id` lets a live page keep the card when others come and go.
pub(super) fn card(id: &str, title: &str, hint: &str, content: Markup) -> Markup {
    html! {
        section.card id=(id) {
            h2 { (title) }
            @if !hint.is_empty() { p.hint { (hint) } }
            (content)
        }
    }
}

pub(super) fn tile(title: &str, value: Markup, detail: Markup) -> Markup {
    html! { .tile { dt { (title) } dd.value { (value) } dd.muted { (detail) } } }
}

/// A table that scrolls sideways within the page, by keyboard too.
pub(super) fn scrolling(title: &str, table: Markup) -> Markup {
    html! { .scroll role="region" aria-label=(title) tabindex="0" { (table) } }
}

/// Where a form's script reports.
pub(super) fn messages() -> Markup {
    html! { .messages role="status" tabindex="-1" data-keep {} }
}

pub(super) fn state(trial: &Trial) -> Markup {
    html! {
        span class={ "badge " (trial.state) } { (trial.state) }
        @if trial.excluded { " " span.badge.excluded { "excluded" } }
    }
}

/// Settings exactly as they are to be run.
pub(super) fn recipe(study: &Study, params: &Params) -> Markup {
    html! {
        dl.recipe {
            @for parameter in study.parameters() {
                @if let Some(value) = params.get(&parameter.name) {
                    div {
                        dt { (parameter.name) }
                        dd {
                            @if let Value::Graph(graph) = value { (network::drawing(graph)) } @else { (value) }
                            @if let Some(unit) = &parameter.unit { " " span.muted { (unit) } }
                        }
                    }
                }
            }
        }
    }
}

/// The titles of the columns that [`cells`] fills: the outcomes, then the parameters.
pub(super) fn columns(study: &Study) -> impl Iterator<Item = (&str, String)> {
    let outcomes = study.outcomes().iter().map(|outcome| (&outcome.name, &outcome.unit));
    let parameters = study.parameters().iter().map(|parameter| (&parameter.name, &parameter.unit));
    outcomes.chain(parameters).map(|(name, unit)| (name.as_str(), label(name, unit)))
}

pub(super) fn cells(study: &Study, trial: &Trial) -> Markup {
    html! {
        @for outcome in study.outcomes() {
            td.outcome { @if let Some(value) = trial.outcomes.get(&outcome.name) { (short(*value)) } }
        }
        @for parameter in study.parameters() {
            @let value = trial.params.get(&parameter.name);
            td.clipped title=[value] {
                @match value {
                    Some(Value::Number(number)) => (short(*number)),
                    Some(Value::Graph(graph)) => (network::summary(graph)),
                    Some(other) => (other),
                    None => {}
                }
            }
        }
    }
}

pub(super) fn findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Markup {
    html! {
        ul.findings {
            @for finding in findings {
                @let (class, mark) = match finding.level {
                    FindingLevel::Warning => ("warning", "!"),
                    FindingLevel::Good => ("good", "✓"),
                    FindingLevel::Note => ("note", "i"),
                };
                li { span class={ "mark " (class) } role="img" aria-label=(class) { (mark) } span { (prose(&finding.message)) } }
            }
        }
    }
}

/// Chooses among the outcomes, where there is a choice. Its form reloads the page's content on a change.
pub(super) fn outcome_choice(study: &Study, chosen: usize) -> Markup {
    html! {
        @if study.outcomes().len() > 1 {
            label { "Outcome"
                select name="outcome" {
                    @for (index, outcome) in study.outcomes().iter().enumerate() {
                        option value=(outcome.name) selected[index == chosen] { (outcome.name) }
                    }
                }
            }
        }
    }
}

/// The place of the named outcome; by default, of the first with a goal.
pub(super) fn chosen_outcome(study: &Study, name: Option<&str>) -> usize {
    let named = study.outcomes().iter().position(|outcome| Some(outcome.name.as_str()) == name);
    named.or_else(|| study.outcomes().iter().position(|outcome| outcome.goal.is_some())).unwrap_or(0)
}
