//! A parameter whose values are neural networks.

mod blueprint;
mod breed;
mod chart;
mod label;
mod limits;
mod network;
mod search;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use asktell_api::{Graph, Parameter, Value, from_json};
use rand::SeedableRng;

use blueprint::Blueprint;
use chart::Chart;
use limits::Limits;
pub use network::Network;

use super::axis::NEUTRAL;
use super::define::Faults;
use super::{ColumnKind, Coordinate, Rng};

/// Chains make the landmarks up to this many while few networks have been tried.
const FEWEST_LANDMARKS: usize = 8;
/// The landmarks are the newest networks, which lie where the search now is, and a scatter of the earlier ones.
const NEWEST_LANDMARKS: usize = 24;
const EARLIER_LANDMARKS: usize = 12;

#[derive(Clone, Debug)]
pub(super) struct Architecture {
    pub limits: Limits,
    chart: Arc<Chart>,
    /// The first landmarks, from shallow to deep.
    chains: Vec<Arc<Network>>,
}

impl Architecture {
    pub fn define(parameter: &Parameter, faults: &mut Faults) -> Option<Self> {
        let (limits, rng) = (Limits::define(parameter, faults)?, &mut Rng::seed_from_u64(0));
        let chain = |index| Arc::new(limits.chain(index as f64 / FEWEST_LANDMARKS as f64, rng));
        let chains: Vec<_> = (0..FEWEST_LANDMARKS).map(chain).collect();
        Some(Self { chart: Arc::new(Chart::new(chains.clone())), chains, limits })
    }

    /// Any valid network of the family, within the limits or not. Text is read as JSON.
    pub fn read(&self, value: &Value) -> Result<Coordinate, String> {
        let network =
            |graph: &Graph| Network::new(Blueprint::read(graph, self.limits.family)?, self.limits.family);
        let network = match value {
            Value::Graph(graph) => network(graph),
            Value::Text(text) if text.starts_with('{') => {
                network(&from_json(text.as_bytes()).map_err(|problem| problem.to_string())?)
            }
            _ => Err(format!("give a graph of `nodes` and `edges`, not `{value}`")),
        };
        Ok(Coordinate::Network(Arc::new(network?)))
    }

    /// The value that stands in where the solver, which knows only numbers, has settled the other parameters.
    pub fn simplest(&self) -> Coordinate {
        Coordinate::Network(self.chains[0].clone())
    }

    /// A chain whose depth grows with `share`. Its digits settle the rest.
    pub fn quantile(&self, share: f64) -> Coordinate {
        Coordinate::Network(Arc::new(self.limits.chain(share, &mut Rng::seed_from_u64(share.to_bits()))))
    }

    pub fn mutant(&self, parent: &Network, rng: &mut Rng) -> Option<Coordinate> {
        Some(Coordinate::Network(Arc::new(self.limits.mutant(parent, rng)?)))
    }

    pub fn column_kinds(&self) -> Vec<ColumnKind> {
        Chart::column_kinds()
    }

    pub fn encode(&self, coordinate: &Coordinate, features: &mut [f64]) {
        match coordinate {
            Coordinate::Network(network) => self.chart.encode(network, features),
            _ => {
                features.fill(NEUTRAL);
                features[features.len() - 1] = -1.0;
            }
        }
    }

    /// With landmarks among `tried`, which has the newest first; `None` if those are the present ones.
    fn charted<'a>(&self, tried: impl Iterator<Item = &'a Arc<Network>>) -> Option<Self> {
        let mut seen = std::collections::HashSet::new();
        let mut landmarks: Vec<&Arc<Network>> = tried.filter(|own| seen.insert(own.fingerprint)).collect();
        if let Some(earlier) = landmarks.get_mut(NEWEST_LANDMARKS..) {
            // An order that new results do not disturb, so that known distances stay of use.
            earlier.sort_unstable_by_key(|own| own.fingerprint);
        }
        landmarks.truncate(NEWEST_LANDMARKS + EARLIER_LANDMARKS);
        let lacking = FEWEST_LANDMARKS.saturating_sub(landmarks.len());
        let landmarks: Vec<_> = landmarks.into_iter().chain(&self.chains[..lacking]).cloned().collect();
        (landmarks != self.chart.landmarks)
            .then(|| Self { chart: Arc::new(Chart::new(landmarks)), ..self.clone() })
    }
}
