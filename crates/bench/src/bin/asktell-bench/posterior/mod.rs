mod sampling;
mod target;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use asktell_api::Params;
use asktell_bench::measure::median;
use asktell_bench::{Campaign, Schedule};
use target::Target;

use crate::runs::Runs;

/// The divergence, in nats, that counts as having found the posterior.
const GOAL: f64 = 0.05;

/// How many evaluations bring KL(true || estimate) down to 0.05.
#[derive(clap::Args)]
pub struct Posterior {
    /// The folder of published tables.
    #[arg(long)]
    data: Option<PathBuf>,
    /// Of supernova, banana, modes, needle and cliff.
    #[arg(long, value_delimiter = ',', default_value = "supernova")]
    problems: Vec<String>,
    #[arg(long, default_value = "100")]
    budget: usize,
    /// Go on to the budget, and report the divergence there and when `converged` first holds.
    #[arg(long)]
    whole: bool,
    /// Run Metropolis and plain random sampling in place of the engine.
    #[arg(long)]
    sampling: bool,
    #[command(flatten)]
    runs: Runs,
}

#[derive(Default)]
struct Run {
    reached: Option<usize>,
    milliseconds: f64,
    /// The evaluations, the divergence and the error of the log evidence when `converged` first held.
    converged: Option<(usize, f64, f64)>,
    last: f64,
}

impl Posterior {
    pub fn run(self) -> Result<()> {
        for name in &self.problems {
            let target = Target::named(name, self.data.as_deref())?;
            if self.sampling {
                for (method, run) in [
                    ("metropolis", sampling::metropolis as fn(&Target, u64) -> _),
                    ("random", sampling::random),
                ] {
                    report(
                        &format!("{name}, {method}"),
                        self.runs.seeds().map(|seed| run(&target, seed)).collect(),
                    );
                }
                continue;
            }
            let runs = self.runs.each(&[()], |(), seed| self.follow(&target, seed))?.remove(0);
            let step = median(runs.iter().map(|run| run.milliseconds));
            report(&format!("{name}, {step:.0} ms a step"), runs.iter().map(|run| run.reached).collect());
            if self.whole {
                println!(
                    "  divergence at the budget: {:.4?}",
                    runs.iter().map(|run| run.last).collect::<Vec<_>>()
                );
                let converged: Vec<_> = runs.iter().filter_map(|run| run.converged).collect();
                println!("  converged (evaluations, divergence, error of the log evidence): {converged:.3?}");
            }
        }
        Ok(())
    }

    fn follow(&self, target: &Target, seed: u64) -> Result<Run> {
        let mut campaign = self.runs.study.campaign(target.definition(seed)?)?;
        let mut run = Run::default();
        for count in 1..=self.budget {
            campaign.run(1, Schedule::SEQUENTIAL, |params| {
                Vec::from_iter(Some(target.at(params)).filter(|log| log.is_finite()))
            })?;
            run.milliseconds = 1e3 * campaign.elapsed.as_secs_f64() / count as f64;
            if run.reached.is_none() && count > 2 * target.bounds.len() {
                run.reached = (divergence(&campaign, target, GOAL)? <= GOAL).then_some(count);
            }
            if run.reached.is_some() && !self.whole {
                break;
            }
            if self.whole && run.converged.is_none() && count >= 15 && count.is_multiple_of(5) {
                let posterior = campaign
                    .optimizer
                    .posterior(&campaign.current_fit())
                    .context("the goal is a posterior")?;
                if let Some(evidence) = posterior.log_evidence.filter(|_| posterior.converged) {
                    run.converged = Some((
                        count,
                        divergence(&campaign, target, f64::INFINITY)?,
                        evidence - target.log_evidence,
                    ));
                }
            }
        }
        Ok(Run {
            last: if self.whole { divergence(&campaign, target, f64::INFINITY)? } else { f64::NAN },
            ..run
        })
    }
}

/// Over the whole grid, unless the cells that hold the truth's mass already put it far above `enough`.
fn divergence(campaign: &Campaign, target: &Target, enough: f64) -> Result<f64> {
    let fit = campaign.current_fit();
    let over = |cells: &[Params]| {
        let logs = campaign.optimizer.log_likelihoods(&fit, cells).map_err(|faults| anyhow!("{faults:?}"))?;
        anyhow::Ok(target.divergence(&logs))
    };
    let rough = over(&target.cells[..target.massive])?;
    if rough > 1.2 * enough { Ok(rough) } else { over(&target.cells) }
}

fn report(label: &str, reached: Vec<Option<usize>>) {
    let counts: Vec<f64> =
        reached.iter().map(|count| count.map_or(f64::INFINITY, |count| count as f64)).collect();
    println!("{label}: median {} evaluations; by seed {counts:.0?}", median(counts.iter().copied()));
}
