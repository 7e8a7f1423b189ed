use std::f64::consts::TAU;

use anyhow::Result;
use asktell_bench::measure::{Contest, Summary};
use asktell_bench::{Instance, Problem, Schedule};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::cube::{self, Survey};
use crate::runs::Runs;

const LARGEST_SHIFT: f64 = 0.05;
const WAVES: usize = 6;

/// Run each problem with and without `learn_from`, for sources that help and sources that do not.
#[derive(clap::Args)]
pub struct Transfer {
    #[arg(long, value_delimiter = ',', default_value = cube::PROBLEMS, value_parser = cube::problem)]
    problems: Vec<Problem>,
    #[arg(long, value_delimiter = ',', default_value = "related,unrelated,misleading,inverted")]
    sources: Vec<Source>,
    #[command(flatten)]
    runs: Runs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Source {
    Related,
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
        let trials = campaign
            .run(problem.budget, Schedule::SEQUENTIAL, |params| instance.evaluate(params).observed)?;
        Ok(instance.log_regret(&instance.truths(&trials)))
    }
}

impl Source {
    fn function(self, instance: Instance, rng: &mut ChaCha8Rng) -> Function {
        let survey = Survey::new(&instance, rng);
        let (dimensions, tenth) = (survey.best_point().len(), survey.samples[survey.samples.len() / 10].1);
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
            Self::Unrelated => {
                let wave =
                    |_| (cube::random_projection(dimensions, rng), rng.random_range(0.5..1.5), rng.random());
                let waves: Vec<(_, f64, f64)> = (0..WAVES).map(wave).collect();
                Box::new(move |point| {
                    waves.iter().map(|(along, rate, phase)| (TAU * (rate * along(point) + phase)).sin()).sum()
                })
            }
            Self::Misleading => Box::new(move |point| (truth(point) - tenth).abs()),
            Self::Inverted => Box::new(move |point| -truth(point)),
        }
    }
}
