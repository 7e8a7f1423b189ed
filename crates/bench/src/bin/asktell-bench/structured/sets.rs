use anyhow::Result;
use asktell_bench::measure::{mean, median};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::{described, item, normal, print_counts, study, until_success};
use crate::runs::Runs;

const POWDERS: usize = 200;
const PARTICLES: usize = 1000;
const SUCCESSES: usize = 4;
const BUDGET: usize = 120;
const NOISE: f64 = 0.02;

/// Count the experiments until one of the best 2% of simulated powders is found. Their particle sizes share
/// their mean and variance, and differ only in shape.
#[derive(clap::Args)]
pub struct Shapes {
    /// `plain` for categories without samples, or a type of divergence.
    #[arg(long, value_delimiter = ',', default_value = "plain,renyi")]
    methods: Vec<String>,
    #[command(flatten)]
    runs: Runs,
}

/// A mixture of a fine and a coarse normal law.
#[derive(Clone, Copy)]
pub(super) struct Powder {
    coarse_share: f64,
    /// The root of the share of the variance that lies between the two.
    separation: f64,
}

impl Powder {
    pub fn random(rng: &mut ChaCha8Rng) -> Self {
        Self { coarse_share: rng.random_range(0.1..0.9), separation: rng.random_range(0.6..0.98) }
    }

    pub fn size(self, rng: &mut ChaCha8Rng) -> f64 {
        let share = self.coarse_share;
        let mode = (f64::from(rng.random_bool(share)) - share) / (share * (1.0 - share)).sqrt();
        50.0 + 10.0 * (self.separation * mode + (1.0 - self.separation.powi(2)).sqrt() * normal(rng))
    }

    /// One for the ideal shape, and less with the distance from it.
    pub fn packing(self, ideal: Self) -> f64 {
        let gaps =
            [(self.coarse_share - ideal.coarse_share) / 0.8, (self.separation - ideal.separation) / 0.38];
        1.0 - gaps[0].hypot(gaps[1])
    }
}

impl Shapes {
    pub fn run(self) -> Result<()> {
        for (method, counts) in
            self.methods.iter().zip(self.runs.each(&self.methods, |own, seed| self.search(own, seed))?)
        {
            print_counts(method, &counts, BUDGET, POWDERS, SUCCESSES);
        }
        Ok(())
    }

    fn search(&self, method: &str, seed: u64) -> Result<Option<usize>> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (ideal, powders) = (Powder::random(rng), [(); POWDERS].map(|()| Powder::random(rng)));
        let mut packings = powders.map(|powder| powder.packing(ideal));
        packings.sort_by(|a, b| b.total_cmp(a));
        let sizes = powders.iter().map(|powder| (0..PARTICLES).map(|_| powder.size(rng)).collect());
        let mut parameter = described("samples", sizes);
        match method {
            "plain" => parameter["samples"] = json!(null),
            divergence => parameter["divergence"] = json!({"type": divergence}),
        }
        until_success(self.runs.study.campaign(study(json!([parameter]), seed)?)?, BUDGET, |params| {
            let packing = powders[item(params)].packing(ideal);
            (packing + NOISE * normal(rng), packing >= packings[SUCCESSES - 1])
        })
    }
}

/// Rank a set whose marginals are ordinary, and whose correlation is not, among 99 simulated others.
#[derive(clap::Args)]
pub struct Anomalies {
    /// The unusual set's correlations. The others' lie within ±0.2.
    #[arg(long, value_delimiter = ',', default_value = "0.2,0.5,0.6,0.7,0.8")]
    correlations: Vec<f64>,
    #[arg(long, default_value = "500")]
    points: usize,
    #[command(flatten)]
    runs: Runs,
}

impl Anomalies {
    pub fn run(self) -> Result<()> {
        let results =
            self.runs.each(&self.correlations, |correlation, seed| self.rank(*correlation, seed))?;
        for (correlation, runs) in self.correlations.iter().zip(results) {
            let first = runs.iter().filter(|run| run.0).count();
            let (score, findings) =
                (median(runs.iter().map(|run| run.1)), mean(runs.iter().map(|run| run.2)));
            println!(
                "correlation {correlation}: first on {first} of {} seeds; median top score {score:.3}; \
                 {findings:.2} findings per study",
                runs.len()
            );
        }
        Ok(())
    }

    /// Whether the unusual set comes first, the first's score, and how many sets are reported.
    fn rank(&self, unusual: f64, seed: u64) -> Result<(bool, f64, f64)> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let odd = rng.random_range(0..100);
        let set = |index: usize| {
            let [centre, spread, correlation] =
                [-0.3..0.3, 0.85..1.15, -0.2..0.2].map(|range| rng.random_range::<f64, _>(range));
            let [centre, spread, correlation] =
                if index == odd { [0.0, 1.0, unusual] } else { [centre, spread, correlation] };
            let point = |_| {
                let (x, y) = (normal(rng), normal(rng));
                json!([
                    centre + spread * x,
                    spread * (correlation * x + (1.0 - correlation.powi(2)).sqrt() * y)
                ])
            };
            (0..self.points).map(point).collect()
        };
        let campaign =
            self.runs.study.campaign(study(json!([described("samples", (0..100).map(set))]), seed)?)?;
        let report = campaign.optimizer.diagnostics(&campaign.current_fit());
        let findings =
            report.findings.iter().filter(|own| own.kind == asktell_api::FindingType::AnomalousSet);
        let top = &report.anomalous_sets[0];
        Ok((top.value.as_number() == Some(odd as f64), top.score, findings.count() as f64))
    }
}
