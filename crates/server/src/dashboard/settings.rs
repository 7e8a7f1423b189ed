//! Editing, pausing, exporting and deleting a study.

use asktell_store::TokenRole;
use maud::{Markup, html};

use super::format::count;
use super::parts::{card, messages};
use super::study::{Study, Tab};
use super::{Page, definition, inputs};

pub(super) async fn page(study: Study) -> Page {
    study.render(Tab::Settings, content).await
}

fn content(study: &Study) -> Markup {
    let (view, is_admin) = (&study.view, study.may(TokenRole::Admin));
    let candidates = html! {
        form data-action="candidates" action=(study.call("/candidates")) {
            .fields.line { (inputs::spreadsheet("A row for each candidate")) button { "Use these candidates" } }
            (messages())
        }
    };
    let pool = match view.candidate_count {
        Some(rows) => {
            format!("Suggestions come only from a list of {}. A new file replaces it.", count(rows))
        }
        None => {
            "To have suggestions come only from a list, such as the compounds in stock, upload it.".to_owned()
        }
    };
    let actions = html! {
        .line {
            a.button href=(study.call("/export")) download={ (view.name) ".json" } { "Export everything" }
            @if is_admin {
                form data-action="pause" action=(study.call("")) data-paused[view.paused] {
                    button { @if view.paused { "Resume suggestions" } @else { "Pause suggestions" } }
                    (messages())
                }
                form data-action="remove" action=(study.call("")) { button.danger { "Delete" } (messages()) }
            }
        }
    };
    html! {
        // A live update must not overwrite an edit in progress, which names the version that it began from.
        form.stack #edit data-action="edit" action=(study.call("")) data-version=(view.version) data-keep {
            fieldset.stack disabled[!is_admin] { (definition::fields(&view.definition, true)) }
            @if is_admin {
                div {
                    .line { button.primary { "Save changes" } span.muted { "Every result is kept, even one outside the new bounds." } }
                    (messages())
                }
            }
        }
        .columns #actions {
            @if is_admin { (card("candidates", "Candidates", &pool, candidates)) }
            (card("manage", "The whole study", "A paused study still takes results. A deleted one can be restored from the list of studies.", actions))
        }
    }
}
