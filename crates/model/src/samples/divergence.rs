//! Estimates from k-th nearest neighbours (Poczos and Schneider 2011; Poczos, Xiong, Sutherland and
//! Schneider 2012).

use std::f64::consts::PI;

use libm::lgamma;

use super::Scaling;
use super::neighbours::Tree;
use crate::Features;
use crate::stats::log_mean_exp;

/// The least squared distance, in squared spreads, for points that still coincide.
const FLOOR: f64 = 1e-18;

/// Points made ready for comparing. Sets that are compared share their scaling and `k`.
#[derive(Clone, Debug)]
pub struct SampleSet {
    tree: Tree,
    k: usize,
    /// At each point, the log of one over the set's own density, up to a constant.
    sparseness: Vec<f64>,
}

impl SampleSet {
    /// Keeps a random `most` of the points. Both their number and `most` are above `k`, which is at least 2.
    pub fn new(points: &Features, scaling: &Scaling, k: usize, most: usize) -> Self {
        let tree = Tree::new(&scaling.apply(points, most));
        // Each point is its own nearest neighbour.
        let squares = tree.squared_distances(&tree, k + 1);
        Self { sparseness: sparseness(squares, tree.points().len() - 1, points.width()), tree, k }
    }

    /// How many numbers it holds.
    pub fn numbers(&self) -> usize {
        self.tree.points().len() * self.tree.points().width()
    }

    /// The sparseness of `other` at this set's points.
    fn sparseness_of(&self, other: &Self) -> Vec<f64> {
        let points = other.tree.points();
        sparseness(other.tree.squared_distances(&self.tree, self.k), points.len(), points.width())
    }

    /// The log of this density over that of `other`, at this set's points.
    fn log_ratios(&self, other: &Self) -> Vec<f64> {
        self.sparseness_of(other).iter().zip(&self.sparseness).map(|(theirs, own)| theirs - own).collect()
    }

    /// The log of the integral of `p^alpha q^(1 - alpha)`.
    fn log_overlap(&self, other: &Self, alpha: f64) -> f64 {
        let (k, ratios) = (self.k as f64, self.log_ratios(other));
        let bias = 2.0 * lgamma(k) - lgamma(k - alpha + 1.0) - lgamma(k + alpha - 1.0);
        bias + log_mean_exp(ratios.iter().map(|ratio| (alpha - 1.0) * ratio))
    }

    /// The mean over this set's points of the density with that `sparseness`.
    fn mean_density(&self, sparseness: &[f64]) -> f64 {
        let half = self.tree.points().width() as f64 / 2.0;
        let log_ball = half * PI.ln() - lgamma(half + 1.0);
        (self.k - 1) as f64 * (log_mean_exp(sparseness.iter().map(|own| -own)) - log_ball).exp()
    }
}

fn sparseness(mut squares: Vec<f64>, neighbours: usize, dimension: usize) -> Vec<f64> {
    let log_count = (neighbours as f64).ln();
    squares.iter_mut().for_each(|own| *own = log_count + 0.5 * dimension as f64 * own.max(FLOOR).ln());
    squares
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Divergence {
    /// Of an order that is not 1, and is less than `k / 2` from it.
    Renyi(f64),
    KullbackLeibler,
    /// The squared distance, from 0 to 1.
    Hellinger,
    /// The squared distance between the densities of the scaled points.
    L2,
}

impl Divergence {
    /// The mean of both directions. An estimate below zero is zero.
    pub fn between(self, a: &SampleSet, b: &SampleSet) -> f64 {
        (self.directed(a, b) + self.directed(b, a)).clamp(0.0, 1e300) / 2.0
    }

    fn directed(self, p: &SampleSet, q: &SampleSet) -> f64 {
        match self {
            Self::Renyi(alpha) => p.log_overlap(q, alpha) / (alpha - 1.0),
            Self::KullbackLeibler => p.log_ratios(q).iter().sum::<f64>() / p.sparseness.len() as f64,
            Self::Hellinger => -p.log_overlap(q, 0.5).exp_m1(),
            // Only the two directions together estimate it.
            Self::L2 => 2.0 * (p.mean_density(&p.sparseness) - p.mean_density(&p.sparseness_of(q))),
        }
    }
}
