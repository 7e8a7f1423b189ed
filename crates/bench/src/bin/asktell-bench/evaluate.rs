use anyhow::Context;
use asktell_bench::Problem;
use serde_json::json;

/// Let another optimizer run a problem: print its study, then answer each line of settings with outcomes.
#[derive(clap::Args)]
pub struct Evaluate {
    problem: String,
    seed: u64,
}

impl Evaluate {
    pub fn run(self) -> anyhow::Result<()> {
        let problem = Problem::named(&self.problem).context("no such problem")?;
        let mut instance = problem.instance(self.seed);
        println!(
            "{}",
            json!({"study": instance.definition(), "budget": problem.budget, "reference": problem.reference()})
        );
        for line in std::io::stdin().lines() {
            println!("{}", json!(instance.evaluate(&serde_json::from_str(&line?)?)));
        }
        Ok(())
    }
}
