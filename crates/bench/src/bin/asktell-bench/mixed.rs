use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use asktell_api::{Goal, Params, StudyDefinition};
use asktell_bench::measure::mean;
use asktell_bench::{MuseLab, Schedule};
use asktell_engine::space::{Rng, Space};
use indexmap::IndexMap;
use rand::SeedableRng;
use serde_json::json;

use crate::runs::Runs;

/// The simulated lab's maps are judged at this many settings.
const JUDGED: usize = 1000;

/// The combined penalty of learning some outcomes while maximizing another.
#[derive(clap::Args)]
pub struct Mixed {
    /// The folder of published tables. Without it, only the simulated lab is run.
    #[arg(long)]
    data: Option<PathBuf>,
    /// Leave the simulated lab out.
    #[arg(long, requires = "data")]
    replay: bool,
    /// Strategies, or `learning`, `optimizing` and `ei`, which each drop the other kind of goal.
    #[arg(long, value_delimiter = ',', default_value = "auto,mps,random,learning,ei,optimizing")]
    methods: Vec<String>,
    /// How many experiments the replay gets; the simulated lab, with twice the parameters, gets half as many again.
    #[arg(long, default_value = "20")]
    budget: usize,
    #[command(flatten)]
    runs: Runs,
}

/// A study whose last outcome is maximized, with its true outcomes at the settings that it is judged on.
struct Task {
    definition: StudyDefinition,
    budget: usize,
    truths: Vec<(Params, Vec<f64>)>,
    best: f64,
}

impl Mixed {
    pub fn run(self) -> Result<()> {
        for task in (!self.replay)
            .then(|| Task::simulated(self.budget * 3 / 2))
            .into_iter()
            .chain(self.data.as_deref().map(|data| Task::replay(data, self.budget)))
        {
            let task = task?;
            println!(
                "{}, after {} experiments: penalty ± standard error = maps + regret",
                task.definition.name, task.budget
            );
            let results =
                self.runs.each(&self.methods, |method, seed| self.penalties(&task, method, seed))?;
            for (method, runs) in self.methods.iter().zip(results) {
                let [maps, regret, step] = [0, 1, 2].map(|part| mean(runs.iter().map(|run| run[part])));
                let variance = mean(runs.iter().map(|run| (run[0] + run[1] - maps - regret).powi(2)));
                let error = (variance / (runs.len() - 1) as f64).sqrt();
                println!(
                    "  {method:9} {:.4} ± {error:.4} = {maps:.4} + {regret:.4}; {step:.0} ms a step",
                    maps + regret
                );
            }
        }
        Ok(())
    }

    /// The maps' squared errors over their variances, the regret over its deviation, and the milliseconds of a step.
    fn penalties(&self, task: &Task, method: &str, seed: u64) -> Result<[f64; 3]> {
        let mut definition = StudyDefinition { seed: Some(seed), ..task.definition.clone() };
        match method {
            "learning" | "optimizing" | "ei" => {
                let dropped = if method == "learning" { Goal::Maximize } else { Goal::Learn };
                if method == "ei" {
                    definition.strategy = serde_json::from_value(json!({"type": method}))?;
                }
                definition
                    .outcomes
                    .iter_mut()
                    .for_each(|outcome| outcome.goal = outcome.goal.filter(|goal| *goal != dropped));
            }
            _ => definition.strategy = serde_json::from_value(json!({"type": method}))?,
        }
        let (mut campaign, mut lab) = (self.runs.study.campaign(definition)?, MuseLab::new(seed));
        let trials = campaign.run(task.budget, Schedule::SEQUENTIAL, |params| {
            lab.measure(params)
                .map_or_else(|| task.truth(params), |readings| readings.into_values().collect())
        })?;
        let points: Vec<Params> = task.truths.iter().map(|(params, _)| params.clone()).collect();
        let predicted = campaign
            .optimizer
            .predict(&campaign.current_fit(), &points)
            .map_err(|faults| anyhow!("{faults:?}"))?;
        let last = task.definition.outcomes.len() - 1;
        let error = |outcome: usize| {
            let pairs = task.truths.iter().zip(&predicted.predictions);
            mean(pairs.map(|((_, truth), predictions)| (predictions[outcome].mean - truth[outcome]).powi(2)))
                / task.variance(outcome)
        };
        let found = trials.iter().map(|trial| task.truth(&trial.params)[last]).fold(f64::MIN, f64::max);
        let step = 1e3 * campaign.elapsed.as_secs_f64() / task.budget as f64;
        Ok([(0..last).map(error).sum(), (task.best - found) / task.variance(last).sqrt(), step])
    }
}

impl Task {
    fn simulated(budget: usize) -> Result<Self> {
        let definition = MuseLab::definition();
        let space = Space::new(&definition).ok().context("a valid space")?;
        let (region, rng) = (
            space.region(&Params::new()).ok().context("a space is never empty")?,
            &mut Rng::seed_from_u64(0),
        );
        let truth = |params: &Params| MuseLab::truth(params).expect("settings of the lab");
        let judged = (0..JUDGED)
            .map(|_| space.params(&region.sample(rng)))
            .map(|params| (params.clone(), truth(&params).to_vec()));
        let truths = judged.collect();
        // Conductivity has one peak, which random steps climb.
        let mut peak = (f64::MIN, region.centre(rng));
        for radius in (0..3000).map(|step| 0.3 / f64::from(1 << (step % 7))) {
            let moved =
                region.perturb(&peak.1, radius, rng).map(|point| (truth(&space.params(&point))[2], point));
            peak = moved.filter(|moved| moved.0 > peak.0).unwrap_or(peak);
        }
        Ok(Self { definition, budget, truths, best: peak.0 })
    }

    /// Each formulation that was measured at both -30 °C and 20 °C, with the means of its replicates.
    fn replay(folder: &Path, budget: usize) -> Result<Self> {
        let path = folder.join("electrolyte_hte.tsv");
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(b'\t')
            .from_path(&path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let mut readings: IndexMap<[u64; 2], [Vec<f64>; 2]> = IndexMap::new();
        for row in reader.deserialize() {
            let [_, kelvin, ratio, molality, conductivity]: [f64; 5] = row?;
            if let Some(outcome) = [243.15, 293.15].iter().position(|own| *own == kelvin) {
                readings.entry([ratio, molality].map(f64::to_bits)).or_default()[outcome].push(conductivity);
            }
        }
        let row = |(key, outcomes): ([u64; 2], [Vec<f64>; 2])| {
            let params = ["r", "c"]
                .map(str::to_owned)
                .into_iter()
                .zip(key.map(|bits| f64::from_bits(bits).into()))
                .collect();
            outcomes.iter().all(|own| !own.is_empty()).then(|| (params, outcomes.map(mean).to_vec()))
        };
        let truths: Vec<(Params, Vec<f64>)> = readings.into_iter().filter_map(row).collect();
        let definition = serde_json::from_value(json!({
            "name": "electrolyte-hte",
            "parameters": [{"name": "r", "type": "float", "min": 0.08, "max": 1}, {"name": "c", "type": "float", "min": 0.19, "max": 2.12}],
            "candidates": truths.iter().map(|(params, _)| params).collect::<Vec<_>>(),
            "outcomes": [{"name": "cold", "goal": "learn"}, {"name": "warm", "goal": "maximize"}],
        }))?;
        Ok(Self {
            definition,
            budget,
            best: truths.iter().map(|(_, truth)| truth[1]).fold(f64::MIN, f64::max),
            truths,
        })
    }

    fn truth(&self, params: &Params) -> Vec<f64> {
        let listed = || {
            self.truths.iter().find(|(own, _)| own == params).expect("the settings are a candidate").1.clone()
        };
        MuseLab::truth(params).map_or_else(listed, Vec::from)
    }

    fn variance(&self, outcome: usize) -> f64 {
        let values = || self.truths.iter().map(|(_, truth)| truth[outcome]);
        let centre = mean(values());
        mean(values().map(|value| (value - centre).powi(2)))
    }
}
