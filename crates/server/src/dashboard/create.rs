//! A new study, from a blank form or from a spreadsheet of past runs.

use asktell_api::{Goal, Outcome, Parameter, StudyDefinition};
use asktell_store::TokenRole;
use axum::extract::RawQuery;
use maud::{Markup, html};

use super::format::prose;
use super::parts::{card, messages};
use super::{Page, definition, inputs, layout};
use crate::error::{Error, Result};
use crate::http::extract::Raw;
use crate::pool::blocking;
use crate::service::Caller;
use crate::tables::{TableFile, propose_study};

fn maximizing(name: String) -> Outcome {
    Outcome { name, goal: Some(Goal::Maximize), ..Outcome::default() }
}

pub(super) async fn page(caller: Caller) -> Page {
    caller.grant.check_role(TokenRole::Admin).map_err(Error::from)?;
    let blank = StudyDefinition {
        parameters: vec![Parameter::default(); 2],
        outcomes: vec![maximizing(String::new())],
        ..StudyDefinition::default()
    };
    let sheet = html! {
        form #sheet data-action="propose" action="/new" {
            .fields.line { (inputs::spreadsheet("CSV, TSV or Excel file")) }
            #guesses {}
            (messages())
        }
    };
    let hint = "Optional. With a column for each setting and result, it fills in the form below, and its rows become the first trials.";
    let body = html! {
        main #main {
            header.heading.plain { h1 { "New study" } }
            (card("past", "Start from past runs", hint, sheet))
            form.stack data-action="create" action="/v1/studies" {
                .card { label.title { "Name of the study" input name="study" required maxlength="100" autocomplete="off"; } }
                .stack #definition { (definition::fields(&blank, false)) }
                div { button.primary { "Create the study" } (messages()) }
            }
        }
    };
    Ok(layout::document("New study", &caller, body))
}

/// The parts of the page that a spreadsheet fills in. Each `outcome` in the query names a column of results.
pub(super) async fn propose(RawQuery(query): RawQuery, Raw(bytes): Raw) -> Result<Markup> {
    let query = query.unwrap_or_default();
    let named = form_urlencoded::parse(query.as_bytes()).filter(|(key, _)| key == "outcome");
    let outcomes: Vec<Outcome> = named.map(|(_, name)| maximizing(name.into_owned())).collect();
    let proposal = blocking(move || propose_study("", &outcomes, &TableFile::new(&bytes))).await??;
    let numeric = proposal.definition.parameters.iter().filter(|parameter| parameter.values.is_none());
    let results = proposal.definition.outcomes.iter().map(|outcome| (&outcome.name, true));
    Ok(html! {
        #guesses {
            fieldset.checks {
                legend { "Which columns are results?" }
                @for (name, is_result) in numeric.map(|parameter| (&parameter.name, false)).chain(results) {
                    label { input type="checkbox" name="outcome" value=(name) checked[is_result]; (name) }
                }
            }
            ul.notes { @for note in &proposal.notes { li { (prose(note)) } } }
        }
        .stack #definition { (definition::fields(&proposal.definition, false)) }
    })
}
