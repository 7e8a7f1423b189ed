//! The files that commands read and write.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use anyhow::{Context, anyhow, ensure};
use asktell_api::{FieldProblem, from_json, from_value};
use asktell_server::tables::TableFile;
use serde::de::DeserializeOwned;

/// `-` is standard input.
pub(crate) fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if path == "-" { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) };
    read.with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces the file only once all of its new content is written. With no path, prints.
pub(crate) fn write(path: Option<&Path>, bytes: &[u8]) -> anyhow::Result<()> {
    let Some(path) = path else { return crate::show::write(bytes) };
    let write = || -> io::Result<()> {
        let existing = fs::symlink_metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A link, a pipe or a device is written through, not replaced.
            return fs::write(path, bytes);
        }
        let create = |path: &Path| fs::File::create_new(path);
        let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// UTF-8, or what a byte-order mark says, as one does in a file that PowerShell has written.
pub(crate) fn read_text(path: &Path) -> anyhow::Result<String> {
    let bytes = read(path)?;
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "{} is not valid {} text; save it as UTF-8", path.display(), encoding.name());
    Ok(text.into_owned())
}

/// Reads TOML if the file's name says so, and JSON otherwise, by the server's own rules.
pub(crate) fn read_document<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let text = read_text(path)?;
    let document = if has_extension(path, "toml") {
        from_value(toml::from_str(&text).with_context(|| format!("cannot use {}", path.display()))?)
    } else {
        from_json(text.as_bytes())
    };
    document.map_err(|problem| refused(path, vec![problem]))
}

pub(crate) fn refused(path: &Path, problems: Vec<FieldProblem>) -> anyhow::Error {
    let lines = problems.iter().map(|problem| problem.to_string().trim_start_matches(": ").to_owned());
    anyhow!(
        iter::once(format!("cannot use {}", path.display())).chain(lines).collect::<Vec<_>>().join("\n  ")
    )
}

/// How to read a table.
#[derive(clap::Args)]
pub(crate) struct TableOptions {
    /// The sheet of a workbook [default: the one that holds the study's columns]
    #[arg(long, value_name = "NAME")]
    pub(crate) sheet: Option<String>,
    /// The encoding of a text file, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    pub(crate) charset: Option<String>,
}

impl TableOptions {
    pub(crate) fn file<'a>(&'a self, bytes: &'a [u8]) -> TableFile<'a> {
        TableFile { bytes, charset: self.charset.as_deref(), sheet: self.sheet.as_deref() }
    }
}

/// Where a command's file goes.
#[derive(clap::Args)]
pub(crate) struct Output {
    /// Write to this file instead of printing
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
}
