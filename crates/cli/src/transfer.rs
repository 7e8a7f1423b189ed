//! Commands that move results and whole studies between files and a server.

use std::path::PathBuf;

use anyhow::ensure;
use asktell_api::{ResultsRequest, ResultsResponse};
use asktell_client::TableUpload;

use crate::files::{self, Output, TableOptions};
use crate::remote::Target;
use crate::show;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Upload a table of results, or recreate a study from its export
    Import(Import),
    /// Save a whole study as JSON, or its trials as CSV
    Export {
        #[command(flatten)]
        target: Target,
        /// Only the trials, as CSV [default if the file's name ends in .csv]
        #[arg(long, conflicts_with = "json")]
        csv: bool,
        #[command(flatten)]
        output: Output,
    },
}

impl Command {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Import(import) => import.run().await,
            Self::Export { target, csv, output: Output { output } } => {
                let study = target.client()?;
                let csv = csv || output.as_ref().is_some_and(|path| files::has_extension(path, "csv"));
                let bytes = if csv { study.trials_csv().await? } else { study.export().await? };
                files::write(output.as_deref(), &bytes)
            }
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Import {
    #[command(flatten)]
    target: Target,
    /// A CSV, TSV or xlsx table; or a .json file with `results`, or one that `export` wrote
    file: PathBuf,
    /// Check the results and store nothing
    #[arg(long)]
    dry_run: bool,
    /// The table's rows are the only settings to suggest, instead of results
    #[arg(long, conflicts_with = "dry_run")]
    candidates: bool,
    #[command(flatten)]
    table: TableOptions,
}

/// Tells an export from a file of results, without reading all of it into memory again.
#[derive(serde::Deserialize)]
struct Exported {
    #[serde(rename = "format")]
    _format: String,
}

impl Import {
    async fn run(self) -> anyhow::Result<()> {
        let study = self.target.client()?;
        if self.candidates || !files::has_extension(&self.file, "json") {
            let TableOptions { sheet, charset } = self.table;
            let table = TableUpload { bytes: files::read(&self.file)?, sheet, charset };
            if self.candidates {
                let reply = study.upload_candidates(table).await?;
                show::warn(&reply.warnings);
                let count = show::counted(reply.study.candidate_count.unwrap_or(0) as usize, "candidate");
                return self
                    .target
                    .remote
                    .print(&reply, |reply| format!("{} now has {count}.", reply.study.name));
            }
            return print_results(&self.target, &study.upload(table, self.dry_run).await?);
        }
        let bytes = files::read_text(&self.file)?.into_bytes();
        if serde_json::from_slice::<Exported>(&bytes).is_ok() {
            ensure!(!self.dry_run, "--dry-run checks results, and this file is a whole study");
            let reply = study.import(bytes).await?;
            show::warn(&reply.warnings);
            let trials = show::counted(reply.study.trial_count as usize, "trial");
            return self
                .target
                .remote
                .print(&reply, |reply| format!("Recreated {} with {trials}.", reply.study.name));
        }
        let mut results: ResultsRequest = files::read_document(&self.file)?;
        results.dry_run = self.dry_run.then_some(true).or(results.dry_run);
        print_results(&self.target, &study.results(&results).await?)
    }
}

fn print_results(target: &Target, reply: &ResultsResponse) -> anyhow::Result<()> {
    show::warn(&reply.warnings);
    target.remote.print(reply, |reply| {
        let unchanged = reply.trials.len() - reply.added - reply.updated;
        let counts = format!("{} added, {} updated, {unchanged} unchanged", reply.added, reply.updated);
        let results = show::counted(reply.trials.len(), "result");
        match reply.dry_run {
            true => format!("Checked {results} and stored nothing. They would count as {counts}."),
            false => format!("Imported {results}: {counts}."),
        }
    })
}
