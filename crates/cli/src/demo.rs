//! `asktell demo`: simulated robots optimize a simulated electrolyte, over HTTP.

use std::time::Duration;

use anyhow::Context;
use asktell_api::{AskRequest, Measurement, StudyDefinition, TellRequest};
use asktell_bench::{ElectrolyteLab, MuseLab};
use asktell_client::{Client, StudyClient};
use tokio::task::JoinSet;

use crate::embedded::Embedded;
use crate::progress::Progress;
use crate::serve::stop_signal;
use crate::show;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Stop when the study is done, instead of serving until interrupted
    #[arg(long)]
    exit: bool,
    /// Also learn solvation energy and viscosity everywhere, while maximizing conductivity
    #[arg(long)]
    muse: bool,
    /// How many robots work at once
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u64).range(1..=64))]
    robots: u64,
    /// How many experiments they run in all
    #[arg(long, default_value_t = 48, value_parser = clap::value_parser!(u64).range(1..))]
    trials: u64,
    /// The port of 127.0.0.1 to serve on; 0 takes any that is free
    #[arg(long, default_value_t = 0)]
    port: u16,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<()> {
    let interrupted = stop_signal()?;
    let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
    let database = format!("sqlite://{}", scratch.path().join("demo.db").display());
    let server = Embedded::start(&database, args.port).await?;
    let outcome = tokio::select! {
        outcome = perform(&args, &server.url) => outcome,
        () = interrupted => Ok(()),
    };
    outcome.and(server.stop().await)
}

async fn perform(args: &Args, url: &str) -> anyhow::Result<()> {
    let task = if args.muse { MuseLab::definition() } else { ElectrolyteLab::definition() };
    let definition = StudyDefinition { max_trials: Some(args.trials), seed: Some(1), ..task };
    let study = Client::new(url)?.create(&definition).await?;
    let (robots, page) =
        (show::counted(args.robots as usize, "simulated robot"), format!("{url}/studies/{}", study.name()));
    show::print(&format!(
        "Looking for the most conductive battery electrolyte with {robots}.\nWatch at {page}\n"
    ))?;

    let progress = Progress::new(Some(args.trials));
    let robots: JoinSet<_> =
        (1..=args.robots).map(|number| robot(number, args.muse, study.clone(), progress.clone())).collect();
    robots.join_all().await.into_iter().collect::<anyhow::Result<()>>()?;
    progress.finish();

    let best = show::best(&study.best().await?);
    show::print(&format!("The best recipe of {} simulated experiments:\n\n{best}", args.trials))?;
    if !args.exit {
        show::print(&format!(
            "\nStill serving {page}, and the API at {url}/docs. Ctrl-C stops and discards it all."
        ))?;
        std::future::pending::<()>().await;
    }
    Ok(())
}

async fn robot(number: u64, is_muse: bool, study: StudyClient, progress: Progress) -> anyhow::Result<()> {
    let (mut lab, mut muse) = (ElectrolyteLab::new(number), MuseLab::new(number));
    let request = AskRequest { worker: Some(format!("robot-{number}")), ..Default::default() };
    while let Some(trial) = study.ask(&request).await?.trials.pop() {
        // Mixing and measuring take a while, so that the robots' trials overlap as they would in a lab.
        tokio::time::sleep(Duration::from_millis(rand::random_range(100..400))).await;
        let measured = if is_muse { muse.measure(&trial.params) } else { lab.measure(&trial.params) };
        let measured = measured.context("the study was changed, and the lab cannot run it")?;
        let outcomes = measured.into_iter().map(|(name, value)| (name, Measurement::Single(value))).collect();
        let result = TellRequest { trial: Some(trial.id), outcomes: Some(outcomes), ..Default::default() };
        progress.trial_ended(&study.tell(&result).await?);
    }
    Ok(())
}
