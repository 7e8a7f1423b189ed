//! What the model believes over a plane of two parameters.

use asktell_api::{Params, Prediction};
use asktell_engine::{Fit, Optimizer, Section};
use maud::Markup;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::figures::{Column, Shown, is_plottable};
use super::parts::{card, chart};
use super::study::Study;

pub(super) const MOST_DOTS: usize = 300;
const STEPS: usize = 31;

/// The names of the parameters that a person has chosen to map.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Axes {
    pub x: Option<String>,
    pub y: Option<String>,
}

/// The trial that slices and maps pass through.
#[derive(Clone)]
pub(super) struct Centre {
    pub number: u64,
    pub params: Params,
}

impl Centre {
    /// Says what becomes of the parameters that a chart does not vary, if there are any.
    pub fn hint(&self, study: &Study, varied: usize) -> String {
        let is_constrained = study.view.definition.constraints.as_ref().is_some_and(|all| !all.is_empty());
        let held = format!("The other settings are those of trial {}", self.number);
        match (study.parameters().len() > varied, is_constrained) {
            (true, true) => {
                format!("{held}, moved only as far as the constraints demand. What cannot be run is blank.")
            }
            (true, false) => format!("{held}."),
            (false, true) => "What cannot be run is blank.".to_owned(),
            (false, false) => String::new(),
        }
    }
}

/// What a map's colours show.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Height {
    Mean,
    Doubt,
    /// Of exceeding the outcome's threshold.
    Chance,
}

pub(super) struct Plane {
    /// By their place in the definition.
    pub parameters: [usize; 2],
    outcome: usize,
    centre: Centre,
    section: Section,
}

/// The places of the parameters that a chart can show, the most important first.
pub(super) fn ranked(optimizer: &Optimizer, fit: &Fit, outcome: usize) -> Option<Vec<usize>> {
    Some(optimizer.importance(fit, outcome)?.keys().filter_map(|name| place(optimizer, name)).collect())
}

fn place(optimizer: &Optimizer, name: &str) -> Option<usize> {
    optimizer.study().definition().parameters.iter().position(|own| own.name == name && is_plottable(own))
}

impl Plane {
    /// Over the `chosen` parameters, or else the first of the `ranked` ones that make a good map.
    pub fn new(
        optimizer: &Optimizer,
        fit: &Fit,
        outcome: usize,
        centre: &Centre,
        chosen: &Axes,
        mut ranked: Vec<usize>,
    ) -> Option<Self> {
        ranked.sort_by_key(|index| {
            let parameter = &optimizer.study().definition().parameters[*index];
            let is_idle = !centre.params.contains_key(&parameter.name) || parameter.fidelity.is_some();
            (is_idle, parameter.values.is_some())
        });
        let [x, y] = [&chosen.x, &chosen.y].map(|name| place(optimizer, name.as_ref()?));
        let x = x.or(ranked.iter().copied().find(|x| Some(*x) != y))?;
        let y = y.into_iter().chain(ranked).find(|y| *y != x)?;
        let section = optimizer.section(fit, outcome, &centre.params, &[x, y], STEPS)?;
        Some(Self { parameters: [x, y], outcome, centre: centre.clone(), section })
    }

    pub fn card(&self, study: &Study, height: Height) -> Markup {
        let (outcome, held) = (&study.outcomes()[self.outcome], self.centre.hint(study, 2));
        let (id, title, hint, get): (_, _, _, fn(&Prediction) -> Option<f64>) = match height {
            Height::Mean => (
                "mean",
                format!("Predicted {}", outcome.name),
                format!("Each dot is a result. {held}"),
                |own| Some(own.mean),
            ),
            Height::Doubt => (
                "doubt",
                "Uncertainty".to_owned(),
                "The prediction’s standard deviation over the same plane. Darker is less certain.".to_owned(),
                |own| Some(own.sd),
            ),
            Height::Chance => (
                "chance",
                "The region".to_owned(),
                format!(
                    "The chance that {} exceeds its threshold. Dark dots are results that did. {held}",
                    outcome.name
                ),
                |own| own.probability,
            ),
        };
        let marked = [self.centre.number];
        let shown = Shown::new(study, outcome, MOST_DOTS, &marked);
        let [x, y] = self.parameters.map(|index| &study.parameters()[index]);
        let figure = json!({
            "height": height,
            "grids": [Column::of_grid(x, &self.section.axes[0]), Column::of_grid(y, &self.section.axes[1])],
            "heights": self.section.predictions.iter().map(|own| get(own.as_ref()?)).collect::<Vec<_>>(),
            "x": Column::of_setting(x, &shown.trials),
            "y": Column::of_setting(y, &shown.trials),
            "points": shown.points(if study.parameters().len() > 2 { &marked } else { &[] }),
            "results": Column::of_outcome(outcome, &shown.trials),
        });
        card(id, &title, &hint, chart("plane", &format!("{title}, over {} and {}", x.name, y.name), figure))
    }
}
