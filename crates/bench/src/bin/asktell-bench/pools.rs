use std::path::PathBuf;

use anyhow::{Context, Result};
use asktell_bench::{Replay, Schedule, Table};

use crate::record::{self, Run};
use crate::runs::Runs;

/// Replay published campaigns, choosing rows of their tables, and write a record for `compare`.
#[derive(clap::Args)]
pub struct Pools {
    /// The folder of published tables.
    #[arg(long)]
    data: PathBuf,
    /// Replay the held-out tables in place of those on which defaults are chosen.
    #[arg(long)]
    held_out: bool,
    /// Replay only these tables.
    #[arg(long, value_delimiter = ',', conflicts_with = "held_out")]
    problems: Vec<Table>,
    #[arg(long)]
    out: PathBuf,
    #[command(flatten)]
    runs: Runs,
}

impl Pools {
    pub fn run(self) -> Result<()> {
        let tables = match self.problems.is_empty() {
            true => Table::all().into_iter().filter(|table| table.held_out == self.held_out).collect(),
            false => self.problems.clone(),
        };
        let runs = self.runs.each(&tables, |table, seed| self.replay(table, seed).context(table.name))?;
        record::write(&self.out, &runs.into_iter().flatten().collect::<Vec<_>>())
    }

    fn replay(&self, table: &Table, seed: u64) -> Result<Run> {
        let replay = table.replay(&self.data, seed)?;
        let mut campaign = self.runs.study.campaign(replay.definition())?;
        let mut trials = Vec::new();
        for params in replay.given() {
            let observed = replay.evaluate(&params).observed;
            trials.push(campaign.add(params, &observed));
        }
        let remaining = Replay::BUDGET - trials.len();
        trials.extend(
            campaign.run(remaining, Schedule::SEQUENTIAL, |params| replay.evaluate(params).observed)?,
        );
        Ok(Run {
            problem: table.name.into(),
            seed,
            seconds: campaign.elapsed.as_secs_f64(),
            rows: Some(replay.rows()),
            outcomes: trials.iter().map(|trial| replay.evaluate(&trial.params).truth).collect(),
            ..Default::default()
        })
    }
}
