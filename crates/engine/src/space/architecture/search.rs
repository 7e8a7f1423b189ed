//! What a space with architectures offers a search, and how its features follow one.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Architecture, Network};
use crate::space::axis::Domain;
use crate::space::{Coordinate, Point, Region, Rng, Space};

/// The chance that an offspring's ordinary parameters move, and the largest radius by which they do.
const MOVE_CHANCE: f64 = 0.5;
const WIDEST_MOVE: f64 = 0.4;
const LONGEST_RAMBLE: usize = 2000;

impl Space {
    /// Each with its place among the parameters.
    pub(in crate::space) fn architectures(&self) -> impl Iterator<Item = (usize, &Architecture)> {
        self.axes.iter().enumerate().filter_map(|(index, axis)| Some((index, axis.architecture()?)))
    }

    /// Networks can be suggested that no list holds, so features must follow the search.
    pub fn is_open_ended(&self) -> bool {
        self.whole.listing.is_none() && self.architectures().next().is_some()
    }

    /// The same space with features that best tell apart networks like those of `points`, which has the newest
    /// first. `None` if it has those features already.
    pub(crate) fn charted<'a>(&self, points: impl Iterator<Item = &'a Point> + Clone) -> Option<Self> {
        let mut space = None;
        for (index, architecture) in self.architectures() {
            let tried = points.clone().filter_map(|point| point.coordinates()[index].as_network());
            if let Some(charted) = architecture.charted(tried) {
                space.get_or_insert_with(|| self.clone()).axes[index].domain = Domain::Networks(charted);
            }
        }
        space
    }

    /// The fingerprints of the networks that features are measured from.
    pub(crate) fn landmarks(&self) -> Vec<u64> {
        self.architectures().flat_map(|(_, own)| &own.chart.landmarks).map(|own| own.fingerprint).collect()
    }
}

impl Region<'_> {
    pub(crate) fn has_free_architecture(&self) -> bool {
        self.space.architectures().any(|(index, _)| !self.is_fixed(index))
    }

    /// A long line of offspring, which is empty unless an architecture is free.
    pub(in crate::space) fn ramble<'r>(&'r self, rng: &'r mut Rng) -> impl Iterator<Item = Point> + 'r {
        let start = self.has_free_architecture().then(|| self.sample(rng));
        let next = move |point: &Point| Some(self.offspring(point, rng).unwrap_or_else(|| self.sample(rng)));
        std::iter::successors(start, next).take(LONGEST_RAMBLE)
    }

    /// A feasible point with one network mutated, and perhaps its ordinary parameters moved.
    pub(crate) fn offspring(&self, parent: &Point, rng: &mut Rng) -> Option<Point> {
        let mut draft = self.draft(parent, rng);
        if rng.random_bool(MOVE_CHANCE) {
            let radius = WIDEST_MOVE * rng.random::<f64>().powi(2);
            for (axis, own) in
                self.space.axes.iter().zip(&mut draft).filter(|(axis, _)| axis.architecture().is_none())
            {
                *own = axis.perturb(own, radius, rng);
            }
        }
        let free: Vec<_> = self.space.architectures().filter(|(index, _)| !self.is_fixed(*index)).collect();
        let (index, architecture) = *free.choose(rng)?;
        let mutant = draft[index].as_network().and_then(|own| architecture.mutant(own, rng));
        draft[index] = mutant.unwrap_or_else(|| architecture.quantile(rng.random()));
        self.settle(draft, usize::MAX, rng)
    }
}

impl Coordinate {
    pub(in crate::space) fn as_network(&self) -> Option<&Arc<Network>> {
        match self {
            Self::Network(network) => Some(network),
            _ => None,
        }
    }
}

impl Point {
    pub(crate) fn networks(&self) -> impl Iterator<Item = &Network> {
        self.coordinates().iter().filter_map(Coordinate::as_network).map(Arc::as_ref)
    }
}
