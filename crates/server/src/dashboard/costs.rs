//! What a study has spent, and on which levels of fidelity.

use asktell_api::Value;
use asktell_engine::Spending;
use maud::{Markup, html};
use serde_json::json;

use super::format::short;
use super::parts::{self, card, chart};
use super::study::Study;

const MOST_BARS: usize = 12;

/// Without fidelities or a budget, the costs that were told still add up.
pub(super) fn tile(study: &Study, spending: Option<&Spending>) -> Markup {
    let told = || study.all().filter_map(|trial| trial.cost).reduce(|sum, cost| sum + cost);
    html! {
        @if let Some(total) = spending.and_then(|spending| spending.total).or_else(told) {
            (parts::tile("Cost", html! { (short(total)) }, html! {
                @if let Some(budget) = study.view.definition.max_cost { "of a budget of " (Value::from(budget)) } @else { "in all" }
            }))
        }
    }
}

pub(super) fn by_fidelity(study: &Study, spending: Option<&Spending>) -> Markup {
    let fidelities = study.parameters().iter().filter(|parameter| parameter.fidelity.is_some());
    let names: Vec<&str> = fidelities.map(|parameter| parameter.name.as_str()).collect();
    let Some(Spending { total, levels }) = spending.filter(|_| !names.is_empty()) else { return html! {} };
    let (named, rest) = levels.split_at(if levels.len() > MOST_BARS { MOST_BARS - 1 } else { levels.len() });
    let bar = |name: String, is_target: bool, trials: usize, cost: f64| json!({"name": name, "isTarget": is_target, "trials": trials, "cost": total.map(|_| cost)});
    let others = (!rest.is_empty()).then(|| {
        let (trials, cost) = (rest.iter().map(|own| own.trials).sum(), rest.iter().map(|own| own.cost).sum());
        bar(format!("{} other levels", rest.len()), false, trials, cost)
    });
    let bars: Vec<_> = named
        .iter()
        .map(|own| bar(own.name.clone(), own.is_target, own.trials, own.cost))
        .chain(others)
        .collect();
    let (title, hint) = match total {
        Some(_) => ("Cost by fidelity", "Running trials count too."),
        None => {
            ("Trials by fidelity", "No cost is known yet: give the study a cost, or tell it with results.")
        }
    };
    let hint = format!("Only a result at the target, in blue, can be the best. {hint}");
    card("costs", title, &hint, chart("costs", title, json!({"label": names.join(", "), "levels": bars})))
}
