//! Commands that show what the model has learned.

use asktell_api::{Diagnostics, Posterior, ThresholdRegion};

use crate::remote::Target;
use crate::show::{rounded, table};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Say how far the model can be trusted, and what matters most
    Diagnostics(Target),
    /// Show the posterior of a study with a log likelihood
    Posterior(Target),
    /// Show how likely a study's outcome is to exceed its threshold
    Region(Target),
}

impl Command {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Diagnostics(target) => {
                target.remote.print(&target.client()?.diagnostics().await?, findings)
            }
            Self::Posterior(target) => target.remote.print(&target.client()?.posterior().await?, posterior),
            Self::Region(target) => target.remote.print(&target.client()?.region().await?, region),
        }
    }
}

fn findings(diagnostics: &Diagnostics) -> String {
    diagnostics.findings.iter().map(|finding| format!("- {}", finding.message)).collect::<Vec<_>>().join("\n")
}

fn posterior(posterior: &Posterior) -> String {
    let rows = posterior.marginals.iter().map(|(name, marginal)| {
        let numbers = [marginal.mean, marginal.sd, marginal.low, marginal.high];
        let choices = marginal.values.iter().zip(&marginal.probabilities).filter(|_| marginal.mean.is_none());
        let choices: Vec<_> =
            choices.map(|(value, chance)| format!("{value} {:.1}%", 100.0 * chance)).collect();
        let numbers = numbers.map(|number| number.map(rounded).unwrap_or_default());
        [name.clone()].into_iter().chain(numbers).chain([choices.join(", ")]).collect()
    });
    let header = ["parameter", "mean", "sd", "2.5%", "97.5%", "choices"];
    format!("{}\n\n{}", table(header.map(str::to_owned).into(), rows.collect()), posterior.reason)
}

fn region(region: &ThresholdRegion) -> String {
    let ThresholdRegion { outcome, value, reason, .. } = region;
    match [region.probability, region.low, region.high].map(|number| number.map(rounded)) {
        [Some(chance), Some(low), Some(high)] => {
            format!("P({outcome} > {value}) = {chance} (95%: {low} to {high})\n\n{reason}")
        }
        _ => reason.clone(),
    }
}
