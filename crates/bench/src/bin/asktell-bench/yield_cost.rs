use std::path::PathBuf;

use anyhow::Result;
use asktell_api::{Goal, Outcome, Params};
use asktell_bench::measure::mean_and_error;
use asktell_bench::{Replay, Schedule, Table, dominated_volume};

use crate::runs::Runs;

const CHECKPOINTS: [usize; 4] = [10, 20, 30, Replay::BUDGET];

/// Replay the arylation campaign for the most yield at the least cost, and print the share of the table's
/// hypervolume that is found. It is measured from no yield at the highest cost.
#[derive(clap::Args)]
pub struct YieldCost {
    /// The folder of published tables.
    #[arg(long)]
    data: PathBuf,
    /// Give each candidate's cost beforehand, as a calculated price would be.
    #[arg(long)]
    known_cost: bool,
    #[command(flatten)]
    runs: Runs,
}

impl YieldCost {
    pub fn run(self) -> Result<()> {
        let runs = self.runs.each(&[()], |(), seed| self.shares(seed))?.remove(0);
        println!("experiments  share of the hypervolume");
        for (place, count) in CHECKPOINTS.iter().enumerate() {
            let (mean, error) = mean_and_error(runs.iter().map(|run| 100.0 * run[place]));
            println!("{count:11}  {mean:.1}% ± {error:.1}");
        }
        Ok(())
    }

    fn shares(&self, seed: u64) -> Result<[f64; CHECKPOINTS.len()]> {
        let table: Table = "arylation-named".parse()?;
        let (yields, costs) =
            (table.replay(&self.data, seed)?, table.next_column().replay(&self.data, seed)?);
        let experiment =
            |params: &Params| [&yields, &costs].map(|replay| replay.evaluate(params).observed[0]).to_vec();
        let mut definition = yields.definition();
        definition.outcomes.push(Outcome {
            name: "cost".into(),
            goal: Some(Goal::Minimize),
            ..Default::default()
        });
        for (row, cost) in
            definition.candidates.iter_mut().flatten().zip(costs.outcomes()).filter(|_| self.known_cost)
        {
            row.insert("cost".into(), cost.into());
        }

        let mut campaign = self.runs.study.campaign(definition)?;
        let mut trials: Vec<_> = yields
            .given()
            .into_iter()
            .map(|params| campaign.add(params.clone(), &experiment(&params)))
            .collect();
        trials.extend(campaign.run(Replay::BUDGET - trials.len(), Schedule::SEQUENTIAL, experiment)?);

        let reference = [0.0, costs.outcomes().fold(0.0, f64::max)];
        let volume = |points: &[[f64; 2]]| {
            dominated_volume(points.iter().map(|point| &point[..]).collect(), &reference)
        };
        let all: Vec<[f64; 2]> =
            yields.outcomes().zip(costs.outcomes()).map(|(own, cost)| [-own, cost]).collect();
        let found: Vec<[f64; 2]> =
            trials.iter().map(|trial| [-trial.outcomes[0], trial.outcomes[1]]).collect();
        let whole = volume(&all);
        Ok(CHECKPOINTS.map(|count| volume(&found[..count]) / whole))
    }
}
