//! `asktell run`: any program as a worker.

mod arguments;
mod output;
mod program;
mod signals;
mod spool;
mod worker;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{bail, ensure};
use asktell_api::{StudyDefinition, TrialState};
use asktell_client::StudyClient;
use serde_json::json;
use tokio::task::JoinSet;

use self::program::Program;
use self::spool::Spool;
use self::worker::Crew;
use crate::embedded::Embedded;
use crate::progress::Progress;
use crate::remote::Remote;
use crate::{files, show};

#[derive(clap::Args)]
#[command(after_help = "\
The program gets each parameter where its arguments say {name}, in ASKTELL_PARAM_name, and as JSON on standard
input. It prints its results as `name=value` lines or as a line of JSON; for a single outcome, a last line
with only the number will do.

Example:
  asktell run branin.toml --workers 4 -- python3 branin.py {x} {y}")]
pub(crate) struct Args {
    /// A study's name, or a .json or .toml file that defines it
    study: String,
    /// How many copies of the program run at once
    #[arg(short, long, default_value = "1")]
    workers: NonZeroUsize,
    /// Stop after this many trials [default: when the study has no more]
    #[arg(short = 'n', long)]
    trials: Option<u64>,
    /// End a program that runs longer than this, and report its trial as failed
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Give up when this many trials in a row have failed
    #[arg(long, value_name = "COUNT", default_value = "5")]
    max_failures: NonZeroUsize,
    /// How long the trials of a run that has died stay reserved
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "60")]
    lease: Duration,
    /// Call the workers NAME-1, NAME-2, ... A later run with this name takes up their trials at once
    #[arg(long)]
    name: Option<String>,
    /// Where results wait until the server has them
    #[arg(long, value_name = "FOLDER", env = "ASKTELL_SPOOL", default_value = ".asktell-spool")]
    spool: PathBuf,
    /// The database of the embedded server, which runs given a study file and no --server
    #[arg(
        long,
        value_name = "URL",
        env = "ASKTELL_DATABASE",
        hide_env_values = true,
        default_value = "sqlite://asktell.db"
    )]
    database: String,
    /// Show all that the program prints
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    remote: Remote,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<String>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("give a number of seconds above zero")
}

pub(crate) async fn run(args: Args) -> anyhow::Result<()> {
    let file = Path::new(&args.study);
    if !(files::has_extension(file, "json") || files::has_extension(file, "toml")) {
        return work(&args, args.remote.client()?.study(&args.study)).await;
    }
    let definition: StudyDefinition = files::read_document(file)?;
    if args.remote.server.is_some() {
        return work(&args, args.remote.client()?.create(&definition).await?).await;
    }
    let server = Embedded::start(&args.database, 0).await?;
    eprintln!("Serving {}/studies/{} while this runs.", server.url, definition.name);
    let worked =
        async { work(&args, args.remote.client_of(&server.url)?.create(&definition).await?).await }.await;
    worked.and(server.stop().await)
}

async fn work(args: &Args, study: StudyClient) -> anyhow::Result<()> {
    let view = study.get().await?;
    let parameters: Vec<_> =
        view.definition.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    let program = Program::new(&args.command, &parameters)?;
    let spool = Spool::open(&args.spool, &format!("study-{}-{}", view.id, view.created_at.as_millisecond()))?;
    let spent = view.states.iter().filter(|(state, _)| state.is_finished()).map(|(_, count)| count).sum();
    let budget = view.definition.max_trials.map(|most| most.saturating_sub(spent));
    let progress = Progress::new(budget.into_iter().chain(args.trials).min());
    let crew = Arc::new(Crew::new(args, study.clone(), &view.definition, program, spool, progress));

    let signal = signals::stop()?;
    let watcher = tokio::spawn(Arc::clone(&crew).abort_on(signal));
    let mut outcome = crew.deliver_waiting().await;
    let name = args.name.clone().unwrap_or_else(|| format!("run-{:08x}", rand::random::<u32>()));
    let workers = (1..=args.workers.get()).map(|number| Arc::clone(&crew).work(format!("{name}-{number}")));
    if outcome.is_ok() {
        outcome = workers.collect::<JoinSet<_>>().join_all().await.into_iter().collect();
    }
    watcher.abort();
    let tally = crew.finish();
    outcome?;

    let counts: Vec<_> = tally.states.iter().map(|(state, count)| format!("{count} {state}")).collect();
    let summary = if counts.is_empty() { "No trials ran".to_owned() } else { counts.join(", ") };
    if tally.interrupted {
        bail!("interrupted: {summary}");
    }
    eprintln!("{summary}{}.", tally.shortfall.map(|why| format!("; {why}")).unwrap_or_default());
    ensure!(tally.refused == 0, "the server refused {}", show::counted(tally.refused, "result"));
    ensure!(
        tally.states.is_empty() || tally.states.keys().any(|state| *state != TrialState::Failed),
        "every trial failed"
    );
    let best = study.best().await?;
    args.remote.print(&json!({"states": tally.states, "best": best}), |_| show::best(&best))
}
