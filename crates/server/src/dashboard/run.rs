//! The bench: ask for a plate, download it, and enter its results.

use asktell_api::{Parameter, Trial};
use asktell_store::TokenRole;
use maud::{Markup, html};

use super::format::{count, label, short};
use super::parts::{card, messages, scrolling};
use super::study::{Study, Tab};
use super::{Page, inputs};

/// The largest common plate but one. The download has every trial that can be run.
const MOST_ROWS: usize = 384;

pub(super) async fn page(study: Study) -> Page {
    let ruled_out = study.service.ruled_out(&study.view.name).await?;
    let content = move |study: &Study| {
        let may_write = study.may(TokenRole::Worker);
        html! {
            @if may_write { (ask(study)) }
            (plate(study, &ruled_out, may_write))
            @if may_write { .columns #others { (upload(study)) (unplanned(study)) } }
        }
    };
    study.render(Tab::Run, content).await
}

fn ask(study: &Study) -> Markup {
    let is_context = |parameter: &&Parameter| parameter.context == Some(true);
    let chosen = || study.parameters().iter().filter(|parameter| !is_context(parameter));
    let form = html! {
        form data-action="ask" action=(study.call("/ask")) {
            .fields.line {
                label { "How many" input name="count" type="number" min="1" value="8" required; }
                @for parameter in study.parameters().iter().filter(is_context) { (inputs::setting(parameter, None)) }
                button.primary { "Suggest experiments" }
            }
            details {
                summary { "Hold some settings" }
                p.hint { "Type a value to impose it on these experiments." }
                .fields { @for parameter in chosen() { (inputs::setting(parameter, None)) } }
                fieldset.checks {
                    legend { "Or let asktell choose one value for the whole plate, as for an oven’s temperature" }
                    @for parameter in chosen() {
                        label { input type="checkbox" name="shared" value=(parameter.name); (parameter.name) }
                    }
                }
            }
            (messages())
        }
    };
    card("ask", "1. Ask for a plate", "", form)
}

fn plate(study: &Study, ruled_out: &[u64], may_write: bool) -> Markup {
    let pending: Vec<&Trial> = study.all().filter(|trial| trial.state.is_pending()).collect();
    let table = html! {
        table.plate {
            thead { tr {
                th { "Trial" }
                @for parameter in study.parameters() { th { (label(&parameter.name, &parameter.unit)) } }
                @for outcome in study.outcomes() { th.outcome { (label(&outcome.name, &outcome.unit)) } }
                @if may_write { th { "If it went wrong" } th { "Note" } }
            } }
            tbody { @for trial in pending.iter().take(MOST_ROWS) { (row(study, trial, ruled_out.contains(&trial.number), may_write)) } }
        }
    };
    let form = html! {
        form data-action="tell" action=(study.call("/results")) {
            @if pending.is_empty() {
                p.muted #idle { "No experiments are waiting for results." }
            } @else {
                #pending {
                    @if may_write { p.hint {
                        "Type the results that you have, or paste a column from a spreadsheet. Enter moves down. "
                        "Separate replicates with semicolons."
                    } }
                    (scrolling("Experiments awaiting results", table))
                    .line {
                        @if may_write { button.primary { "Save results" } }
                        a.button href=(study.call("/plate.csv")) download={ (study.view.name) "-plate.csv" } { "Download the plate" }
                        @if pending.len() > MOST_ROWS {
                            span.muted { "These are the first " (MOST_ROWS) " of " (count(pending.len())) "; the download has all." }
                        }
                    }
                }
            }
            #saved { (messages()) }
        }
    };
    card("plate", if may_write { "2. Run it and enter the results" } else { "Awaiting results" }, "", form)
}

fn row(study: &Study, trial: &Trial, is_ruled_out: bool, may_write: bool) -> Markup {
    let about = |what: &str| format!("Trial {}, {what}", trial.number);
    html! {
        tr id={ "trial-" (trial.id) } data-trial=(trial.id) {
            th scope="row" data-label="Trial" {
                (study.link(trial))
                @if is_ruled_out { " " strong { "Do not start: ruled out by an edit" } }
            }
            @for parameter in study.parameters() {
                @let value = trial.params.get(&parameter.name).map_or("–".to_owned(), ToString::to_string);
                td.setting.long[value.len() > 24] data-label=(label(&parameter.name, &parameter.unit)) {
                    (value)
                }
            }
            @for outcome in study.outcomes() {
                td data-label=(label(&outcome.name, &outcome.unit)) {
                    @if let Some(value) = trial.outcomes.get(&outcome.name) {
                        (short(*value))
                    } @else if may_write {
                        input data-outcome=(outcome.name) aria-label=(about(&outcome.name)) autocomplete="off";
                    }
                }
            }
            @if may_write {
                td data-label="If it went wrong" {
                    select name="state" aria-label=(about("what went wrong")) {
                        option value="" {}
                        option value="failed" { "Equipment failed" }
                        option value="infeasible" { "Settings can’t work" }
                        option value="cancelled" { "Not run" }
                    }
                }
                td data-label="Note" { input name="note" aria-label=(about("note")) autocomplete="off"; }
            }
        }
    }
}

fn upload(study: &Study) -> Markup {
    let form = html! {
        form data-action="upload" action=(study.call("/results")) {
            .fields.line { (inputs::spreadsheet("CSV, TSV or Excel file")) button.primary { "Store results" } }
            (messages())
        }
    };
    let hint = "The downloaded plate with its results filled in, or any sheet of runs with this study’s columns. \
                It is checked first, and uploading it twice adds nothing twice.";
    card("upload", "Or upload them", hint, form)
}

fn unplanned(study: &Study) -> Markup {
    let form = html! {
        details {
            summary { "Enter its settings and results" }
            form data-action="add" action=(study.call("/tell")) {
                .fields {
                    @for parameter in study.parameters() { (inputs::setting(parameter, None)) }
                    @for outcome in study.outcomes() { (inputs::result(outcome, None)) }
                }
                button.primary { "Add the experiment" }
                (messages())
            }
        }
    };
    card("unplanned", "Add an experiment of your own", "The model learns from it like any other.", form)
}
