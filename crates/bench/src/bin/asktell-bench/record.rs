//! Files of runs, one JSON line each. peers/record.py writes the same lines.

use std::path::Path;

use anyhow::{Context, Result};
use asktell_bench::{Problem, Replay, running_minimum};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Run {
    pub problem: String,
    pub seed: u64,
    pub seconds: f64,
    /// The optimizer was stopped for taking too long. Otherwise a short run means that it gave up.
    pub cut_short: bool,
    /// For a table, its size.
    pub rows: Option<usize>,
    /// Under noise, the true objective of the recommended trial and of the trial with the best observation.
    pub picks: Option<[f64; 2]>,
    /// The noise-free outcomes of each experiment; for a table, the row's rank.
    pub outcomes: Vec<Vec<f64>>,
}

impl Run {
    /// The log regret, or for a table the log rank, after each evaluation of the budget.
    pub fn curve(&self) -> Result<Vec<f64>> {
        let (mut curve, budget) = match self.rows {
            Some(_) => (running_minimum(self.outcomes.iter().map(|rank| rank[0].log10())), Replay::BUDGET),
            None => {
                let problem: Problem = self.problem.parse()?;
                (problem.instance(self.seed).log_regret(&self.outcomes), problem.budget)
            }
        };
        let last = *curve.last().context("a run has no evaluations")?;
        if !self.cut_short {
            curve.resize(budget, last);
        }
        Ok(curve)
    }

    /// Where the curve of blind sampling stands after this many evaluations of the same problem.
    pub fn blind(&self, evaluations: usize) -> Result<f64> {
        Ok(match self.rows {
            Some(rows) => Replay::blind_log_rank(rows, evaluations),
            None => self.problem.parse::<Problem>()?.blind_log_regret(evaluations),
        })
    }

    pub fn milliseconds_per_step(&self) -> f64 {
        1e3 * self.seconds / self.outcomes.len() as f64
    }
}

pub fn read(path: &Path) -> Result<Vec<Run>> {
    let parse = || -> Result<_> {
        Ok(std::fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}

pub fn write(path: &Path, runs: &[Run]) -> Result<()> {
    let lines: String = runs.iter().map(|run| serde_json::json!(run).to_string() + "\n").collect();
    std::fs::write(path, lines).with_context(|| format!("cannot write {}", path.display()))
}
