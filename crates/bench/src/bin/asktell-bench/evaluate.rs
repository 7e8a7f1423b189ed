use std::path::PathBuf;

use anyhow::{Context, Result};
use asktell_api::Params;
use asktell_bench::{Evaluation, Problem, Replay, Table};
use serde_json::{Value, json};

/// Let another optimizer run a problem: print its study, then answer each line of settings with outcomes.
#[derive(clap::Args)]
pub struct Evaluate {
    problem: String,
    seed: u64,
    /// The folder of published tables, if the problem is one of them.
    #[arg(long)]
    data: Option<PathBuf>,
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        if let Some(folder) = &self.data {
            let replay = self.problem.parse::<Table>()?.replay(folder, self.seed)?;
            let header =
                json!({"study": replay.definition(), "budget": Replay::BUDGET, "given": replay.given()});
            return answer(header, |params| replay.evaluate(params));
        }
        let problem: Problem = self.problem.parse()?;
        let mut instance = problem.instance(self.seed);
        let header = json!({"study": instance.definition(), "budget": problem.budget, "reference": problem.reference()});
        answer(header, |params| instance.evaluate(params))
    }
}

fn answer(header: Value, mut evaluate: impl FnMut(&Params) -> Evaluation) -> Result<()> {
    println!("{header}");
    for line in std::io::stdin().lines() {
        let params = serde_json::from_str(&line?).context("expected a JSON object of settings")?;
        println!("{}", json!(evaluate(&params)));
    }
    Ok(())
}
