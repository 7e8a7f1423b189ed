use anyhow::{Context, Result};
use asktell_api::{Graph, Params, Value};
use asktell_bench::measure::{mean, mean_and_error};
use asktell_bench::{Campaign, Schedule};
use asktell_engine::space::Point;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use serde_json::json;

use super::study;
use crate::runs::Runs;

/// The searches without a model start from this many chains.
const FIRST_GENERATION: usize = 10;
const POPULATION: usize = 10;
const TOURNAMENT: usize = 4;

/// Search all networks for the maximum of a synthetic function of their shape.
#[derive(clap::Args)]
pub struct Networks {
    #[arg(long, value_delimiter = ',', default_value = "mlp,cnn")]
    families: Vec<String>,
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "nasbot,evolution,greedy,random-mutants,random-chains"
    )]
    methods: Vec<Method>,
    #[arg(long, default_value = "40")]
    budget: usize,
    #[command(flatten)]
    runs: Runs,
}

/// All use the same chains and mutations.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Method {
    Nasbot,
    /// Mutates the best of a few from among the newest (Real et al. 2019).
    Evolution,
    /// Mutates the best so far.
    Greedy,
    /// Mutates any earlier network.
    RandomMutants,
    RandomChains,
}

impl Networks {
    pub fn run(self) -> Result<()> {
        let marks = [self.budget / 3, self.budget * 2 / 3, self.budget].map(|mark| mark.max(1));
        println!(
            "Best value, at most 6, after {marks:?} evaluations; and on how many seeds the first method ends higher"
        );
        for family in &self.families {
            let curves = self.runs.each(&self.methods, |method, seed| self.search(family, *method, seed))?;
            let best = |values: &[f64]| values.iter().copied().fold(f64::MIN, f64::max);
            for (method, runs) in self.methods.iter().zip(&curves) {
                let cells = marks.map(|mark| mean_and_error(runs.iter().map(|run| best(&run[..mark]))));
                let cells = cells.map(|(mean, error)| format!("  {mean:.2} ± {error:.2}")).concat();
                let wins = curves[0].iter().zip(runs).filter(|(first, own)| best(first) > best(own)).count();
                println!("{family} {:14}{cells}  {wins} of {}", format!("{method:?}"), runs.len());
            }
        }
        Ok(())
    }

    /// The values in the order of their evaluation.
    fn search(&self, family: &str, method: Method, seed: u64) -> Result<Vec<f64>> {
        let parameters = json!([{"name": "net", "type": "architecture", "family": family}]);
        let mut campaign = self.runs.study.campaign(study(parameters, seed)?)?;
        if method == Method::Nasbot {
            let trials = campaign.run(self.budget, Schedule::SEQUENTIAL, |params| vec![quality(params)])?;
            return Ok(trials.iter().map(|trial| quality(&trial.params)).collect());
        }
        Ok(without_model(&campaign, method, self.budget, seed)?.into_iter().map(|(_, value)| value).collect())
    }
}

/// Different networks, each with its value.
fn without_model(campaign: &Campaign, method: Method, count: usize, seed: u64) -> Result<Vec<(Point, f64)>> {
    let (space, rng) = (campaign.study.space(), &mut ChaCha8Rng::seed_from_u64(seed));
    let region = space.region(&Params::new()).ok().context("the space is empty")?;
    let mut tried: Vec<(Point, f64)> = Vec::new();
    while tried.len() < count {
        let by_value = |a: &&(Point, f64), b: &&(Point, f64)| a.1.total_cmp(&b.1);
        let parent = match method {
            _ if tried.len() < FIRST_GENERATION => None,
            Method::Evolution => tried[tried.len() - POPULATION..].sample(rng, TOURNAMENT).max_by(by_value),
            Method::Greedy => tried.iter().max_by(by_value),
            Method::RandomMutants => tried.choose(rng),
            Method::RandomChains | Method::Nasbot => None,
        };
        let point =
            parent.and_then(|(own, _)| region.perturb(own, 1.0, rng)).unwrap_or_else(|| region.sample(rng));
        if tried.iter().all(|(other, _)| *other != point) {
            let value = quality(&space.params(&point));
            tried.push((point, value));
        }
    }
    Ok(tried)
}

/// Six terms of at most one, each with a peak in one trait of the network. No chain comes near all of them.
pub(super) fn quality(params: &Params) -> f64 {
    let Value::Graph(graph) = &params["net"] else { unreachable!("an architecture's value is a graph") };
    let (nodes, edges) = (graph.nodes.len() as f64, graph.edges.len() as f64);
    let hidden = || graph.nodes.iter().filter(|node| node.units.is_some() || node.label.ends_with("pool"));
    let share = |labels: &[&str]| mean(hidden().map(|node| f64::from(labels.contains(&node.label.as_str()))));
    let width = mean(graph.nodes.iter().filter_map(|node| node.units).map(|units| f64::from(units).log2()));
    let peak = |own: f64, best: f64, reach: f64| (-(own - best).abs() / reach).exp();
    peak(nodes, 20.0, 10.0)
        + peak(edges / nodes, 1.6, 0.5)
        + peak(shortest_path(graph), 6.0, 5.0)
        + peak(width, 7.0, 2.0)
        + peak(share(&["tanh", "logistic", "res3", "res5", "res7"]), 0.6, 0.5)
        + peak(share(&["elu", "conv3"]), 0.4, 0.4)
}

/// In edges, from the input to the output. A suggestion's nodes come after their parents.
fn shortest_path(graph: &Graph) -> f64 {
    let mut lengths = vec![0.0];
    for node in 1..graph.nodes.len() {
        let parents = graph.edges.iter().filter(|[_, to]| *to == node);
        lengths.push(parents.map(|[from, _]| lengths[*from] + 1.0).fold(f64::MAX, f64::min));
    }
    lengths[lengths.len() - 1]
}
