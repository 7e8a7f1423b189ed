//! The `asktell` executable.

mod analyses;
mod assignments;
mod backup;
mod demo;
mod embedded;
mod files;
mod health;
mod progress;
mod remote;
mod run;
mod serve;
mod show;
mod studies;
mod token;
mod transfer;
mod trials;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Chooses your next experiments: describe a study, ask for settings, tell the results.
#[derive(Parser)]
#[command(name = "asktell", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve(serve::Args),
    /// Watch simulated robots optimize a simulated battery electrolyte
    Demo(demo::Args),
    #[command(flatten)]
    Studies(studies::Command),
    #[command(flatten)]
    Trials(trials::Command),
    #[command(flatten)]
    Analyses(analyses::Command),
    #[command(flatten)]
    Transfer(transfer::Command),
    /// Evaluate a study's trials with any program
    Run(run::Args),
    /// Make, list and revoke access tokens
    Token(token::Args),
    /// Copy a SQLite database, even while it is in use
    Backup(backup::Args),
    /// Succeed if the server that `serve` would start with these settings is running and has its database
    Health(serve::Address),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Serve(args) => serve::run(args).await,
            Self::Demo(args) => demo::run(args).await,
            Self::Studies(command) => command.run().await,
            Self::Trials(command) => command.run().await,
            Self::Analyses(command) => command.run().await,
            Self::Transfer(command) => command.run().await,
            Self::Run(args) => run::run(args).await,
            Self::Token(args) => token::run(args).await,
            Self::Backup(args) => backup::run(args).await,
            Self::Health(address) => health::run(address).await,
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut Cli::command(), "asktell", &mut io::stdout());
                Ok(())
            }
        }
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    match Cli::parse().command.run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
