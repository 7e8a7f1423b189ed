//! One trial: what it was, how to correct it, and all that happened to it.

use asktell_api::{Event, EventType, Trial, TrialState, Value};
use asktell_store::TokenRole;
use indexmap::IndexMap;
use maud::{Markup, html};
use serde_json::json;

use super::format::{label, prediction, prose, short, time};
use super::parts::{self, card, chart, messages, recipe, scrolling};
use super::study::{Study, Tab};
use super::{Page, inputs};
use crate::error::Result;
use crate::http::extract::TrialPath;

const MOST_CURVES: usize = 4;

pub(super) async fn page(study: Study, path: Result<TrialPath>) -> Page {
    let TrialPath { name, id } = path?;
    let (trial, history) = (study.service.trial(&name, id).await?, study.service.history(&name, id).await?);
    let content = move |study: &Study| {
        html! {
            .columns #trial { (facts(study, &trial)) @if study.may(TokenRole::Worker) { (correction(study, &trial)) } }
            .columns #curves { (curves(study, &trial)) }
            (card("history", "History", "", scrolling("History", events(&history.events))))
        }
    };
    study.render(Tab::Trials, content).await
}

fn facts(study: &Study, trial: &Trial) -> Markup {
    let texts = [
        ("Worker", trial.worker.clone()),
        ("Candidate", trial.candidate.as_ref().map(Value::to_string)),
        ("Cost", trial.cost.map(|cost| short(cost).to_string())),
        ("Note", trial.note.clone()),
    ];
    html! {
        section.card #facts {
            h2 { "Trial " (trial.number) " " (parts::state(trial)) }
            @if let Some(reason) = &trial.reason { p.hint { (prose(reason)) } }
            @for warning in &trial.warnings { p.message.warning { (prose(warning)) } }
            (recipe(study, &trial.params))
            dl.recipe.measured {
                @for outcome in study.outcomes() {
                    @if let Some(value) = trial.outcomes.get(&outcome.name) {
                        div {
                            dt { (label(&outcome.name, &outcome.unit)) }
                            dd { (short(*value)) @if let Some(error) = trial.std_errors.get(&outcome.name) { " ± " (Value::rounded(*error, *error)) } }
                        }
                    }
                }
            }
            dl.recipe {
                @for (name, expected) in trial.predicted.iter().flatten() { div { dt { "Expected " (name) } dd { (prediction(expected)) } } }
                @for (title, text) in &texts { @if let Some(text) = text { div { dt { (title) } dd { (text) } } } }
            }
            @if let Some(suggested) = &trial.suggested { details #suggested { summary { "What was suggested" } (recipe(study, suggested)) } }
            @if let Some(metadata) = &trial.metadata { details #metadata { summary { "Metadata" } pre { (format!("{:#}", json!(metadata))) } } }
            p #around { a href=(study.page(&format!("/explore?trial={}", trial.number))) { "Explore around this trial" } }
        }
    }
}

fn correction(study: &Study, trial: &Trial) -> Markup {
    use TrialState::{Cancelled, Completed, Failed, Infeasible, Stopped};
    let states = [Completed, Failed, Infeasible, Stopped, Cancelled];
    let form = html! {
        form data-action="correct" action=(study.call(&format!("/trials/{}", trial.id))) {
            .fields {
                @for outcome in study.outcomes() { (inputs::result(outcome, Some(trial))) }
                @for parameter in study.parameters() { (inputs::setting(parameter, trial.params.get(&parameter.name))) }
                label { "State"
                    select name="state" {
                        @for state in Some(trial.state).filter(|own| !states.contains(own)).into_iter().chain(states) {
                            option selected[state == trial.state] { (state) }
                        }
                    }
                }
                label { "Note" input name="note" value=[&trial.note] autocomplete="off"; }
            }
            .checks { label { input type="checkbox" name="excluded" checked[trial.excluded]; "Exclude it from the model and the recommendation" } }
            .fields.line {
                label.grow { "Why" input name="reason" placeholder="For the history" autocomplete="off"; }
                button.primary { "Save the correction" }
            }
            (messages())
        }
    };
    card("correction", "Correct it", "The earlier values stay in the history.", form)
}

fn curves(study: &Study, trial: &Trial) -> Markup {
    let reported = study
        .outcomes()
        .iter()
        .filter(|outcome| trial.progress.iter().any(|step| step.outcomes.contains_key(&outcome.name)));
    html! {
        @for (place, outcome) in reported.take(MOST_CURVES).enumerate() {
            @let title = format!("{} along the way", outcome.name);
            @let (steps, values): (Vec<f64>, Vec<f64>) =
                trial.progress.iter().filter_map(|step| Some((step.step, *step.outcomes.get(&outcome.name)?))).unzip();
            @let figure = json!({"steps": steps, "y": {"label": label(&outcome.name, &outcome.unit), "values": values}});
            (card(&format!("curve-{place}"), &title, "", chart("curve", &title, figure)))
        }
    }
}

/// What a correction or a tell can change, by name.
fn fields(trial: &Trial) -> IndexMap<String, String> {
    let settings = trial.params.iter().map(|(name, value)| (name.clone(), value.to_string()));
    let results = trial.outcomes.iter().map(|(name, value)| (name.clone(), Value::from(*value).to_string()));
    let others = [
        ("_state", Some(trial.state.to_string())),
        ("_excluded", trial.excluded.then(|| "yes".to_owned())),
        ("_note", trial.note.clone()),
    ];
    results
        .chain(settings)
        .chain(others.into_iter().filter_map(|(name, text)| Some((name.to_owned(), text?))))
        .collect()
}

fn events(events: &[Event]) -> Markup {
    let (mut before, mut rows) = (None::<IndexMap<String, String>>, Vec::new());
    for event in events.iter().filter(|event| event.kind != EventType::Progressed) {
        let Some(trial) = &event.trial else { continue };
        let now = fields(trial);
        let earlier = before
            .replace(now.clone())
            .unwrap_or_else(|| fields(&Trial { params: trial.params.clone(), ..Trial::default() }));
        let names = now.keys().chain(earlier.keys().filter(|name| !now.contains_key(*name)));
        rows.push(html! {
            tr {
                td { (time(event.at)) }
                td { (json!(event.kind).as_str().unwrap_or_default()) @if let Some(actor) = &event.actor { " by " (actor) } }
                td.wrapped {
                    @for name in names.filter(|name| earlier.get(*name) != now.get(*name)) {
                        div {
                            span.muted { (name.trim_start_matches('_')) " " }
                            @if let Some(old) = earlier.get(name) { del { (old) } " " }
                            @if let Some(new) = now.get(name) { ins { (new) } }
                        }
                    }
                }
                td.wrapped { (event.reason.as_deref().unwrap_or_default()) }
            }
        });
    }
    html! {
        table {
            thead { tr { th { "When" } th { "What" } th { "Changes" } th { "Why" } } }
            tbody { @for row in rows.iter().rev() { (row) } }
        }
    }
}
