use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use asktell_bench::{Problem, Schedule, Suite};

use crate::record::{self, Run};
use crate::runs::Runs;

/// Run asktell on test problems, and write a record for `compare`.
#[derive(clap::Args)]
pub struct Efficiency {
    #[arg(long, value_delimiter = ',', required_unless_present = "problems")]
    suite: Vec<Suite>,
    /// Run only these problems.
    #[arg(long, value_delimiter = ',')]
    problems: Vec<Problem>,
    /// Ask for this many experiments at a time.
    #[arg(long, conflicts_with = "workers")]
    batch: Option<NonZeroUsize>,
    /// Keep this many experiments running.
    #[arg(long)]
    workers: Option<NonZeroUsize>,
    /// Tell the optimizer its budget, as `max_trials`.
    #[arg(long)]
    max_trials: bool,
    /// Tell the optimizer the reference point from which hypervolume is measured.
    #[arg(long)]
    reference: bool,
    #[arg(long)]
    out: PathBuf,
    #[command(flatten)]
    runs: Runs,
}

impl Efficiency {
    pub fn run(self) -> Result<()> {
        let problems = match self.problems.is_empty() {
            true => self.suite.iter().flat_map(|suite| suite.problems()).collect(),
            false => self.problems.clone(),
        };
        let runs =
            self.runs.each(&problems, |problem, seed| self.optimize(problem, seed).context(problem.name))?;
        record::write(&self.out, &runs.into_iter().flatten().collect::<Vec<_>>())
    }

    fn optimize(&self, problem: &Problem, seed: u64) -> Result<Run> {
        let schedule = match (self.batch, self.workers) {
            (Some(size), _) => Schedule::Batch(size.get()),
            (_, Some(count)) => Schedule::Workers(count.get()),
            _ => Schedule::SEQUENTIAL,
        };
        let mut instance = problem.instance(seed);
        let mut definition = instance.definition();
        definition.max_trials = self.max_trials.then_some(problem.budget as u64);
        let reference = problem.reference().filter(|_| self.reference).unwrap_or_default();
        definition
            .outcomes
            .iter_mut()
            .zip(reference)
            .for_each(|(outcome, worst)| outcome.reference = Some(*worst));
        let mut campaign = self.runs.study.campaign(definition)?;
        let trials = campaign.run(problem.budget, schedule, |params| instance.evaluate(params).observed)?;

        let mut picks = None;
        if problem.is_noisy() && problem.objectives() == 1 {
            let numbers = campaign.optimizer.best(&campaign.current_fit()).numbers;
            let recommended = trials.iter().find(|trial| numbers.contains(&trial.number));
            let best_observed = trials.iter().min_by(|a, b| a.outcomes[0].total_cmp(&b.outcomes[0]));
            let both = recommended.zip(best_observed).context("no trial was recommended")?;
            picks = Some([both.0, both.1].map(|trial| instance.truth(&trial.params)[0]));
        }
        Ok(Run {
            problem: problem.name.into(),
            seed,
            seconds: campaign.elapsed.as_secs_f64(),
            picks,
            outcomes: instance.truths(&trials),
            ..Default::default()
        })
    }
}
