use std::time::Instant;

use anyhow::{Context, Result};
use asktell_api::{Params, Value};
use asktell_bench::Campaign;
use asktell_bench::measure::{mean, median};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde_json::json;

use super::networks::quality;
use super::sets::Powder;
use super::{described, item, study};

const RESULTS: usize = 200;
const ASKS: usize = 9;

/// Time asks, with their fits, after 200 results: among architectures, and among 500 sets of 1,000 points.
#[derive(clap::Args)]
pub struct Speed {
    /// The architectures' usual numbers of hidden layers.
    #[arg(long, value_delimiter = ',', default_value = "15,50")]
    layers: Vec<usize>,
    /// Of the sets' points.
    #[arg(long, value_delimiter = ',', default_value = "1,2")]
    dimensions: Vec<usize>,
}

impl Speed {
    pub fn run(self) -> Result<()> {
        self.layers.into_iter().try_for_each(networks)?;
        self.dimensions.into_iter().try_for_each(sets)
    }
}

fn networks(layers: usize) -> Result<()> {
    let (fewest, most) = ((layers * 4 / 5).max(1), layers * 6 / 5);
    let parameter = json!({"name": "net", "type": "architecture", "min_layers": fewest, "max_layers": most});
    let mut campaign = Campaign::new(study(json!([parameter]), 0)?)?;
    let (study, rng) = (campaign.study.clone(), &mut ChaCha8Rng::seed_from_u64(0));
    let region = study.space().region(&Params::new()).ok().context("the space is empty")?;
    let (mut point, mut nodes) = (region.sample(rng), Vec::new());
    for _ in 0..RESULTS {
        point = region.perturb(&point, 1.0, rng).unwrap_or(point);
        let params = study.space().params(&point);
        if let Value::Graph(graph) = &params["net"] {
            nodes.push(graph.nodes.len() as f64);
        }
        campaign.add(params.clone(), &[quality(&params)]);
    }
    print!("networks of {:.0} nodes: {:.2} s to load; ", mean(nodes), campaign.elapsed.as_secs_f64());
    time_asks(campaign, quality)
}

fn sets(dimension: usize) -> Result<()> {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let powders = [(); 500].map(|()| Powder::random(rng));
    let mut point = |powder: &Powder| serde_json::Value::from_iter((0..dimension).map(|_| powder.size(rng)));
    let samples = powders.iter().map(|powder| (0..1000).map(|_| point(powder)).collect());
    let (definition, start) = (study(json!([described("samples", samples)]), 0)?, Instant::now());
    let mut campaign = Campaign::new(definition)?;
    let (created, start) = (start.elapsed().as_secs_f64(), Instant::now());
    campaign.optimizer.diagnostics(&campaign.current_fit());
    let ranked = start.elapsed().as_secs_f64();
    print!("sets of dimension {dimension}: {created:.2} s to load; {ranked:.2} s to rank anomalies; ");
    let packing = |params: &Params| powders[item(params)].packing(powders[499]);
    for index in 0..RESULTS {
        let params = Params::from([("item".to_owned(), Value::Number(index as f64))]);
        campaign.add(params.clone(), &[packing(&params)]);
    }
    time_asks(campaign, packing)
}

/// Each time covers an ask and the recording of its result. The first has no earlier fit to start from.
fn time_asks(mut campaign: Campaign, experiment: impl Fn(&Params) -> f64) -> Result<()> {
    let mut times = Vec::new();
    for _ in 0..=ASKS {
        let before = campaign.elapsed;
        let trial = campaign.ask(1)?.remove(0);
        let value = experiment(&trial.params);
        campaign.tell(trial, &[value]);
        times.push((campaign.elapsed - before).as_secs_f64());
    }
    let (first, slowest) = (times.remove(0), times.iter().copied().fold(0.0, f64::max));
    println!("first ask {first:.3} s, then median {:.3} s, slowest {slowest:.3} s", median(times));
    Ok(())
}
