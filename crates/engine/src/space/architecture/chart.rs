//! The features of a network, from its OTMANN distances to some landmarks.

use std::sync::Arc;

use asktell_model::stats::extent;

use super::Network;
use crate::space::ColumnKind;
use crate::space::layout::Layout;

const COORDINATES: usize = 16;

#[derive(Debug)]
pub(super) struct Chart {
    pub landmarks: Vec<Arc<Network>>,
    layout: Layout,
    /// The middle and the width of the landmarks' log masses.
    log_masses: (f64, f64),
}

impl Chart {
    /// There is at least one landmark.
    pub fn new(landmarks: Vec<Arc<Network>>) -> Self {
        let between: Vec<Vec<f64>> = landmarks.iter().map(|own| own.distances(&landmarks)).collect();
        let [low, high] = extent(landmarks.iter().map(|own| own.profile().mass().ln()));
        let layout = Layout::new(&between, &between, COORDINATES);
        Self { layout, log_masses: (low.midpoint(high), (high - low).max(2.0)), landmarks }
    }

    /// The coordinates; the distance that they leave out, which marks a network as novel; the log mass, which
    /// normalizing a distance hides; and the network's identity, for all else.
    pub fn column_kinds() -> Vec<ColumnKind> {
        [vec![ColumnKind::Discrete; COORDINATES + 2], vec![ColumnKind::Category]].concat()
    }

    pub fn encode(&self, network: &Network, features: &mut [f64]) {
        let (coordinates, rest) = features.split_at_mut(COORDINATES);
        let remainder = self.layout.place(&network.distances(&self.landmarks), coordinates);
        let mass = 0.5 + (network.profile().mass().ln() - self.log_masses.0) / self.log_masses.1;
        rest.copy_from_slice(&[remainder, mass, (network.fingerprint >> 12) as f64]);
    }
}
