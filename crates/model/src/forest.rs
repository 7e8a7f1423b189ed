//! A random forest as a surrogate, as in SMAC (Hutter, Hoos and Leyton-Brown 2011).

use std::sync::Arc;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::{Feature, Features, Gp, Normal, Rng, Scratch, Surrogate};

const TREES: usize = 32;
/// The share of the columns that compete for each split.
const COLUMN_SHARE: f64 = 5.0 / 6.0;
/// Trees that agree prove little, and a criterion must still rank the points where they do.
const LEAST_VARIANCE: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
struct Test {
    column: usize,
    is_category: bool,
    value: f64,
}

impl Test {
    fn passes(&self, x: &[f64]) -> bool {
        if self.is_category { x[self.column] == self.value } else { x[self.column] <= self.value }
    }
}

#[derive(Clone, Copy, Debug)]
enum Node {
    /// Points that pass go on to the next node, and the others to the one given.
    Split(Test, usize),
    Leaf {
        mean: f64,
        variance: f64,
    },
}

#[derive(Clone, Debug, Default)]
struct Tree(Vec<Node>);

#[derive(Clone, Debug)]
pub struct Forest {
    trees: Vec<Tree>,
    noise: f64,
}

impl Forest {
    /// Grows each tree in full on a bootstrap sample. `targets` are standardized, and there is at least one.
    pub fn grow(features: &[Feature], inputs: &Features, targets: &[f64], rng: &mut Rng) -> Self {
        let sample = Sample { features, inputs, targets };
        let tree = |_| {
            let mut rows: Vec<usize> = targets.iter().map(|_| rng.random_range(..targets.len())).collect();
            let mut tree = Tree::default();
            tree.grow(&sample, &mut rows, rng);
            tree
        };
        let mut forest = Self { trees: (0..TREES).map(tree).collect(), noise: 0.0 };
        // Only replicates share a leaf without sharing a value.
        let scatters = inputs.rows().flat_map(|x| forest.trees.iter().map(|tree| tree.at(x).1));
        forest.noise = scatters.sum::<f64>() / (TREES * targets.len()) as f64;
        forest
    }

    fn belief(&self, x: &[f64]) -> Normal {
        let (mut mean, mut square) = (0.0, 0.0);
        for (own, variance) in self.trees.iter().map(|tree| tree.at(x)) {
            mean += own / TREES as f64;
            square += (own * own + variance) / TREES as f64;
        }
        Normal { mean, sd: (square - mean * mean).max(LEAST_VARIANCE).sqrt() }
    }
}

impl Tree {
    fn grow(&mut self, sample: &Sample, rows: &mut [usize], rng: &mut Rng) {
        let values = || rows.iter().map(|row| sample.targets[*row]);
        let mean = values().sum::<f64>() / rows.len() as f64;
        let variance = values().map(|value| (value - mean).powi(2)).sum::<f64>() / rows.len() as f64;
        let own = self.0.len();
        self.0.push(Node::Leaf { mean, variance });
        if values().all(|value| value == sample.targets[rows[0]]) {
            return;
        }
        let Some(test) = sample.best_test(rows, mean, rng) else { return };
        rows.sort_by_key(|row| !test.passes(sample.inputs.row(*row)));
        let (passed, failed) =
            rows.split_at_mut(rows.partition_point(|row| test.passes(sample.inputs.row(*row))));
        self.grow(sample, passed, rng);
        self.0[own] = Node::Split(test, self.0.len());
        self.grow(sample, failed, rng);
    }

    /// The index, mean and variance of the point's leaf.
    fn leaf(&self, x: &[f64]) -> (usize, f64, f64) {
        let mut index = 0;
        loop {
            match self.0[index] {
                Node::Split(test, other) => index = if test.passes(x) { index + 1 } else { other },
                Node::Leaf { mean, variance } => return (index, mean, variance),
            }
        }
    }

    fn at(&self, x: &[f64]) -> (f64, f64) {
        let (_, mean, variance) = self.leaf(x);
        (mean, variance)
    }
}

struct Sample<'a> {
    features: &'a [Feature],
    inputs: &'a Features,
    targets: &'a [f64],
}

impl Sample<'_> {
    /// The test that removes the most squared error, unless the rows are all at one point.
    fn best_test(&self, rows: &[usize], mean: f64, rng: &mut Rng) -> Option<Test> {
        let mut columns: Vec<usize> = (0..self.features.len()).collect();
        columns.shuffle(rng);
        let enough = (COLUMN_SHARE * columns.len() as f64).ceil() as usize;
        let (mut best, mut pairs) = (None::<(f64, Test, f64)>, Vec::new());
        for (tried, column) in columns.into_iter().enumerate() {
            if tried >= enough && best.is_some() {
                break;
            }
            pairs.clear();
            pairs.extend(rows.iter().map(|row| (self.inputs.row(*row)[column], self.targets[*row] - mean)));
            pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let is_category = self.features[column] == Feature::Category;
            let (mut seen, mut below) = (0, 0.0);
            for run in pairs.chunk_by(|a, b| a.0 == b.0) {
                let (value, own) = (run[0].0, run.iter().map(|pair| pair.1).sum::<f64>());
                (seen, below) = (seen + run.len(), below + own);
                let (count, sum) = if is_category { (run.len(), own) } else { (seen, below) };
                let gain = sum * sum / (count * (rows.len() - count)) as f64;
                if count < rows.len() && best.is_none_or(|best| gain > best.0) {
                    let next = if is_category { value } else { pairs[seen].0 };
                    best = Some((gain, Test { column, is_category, value }, next));
                }
            }
        }
        // A random threshold between two results makes the trees disagree there, as they should.
        let (_, test, next) = best?;
        let value = test.value + rng.random::<f64>() * (next - test.value);
        Some(if value < next { Test { value, ..test } } else { test })
    }
}

impl Surrogate for Forest {
    fn predict(&self, points: &Features) -> Vec<Normal> {
        points.rows().map(|x| self.belief(x)).collect()
    }

    fn predict_one(&self, x: &[f64], _: &mut Scratch) -> Normal {
        self.belief(x)
    }

    fn add_gradient(&self, _: &[f64], _: Normal, _: &mut Scratch, _: &mut [f64]) {}

    fn noise(&self) -> f64 {
        self.noise
    }

    /// Each point's leaves agree on the forest's mean there.
    fn expecting(&self, points: &Features) -> Arc<dyn Surrogate> {
        let mut forest = self.clone();
        for x in points.rows() {
            let mean = forest.belief(x).mean;
            for tree in &mut forest.trees {
                let (index, ..) = tree.leaf(x);
                tree.0[index] = Node::Leaf { mean, variance: 0.0 };
            }
        }
        Arc::new(forest)
    }

    fn process(&self) -> Option<&Gp> {
        None
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn one_full_tree_without_bootstrap_interpolates() {
        let mut rng = Rng::seed_from_u64(0);
        let rows: Vec<[f64; 2]> =
            (0..60).map(|row| [f64::from(row % 4), f64::from(row / 4) / 15.0]).collect();
        let (inputs, targets) =
            (Features::from_rows(2, &rows), Vec::from_iter((0..60).map(|_| rng.random())));
        let sample =
            Sample { features: &[Feature::Category, Feature::Number], inputs: &inputs, targets: &targets };
        let mut tree = Tree::default();
        tree.grow(&sample, &mut Vec::from_iter(0..60), &mut rng);
        for (x, target) in rows.iter().zip(&targets) {
            assert_eq!(tree.at(x), (*target, 0.0));
        }
    }
}
