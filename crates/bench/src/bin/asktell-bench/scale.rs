use std::num::NonZeroUsize;

use anyhow::Result;
use asktell_api::{Goal, Outcome, Parameter, Params, StudyDefinition, Value};
use asktell_bench::measure::mean;
use asktell_bench::{Campaign, Schedule, levy};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::runs::StudyOptions;

/// Time steps and batches in studies that already hold many random results of the Levy function.
#[derive(clap::Args)]
pub struct Scale {
    /// Numbers of results. Peak memory is that of the process so far, so give them in rising order.
    #[arg(long, value_delimiter = ',', default_value = "30,100,300,1000,2000,5000,10000,20000")]
    results: Vec<usize>,
    #[arg(long, default_value = "20")]
    dimensions: NonZeroUsize,
    /// Each further objective is the function moved by one along every axis. The best values are the first's.
    #[arg(long, default_value = "1")]
    objectives: NonZeroUsize,
    /// Steps to time after the first, which fits from nothing.
    #[arg(long, default_value = "20")]
    steps: NonZeroUsize,
    /// The size of the batch that is timed against as many steps; 0 for none.
    #[arg(long, default_value_t = 96)]
    batch: usize,
    /// The results in the study when that batch is asked for.
    #[arg(long, default_value_t = 100)]
    batch_after: usize,
    #[command(flatten)]
    study: StudyOptions,
}

impl Scale {
    pub fn run(self) -> Result<()> {
        println!("results   first ms    mean ms  longest ms   peak MB  best before  best after");
        for &results in &self.results {
            let (mut campaign, before) = self.study_with(results)?;
            let steps =
                (0..=self.steps.get()).map(|_| timed(&mut campaign, 1, 1)).collect::<Result<Vec<_>>>()?;
            let later = steps[1..].iter().map(|&(milliseconds, _)| milliseconds);
            println!(
                "{results:7}{:11.1}{:11.1}{:12.1}{:>10}{before:13.2}{:12.2}",
                steps[0].0,
                mean(later.clone()),
                later.fold(0.0, f64::max),
                peak_megabytes().map_or("-".into(), |peak| peak.to_string()),
                steps.iter().map(|&(_, best)| best).fold(before, f64::min),
            );
        }
        if self.batch > 0 {
            let time =
                |size| anyhow::Ok(timed(&mut self.study_with(self.batch_after)?.0, self.batch, size)?.0);
            let (count, results, together, singly) =
                (self.batch, self.batch_after, time(self.batch)?, time(1)?);
            println!(
                "after {results} results, a batch of {count} takes {together:.0} ms and {count} steps {singly:.0} ms"
            );
        }
        Ok(())
    }

    /// The study, and its best result.
    fn study_with(&self, results: usize) -> Result<(Campaign, f64)> {
        let names: Vec<String> = (0..self.dimensions.get()).map(|i| format!("x{i}")).collect();
        let parameter = |name: &String| Parameter {
            name: name.clone(),
            min: Some(-5.0),
            max: Some(10.0),
            ..Default::default()
        };
        let objective =
            |i| Outcome { name: format!("y{i}"), goal: Some(Goal::Minimize), ..Default::default() };
        let mut campaign = self.study.campaign(StudyDefinition {
            name: "scale".into(),
            parameters: names.iter().map(parameter).collect(),
            outcomes: (0..self.objectives.get()).map(objective).collect(),
            seed: Some(0),
            ..Default::default()
        })?;
        let mut rng = ChaCha8Rng::seed_from_u64(results as u64);
        let mut best = f64::INFINITY;
        for _ in 0..results {
            let params: Params =
                names.iter().map(|name| (name.clone(), rng.random_range(-5.0..10.0).into())).collect();
            let outcomes = experiment(&params, self.objectives.get());
            best = best.min(outcomes[0]);
            campaign.add(params, &outcomes);
        }
        Ok((campaign, best))
    }
}

/// The milliseconds that `count` more experiments take in batches of `size`, and their best result.
fn timed(campaign: &mut Campaign, count: usize, size: usize) -> Result<(f64, f64)> {
    let before = campaign.elapsed;
    let objectives = campaign.study.definition().outcomes.len();
    let trials = campaign.run(count, Schedule::Batch(size), |params| experiment(params, objectives))?;
    let best = trials.iter().map(|trial| trial.outcomes[0]).fold(f64::INFINITY, f64::min);
    Ok((1e3 * (campaign.elapsed - before).as_secs_f64(), best))
}

fn experiment(params: &Params, objectives: usize) -> Vec<f64> {
    let moved = |by: f64| params.values().filter_map(Value::as_number).map(|x| x - by).collect::<Vec<_>>();
    (0..objectives).map(|by| levy(&moved(by as f64))).collect()
}

/// Only Linux reports it.
fn peak_megabytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024)
}
