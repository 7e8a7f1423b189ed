use std::f64::consts::TAU;

use anyhow::Result;
use asktell_api::TrialState;
use asktell_bench::measure::mean;
use asktell_bench::{Problem, Schedule};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::cube::{self, Survey};
use crate::runs::Runs;

/// Make a third of the space infeasible, and count the suggestions that land there in the second half of a run.
#[derive(clap::Args)]
pub struct Infeasible {
    #[arg(long, value_delimiter = ',', default_value = cube::PROBLEMS, value_parser = cube::problem)]
    problems: Vec<Problem>,
    #[command(flatten)]
    runs: Runs,
}

/// The seed places the first three without regard to the objective.
#[derive(Clone, Copy, Debug)]
enum Shape {
    HalfSpace,
    Ball,
    Stripes,
    /// A ball around the minimum, so that the best feasible settings lie on its edge.
    OverOptimum,
}

const SHAPES: [Shape; 4] = [Shape::HalfSpace, Shape::Ball, Shape::Stripes, Shape::OverOptimum];

/// The region is the third of the cube where this is lowest.
type Level = Box<dyn Fn(&[f64]) -> f64>;

impl Infeasible {
    pub fn run(self) -> Result<()> {
        println!(
            "Share of later suggestions that are infeasible (final log10 regret, from the unrestricted minimum)"
        );
        println!("{:24}{}", "", SHAPES.map(|shape| format!("{:>16}", format!("{shape:?}"))).concat());
        let mut rows = Vec::new();
        for problem in &self.problems {
            let results = self.runs.each(&SHAPES, |&shape, seed| self.optimize(problem, shape, seed))?;
            rows.push(results.iter().map(|runs| means(runs.iter().copied())).collect::<Vec<_>>());
            print_row(problem.name, &rows[rows.len() - 1]);
        }
        let overall: Vec<_> =
            (0..SHAPES.len()).map(|shape| means(rows.iter().map(|row| row[shape]))).collect();
        print_row("mean", &overall);
        Ok(())
    }

    /// The infeasible share of the later suggestions, and the final log regret.
    fn optimize(&self, problem: &Problem, shape: Shape, seed: u64) -> Result<[f64; 2]> {
        let mut instance = problem.instance(seed);
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let survey = Survey::new(&instance, &mut rng);
        let level = shape.level(survey.best_point(), &mut rng);
        let mut levels: Vec<f64> = survey.samples.iter().map(|(point, _)| level(point)).collect();
        levels.sort_by(f64::total_cmp);
        let edge = levels[levels.len() / 3];

        let mut campaign = self.runs.study.campaign(instance.definition())?;
        let trials = campaign.run(problem.budget, Schedule::SEQUENTIAL, |params| {
            if level(&cube::point(params)) < edge { Vec::new() } else { instance.evaluate(params).observed }
        })?;
        let share = mean(
            trials[trials.len() / 2..].iter().map(|trial| f64::from(trial.state == TrialState::Infeasible)),
        );
        let feasible = trials.iter().filter(|trial| trial.state == TrialState::Completed);
        Ok([share, instance.log_regret(&instance.truths(feasible)).pop().unwrap_or(f64::INFINITY)])
    }
}

impl Shape {
    fn level(self, optimum: &[f64], rng: &mut ChaCha8Rng) -> Level {
        let along = cube::random_projection(optimum.len(), rng);
        let ball = |centre: Vec<f64>| Box::new(move |point: &[f64]| cube::distance(point, &centre));
        let phase: f64 = rng.random();
        match self {
            Self::HalfSpace => Box::new(along),
            Self::Ball => ball(optimum.iter().map(|_| rng.random()).collect()),
            Self::Stripes => Box::new(move |point| (TAU * (2.0 * along(point) + phase)).sin()),
            Self::OverOptimum => ball(optimum.to_vec()),
        }
    }
}

fn means(pairs: impl Iterator<Item = [f64; 2]> + Clone) -> [f64; 2] {
    [0, 1].map(|i| mean(pairs.clone().map(|pair| pair[i])))
}

fn print_row(name: &str, cells: &[[f64; 2]]) {
    let cell = |[share, regret]: &[f64; 2]| format!("{:7.0}% ({regret:5.2})", 100.0 * share);
    println!("{name:24}{}", cells.iter().map(cell).collect::<String>());
}
