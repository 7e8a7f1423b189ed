//! The table of trials, a page at a time.

use std::cmp::Ordering;

use asktell_api::{Trial, Value};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::Page;
use super::format::{count, counted, time};
use super::parts::{self, scrolling};
use super::study::{Study, Tab};
use crate::error::Result;
use crate::http::extract::Query;

const PAGE: usize = 50;

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Selection {
    /// A state, or `excluded`.
    state: String,
    /// A trial's number, or text in its settings, note or worker.
    find: String,
    /// The name of an outcome or a parameter; by default, the number.
    sort: String,
    ascending: bool,
    page: usize,
}

impl Selection {
    fn address(&self) -> String {
        format!("?{}", serde_urlencoded::to_string(self).unwrap_or_default())
    }

    fn matches(&self, trial: &Trial) -> bool {
        let in_state = match self.state.as_str() {
            "" => true,
            "excluded" => trial.excluded,
            state => trial.state.to_string() == state,
        };
        let wanted = self.find.trim().to_lowercase();
        let choices = trial
            .params
            .values()
            .filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None });
        let mut texts = choices.chain(&trial.note).chain(&trial.worker);
        in_state
            && (wanted.is_empty()
                || wanted.parse() == Ok(trial.number)
                || texts.any(|text| text.to_lowercase().contains(&wanted)))
    }

    /// Trials without the sorted value come last in either direction.
    fn of<'a>(&self, study: &'a Study) -> Vec<&'a Trial> {
        let key = |trial: &Trial| match self.sort.as_str() {
            "" => Some(Value::Number(trial.number as f64)),
            name => trial
                .outcomes
                .get(name)
                .map(|value| Value::Number(*value))
                .or(trial.params.get(name).cloned()),
        };
        let mut keyed: Vec<_> =
            study.all().filter(|trial| self.matches(trial)).map(|trial| (key(trial), trial)).collect();
        keyed.sort_by(|(a, _), (b, _)| match (a, b) {
            (Some(a), Some(b)) if self.ascending => compare(a, b),
            (Some(a), Some(b)) => compare(b, a),
            _ => a.is_none().cmp(&b.is_none()),
        });
        keyed.into_iter().map(|(_, trial)| trial).collect()
    }

    fn heading(&self, name: &str, title: &str) -> Markup {
        let is_sorted = self.sort == name;
        let next =
            Self { sort: name.to_owned(), ascending: is_sorted && !self.ascending, page: 0, ..self.clone() };
        let order = is_sorted.then_some(if self.ascending { "ascending" } else { "descending" });
        html! { th aria-sort=[order] { a href=(next.address()) { (title) } } }
    }
}

fn compare(a: &Value, b: &Value) -> Ordering {
    match (a.as_number(), b.as_number()) {
        (Some(a), Some(b)) => a.total_cmp(&b),
        (None, None) => a.to_string().cmp(&b.to_string()),
        (a, b) => a.is_none().cmp(&b.is_none()),
    }
}

pub(super) async fn page(study: Study, selection: Result<Query<Selection>>) -> Page {
    let Query(selection) = selection?;
    study.render(Tab::Trials, move |study| content(study, &selection)).await
}

fn content(study: &Study, selection: &Selection) -> Markup {
    let trials = selection.of(study);
    let last = trials.len().saturating_sub(1) / PAGE;
    let page = selection.page.min(last);
    let turn = |page: usize| Selection { page, ..selection.clone() }.address();
    let table = html! {
        table {
            thead { tr {
                (selection.heading("", "Trial"))
                th { "State" }
                @for (name, title) in parts::columns(study) { (selection.heading(name, &title)) }
                th { "Note" }
                th { "Changed" }
            } }
            tbody {
                @for trial in trials.iter().skip(page * PAGE).take(PAGE) {
                    tr.dimmed[trial.excluded] id={ "trial-" (trial.id) } {
                        th scope="row" { (study.link(trial)) }
                        td { (parts::state(trial)) }
                        (parts::cells(study, trial))
                        td.clipped title=[&trial.note] { (trial.note.as_deref().unwrap_or_default()) }
                        td.muted { (time(trial.updated_at)) }
                    }
                }
            }
        }
    };
    html! {
        section.card #trials {
            form.fields.line data-view {
                label { "State"
                    select name="state" {
                        option value="" { "All" }
                        @for state in study.view.states.keys().map(ToString::to_string).chain(["excluded".to_owned()]) {
                            option id={ "state-" (state) } selected[state == selection.state] { (state) }
                        }
                    }
                }
                label { "Find" input type="search" name="find" value=(selection.find) placeholder="Number, choice, note or worker"; }
                input type="hidden" name="sort" value=(selection.sort);
                input type="hidden" name="ascending" value=(selection.ascending);
                a.button.apart href=(study.call("/trials.csv")) download={ (study.view.name) ".csv" } { "Download all as CSV" }
            }
            (scrolling("Trials", table))
            nav.line aria-label="Pages" {
                span.muted {
                    (counted(trials.len(), "trial"))
                    @if last > 0 { ", page " (count(page + 1)) " of " (count(last + 1)) }
                    ". Open one to correct or exclude it."
                }
                span.apart {}
                @if page > 0 { a.button href=(turn(0)) { "First" } a.button href=(turn(page - 1)) rel="prev" { "Previous" } }
                @if page < last { a.button href=(turn(page + 1)) rel="next" { "Next" } a.button href=(turn(last)) { "Last" } }
            }
        }
    }
}
