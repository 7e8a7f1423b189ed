use anyhow::Result;
use asktell_bench::measure::mean;
use asktell_bench::{Problem, Schedule};

use crate::runs::Runs;

/// A problem, and the preferred ranges of its first objectives. Each holds a small part of the true front.
const CASES: [(&str, &[[f64; 2]]); 9] = [
    ("branin-currin-2", &[[2.0, 5.0]]),
    ("zdt1-5", &[[0.2, 0.4]]),
    ("zdt3-4", &[[0.35, 0.5]]),
    ("dtlz2-6", &[[0.75, 0.95], [0.35, 0.7]]),
    ("dtlz2-three-goals-4", &[[0.2, 0.5], [0.5, 0.8]]),
    ("vehicle-safety-5", &[[1670.0, 1680.0]]),
    ("bnh-2", &[[40.0, 70.0], [8.0, 20.0]]),
    ("osy-6", &[[-220.0, -140.0]]),
    ("welded-beam-4", &[[10.0, 16.0]]),
];

/// Count the suggestions that land in a preferred part of the front, in the second half of the budget.
#[derive(clap::Args)]
pub struct Prefer {
    /// Keep the preference from the optimizer, as a control.
    #[arg(long)]
    untold: bool,
    #[command(flatten)]
    runs: Runs,
}

impl Prefer {
    pub fn run(self) -> Result<()> {
        let shares =
            self.runs.each(&CASES, |(name, ranges), seed| self.shares(&name.parse()?, ranges, seed))?;
        println!("{:24}in the ranges  and feasible  and unbeaten when run", "");
        let print = |name: &str, runs: &[[f64; 3]]| {
            let [inside, feasible, unbeaten] =
                [0, 1, 2].map(|kind| 100.0 * mean(runs.iter().map(|run| run[kind])));
            println!("{name:24}{inside:12.0}%{feasible:13.0}%{unbeaten:22.0}%");
        };
        CASES.iter().zip(&shares).for_each(|((name, _), runs)| print(name, runs));
        print("mean", &shares.concat());
        Ok(())
    }

    fn shares(&self, problem: &Problem, ranges: &[[f64; 2]], seed: u64) -> Result<[f64; 3]> {
        let instance = problem.instance(seed);
        let mut definition = instance.definition();
        for (outcome, range) in definition.outcomes.iter_mut().zip(ranges).filter(|_| !self.untold) {
            outcome.prefer = Some(*range);
        }
        let mut campaign = self.runs.study.campaign(definition)?;
        let outcomes = instance
            .truths(&campaign.run(problem.budget, Schedule::SEQUENTIAL, |params| instance.truth(params))?);
        let passes = |index: usize| {
            let own = &outcomes[index];
            let is_inside = own.iter().zip(ranges).all(|(value, [low, high])| (low..=high).contains(&value));
            let is_feasible = is_inside && problem.is_feasible(own);
            let beats = |other: &Vec<f64>| {
                problem.is_feasible(other) && (0..problem.objectives()).all(|axis| other[axis] <= own[axis])
            };
            [is_inside, is_feasible, is_feasible && !outcomes[..index].iter().any(beats)]
        };
        Ok([0, 1, 2].map(|kind| {
            mean((problem.budget / 2..problem.budget).map(|index| f64::from(passes(index)[kind])))
        }))
    }
}
