//! How far a run is from the best possible after each evaluation.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::{Instance, Problem, Solution};
use crate::measure::{mean, median};

/// A regret under this share of a typical point's is as good as zero.
pub const SOLVED: f64 = 1e-4;
/// A run with no feasible point yet counts as this many times worse than a typical feasible one.
const NOTHING_FEASIBLE: f64 = 10.0;
const TYPICAL_SAMPLES: usize = 256;
const BLIND_SEEDS: u32 = 10;

impl Instance {
    /// The base-10 logarithm of the relative regret after each of a run's noise-free `outcomes`.
    pub fn log_regret(&self, outcomes: &[Vec<f64>]) -> Vec<f64> {
        let regrets: Vec<f64> = match &self.problem.solution {
            Solution::Minimizer(minimizer) => {
                let minimum = (self.problem.function)(minimizer)[0];
                let typical = self.typical_value() - minimum;
                let regret = |outcome: &Vec<f64>| match self.problem.is_feasible(outcome) {
                    true => (outcome[0] - minimum) / typical,
                    false => NOTHING_FEASIBLE,
                };
                running_minimum(outcomes.iter().map(regret))
            }
            Solution::Front { hypervolume, .. } => (1..=outcomes.len())
                .map(|n| 1.0 - self.problem.hypervolume(&outcomes[..n]) / hypervolume)
                .collect(),
        };
        regrets.into_iter().map(|regret| regret.max(SOLVED).log10()).collect()
    }

    /// The median objective over feasible settings.
    fn typical_value(&self) -> f64 {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let sample = || self.truth_at(&self.problem.axes.iter().map(|_| rng.random()).collect::<Vec<_>>());
        let feasible = std::iter::repeat_with(sample).filter(|outcome| self.problem.is_feasible(outcome));
        median(feasible.take(TYPICAL_SAMPLES).map(|outcome| outcome[0]))
    }
}

impl Problem {
    /// The mean log regret of scrambled Sobol points after this many evaluations.
    pub fn blind_log_regret(&self, evaluations: usize) -> f64 {
        mean((0..BLIND_SEEDS).map(|seed| {
            let instance = self.instance(seed.into());
            let outcomes: Vec<_> =
                (0..evaluations).map(|i| instance.truth_at(&self.sobol_point(i, seed))).collect();
            instance.log_regret(&outcomes)[evaluations - 1]
        }))
    }

    /// The volume that the feasible `outcomes` dominate, up to the reference point.
    pub fn hypervolume(&self, outcomes: &[Vec<f64>]) -> f64 {
        let reference = self.reference().expect("the problem has several objectives");
        let counts = |outcome: &&Vec<f64>| {
            self.is_feasible(outcome) && outcome.iter().zip(reference).all(|(y, r)| y < r)
        };
        dominated_volume(outcomes.iter().filter(counts).map(Vec::as_slice).collect(), reference)
    }

    pub fn is_feasible(&self, outcome: &[f64]) -> bool {
        outcome[self.objectives()..].iter().all(|&limit| limit <= 0.0)
    }

    fn sobol_point(&self, index: usize, seed: u32) -> Vec<f64> {
        (0..self.axes.len())
            .map(|axis| sobol_burley::sample(index as u32, axis as u32, seed).into())
            .collect()
    }
}

pub fn running_minimum(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let lower = |best: &mut f64, value: f64| {
        *best = best.min(value);
        Some(*best)
    };
    values.scan(f64::INFINITY, lower).collect()
}

/// Slices along the last objective. It shares no code with the engine, whose results it judges.
pub fn dominated_volume(mut points: Vec<&[f64]>, reference: &[f64]) -> f64 {
    let (&ceiling, others) = reference.split_last().expect("there is an objective");
    let last = others.len();
    if last == 0 {
        return ceiling - points.iter().map(|point| point[0]).fold(ceiling, f64::min);
    }
    points.sort_by(|a, b| a[last].total_cmp(&b[last]));
    let slice = |i: usize| {
        let thickness = points.get(i + 1).map_or(ceiling, |next| next[last]) - points[i][last];
        thickness * dominated_volume(points[..=i].to_vec(), others)
    };
    (0..points.len()).map(slice).sum()
}
