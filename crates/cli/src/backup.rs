//! `asktell backup`.

use std::path::{self, PathBuf};

use anyhow::{Context, ensure};
use asktell_store::DatabaseUrl;
use tempfile::NamedTempFile;

use crate::serve::Database;

#[derive(clap::Args)]
pub struct Args {
    /// The new file to write
    file: PathBuf,
    #[command(flatten)]
    database: Database,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (source, file): (DatabaseUrl, _) = (args.database.url.parse()?, path::absolute(args.file)?);
    ensure!(!file.exists(), "{} exists; choose a new name", file.display());
    let failure = || format!("cannot back up {source} to {}", file.display());
    let folder = file.parent().with_context(failure)?;
    // It gets its name only when it is whole and on disk.
    let draft = NamedTempFile::new_in(folder).with_context(failure)?;
    asktell_store::back_up(&source, draft.path()).await.with_context(failure)?;
    draft.as_file().sync_all().with_context(failure)?;
    draft.persist_noclobber(&file).with_context(failure)?;
    #[cfg(unix)]
    std::fs::File::open(folder).and_then(|folder| folder.sync_all()).with_context(failure)?;
    eprintln!("Backed up {source} to {}.", file.display());
    Ok(())
}
