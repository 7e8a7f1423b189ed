//! Commands on whole studies.

use std::path::PathBuf;

use anyhow::bail;
use asktell_api::{Goal, Outcome, PatchControls, StudyDefinition, StudyPatch};
use asktell_server::tables::{propose_study, read_candidates};
use serde_json::json;

use crate::files::{self, Output, TableOptions};
use crate::remote::{Remote, Target};
use crate::show;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create a study from a JSON or TOML file
    Create(Create),
    /// Draft a study from a spreadsheet of past runs; needs no server
    Propose(Propose),
    /// List the studies
    List {
        /// List the deleted studies instead
        #[arg(long)]
        deleted: bool,
        #[command(flatten)]
        remote: Remote,
    },
    /// Show a study and its definition
    Show(Target),
    /// Replace fields of a study with those in a JSON or TOML file
    Edit {
        #[command(flatten)]
        target: Target,
        file: PathBuf,
    },
    /// Stop handing out trials; results are still taken
    Pause(Target),
    /// Hand out trials again
    Resume(Target),
    /// Delete a study; `undelete` brings it back
    Delete(Target),
    /// Bring back a deleted study
    Undelete(Target),
}

impl Command {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let pausing = |paused| StudyPatch {
            controls: PatchControls { paused: Some(paused), ..Default::default() },
            ..Default::default()
        };
        match self {
            Self::Create(create) => create.run().await,
            Self::Propose(propose) => propose.run(),
            Self::List { deleted, remote } => {
                let studies = remote.client()?.studies(deleted).await?;
                remote.print(&json!({"studies": studies}), |_| show::studies(&studies))
            }
            Self::Show(target) => target.remote.print(&target.client()?.get().await?, |study| {
                format!("{}\n\n{:#}", show::studies(std::slice::from_ref(study)), json!(study.definition))
            }),
            Self::Edit { target, file } => {
                let patch = StudyPatch::from_fields(files::read_document(&file)?)
                    .map_err(|problem| files::refused(&file, vec![problem]))?;
                edit(&target, &patch, "Edited").await
            }
            Self::Pause(target) => edit(&target, &pausing(true), "Paused").await,
            Self::Resume(target) => edit(&target, &pausing(false), "Resumed").await,
            Self::Delete(target) => target.remote.print(&target.client()?.delete().await?, |study| {
                format!("Deleted {0}. To bring it back: asktell undelete {0}", study.name)
            }),
            Self::Undelete(target) => target
                .remote
                .print(&target.client()?.undelete().await?, |study| format!("Brought back {}.", study.name)),
        }
    }
}

async fn edit(target: &Target, patch: &StudyPatch, done: &str) -> anyhow::Result<()> {
    target.remote.print(&target.client()?.edit(patch).await?, |reply| match reply.ruled_out.as_slice() {
        [] => format!("{done} {}.", target.study),
        trials => format!(
            "{done} {}. It would no longer suggest these running trials:\n{}",
            target.study,
            show::trials(trials)
        ),
    })
}

#[derive(clap::Args)]
pub(crate) struct Create {
    /// The study's definition; `-` reads JSON from standard input
    file: PathBuf,
    /// Use this name instead of the one in the file
    #[arg(long)]
    name: Option<String>,
    /// Suggest only the rows of this CSV, TSV or xlsx table
    #[arg(long, value_name = "TABLE")]
    candidates: Option<PathBuf>,
    #[command(flatten)]
    table: TableOptions,
    #[command(flatten)]
    remote: Remote,
}

impl Create {
    async fn run(self) -> anyhow::Result<()> {
        let mut definition: StudyDefinition = files::read_document(&self.file)?;
        definition.name = self.name.unwrap_or(definition.name);
        let mut pool = None;
        if let Some(path) = &self.candidates {
            let bytes = files::read(path)?;
            let read = read_candidates(&definition, &self.table.file(&bytes));
            let read = pool.insert(read.map_err(|problems| files::refused(path, problems))?);
            show::warn(&read.warnings);
            definition.candidates = Some(std::mem::take(&mut read.candidates));
        }
        let client = self.remote.client()?;
        let study = match (client.create(&definition).await, pool) {
            (Err(asktell_client::Error::Refused(problem)), Some(pool)) if !problem.errors.is_empty() => {
                let problems = problem.errors.into_iter().map(|problem| pool.locate(problem));
                bail!(files::refused(&self.file, problems.collect()));
            }
            (created, _) => created?.get().await?,
        };
        self.remote
            .print(&study, |study| format!("{} is ready at {}/studies/{0}", study.name, client.server()))
    }
}

#[derive(clap::Args)]
pub(crate) struct Propose {
    /// A CSV, TSV or xlsx table with a header
    file: PathBuf,
    /// The study's name [default: made from the file's]
    #[arg(long)]
    name: Option<String>,
    /// A column to maximize [default: the last column of numbers]
    #[arg(long, value_name = "COLUMN")]
    maximize: Vec<String>,
    /// A column to minimize
    #[arg(long, value_name = "COLUMN")]
    minimize: Vec<String>,
    /// A column that is measured, and only to be recorded
    #[arg(long, value_name = "COLUMN")]
    record: Vec<String>,
    #[command(flatten)]
    table: TableOptions,
    #[command(flatten)]
    output: Output,
}

impl Propose {
    fn run(self) -> anyhow::Result<()> {
        let goals = [
            (self.maximize, Some(Goal::Maximize)),
            (self.minimize, Some(Goal::Minimize)),
            (self.record, None),
        ];
        let outcomes: Vec<_> = goals
            .into_iter()
            .flat_map(|(names, goal)| {
                names.into_iter().map(move |name| Outcome { name, goal, ..Default::default() })
            })
            .collect();
        let name = self.name.unwrap_or_else(|| {
            let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
            let words = stem.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
            words
                .map(str::to_owned)
                .reduce(|name, word| format!("{name}-{word}"))
                .unwrap_or("study".to_owned())
        });
        let bytes = files::read(&self.file)?;
        let proposal = propose_study(&name, &outcomes, &self.table.file(&bytes));
        let proposal = proposal.map_err(|problems| files::refused(&self.file, problems))?;
        proposal.notes.iter().for_each(|note| eprintln!("{}", show::printable(note)));
        let path = self.output.output.as_deref();
        let text = match path {
            Some(path) if files::has_extension(path, "toml") => toml::to_string(&proposal.definition)?,
            _ => format!("{:#}\n", json!(proposal.definition)),
        };
        files::write(path, text.as_bytes())
    }
}
