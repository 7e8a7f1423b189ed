//! The parts of the overview for studies that want a posterior, a threshold's region or a map.

use asktell_api::{Goal, Marginal, Parameter, Params, Posterior, ThresholdRegion, Value};
use asktell_engine::{Fit, Optimizer};
use maud::{Markup, html};
use serde_json::json;

use super::figures::{Column, is_plottable};
use super::format::{interval, label, probability, prose};
use super::maps::{self, Axes, Centre, Height, Plane};
use super::parts::{card, chart, scrolling, tile};
use super::study::Study;

/// A corner plot of more parameters than this has panels too small to read.
const MOST_CORNERED: usize = 6;

pub(super) struct Inference {
    posterior: Option<Posterior>,
    region: Option<ThresholdRegion>,
    plane: Option<Plane>,
}

/// The outcome that the overview maps, and the trial that its map passes through.
pub(super) fn mapped(study: &Study) -> Option<(usize, Centre)> {
    let outcome =
        study.outcomes().iter().position(|own| matches!(own.goal, Some(Goal::Learn | Goal::Threshold)))?;
    Some((outcome, study.highest(outcome)?))
}

impl Inference {
    pub fn new(optimizer: &Optimizer, fit: &Fit, mapped: Option<(usize, Centre)>) -> Self {
        let plane = mapped.and_then(|(outcome, centre)| {
            let ranked = maps::ranked(optimizer, fit, outcome)?;
            Plane::new(optimizer, fit, outcome, &centre, &Axes::default(), ranked)
        });
        Self { posterior: optimizer.posterior(fit), region: optimizer.region(fit), plane }
    }

    pub fn tiles(&self) -> Markup {
        html! {
            @if let Some(Posterior { log_evidence: Some(evidence), log_evidence_sd: Some(sd), converged, .. }) = &self.posterior {
                (tile("Log evidence", html! { (Value::rounded(*evidence, *sd)) " " small { "± " (Value::rounded(*sd, *sd)) } },
                    html! { @if *converged { "converged" } @else { "not converged yet" } }))
            }
            @if let Some(ThresholdRegion { probability: Some(chance), low: Some(low), high: Some(high), value, .. }) = &self.region {
                (tile(&format!("Probability above {}", Value::from(*value)), html! { (probability(*chance)) },
                    html! { span title="95% interval" { (probability(*low)) " to " (probability(*high)) } }))
            }
        }
    }

    pub fn cards(&self, study: &Study) -> Markup {
        html! {
            @if let Some(posterior) = &self.posterior {
                .columns.lead #inference {
                    (corner(study, "Posterior", "", &posterior.samples))
                    (card("marginals", "Estimates", "", marginals(study, posterior)))
                }
            } @else if let Some(region) = &self.region {
                .columns #inference {
                    @if let Some(plane) = &self.plane { (plane.card(study, Height::Chance)) }
                    @if !region.samples.is_empty() { (corner(study, "Likely settings inside it", &region.reason, &region.samples)) }
                }
            } @else if let Some(plane) = &self.plane {
                .columns #inference { (plane.card(study, Height::Mean)) (plane.card(study, Height::Doubt)) }
            }
        }
    }
}

fn corner(study: &Study, title: &str, caveat: &str, samples: &[Params]) -> Markup {
    let draws = |parameter: &Parameter| {
        let name = parameter.name.clone();
        samples.iter().map(move |sample| sample.get(&name))
    };
    let varies = |parameter: &&Parameter| draws(parameter).zip(draws(parameter).skip(1)).any(|(a, b)| a != b);
    let varied: Vec<&Parameter> =
        study.parameters().iter().filter(|own| is_plottable(own)).filter(varies).collect();
    let columns: Vec<Column> =
        varied.iter().take(MOST_CORNERED).map(|own| Column::of_parameter(own, draws(own))).collect();
    let pairs =
        if columns.len() > 1 { ", and below them each pair, with contours around 68% and 95%" } else { "" };
    let cut = match varied.len() > MOST_CORNERED {
        true => format!("These are the first {MOST_CORNERED} of {} parameters.", varied.len()),
        false => String::new(),
    };
    let hint = format!("Each parameter’s distribution{pairs}. {cut} {caveat}");
    html! {
        @if !columns.is_empty() { (card("corner", title, &hint, scrolling(title, chart("corner", &format!("{title}: a corner plot"), json!(columns))))) }
    }
}

fn marginals(study: &Study, posterior: &Posterior) -> Markup {
    let estimate = |marginal: &Marginal| match (marginal.median, marginal.low, marginal.high) {
        (Some(median), Some(low), Some(high)) => Some(interval(median, low, high)),
        _ => {
            let chances = marginal.values.iter().zip(&marginal.probabilities);
            let (choice, chance) = chances.max_by(|a, b| a.1.total_cmp(b.1))?;
            Some(html! { (choice) " " span.muted { "(" (probability(*chance)) ")" } })
        }
    };
    html! {
        p.message.good[posterior.converged].warning[!posterior.converged] { (prose(&posterior.reason)) }
        dl.recipe {
            @for parameter in study.parameters() {
                @if let Some(estimate) = posterior.marginals.get(&parameter.name).and_then(estimate) {
                    div { dt { (label(&parameter.name, &parameter.unit)) } dd { (estimate) } }
                }
            }
        }
        p.hint { "The median and the 95% credible interval of a number, and the likeliest of a list of choices." }
        p { a href=(study.call("/posterior")) download={ (study.view.name) "-posterior.json" } { "Download the samples" } }
    }
}
