//! What the model believes around one trial, and how the results lie in the space.

use asktell_api::Prediction;
use asktell_engine::{Fit, Optimizer, Section};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::figures::{Column, Shown, is_plottable};
use super::maps::{self, Axes, Centre, Height, MOST_DOTS, Plane};
use super::parts::{self, card, chart};
use super::study::{Study, Tab};
use crate::error::Result;
use crate::http::extract::Query;

const MOST_AXES: usize = 24;
const SLICE_STEPS: usize = 41;

#[derive(Clone, Default, Deserialize)]
pub(super) struct Choice {
    outcome: Option<String>,
    #[serde(flatten)]
    axes: Axes,
    /// The number of the trial to look around.
    #[serde(default)]
    trial: String,
}

struct Beliefs {
    centre: Centre,
    /// By the parameter's place, the most important first.
    slices: Vec<(usize, Section)>,
    plane: Option<Plane>,
}

pub(super) async fn page(study: Study, choice: Result<Query<Choice>>) -> Page {
    let Query(choice) = choice?;
    let outcome = parts::chosen_outcome(&study, choice.outcome.as_deref());
    let (trials, wanted, fallback) = (study.trials.clone(), choice.clone(), study.highest(outcome));
    let believe = move |optimizer: &Optimizer, fit: &Fit| {
        let centre = |number: u64| {
            Some(Centre { number, params: trials.get((number as usize).checked_sub(1)?)?.params.clone() })
        };
        let centre = (wanted.trial.trim().parse().ok().and_then(centre))
            .or_else(|| optimizer.best(fit).numbers.into_iter().find_map(centre))
            .or(fallback)?;
        Beliefs::new(optimizer, fit, outcome, &wanted.axes, centre)
    };
    let beliefs = study.analyze(believe).await?.flatten();
    let content = move |study: &Study| match &beliefs {
        Some(beliefs) => html! {
            form.fields.line.controls #controls data-view {
                (parts::outcome_choice(study, outcome))
                label { "Around trial" input name="trial" type="number" min="1" max=(study.trials.len()) value=(choice.trial) placeholder=(beliefs.centre.number); }
                @if let Some(Plane { parameters: [x, y], .. }) = &beliefs.plane { (axis_choice(study, "x", "Map across", *x)) (axis_choice(study, "y", "Map upward", *y)) }
            }
            (beliefs.cards(study, outcome))
        },
        None => html! {
            form.fields.line.controls #controls data-view { (parts::outcome_choice(study, outcome)) }
            .card.empty #nothing { h2 { "Nothing to show yet" } p { "Slices and maps appear once this outcome has results." } }
        },
    };
    study.render(Tab::Explore, content).await
}

fn axis_choice(study: &Study, name: &str, title: &str, chosen: usize) -> Markup {
    html! {
        label { (title)
            select name=(name) {
                @for (index, parameter) in study.parameters().iter().enumerate().filter(|(_, own)| is_plottable(own)) {
                    option value=(parameter.name) selected[index == chosen] { (parameter.name) }
                }
            }
        }
    }
}

impl Beliefs {
    fn new(optimizer: &Optimizer, fit: &Fit, outcome: usize, axes: &Axes, centre: Centre) -> Option<Self> {
        let ranked = maps::ranked(optimizer, fit, outcome)?;
        let slice = |index: &usize| {
            Some((*index, optimizer.section(fit, outcome, &centre.params, &[*index], SLICE_STEPS)?))
        };
        let slices = ranked.iter().take(MOST_AXES).map(slice).collect::<Option<_>>()?;
        Some(Self { plane: Plane::new(optimizer, fit, outcome, &centre, axes, ranked), centre, slices })
    }

    fn cards(&self, study: &Study, outcome: usize) -> Markup {
        let (outcome, parameters) = (&study.outcomes()[outcome], study.parameters());
        let marked = [self.centre.number];
        let shown = Shown::new(study, outcome, MOST_DOTS, &marked);
        let (points, results) = (shown.points(&marked), Column::of_outcome(outcome, &shown.trials));
        let settings = |index: usize| Column::of_setting(&parameters[index], &shown.trials);
        let slice = |(index, section): &(usize, Section)| {
            let each = |get: fn(&Prediction) -> f64| {
                section.predictions.iter().map(|prediction| prediction.as_ref().map(get)).collect::<Vec<_>>()
            };
            json!({
                "grid": Column::of_grid(&parameters[*index], &section.axes[0]), "x": settings(*index),
                "mean": each(|own| own.mean), "low": each(|own| own.low), "high": each(|own| own.high),
            })
        };
        let slices_hint = format!(
            "The prediction and its 95% band as one parameter changes, the most important first. {} Dots are results, whatever their other settings.",
            self.centre.hint(study, 1)
        );
        let mut in_order: Vec<usize> = self.slices.iter().map(|(index, _)| *index).collect();
        in_order.sort_unstable();
        let parallel = json!({"points": points, "results": results, "axes": in_order.into_iter().map(settings).collect::<Vec<_>>()});
        html! {
            @if let Some(plane) = &self.plane {
                .columns #maps { (plane.card(study, Height::Mean)) (plane.card(study, Height::Doubt)) }
            }
            (card("slices", "One parameter at a time", &shown.hint(&slices_hint), html! {
                .multiples {
                    @for entry in &self.slices {
                        @let figure = json!({"slice": slice(entry), "points": points, "results": results});
                        (chart("slice", &format!("{} against {}", outcome.name, parameters[entry.0].name), figure))
                    }
                }
            }))
            (card("parallel", "Parallel coordinates", &shown.hint("Each line is a trial, coloured by its result. Choose a band in the legend to hide it."),
                parts::scrolling("Parallel coordinates", chart("parallel", "Every trial’s settings and result", parallel))))
        }
    }
}
