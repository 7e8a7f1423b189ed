use std::f64::consts::TAU;
use std::ops::Range;

use anyhow::Result;
use asktell_bench::measure::{Contest, Summary};
use asktell_bench::{Instance, Problem, SOLVED, Schedule};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::cube::{self, Survey};
use crate::runs::Runs;

const LARGEST_SHIFT: f64 = 0.05;
const WAVES: usize = 6;
/// The deviation of an alteration, as a share of the distance from the best value to the median.
const ALTERATION: f64 = 0.1;

/// Run each problem with and without `learn_from`, for sources that help and sources that do not.
#[derive(clap::Args)]
pub struct Transfer {
    #[arg(long, value_delimiter = ',', default_value = cube::PROBLEMS, value_parser = cube::problem)]
    problems: Vec<Problem>,
    #[arg(long, value_delimiter = ',', default_value = "related,altered,unrelated,misleading,inverted")]
    sources: Vec<Source>,
    #[command(flatten)]
    runs: Runs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Source {
    Related,
    Altered,
    Unrelated,
    Misleading,
    Inverted,
}

type Function = Box<dyn Fn(&[f64]) -> f64>;

impl Transfer {
    pub fn run(self) -> Result<()> {
        println!("Evaluations without the source over evaluations with it");
        let names: String =
            self.sources.iter().map(|source| format!("{:>12}", format!("{source:?}"))).collect();
        println!("{:24}{names}", "");
        let cases: Vec<_> = std::iter::once(None).chain(self.sources.iter().copied().map(Some)).collect();
        let mut columns: Vec<Vec<Contest>> = self.sources.iter().map(|_| Vec::new()).collect();
        for problem in &self.problems {
            let curves = self.runs.each(&cases, |source, seed| self.optimize(problem, *source, seed))?;
            print!("{:24}", problem.name);
            for (column, helped) in columns.iter_mut().zip(&curves[1..]) {
                let runs =
                    helped.iter().zip(&curves[0]).map(|(with, without)| [with.clone(), without.clone()]);
                let contest =
                    Contest { runs: runs.collect(), blind: problem.blind_log_regret(problem.budget) };
                print!("{:12.2}", contest.speedup());
                column.push(contest);
            }
            println!();
        }
        for (source, column) in self.sources.iter().zip(&columns) {
            let Summary { mean, low, high } = Summary::of(column);
            println!("{source:?}: {mean:.2} (90% interval {low:.2} to {high:.2})");
        }
        Ok(())
    }

    /// The log regret after each evaluation.
    fn optimize(&self, problem: &Problem, source: Option<Source>, seed: u64) -> Result<Vec<f64>> {
        let mut instance = problem.instance(seed);
        let mut campaign = self.runs.study.campaign(instance.definition())?;
        if let Some(source) = source {
            let function = source.function(problem.instance(seed), &mut ChaCha8Rng::seed_from_u64(seed));
            let mut definition = instance.definition();
            definition.seed = Some(!seed);
            let mut earlier = self.runs.study.campaign(definition)?;
            let trials = earlier
                .run(problem.budget, Schedule::SEQUENTIAL, |params| vec![function(&cube::point(params))])?;
            campaign.optimizer.learn_from(&earlier.study, &trials);
        }
        let (mut truths, mut curve) = (Vec::new(), Vec::new());
        while curve.len() < problem.budget && curve.last().is_none_or(|regret| *regret > SOLVED.log10()) {
            let trials =
                campaign.run(1, Schedule::SEQUENTIAL, |params| instance.evaluate(params).observed)?;
            truths.extend(instance.truths(&trials));
            curve = instance.log_regret(&truths);
        }
        curve.resize(problem.budget, curve[curve.len() - 1]);
        Ok(curve)
    }
}

impl Source {
    fn function(self, instance: Instance, rng: &mut ChaCha8Rng) -> Function {
        let survey = Survey::new(&instance, rng);
        let (dimensions, tenth) = (survey.best_point().len(), survey.samples[survey.samples.len() / 10].1);
        let depth = survey.samples[survey.samples.len() / 2].1 - survey.samples[0].1;
        let truth = move |point: &[f64]| instance.truth(&instance.params_at(point))[0];
        match self {
            Self::Related => {
                let shifts: Vec<f64> =
                    (0..dimensions).map(|_| rng.random_range(-LARGEST_SHIFT..LARGEST_SHIFT)).collect();
                let (scale, offset) = (rng.random_range(-1.0..1f64).exp(), rng.random_range(-100.0..100.0));
                Box::new(move |point| {
                    offset
                        + scale
                            * truth(
                                &point.iter().zip(&shifts).map(|(x, shift)| x + shift).collect::<Vec<_>>(),
                            )
                })
            }
            Self::Altered => {
                let waves = waves(dimensions, 0.2..0.6, rng);
                Box::new(move |point| truth(point) + ALTERATION * depth * waves(point))
            }
            Self::Unrelated => waves(dimensions, 0.5..1.5, rng),
            Self::Misleading => Box::new(move |point| (truth(point) - tenth).abs()),
            Self::Inverted => Box::new(move |point| -truth(point)),
        }
    }
}

/// A random function with a deviation near one. `rates` are in periods per unit of length.
fn waves(dimensions: usize, rates: Range<f64>, rng: &mut ChaCha8Rng) -> Function {
    let wave = |_| (cube::random_projection(dimensions, rng), rng.random_range(rates.clone()), rng.random());
    let waves: Vec<(_, f64, f64)> = (0..WAVES).map(wave).collect();
    Box::new(move |point| {
        let heights = waves.iter().map(|(along, rate, phase)| (TAU * (rate * along(point) + phase)).sin());
        heights.sum::<f64>() * (2.0 / WAVES as f64).sqrt()
    })
}
