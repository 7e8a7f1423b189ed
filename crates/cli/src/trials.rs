//! Commands that ask, tell and read results.

use anyhow::Context;
use asktell_api::{AskRequest, AskStatus, Correction, TellRequest, Trial, TrialState};
use asktell_client::StudyClient;
use asktell_server::tables::plate_csv;
use serde_json::json;

use crate::assignments::{Assignments, finite};
use crate::remote::Target;
use crate::show;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Ask for experiments to run
    Ask(Ask),
    /// Tell the result of an experiment
    #[command(after_help = "Examples:\n  asktell tell cells 31 conductivity=11.2\n  \
        asktell tell cells 31 --state failed --note 'pump blocked'\n  \
        asktell tell cells salt=LiPF6 molality=1 conductivity=10.1 conductivity=10.3")]
    Tell(Tell),
    /// Correct or exclude a result; its history keeps the earlier values
    Correct(Correct),
    /// List a study's trials
    Trials {
        #[command(flatten)]
        target: Target,
        /// Only trials in this state
        #[arg(long, value_parser = state)]
        state: Option<TrialState>,
    },
    /// Show the recommended trials and the model's optimum
    Best(Target),
    /// Show what the model expects of some settings
    Predict {
        #[command(flatten)]
        target: Target,
        #[arg(value_name = "NAME=VALUE", required = true)]
        settings: Vec<String>,
    },
}

impl Command {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Ask(ask) => ask.run().await,
            Self::Tell(tell) => tell.run().await,
            Self::Correct(correct) => correct.run().await,
            Self::Trials { target, state } => {
                let trials = target.client()?.trials(state).await?;
                target.remote.print(&json!({"trials": trials}), |_| show::trials(&trials))
            }
            Self::Best(target) => target.remote.print(&target.client()?.best().await?, show::best),
            Self::Predict { target, settings } => {
                let study = target.client()?;
                let point = assignments(&study, &settings).await?.only_params()?.unwrap_or_default();
                let predictions = study.predict(vec![point]).await?;
                target.remote.print(&json!({"predictions": predictions}), |_| {
                    let lines = predictions.iter().flatten().map(|(name, one)| show::prediction(name, one));
                    lines
                        .reduce(|all, line| format!("{all}\n{line}"))
                        .unwrap_or("No results to predict from yet.".into())
                })
            }
        }
    }
}

fn state(text: &str) -> serde_json::Result<TrialState> {
    serde_json::from_value(text.into())
}

async fn assignments(study: &StudyClient, arguments: &[String]) -> anyhow::Result<Assignments> {
    Assignments::parse(arguments, &study.get().await?.definition)
}

fn print_trial(target: &Target, trial: &Trial) -> anyhow::Result<()> {
    show::warn(&trial.warnings);
    target.remote.print(trial, |trial| show::trials(std::slice::from_ref(trial)))
}

/// Why there is no more to hand out.
pub(crate) fn shortfall(status: AskStatus) -> Option<&'static str> {
    match status {
        AskStatus::Ok => None,
        AskStatus::Waiting => Some("nothing is left to try until the pending trials end"),
        AskStatus::Exhausted => Some("every possible setting has been tried"),
        AskStatus::BudgetSpent => Some("the study's budget is spent"),
        AskStatus::Paused => Some("the study is paused"),
    }
}

#[derive(clap::Args)]
pub(crate) struct Ask {
    #[command(flatten)]
    target: Target,
    /// How many experiments
    #[arg(short = 'n', long, default_value_t = 1)]
    count: usize,
    /// Who will run them; a worker first gets its own running trials back
    #[arg(long, value_name = "NAME")]
    worker: Option<String>,
    /// Let them expire after this long without a result or a heartbeat
    #[arg(long, value_name = "SECONDS", value_parser = finite)]
    lease: Option<f64>,
    /// Impose a value
    #[arg(long, value_name = "NAME=VALUE")]
    fixed: Vec<String>,
    /// Choose this parameter once for all of them
    #[arg(long, value_name = "NAME")]
    shared: Vec<String>,
    /// Print a CSV plate, to fill in and import
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Ask {
    async fn run(self) -> anyhow::Result<()> {
        let study = self.target.client()?;
        let definition = study.get().await?.definition;
        let request = AskRequest {
            count: Some(self.count),
            worker: self.worker,
            lease_seconds: self.lease,
            fixed: Assignments::parse(&self.fixed, &definition)?.only_params()?,
            shared: (!self.shared.is_empty()).then_some(self.shared),
        };
        let reply = study.ask(&request).await?;
        let got = reply.trials.len();
        show::warn(
            shortfall(reply.status).map(|why| format!("got {got} of {}: {why}", self.count)).as_slice(),
        );
        if self.csv {
            return show::write(plate_csv(&definition, &reply.trials).as_bytes());
        }
        self.target.remote.print(&reply, |reply| show::trials(&reply.trials))
    }
}

/// What a tell and a correction can both say.
#[derive(clap::Args)]
struct Details {
    /// Such as failed (the equipment's fault), infeasible (the settings' fault) or cancelled
    #[arg(long, value_parser = state)]
    state: Option<TrialState>,
    /// What the experiment cost
    #[arg(long, value_parser = finite)]
    cost: Option<f64>,
    /// A remark to keep with the trial
    #[arg(long)]
    note: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Tell {
    #[command(flatten)]
    target: Target,
    /// The trial's id, if it was asked for; then outcomes, and the settings that were really run.
    /// Repeat an outcome to give replicates
    #[arg(value_name = "TRIAL|NAME=VALUE", required = true)]
    values: Vec<String>,
    #[command(flatten)]
    details: Details,
}

impl Tell {
    async fn run(self) -> anyhow::Result<()> {
        let study = self.target.client()?;
        let (first, rest) = self.values.split_first().context("give the trial's id")?;
        let trial = first.parse().ok();
        let Assignments { params, outcomes } =
            assignments(&study, if trial.is_some() { rest } else { &self.values }).await?;
        let Details { state, cost, note } = self.details;
        let result = TellRequest { trial, params, outcomes, state, cost, note, ..Default::default() };
        print_trial(&self.target, &study.tell(&result).await?)
    }
}

#[derive(clap::Args)]
pub(crate) struct Correct {
    #[command(flatten)]
    target: Target,
    /// The trial's id
    trial: i64,
    /// The right outcomes or settings
    #[arg(value_name = "NAME=VALUE")]
    values: Vec<String>,
    /// Keep the trial out of the model and the recommendation
    #[arg(long)]
    exclude: bool,
    /// Let an excluded trial back in
    #[arg(long, conflicts_with = "exclude")]
    include: bool,
    /// Why, for the history
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    details: Details,
}

impl Correct {
    async fn run(self) -> anyhow::Result<()> {
        let study = self.target.client()?;
        let Assignments { params, outcomes } = assignments(&study, &self.values).await?;
        let Details { state, cost, note } = self.details;
        let (excluded, reason) = ((self.exclude || self.include).then_some(self.exclude), self.reason);
        let correction =
            Correction { params, outcomes, state, cost, note, excluded, reason, ..Default::default() };
        print_trial(&self.target, &study.correct(self.trial, &correction).await?)
    }
}
