//! A valid network, and its distance from others.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use asktell_api::{Graph, NetworkFamily};
use asktell_model::graphs::{self, Otmann, Profile};

use super::blueprint::{Blueprint, Layer, Wiring};
use super::label::{COSTS, Kind};
use crate::digest;

/// Each round lets a fingerprint see along one more change of direction.
const REFINEMENTS: usize = 2;
/// The input, the output and the decision layers together each weigh this share of the hidden layers, or at
/// least the second number.
const END_MASS: (f64, f64) = (0.1, 100.0);
const DENSE_DISCOUNT: f64 = 0.1;
/// Two of the four published weights of position against labels.
const STRUCTURE_WEIGHTS: [f64; 2] = [0.1, 0.61];
/// The published masses hide narrow layers, however much they shape a network. This share of a distance is
/// therefore measured with all masses equal.
const EVEN_SHARE: f64 = 0.7;

/// Networks are equal if they differ only in the numbering of their nodes.
#[derive(Debug)]
pub struct Network {
    pub(super) blueprint: Blueprint,
    pub(super) wiring: Wiring,
    pub(crate) fingerprint: u64,
    family: NetworkFamily,
    /// With the published masses, and with equal ones.
    profiles: OnceLock<[Profile; 2]>,
    /// From the landmarks that it was last compared with, by their fingerprints. A trial's network lives as long
    /// as the trial and a mutant for one search, so this cache needs no eviction.
    distances: Mutex<HashMap<u64, f32>>,
}

impl PartialEq for Network {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Network {
    pub(super) fn new(blueprint: Blueprint, family: NetworkFamily) -> Result<Self, String> {
        let wiring = blueprint.wiring()?;
        let fingerprint = fingerprint(&blueprint, &wiring);
        Ok(Self {
            blueprint,
            wiring,
            fingerprint,
            family,
            profiles: OnceLock::new(),
            distances: Mutex::default(),
        })
    }

    pub(crate) fn graph(&self) -> Graph {
        self.blueprint.graph()
    }

    pub(crate) fn nodes(&self) -> usize {
        self.blueprint.layers.len()
    }

    /// About how much memory it holds once it has been measured.
    pub(crate) fn bytes(&self) -> usize {
        3500 + 650 * self.nodes()
    }

    pub(super) fn profile(&self) -> &Profile {
        &self.profiles()[0]
    }

    fn profiles(&self) -> &[Profile; 2] {
        self.profiles.get_or_init(|| {
            let weighed = |(layer, mass): (&Layer, f64)| graphs::Layer {
                label: layer.label.0,
                mass,
                group: layer.label.place().map(|(_, group)| group),
            };
            let layers: Vec<_> = self.blueprint.layers.iter().zip(self.masses()).map(weighed).collect();
            let groups = if self.family == NetworkFamily::Cnn { 3 } else { 2 };
            let profile = Profile::new(&layers, &self.wiring.dag, groups);
            let even = profile.evened();
            [profile, even]
        })
    }

    /// The square of the normalized OTMANN distance, as in the second term of the published kernel. Unlike the
    /// distance itself, it lets a model carry a trend on beyond the networks that were tried.
    fn dissimilarity(&self, other: &Self, otmann: &mut Otmann) -> f64 {
        let [sized, even] = [0, 1].map(|view| {
            otmann.normalized(&self.profiles()[view], &other.profiles()[view], STRUCTURE_WEIGHTS)
        });
        (sized + EVEN_SHARE * (even - sized)).powi(2)
    }

    /// The dissimilarity to each landmark.
    pub(super) fn distances(&self, landmarks: &[Arc<Self>]) -> Vec<f64> {
        let mut known = self.distances.lock().unwrap_or_else(PoisonError::into_inner);
        let mut otmann = Otmann::new(&COSTS);
        // Single precision hides the rounding by which equal networks with another numbering differ.
        let distance = |landmark: &Arc<Self>| match known.get(&landmark.fingerprint) {
            Some(distance) => *distance,
            None if self == &**landmark => 0.0,
            None => self.dissimilarity(landmark, &mut otmann) as f32,
        };
        let found: Vec<f32> = landmarks.iter().map(distance).collect();
        *known = landmarks.iter().map(|landmark| landmark.fingerprint).zip(found.iter().copied()).collect();
        found.into_iter().map(f64::from).collect()
    }

    /// A hidden layer weighs about as much as it has weights.
    fn masses(&self) -> Vec<f64> {
        let (layers, dag) = (&self.blueprint.layers, &self.wiring.dag);
        let (mut widths, mut masses) = (vec![0.0; layers.len()], vec![0.0; layers.len()]);
        for &node in &dag.order {
            let incoming: f64 = dag.parents[node].iter().map(|parent| widths[*parent]).sum();
            let units = f64::from(layers[node].units);
            (widths[node], masses[node]) = match layers[node].label.kind() {
                Kind::Input | Kind::Output | Kind::Decision => (1.0, 0.0),
                Kind::Pool => (incoming, incoming),
                Kind::Dense => (units, DENSE_DISCOUNT * incoming * units),
                Kind::Rectifier | Kind::Sigmoid | Kind::Convolution { .. } => (units, incoming * units),
            };
        }
        let end = (END_MASS.0 * masses.iter().sum::<f64>()).max(END_MASS.1);
        let decisions = layers.iter().filter(|layer| layer.label.kind() == Kind::Decision).count() as f64;
        for (mass, layer) in masses.iter_mut().zip(layers).filter(|(_, layer)| !layer.label.is_hidden()) {
            *mass = if layer.label.kind() == Kind::Decision { end / decisions } else { end };
        }
        masses
    }
}

/// Colours each node by all its ancestors and then by all its descendants, which no numbering can change.
fn fingerprint(blueprint: &Blueprint, Wiring { dag, .. }: &Wiring) -> u64 {
    let mut colours: Vec<u64> = blueprint.layers.iter().map(digest).collect();
    let mut recolour = |node: usize, others: &[usize]| {
        let sum = others.iter().fold(0u64, |sum, other| sum.wrapping_add(colours[*other]));
        colours[node] = digest((colours[node], sum));
    };
    for _ in 0..REFINEMENTS {
        dag.order.iter().for_each(|node| recolour(*node, &dag.parents[*node]));
        dag.order.iter().rev().for_each(|node| recolour(*node, &dag.children[*node]));
    }
    colours.into_iter().fold(0, u64::wrapping_add)
}
