//! The list of studies.

use asktell_api::{StudyView, TrialState};
use asktell_store::{Listing, TokenRole};
use axum::extract::State;
use maud::{Markup, html};
use serde::Deserialize;

use super::format::{aims, count, counted, segment, time};
use super::{Page, layout, parts};
use crate::error::Result;
use crate::http::extract::Query;
use crate::service::{Caller, Service};

const PAGE: usize = 200;

#[derive(Deserialize)]
pub(super) struct Place {
    #[serde(default)]
    after: i64,
}

pub(super) async fn page(
    State(service): State<Service>,
    caller: Caller,
    place: Result<Query<Place>>,
) -> Page {
    let listing = Listing { deleted: false, after: place?.0.after, limit: PAGE };
    let mut page = service.studies(&caller, listing).await?;
    page.studies.sort_by_key(|study| std::cmp::Reverse(study.updated_at));
    let is_admin = caller.grant.check_role(TokenRole::Admin).is_ok();
    let deleted = match is_admin {
        true => service.studies(&caller, Listing { deleted: true, after: 0, ..listing }).await?.studies,
        false => Vec::new(),
    };
    let body = html! {
        main #main data-poll {
            header.heading.plain { h1 { "Studies" } @if is_admin { a.button.primary href="/new" { "New study" } } }
            @if page.studies.is_empty() {
                .card.empty #nothing {
                    h2 { "No studies yet" }
                    p { "A study says what you can vary and what you want. asktell then chooses the experiments." }
                    @if is_admin { a.button href="/new" { "Describe one, or start from a spreadsheet" } }
                }
            }
            ul.studies #studies { @for study in &page.studies { (entry(study)) } }
            @if let Some(next) = page.next { p #more { a.button href={ "/?after=" (next) } { "More studies" } } }
            @if !deleted.is_empty() {
                details.card #deleted {
                    summary { "Deleted studies (" (deleted.len()) ")" }
                    @for study in deleted.iter().rev() { (restorable(study)) }
                }
            }
        }
    };
    Ok(layout::document("Studies", &caller, body))
}

fn entry(study: &StudyView) -> Markup {
    let in_state = |state| study.states.get(&state).copied().unwrap_or(0);
    let (completed, pending) =
        (in_state(TrialState::Completed), in_state(TrialState::Running) + in_state(TrialState::Measuring));
    html! {
        li.card id={ "study-" (study.id) } {
            h2 { a href={ "/studies/" (segment(&study.name)) } { (study.name) } }
            p.muted { (aims(&study.definition.outcomes)) " · " (counted(study.definition.parameters.len(), "parameter")) }
            p.figures {
                span { strong { (count(completed)) } @if let Some(budget) = study.definition.max_trials { " of " (count(budget)) } " completed" }
                @if pending > 0 { span.badge.running { (count(pending)) " running" } }
                @if study.paused { span.badge.paused { "paused" } }
                span.muted { (time(study.updated_at)) }
            }
        }
    }
}

fn restorable(study: &StudyView) -> Markup {
    html! {
        form.line id={ "deleted-" (study.id) } data-action="restore" data-id=(study.id)
            action={ "/v1/studies/" (segment(&study.name)) "/restore" } {
            strong { (study.name) }
            span.muted { (counted(study.trial_count as usize, "trial")) @if let Some(at) = study.deleted_at { ", deleted " (time(at)) } }
            button aria-label={ "Restore " (study.name) } { "Restore" }
            (parts::messages())
        }
    }
}
