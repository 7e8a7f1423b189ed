//! What the model believes around one trial, and how the results lie in the space.

use asktell_api::{Params, Prediction};
use asktell_engine::{Fit, Optimizer, Section};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::figures::{Column, Shown, is_plottable};
use super::parts::{self, card, chart};
use super::study::{Study, Tab};
use crate::error::Result;
use crate::http::extract::Query;

const MOST_AXES: usize = 24;
const SLICE_STEPS: usize = 41;
const PLANE_STEPS: usize = 31;
const MOST_POINTS: usize = 300;

#[derive(Clone, Default, Deserialize)]
pub(super) struct Choice {
    outcome: Option<String>,
    x: Option<String>,
    y: Option<String>,
    /// The number of the trial to look around; by default, the best.
    #[serde(default)]
    trial: String,
}

struct Beliefs {
    /// The number and the settings of the trial that everything passes through.
    centre: (u64, Params),
    /// By the parameter's place, the most important first.
    slices: Vec<(usize, Section)>,
    plane: Option<([usize; 2], Section)>,
}

pub(super) async fn page(study: Study, choice: Result<Query<Choice>>) -> Page {
    let Query(choice) = choice?;
    let outcome = parts::chosen_outcome(&study, choice.outcome.as_deref());
    let (trials, wanted) = (study.trials.clone(), choice.clone());
    let believe = move |optimizer: &Optimizer, fit: &Fit| {
        let trial = |number: u64| trials.get((number as usize).checked_sub(1)?);
        let centre = (wanted.trial.trim().parse().ok().and_then(trial))
            .or_else(|| optimizer.best(fit).numbers.into_iter().find_map(trial))
            .or_else(|| trials.iter().rfind(|trial| !trial.outcomes.is_empty() && !trial.excluded))?;
        Beliefs::new(optimizer, fit, outcome, &wanted, (centre.number, centre.params.clone()))
    };
    let beliefs = study.analyze(believe).await?.flatten();
    let content = move |study: &Study| match &beliefs {
        Some(beliefs) => html! {
            form.fields.line.controls #controls data-view {
                (parts::outcome_choice(study, outcome))
                label { "Around trial" input name="trial" type="number" min="1" max=(study.trials.len()) value=(choice.trial) placeholder={ (beliefs.centre.0) " (the best)" }; }
                @if let Some(([x, y], _)) = &beliefs.plane { (axis_choice(study, "x", "Map across", *x)) (axis_choice(study, "y", "Map upward", *y)) }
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
    fn new(
        optimizer: &Optimizer,
        fit: &Fit,
        outcome: usize,
        choice: &Choice,
        centre: (u64, Params),
    ) -> Option<Self> {
        let parameters = &optimizer.study().definition().parameters;
        let place = |name: &String| parameters.iter().position(|own| own.name == *name && is_plottable(own));
        let ranked: Vec<usize> =
            optimizer.importance(fit, outcome)?.keys().filter_map(place).take(MOST_AXES).collect();
        let section = |varied: &[usize], steps| optimizer.section(fit, outcome, &centre.1, varied, steps);
        let slices = ranked
            .iter()
            .map(|index| Some((*index, section(&[*index], SLICE_STEPS)?)))
            .collect::<Option<_>>()?;

        // Numbers make a better map than choices do.
        let mut preferred = ranked;
        preferred.sort_by_key(|index| {
            (!centre.1.contains_key(&parameters[*index].name), parameters[*index].values.is_some())
        });
        let x = choice.x.as_ref().and_then(place).or(preferred.first().copied());
        let y = choice.y.as_ref().and_then(place).into_iter().chain(preferred).find(|y| Some(*y) != x);
        let plane = x.zip(y).and_then(|(x, y)| Some(([x, y], section(&[x, y], PLANE_STEPS)?)));
        Some(Self { centre, slices, plane })
    }

    fn cards(&self, study: &Study, outcome: usize) -> Markup {
        let (outcome, parameters, marked) = (&study.outcomes()[outcome], study.parameters(), [self.centre.0]);
        let shown = Shown::new(study, outcome, MOST_POINTS, &marked);
        let (points, results) = (shown.points(&marked), Column::of_outcome(outcome, &shown.trials));
        let settings = |index: usize| Column::of_setting(&parameters[index], &shown.trials);
        let grid = |index: usize, section: &Section, axis: usize| {
            Column::of_parameter(&parameters[index], section.axes[axis].iter().map(Some))
        };
        let each = |section: &Section, get: fn(&Prediction) -> f64| {
            section.predictions.iter().map(|prediction| prediction.as_ref().map(get)).collect::<Vec<_>>()
        };
        let slice = |(index, section): &(usize, Section)| {
            json!({
                "grid": grid(*index, section, 0), "x": settings(*index),
                "mean": each(section, |own| own.mean), "low": each(section, |own| own.low), "high": each(section, |own| own.high),
            })
        };
        let plane = |([x, y], section): &([usize; 2], Section), is_doubt: bool| {
            json!({
                "grids": [grid(*x, section, 0), grid(*y, section, 1)], "x": settings(*x), "y": settings(*y), "points": points,
                "results": results, "doubt": is_doubt, "heights": each(section, if is_doubt { |own| own.sd } else { |own| own.mean }),
            })
        };
        let constrained = match study.view.definition.constraints.as_ref().is_some_and(|all| !all.is_empty())
        {
            true => " They move only as far as the constraints demand, and what cannot be run is blank.",
            false => "",
        };
        let held = format!("The other settings are those of trial {}.{constrained}", self.centre.0);
        let slices_hint = format!(
            "The prediction and its 95% band as one parameter changes, the most important first. {held} Dots are results, whatever their other settings."
        );
        let mut in_order: Vec<usize> = self.slices.iter().map(|(index, _)| *index).collect();
        in_order.sort_unstable();
        let parallel = json!({"points": points, "results": results, "axes": in_order.into_iter().map(settings).collect::<Vec<_>>()});
        html! {
            @if let Some(section) = &self.plane {
                .columns #maps {
                    (card("mean", &format!("Predicted {}", outcome.name), &held, chart("plane", "A map of the prediction", plane(section, false))))
                    (card("doubt", "Uncertainty", "The prediction’s standard deviation over the same plane. Darker is less certain, and each dot is a result.", chart("plane", "A map of the uncertainty", plane(section, true))))
                }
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
