//! The OTMANN distance (Kandasamy, Neiswanger, Schneider, Poczos and Xing 2018): the cheapest matching of
//! two graphs' masses, at a cost for differing labels and positions, and of one for each unit left unmatched.

use fearless_simd::prelude::*;

use super::{Dag, Transport};
use crate::lanes::{Block, WIDTH, load, padded, splat, vectorized};

/// What leaving a unit unmatched on both sides costs. A dearer match is never made.
const UNMATCHED: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Layer {
    /// An index into the [`LabelCosts`].
    pub label: usize,
    /// Above zero.
    pub mass: f64,
    /// Paths are measured in all layers, and in those of each group.
    pub group: Option<usize>,
}

/// The cost of matching a unit of mass, for each pair of labels.
#[derive(Clone, Debug)]
pub struct LabelCosts(Vec<Vec<f64>>);

impl LabelCosts {
    /// `cost` is asked only about different labels. Infinity forbids a match.
    pub fn new(labels: usize, cost: impl Fn(usize, usize) -> f64) -> Self {
        let entry = |a, b| if a == b { 0.0 } else { cost(a, b).min(UNMATCHED) };
        Self((0..labels).map(|a| (0..labels).map(|b| entry(a, b)).collect()).collect())
    }
}

/// All of a graph that the distance depends on.
#[derive(Clone, Debug)]
pub struct Profile {
    labels: Vec<usize>,
    masses: Vec<f64>,
    /// For each way to measure a path, one length per layer, padded.
    lengths: Vec<Vec<f64>>,
}

impl Profile {
    /// Graphs that are compared have the same number of `groups`.
    pub fn new(layers: &[Layer], dag: &Dag, groups: usize) -> Self {
        let summaries: [fn(&[f64]) -> f64; 3] = [
            |lengths| lengths.iter().copied().fold(f64::INFINITY, f64::min),
            |lengths| lengths.iter().copied().fold(0.0, f64::max),
            |lengths| lengths.iter().sum::<f64>() / lengths.len() as f64,
        ];
        let backwards: Vec<usize> = dag.order.iter().rev().copied().collect();
        let (mut lengths, mut beyond) = (Vec::new(), Vec::new());
        for group in std::iter::once(None).chain((0..groups).map(Some)) {
            for (order, links) in [(&dag.order, &dag.parents), (&backwards, &dag.children)] {
                for summary in summaries {
                    let mut own = vec![0.0; padded(layers.len())];
                    for &node in order {
                        beyond.clear();
                        beyond.extend(links[node].iter().map(|other| own[*other]));
                        let counts = group.is_none() || layers[node].group == group;
                        own[node] =
                            f64::from(counts) + if beyond.is_empty() { 0.0 } else { summary(&beyond) };
                    }
                    lengths.push(own);
                }
            }
        }
        let (labels, masses) = layers.iter().map(|layer| (layer.label, layer.mass)).unzip();
        Self { labels, masses, lengths }
    }

    pub fn mass(&self) -> f64 {
        self.masses.iter().sum()
    }

    pub fn layers(&self) -> usize {
        self.masses.len()
    }

    /// The same graph with every mass one.
    pub fn evened(&self) -> Self {
        Self { masses: vec![1.0; self.layers()], ..self.clone() }
    }
}

/// Measures distances, with buffers that are reused.
pub struct Otmann<'a> {
    label_costs: &'a LabelCosts,
    transport: Transport,
    /// For each pair of layers: what matching their labels saves, what their positions cost, and the sum.
    savings: Vec<f64>,
    structure: Vec<f64>,
    costs: Vec<f64>,
}

impl<'a> Otmann<'a> {
    pub fn new(label_costs: &'a LabelCosts) -> Self {
        let (savings, structure, costs) = Default::default();
        Self { label_costs, transport: Transport::default(), savings, structure, costs }
    }

    /// The distance at each weight of position. It is a metric if the label costs are.
    pub fn distances<const N: usize>(&mut self, a: &Profile, b: &Profile, weights: [f64; N]) -> [f64; N] {
        self.prepare(a, b);
        weights.map(|weight| (a.mass() + b.mass() + self.solve(weight)).max(0.0))
    }

    /// The distance over the sum of both masses, averaged over the weights. From 0 to 1.
    pub fn normalized<const N: usize>(&mut self, a: &Profile, b: &Profile, weights: [f64; N]) -> f64 {
        self.distances(a, b, weights).iter().sum::<f64>() / (N as f64 * (a.mass() + b.mass()))
    }

    fn prepare(&mut self, a: &Profile, b: &Profile) {
        self.transport.reset(&a.masses, &b.masses);
        self.savings.clear();
        for label in &a.labels {
            let costs = &self.label_costs.0[*label];
            self.savings.extend(b.labels.iter().map(|other| UNMATCHED - costs[*other]));
        }
        self.structure.resize(self.savings.len() + WIDTH, 0.0);
        vectorized!(simd => position_costs(simd, a, b, &mut self.structure));
    }

    fn solve(&mut self, weight: f64) -> f64 {
        self.costs.clear();
        self.costs
            .extend(self.savings.iter().zip(&self.structure).map(|(saving, apart)| weight * apart - saving));
        self.transport.solve(&self.costs)
    }
}

/// The mean absolute difference of path lengths. Each row overwrites the padding of the one before.
#[inline(always)]
fn position_costs<S: Simd>(simd: S, a: &Profile, b: &Profile, costs: &mut [f64]) {
    for row in 0..a.layers() {
        for group in 0..b.layers().div_ceil(WIDTH) {
            let mut sum = splat(simd, 0.0);
            for (own, others) in a.lengths.iter().zip(&b.lengths) {
                let others: &[Block] = others.as_chunks().0;
                sum += (load(simd, &others[group]) - own[row]).abs();
            }
            let mean = sum * (a.lengths.len() as f64).recip();
            mean.store_slice(&mut costs[row * b.layers() + group * WIDTH..][..WIDTH]);
        }
    }
}
