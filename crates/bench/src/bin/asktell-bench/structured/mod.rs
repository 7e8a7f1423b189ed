//! Benchmarks of architectures and of sets of samples.

mod calibration;
mod graphs;
mod networks;
mod sets;
mod speed;

use anyhow::Result;
use asktell_api::{Params, StudyDefinition};
use asktell_bench::Campaign;
use asktell_bench::measure::{mean_and_error, median};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use serde_json::json;

/// Search among graphs and sets of samples.
#[derive(clap::Subcommand)]
pub enum Structured {
    Graphs(graphs::Graphs),
    Networks(networks::Networks),
    Shapes(sets::Shapes),
    Anomalies(sets::Anomalies),
    Calibration(calibration::Calibration),
    Speed(speed::Speed),
}

impl Structured {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Graphs(command) => command.run(),
            Self::Networks(command) => command.run(),
            Self::Shapes(command) => command.run(),
            Self::Anomalies(command) => command.run(),
            Self::Calibration(command) => command.run(),
            Self::Speed(command) => command.run(),
        }
    }
}

/// A study that maximizes `y`.
fn study(parameters: serde_json::Value, seed: u64) -> Result<StudyDefinition> {
    let outcomes = json!([{"name": "y", "goal": "maximize"}]);
    Ok(serde_json::from_value(
        json!({"name": "bench", "parameters": parameters, "outcomes": outcomes, "seed": seed}),
    )?)
}

/// A categorical parameter whose values are the numbers of its `descriptions`, which go in `field`.
fn described(field: &str, descriptions: impl Iterator<Item = serde_json::Value>) -> serde_json::Value {
    let by_value: serde_json::Map<_, _> =
        descriptions.enumerate().map(|(index, own)| (index.to_string(), own)).collect();
    json!({"name": "item", "type": "categorical", "values": Vec::from_iter(0..by_value.len()), field: by_value})
}

fn item(params: &Params) -> usize {
    params["item"].as_number().expect("values are numbers") as usize
}

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

/// How many experiments it takes until one is a success, or `None` if `most` do not suffice. An experiment gives
/// its outcome and that verdict.
fn until_success(
    mut campaign: Campaign,
    most: usize,
    mut experiment: impl FnMut(&Params) -> (f64, bool),
) -> Result<Option<usize>> {
    for count in 1..=most {
        let trial = campaign.ask(1)?.remove(0);
        let (value, is_success) = experiment(&trial.params);
        if is_success {
            return Ok(Some(count));
        }
        campaign.tell(trial, &[value]);
    }
    Ok(None)
}

/// A run that fails is charged what random search would need from there on.
fn print_counts(method: &str, counts: &[Option<usize>], most: usize, rows: usize, successes: usize) {
    let failure = most as f64 + random_search(rows - most, successes);
    let costs = || counts.iter().map(|count| count.map_or(failure, |count| count as f64));
    let ((mean, error), failures) =
        (mean_and_error(costs()), counts.iter().filter(|own| own.is_none()).count());
    let gain = random_search(rows, successes) / mean;
    println!(
        "{method:16} mean {mean:5.1} ± {error:4.1}, median {:5.1}, {gain:4.1} times fewer than random; {failures} over {most}",
        median(costs())
    );
}

/// The expected number of draws without replacement until the first success.
fn random_search(rows: usize, successes: usize) -> f64 {
    (rows + 1) as f64 / (successes + 1) as f64
}
