use anyhow::{Context, Result};
use asktell_api::{Params, Samples};
use asktell_bench::Schedule;
use asktell_bench::measure::median;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::normal;
use crate::runs::Runs;

const RANGES: [(&str, f64, f64); 3] = [("level", 0.0, 10.0), ("shock", 0.5, 3.0), ("memory", -0.9, 0.9)];

/// Recover the parameters of a simulated autoregressive process from pairs of successive observations.
#[derive(clap::Args)]
pub struct Calibration {
    #[arg(long, value_delimiter = ',', default_value = "renyi")]
    divergences: Vec<String>,
    #[arg(long, default_value = "40")]
    budget: usize,
    /// Of the observations, and of each simulation.
    #[arg(long, default_value = "1000")]
    points: usize,
    #[command(flatten)]
    runs: Runs,
}

impl Calibration {
    pub fn run(self) -> Result<()> {
        println!("Error of the recommended trial as a share of each range: median (worst)");
        let results =
            self.runs.each(&self.divergences, |divergence, seed| self.calibrate(divergence, seed))?;
        for (divergence, runs) in self.divergences.iter().zip(results) {
            let cell = |(index, (name, ..)): (usize, &(&str, f64, f64))| {
                let errors = || runs.iter().map(|errors| 100.0 * errors[index]);
                format!("  {name} {:.1}% ({:.1}%)", median(errors()), errors().fold(0.0, f64::max))
            };
            println!("{divergence:10}{}", RANGES.iter().enumerate().map(cell).collect::<String>());
        }
        Ok(())
    }

    fn calibrate(&self, divergence: &str, seed: u64) -> Result<[f64; 3]> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let truth = RANGES.map(|(_, low, high)| low + (high - low) * rng.random_range(0.1..0.9));
        let parameters =
            RANGES.map(|(name, min, max)| json!({"name": name, "type": "float", "min": min, "max": max}));
        let outcome = json!({"name": "pairs", "samples": self.simulate(truth, rng), "divergence": {"type": divergence}});
        let definition =
            json!({"name": "bench", "parameters": parameters, "outcomes": [outcome], "seed": seed});
        let mut campaign = self.runs.study.campaign(serde_json::from_value(definition)?)?;
        let study = campaign.study.clone();
        let settings =
            |params: &Params| RANGES.map(|(name, ..)| params[name].as_number().expect("it is a float"));
        let trials = campaign.run(self.budget, Schedule::SEQUENTIAL, |params| {
            study.divergence("pairs", &self.simulate(settings(params), rng)).into_iter().flatten().collect()
        })?;
        let best =
            *campaign.optimizer.best(&campaign.current_fit()).numbers.first().context("nothing is best")?;
        let found = settings(&trials[best as usize - 1].params);
        Ok([0, 1, 2].map(|index| (found[index] - truth[index]).abs() / (RANGES[index].2 - RANGES[index].1)))
    }

    /// Independent pairs from the stationary process.
    fn simulate(&self, [level, shock, memory]: [f64; 3], rng: &mut ChaCha8Rng) -> Samples {
        let pair = |_| {
            let first = shock / (1.0 - memory * memory).sqrt() * normal(rng);
            vec![level + first, level + memory * first + shock * normal(rng)]
        };
        Samples::Vectors((0..self.points).map(pair).collect())
    }
}
