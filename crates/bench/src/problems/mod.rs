//! Test problems. Every objective is minimized, and every limited outcome must not exceed zero.

pub(crate) mod classic;
mod fronts;
mod held_out;
mod instance;
mod limited;
mod multi_objective;
mod regret;
mod tune;

use std::str::FromStr;
use std::sync::Arc;

use anyhow::Context;
use clap::ValueEnum;

pub use classic::{levy, ripple};
pub use instance::{Evaluation, Instance};
pub use regret::{SOLVED, dominated_volume, running_minimum};

const FRONT_BUDGET: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Suite {
    /// Twelve textbook functions.
    Classic,
    /// The half of the wide suite on which defaults are chosen.
    Tune,
    /// The half of the wide suite that is only reported.
    HeldOut,
    /// One objective, with limits on other outcomes.
    Limited,
    /// Two or three objectives, some with limits.
    MultiObjective,
    /// More fronts, on which defaults are chosen.
    FrontsTune,
    /// More fronts, which are only reported.
    FrontsHeldOut,
}

impl Suite {
    pub fn problems(self) -> Vec<Problem> {
        match self {
            Self::Classic => classic::problems(),
            Self::Tune => tune::problems(),
            Self::HeldOut => held_out::problems(),
            Self::Limited => limited::problems(),
            Self::MultiObjective => multi_objective::problems(),
            Self::FrontsTune => fronts::tune(),
            Self::FrontsHeldOut => fronts::held_out(),
        }
    }
}

/// Maps settings to the objectives, followed by the limited outcomes.
type Function = Arc<dyn Fn(&[f64]) -> Vec<f64> + Send + Sync>;

/// A function with its domain and its budget of evaluations. Each seed makes another [`Instance`] of it.
#[derive(Clone)]
pub struct Problem {
    pub name: &'static str,
    pub budget: usize,
    axes: Vec<Axis>,
    function: Function,
    solution: Solution,
    noise: Noise,
    rotated: bool,
}

#[derive(Clone)]
enum Solution {
    /// Settings at which the one objective is lowest, within the limits.
    Minimizer(Vec<f64>),
    /// The volume that the true Pareto front dominates, up to a reference point.
    Front { reference: Vec<f64>, hypervolume: f64 },
}

#[derive(Clone, Copy, Debug)]
enum Axis {
    Float(f64, f64),
    Log(f64, f64),
    Int(f64, f64),
    /// This many categories; the function receives an index.
    Choice(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Noise {
    None,
    /// Normal, with this standard deviation.
    Constant(f64),
    /// Normal, with this share of the function's value as its standard deviation.
    Proportional(f64),
    /// Normal with `sd`, but one reading in ten is off by a further normal error of `gross_sd`.
    Outliers {
        sd: f64,
        gross_sd: f64,
    },
}

impl FromStr for Problem {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        let mut problems = Suite::value_variants().iter().flat_map(|suite| suite.problems());
        let found = problems.find(|problem| problem.name == name);
        found
            .with_context(|| format!("no problem is named {name}; `asktell-bench problems SUITE` lists them"))
    }
}

impl Problem {
    pub fn instance(&self, seed: u64) -> Instance {
        Instance::new(self.clone(), seed)
    }

    pub fn is_noisy(&self) -> bool {
        self.noise != Noise::None
    }

    /// With several objectives, the point from which hypervolume is measured.
    pub fn reference(&self) -> Option<&[f64]> {
        match &self.solution {
            Solution::Minimizer(_) => None,
            Solution::Front { reference, .. } => Some(reference),
        }
    }

    fn minimizer(&self) -> Option<&[f64]> {
        match &self.solution {
            Solution::Minimizer(settings) => Some(settings),
            Solution::Front { .. } => None,
        }
    }

    pub fn objectives(&self) -> usize {
        self.reference().map_or(1, <[f64]>::len)
    }

    fn new(
        name: &'static str,
        budget: usize,
        f: fn(&[f64]) -> f64,
        axes: &[Axis],
        minimizer: &[f64],
    ) -> Self {
        Self::limited(name, budget, move |x| vec![f(x)], axes, minimizer)
    }

    fn limited(
        name: &'static str,
        budget: usize,
        function: impl Fn(&[f64]) -> Vec<f64> + Send + Sync + 'static,
        axes: &[Axis],
        minimizer: &[f64],
    ) -> Self {
        Self {
            name,
            budget,
            axes: axes.to_vec(),
            function: Arc::new(function),
            solution: Solution::Minimizer(minimizer.to_vec()),
            noise: Noise::None,
            rotated: false,
        }
    }

    fn front(
        name: &'static str,
        f: fn(&[f64]) -> Vec<f64>,
        axes: &[Axis],
        reference: &[f64],
        hypervolume: f64,
    ) -> Self {
        let solution = Solution::Front { reference: reference.to_vec(), hypervolume };
        Self { solution, ..Self::limited(name, FRONT_BUDGET, f, axes, &[]) }
    }

    fn noisy(self, noise: Noise) -> Self {
        Self { noise, ..self }
    }

    /// Each seed turns the function about its minimizer, which must be the global one even outside the box.
    fn rotated(self) -> Self {
        Self { rotated: true, ..self }
    }
}

fn sq(value: f64) -> f64 {
    value * value
}

/// Sums a term over the coordinates; the term also receives the coordinate's position, from zero.
fn sum(x: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    x.iter().enumerate().map(|(i, &value)| term(i as f64, value)).sum()
}

/// Sums a term over neighbouring coordinates.
fn sum_pairs(x: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    x.windows(2).map(|pair| term(pair[0], pair[1])).sum()
}

/// A fixed, patternless number in [0, 1), for the effects of categories.
fn scatter(a: f64, b: f64) -> f64 {
    (sq(7.0 * a + 3.0 * b + 11.0) * 0.618_033_988_75 + a * b * 0.377).fract()
}

#[cfg(test)]
mod tests;
