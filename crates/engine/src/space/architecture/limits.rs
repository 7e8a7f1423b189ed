//! Which networks a parameter allows.

use std::ops::RangeInclusive;

use asktell_api::{NetworkFamily, Parameter};

use super::Network;
use super::label::{Kind, Label};
use crate::space::define::Faults;

const MOST_LAYERS: usize = 128;
const MOST_EDGES: usize = 1000;
const MOST_UNITS: usize = 1_000_000;
const MOST_HALVINGS: usize = 16;

#[derive(Clone, Debug)]
pub(in crate::space) struct Limits {
    pub(super) family: NetworkFamily,
    /// Of hidden layers. At least one has units.
    pub(super) labels: Vec<Label>,
    pub(super) decision: Label,
    /// Hidden ones.
    pub(super) layers: RangeInclusive<usize>,
    pub(super) units: RangeInclusive<u32>,
    pub(super) edges: usize,
    in_degree: usize,
    pub(super) halvings: usize,
}

impl Limits {
    /// Some chain of layers always keeps the limits that this accepts.
    pub fn define(given: &Parameter, faults: &mut Faults) -> Option<Self> {
        let family = given.family.unwrap_or_default();
        let mut count =
            |field: &str, given: Option<usize>, default: usize, allowed: RangeInclusive<usize>| {
                let (low, high) = (*allowed.start(), *allowed.end());
                let count = given.unwrap_or(default.clamp(low, high));
                let remedy = format!("must be from {low} to {high}, given the other limits, but is {count}");
                faults.require(allowed.contains(&count), field, remedy).then_some(count)
            };
        let min_layers = count("min_layers", given.min_layers, 1, 1..=MOST_LAYERS)?;
        let layers = min_layers..=count("max_layers", given.max_layers, 60, min_layers..=MOST_LAYERS)?;
        let edges = count("max_edges", given.max_edges, 200, min_layers + 2..=MOST_EDGES)?;
        let in_degree = count("max_in_degree", given.max_in_degree, 5, 1..=MOST_LAYERS)?;
        let min_units =
            count("min_units", given.min_units, given.max_units.unwrap_or(8).min(8), 1..=MOST_UNITS)?;
        let units =
            min_units as u32..=count("max_units", given.max_units, 1024, min_units..=MOST_UNITS)? as u32;
        let halvings = count("max_halvings", given.max_halvings, 5, 0..=MOST_HALVINGS)?;
        let is_convolutional = family == NetworkFamily::Cnn;
        let remedy = "only the `family` `cnn` has images to halve; leave it out";
        faults.require(is_convolutional || given.max_halvings.is_none(), "max_halvings", remedy);

        let decisions = Label::all(family).filter(|label| label.kind() == Kind::Decision);
        let decision = match &given.decision {
            Some(name) => faults.check("decision", Label::named(name, decisions))?,
            None if is_convolutional => Label::SOFTMAX,
            None => Label::LINEAR,
        };
        let hidden = Label::all(family).filter(|label| label.is_hidden());
        let mut labels: Vec<Label> = hidden.clone().collect();
        if let Some(names) = &given.labels {
            let named = names.iter().map(|name| Label::named(name, hidden.clone())).collect();
            let named: Vec<Label> = faults.check("labels", named)?;
            labels.retain(|label| named.contains(label));
        }
        let remedy = "list at least one kind of layer that has units, or leave `labels` out";
        faults.require(labels.iter().any(|label| label.has_units()), "labels", remedy).then_some(())?;
        Some(Self { family, labels, decision, layers, units, edges, in_degree, halvings })
    }

    /// How the network breaks a limit, as the end of a sentence about it.
    pub fn miss(&self, network: &Network) -> Option<String> {
        let (blueprint, wiring) = (&network.blueprint, &network.wiring);
        let units = || blueprint.layers.iter().map(|layer| layer.units as usize).filter(|units| *units > 0);
        let layers = blueprint.hidden().len();
        let floors = [
            ("hidden layers", "min_layers", Some(layers), *self.layers.start()),
            ("units in a layer", "min_units", units().min(), *self.units.start() as usize),
        ];
        let ceilings = [
            ("hidden layers", "max_layers", Some(layers), *self.layers.end()),
            ("units in a layer", "max_units", units().max(), *self.units.end() as usize),
            ("edges", "max_edges", Some(blueprint.edges.len()), self.edges),
            (
                "edges into a layer",
                "max_in_degree",
                wiring.dag.parents.iter().map(Vec::len).max(),
                self.in_degree,
            ),
            ("halvings", "max_halvings", wiring.halvings.iter().copied().max().flatten(), self.halvings),
        ];
        let low = floors.into_iter().filter(|(.., count, limit)| count.is_some_and(|count| count < *limit));
        let high = ceilings.into_iter().filter(|(.., count, limit)| *count > Some(*limit));
        if let Some((things, field, count, limit)) = low.chain(high).next() {
            return Some(format!("has {} {things}, against a `{field}` of {limit}", count?));
        }
        let is_foreign = |label: &Label| match label.kind() {
            Kind::Input | Kind::Output => false,
            _ => *label != self.decision && !self.labels.contains(label),
        };
        let foreign = blueprint.layers.iter().map(|layer| layer.label).find(is_foreign)?;
        Some(format!("has a `{}` layer, which is not among its `labels` or its `decision`", foreign.name()))
    }
}
