use anyhow::Result;
use asktell_api::{AskRequest, Params};
use asktell_bench::measure::mean;
use asktell_bench::{Problem, Schedule};

use crate::cube;
use crate::runs::Runs;

const RESULTS: usize = 10;
const BATCH: usize = 6;
/// A value within this share of the range from a bound lies on it.
const EDGE: f64 = 0.01;

/// Fix one parameter after ten results, ask for six trials, and count those in the corners of what is left.
#[derive(clap::Args)]
pub struct Corners {
    #[arg(long, value_delimiter = ',', default_value = "rotated-sharp-ridge-4,shekel-4,levy-5", value_parser = cube::problem)]
    problems: Vec<Problem>,
    #[command(flatten)]
    runs: Runs,
}

impl Corners {
    pub fn run(self) -> Result<()> {
        println!("{:24}{:>20}{:>20}", "", "trials in a corner", "values on a bound");
        let results = self.runs.each(&self.problems, |problem, seed| self.on_bounds(problem, seed))?;
        for (problem, runs) in self.problems.iter().zip(results) {
            let shares = runs.concat();
            let corners = mean(shares.iter().map(|share| f64::from(*share == 1.0)));
            println!("{:24}{:19.0}%{:19.0}%", problem.name, 100.0 * corners, 100.0 * mean(shares));
        }
        Ok(())
    }

    /// For each suggestion, the share of its free parameters that lie on a bound.
    fn on_bounds(&self, problem: &Problem, seed: u64) -> Result<Vec<f64>> {
        let mut instance = problem.instance(seed);
        let fixed = Params::from([(instance.definition().parameters[0].name.clone(), 0.4.into())]);
        let mut campaign = self.runs.study.campaign(instance.definition())?;
        campaign.run(RESULTS, Schedule::SEQUENTIAL, |params| instance.evaluate(params).observed)?;
        let trials =
            campaign.ask_for(AskRequest { count: Some(BATCH), fixed: Some(fixed), ..Default::default() })?;
        let share = |params| mean(cube::point(params)[1..].iter().map(|x| f64::from(x.min(1.0 - x) < EDGE)));
        Ok(trials.iter().map(|trial| share(&trial.params)).collect())
    }
}
