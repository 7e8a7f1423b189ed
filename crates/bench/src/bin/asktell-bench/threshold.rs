use std::f64::consts::SQRT_2;

use anyhow::{Context, Result};
use asktell_bench::Schedule;
use asktell_bench::measure::median;
use asktell_model::normal::{cdf, pdf};
use serde_json::json;

use crate::runs::Runs;

/// Estimate the failure probability of the four-branch series system.
#[derive(clap::Args)]
pub struct Threshold {
    #[arg(long, default_value = "60")]
    budget: usize,
    /// How many experiments are asked for together.
    #[arg(long, default_value = "1")]
    batch: usize,
    #[command(flatten)]
    runs: Runs,
}

/// The system fails where this is above zero.
fn overload(first: f64, second: f64) -> f64 {
    let (along, across) = ((first + second).abs() / SQRT_2, (first - second).abs());
    -(3.0 + 0.1 * across * across - along).min(6.0 / SQRT_2 - across)
}

/// In coordinates turned by 45 degrees it is an integral over one of them.
fn failure_probability() -> f64 {
    const NODES: usize = 6000;
    let nodes = (0..NODES).map(|index| 3.0 * (index as f64 + 0.5) / NODES as f64);
    2.0 * cdf(-3.0)
        + nodes
            .map(|across| 4.0 * pdf(across) * cdf(-3.0 - 0.2 * across * across) * 3.0 / NODES as f64)
            .sum::<f64>()
}

impl Threshold {
    pub fn run(self) -> Result<()> {
        let truth = failure_probability();
        let parameter = |name| json!({"name": name, "type": "float", "min": -6, "max": 6, "prior": {"type": "normal", "mean": 0, "sd": 1}});
        let regions = self.runs.each(&[()], |(), seed| {
            let outcomes = json!([{"name": "overload", "goal": "threshold", "value": 0}]);
            let definition = json!({"name": "four-branch", "parameters": (["a", "b"].map(parameter)), "outcomes": outcomes, "seed": seed});
            let mut campaign = self.runs.study.campaign(serde_json::from_value(definition)?)?;
            campaign.run(self.budget, Schedule::Batch(self.batch), |params| {
                params[0].as_number().zip(params[1].as_number()).map(|(first, second)| overload(first, second)).into_iter().collect()
            })?;
            let region = campaign.optimizer.region(&campaign.current_fit()).context("the goal is a threshold")?;
            let [probability, sd, low, high] = [region.probability, region.sd, region.low, region.high].map(|own| own.unwrap_or(f64::NAN));
            Ok((100.0 * (probability / truth - 1.0), 100.0 * sd / truth, (low..=high).contains(&truth), campaign.elapsed))
        })?;
        let runs = &regions[0];
        let errors = || runs.iter().map(|run| run.0.abs());
        println!(
            "the probability is {truth:.4e}; errors in %: {:.1?}",
            runs.iter().map(|run| run.0).collect::<Vec<_>>()
        );
        println!(
            "median {:.2}%, worst {:.2}%, median stated sd {:.2}%, inside the 95% interval {} of {}, {:.0} ms a step",
            median(errors()),
            errors().fold(0.0, f64::max),
            median(runs.iter().map(|run| run.1)),
            runs.iter().filter(|run| run.2).count(),
            runs.len(),
            median(runs.iter().map(|run| 1e3 * run.3.as_secs_f64() / self.budget as f64)),
        );
        Ok(())
    }
}
