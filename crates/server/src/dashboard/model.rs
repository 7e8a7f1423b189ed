//! The diagnostics, as sentences and charts.

use asktell_api::{Diagnostics, KernelSummary, OutcomeDiagnostics, Value};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::format::{counted, label, percent, short};
use super::parts::{self, card, chart, scrolling, tile};
use super::study::{Study, Tab};
use crate::error::Result;
use crate::http::extract::Query;

const MOST_BARS: usize = 20;

#[derive(Deserialize)]
pub(super) struct Choice {
    outcome: Option<String>,
}

pub(super) async fn page(study: Study, choice: Result<Query<Choice>>) -> Page {
    let outcome = parts::chosen_outcome(&study, choice?.0.outcome.as_deref());
    let diagnostics = study.analyze(|optimizer, fit| optimizer.diagnostics(fit)).await?.unwrap_or_default();
    study.render(Tab::Model, move |study| content(study, outcome, &diagnostics)).await
}

fn content(study: &Study, place: usize, diagnostics: &Diagnostics) -> Markup {
    let outcome = &study.outcomes()[place];
    let findings = diagnostics
        .findings
        .iter()
        .filter(|finding| finding.outcome.as_ref().is_none_or(|name| *name == outcome.name));
    let checks = diagnostics
        .outcomes
        .iter()
        .find(|checks| checks.name == outcome.name && !checks.leave_one_out.is_empty());
    let amount = |value: f64| html! { (Value::rounded(value, value)) @if let Some(unit) = &outcome.unit { " " small { (unit) } } };
    html! {
        form.fields.line.controls #controls data-view { (parts::outcome_choice(study, place)) }
        @if let Some(checks) = checks {
            dl.tiles #tiles {
                @if let Some(skill) = checks.skill { (tile("Variation explained", html! { (percent(skill.clamp(0.0, 0.99))) }, html! { "of " (counted(checks.results, "result")) })) }
                @if let Some(error) = checks.typical_error { (tile("Typical miss", amount(error), html! { "on a result left out" })) }
                @if let Some(widest) = checks.calibration.last() { (tile("Inside the error bars", html! { (percent(widest.observed)) }, html! { (percent(widest.nominal)) " is ideal" })) }
                (tile("Noise", amount(checks.noise), html! { "between repeats" }))
            }
        }
        (card("findings", "Findings", "", parts::findings(findings)))
        @if let Some(checks) = checks {
            (outliers(study, checks))
            (charts(&label(&outcome.name, &outcome.unit), checks))
        }
    }
}

fn outliers(study: &Study, checks: &OutcomeDiagnostics) -> Markup {
    let table = html! {
        table {
            thead { tr { th { "Trial" } th { "Measured" } th { "The others suggest" } th { "Deviations away" } } }
            tbody {
                @for outlier in &checks.outliers {
                    tr {
                        th scope="row" { @if let Some(trial) = study.trial(outlier.number) { (study.link(trial)) } }
                        td { (short(outlier.measured)) }
                        td { (Value::rounded(outlier.predicted, outlier.high - outlier.low)) }
                        td { (Value::rounded(outlier.residual, outlier.residual)) }
                    }
                }
            }
        }
    };
    html! {
        @if !checks.outliers.is_empty() {
            (card("outliers", "Suspected outliers", "Open a trial to correct or exclude it.", scrolling("Suspected outliers", table)))
        }
    }
}

fn charts(label: &str, checks: &OutcomeDiagnostics) -> Markup {
    let suspects: Vec<u64> = checks.outliers.iter().map(|outlier| outlier.number).collect();
    let left_out = json!({"label": label, "results": checks.leave_one_out, "suspects": suspects});
    let importance: Vec<_> = checks.importance.iter().take(MOST_BARS).collect();
    html! {
        .columns #checks {
            (card("left-out", "Predicted against measured",
                "Each result is predicted from those at other settings, with a 95% interval. A good model keeps to the diagonal.",
                chart("leftOut", "Predicted against measured values", left_out)))
            (card("importance", "Importance", "Each parameter’s share in the changes of the prediction, its interactions included.",
                chart("importance", "The importance of each parameter", json!(importance))))
        }
        .columns #details {
            (card("calibration", "Calibration", "How often an interval holds the result. Below the diagonal, the model is too sure of itself.",
                chart("calibration", "Observed against promised coverage", json!(checks.calibration))))
            @if let Some(kernel) = &checks.kernel { (internals(kernel, checks.warp)) }
        }
    }
}

fn internals(kernel: &KernelSummary, warp: f64) -> Markup {
    let content = html! {
        h3 { "Share of each kind of shape" }
        dl.recipe { @for (term, share) in &kernel.terms { div { dt { (term) } dd { (percent(*share)) } } } }
        h3 { "Length-scales, as multiples of the range" }
        dl.recipe { @for (name, length) in &kernel.length_scales { div { dt { (name) } dd { (Value::rounded(*length, *length)) } } } }
        h3 { "Warp" }
        p { "The best values are stretched " (Value::rounded(warp, warp)) " times as much as the worst." }
    };
    card(
        "kernel",
        "Inside the model",
        "",
        html! { .tall tabindex="0" role="region" aria-label="Inside the model" { (content) } },
    )
}
