use std::path::PathBuf;

use anyhow::Result;
use asktell_api::StudyDefinition;
use asktell_bench::measure::{geometric_mean, mean};
use asktell_bench::{Campaign, Levelled, Trace};
use serde_json::json;

use crate::runs::Runs;

/// Costs are compared in steps of this many experiments at the target.
const STEP: f64 = 0.25;
/// A run may cost this many times what the single-fidelity one needed. If it needs more, it counts as twice.
const PATIENCE: f64 = 1.5;

/// The cost at which a study with cheaper levels reaches the final regret of one without.
#[derive(clap::Args)]
pub struct Fidelity {
    /// The folder of published tables.
    #[arg(long)]
    data: Option<PathBuf>,
    /// Run the problems whose cheap level is useless or misleading.
    #[arg(long)]
    harmful: bool,
    #[arg(long, value_delimiter = ',', conflicts_with = "harmful")]
    problems: Vec<String>,
    #[arg(long, value_delimiter = ',', default_value = "auto")]
    strategies: Vec<String>,
    /// Also print the mean log regret at each of these costs.
    #[arg(long, value_delimiter = ',')]
    at: Vec<f64>,
    #[command(flatten)]
    runs: Runs,
}

impl Fidelity {
    pub fn run(self) -> Result<()> {
        let usual = if self.harmful { &Levelled::HARMFUL[..] } else { &Levelled::HELPFUL };
        let names = if self.problems.is_empty() {
            usual.to_vec()
        } else {
            self.problems.iter().map(String::as_str).collect()
        };
        let mut ratios = vec![Vec::new(); self.strategies.len()];
        for name in names {
            let problem = Levelled::named(name, self.data.as_deref())?;
            let mut single = self.traces(&problem, problem.single(), Campaign::new)?;
            let goal = log_regret(&problem, &mut single, problem.budget as f64)?;
            let needed = cost_to_reach(&problem, &mut single, goal, problem.budget as f64)?
                .expect("it reached its own result");
            println!(
                "{name}: one fidelity ends at log regret {goal:.2}, first reached at cost {needed}; the maximum is {:.5}",
                problem.best
            );
            self.describe("single", &problem, &mut single, needed)?;
            for (strategy, ratios) in self.strategies.iter().zip(&mut ratios) {
                let definition = StudyDefinition {
                    strategy: serde_json::from_value(json!({"type": strategy}))?,
                    ..problem.definition.clone()
                };
                let mut traces =
                    self.traces(&problem, definition, |definition| self.runs.study.campaign(definition))?;
                let cost = cost_to_reach(&problem, &mut traces, goal, PATIENCE * needed)?;
                ratios.push(cost.map_or(2.0, |cost| cost / needed));
                let label = cost.map_or(format!("{strategy}: not reached"), |cost| {
                    format!("{strategy}: ratio {:.2}", cost / needed)
                });
                self.describe(&label, &problem, &mut traces, cost.unwrap_or(PATIENCE * needed))?;
            }
        }
        for (strategy, ratios) in self.strategies.iter().zip(ratios) {
            println!("{strategy}: geometric mean of the ratios {:.2}", geometric_mean(ratios));
        }
        Ok(())
    }

    fn traces<'a>(
        &self,
        problem: &'a Levelled,
        definition: StudyDefinition,
        open: impl Fn(StudyDefinition) -> Result<Campaign>,
    ) -> Result<Vec<Trace<'a>>> {
        self.runs
            .seeds()
            .map(|seed| Ok(problem.trace(open(StudyDefinition { seed: Some(seed), ..definition.clone() })?)))
            .collect()
    }

    fn describe(&self, label: &str, problem: &Levelled, traces: &mut [Trace], cost: f64) -> Result<()> {
        let bests: Vec<f64> = traces.iter_mut().map(|trace| trace.best_by(cost)).collect::<Result<_>>()?;
        let trials = mean(traces.iter().map(|trace| trace.steps.len() as f64));
        let step = 1e3 * mean(traces.iter().map(|trace| trace.campaign.elapsed.as_secs_f64())) / trials;
        let (regret, worst) =
            (log_regret(problem, traces, cost)?, bests.into_iter().fold(f64::MAX, f64::min));
        print!(
            "  {label}; at cost {cost}: log regret {regret:.2}, worst seed {worst:.5}, {trials:.0} trials, {step:.0} ms each"
        );
        for cost in &self.at {
            print!("; {:.2} at {cost}", log_regret(problem, traces, *cost)?);
        }
        println!();
        Ok(())
    }
}

fn log_regret(problem: &Levelled, traces: &mut [Trace], cost: f64) -> Result<f64> {
    let regrets = traces.iter_mut().map(|trace| Ok(problem.log_regret(trace.best_by(cost)?)));
    Ok(mean(regrets.collect::<Result<Vec<f64>>>()?))
}

/// The least cost at which the mean log regret over seeds is down to `goal`.
fn cost_to_reach(problem: &Levelled, traces: &mut [Trace], goal: f64, most: f64) -> Result<Option<f64>> {
    for cost in (1..).map(|step| f64::from(step) * STEP).take_while(|cost| *cost <= most) {
        if log_regret(problem, traces, cost)? <= goal + 1e-9 {
            return Ok(Some(cost));
        }
    }
    Ok(None)
}
