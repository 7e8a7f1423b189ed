//! A penalty of one's own: in the simulated lab, classify correctly which recipes are thinner than 4 mPa·s.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use asktell_bench::{Campaign, MuseLab, Schedule};
use asktell_engine::{Outlook, Study};

const THIN: f64 = 4.0;

/// How far from the limit the misclassified recipes truly are.
fn misclassified(outlook: &Outlook) -> f64 {
    let viscosity = &outlook.outcomes[1];
    let pairs = viscosity.truth.iter().zip(&viscosity.estimate);
    pairs
        .filter(|(truth, estimate)| (**truth < THIN) != (**estimate < THIN))
        .map(|(truth, _)| (truth - THIN).abs())
        .sum()
}

fn main() -> Result<()> {
    let study = Study::new(MuseLab::definition()).map_err(|faults| anyhow!("{faults:?}"))?;
    let (mut campaign, mut lab) =
        (Campaign::of(Arc::new(study.with_penalty(misclassified))), MuseLab::new(1));
    let measure =
        |params: &_| lab.measure(params).into_iter().flat_map(|readings| readings.into_values()).collect();
    for trial in campaign.run(24, Schedule::SEQUENTIAL, measure)? {
        println!(
            "{:2}: viscosity {:.2}",
            trial.number,
            trial.outcomes.get("viscosity").context("it was measured")?
        );
    }
    Ok(())
}
