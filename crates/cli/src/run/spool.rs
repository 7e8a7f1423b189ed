//! Keeps each result on disk until the server has it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use asktell_api::TellRequest;
use tempfile::NamedTempFile;

/// One study's undelivered results, each a file that holds the body of a tell.
#[derive(Clone)]
pub(super) struct Spool {
    folder: PathBuf,
    prefix: String,
}

impl Spool {
    /// `study` must differ between studies, even those of one name on two servers, whose trial ids overlap.
    pub(super) fn open(folder: &Path, study: &str) -> anyhow::Result<Self> {
        fs::create_dir_all(folder)
            .and_then(|()| NamedTempFile::new_in(folder))
            .with_context(|| format!("cannot write to {}; choose another --spool", folder.display()))?;
        Ok(Self { folder: folder.to_owned(), prefix: format!("{study}-trial-") })
    }

    /// Returns once the whole file would survive a power cut.
    pub(super) fn keep(&self, trial: i64, result: &TellRequest) -> io::Result<PathBuf> {
        let path = self.folder.join(format!("{}{trial}.json", self.prefix));
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(result)?)?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        #[cfg(unix)]
        fs::File::open(&self.folder)?.sync_all()?;
        Ok(path)
    }

    /// What earlier runs left behind.
    pub(super) fn waiting(&self) -> anyhow::Result<Vec<(PathBuf, TellRequest)>> {
        let mut results = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !(name.starts_with(&self.prefix) && name.ends_with(".json")) {
                continue;
            }
            let read = fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
            // Another run that shares the folder may have delivered it just now.
            if !read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
                let result =
                    read.with_context(|| format!("cannot read {}; mend or move it", path.display()))?;
                results.push((path, result));
            }
        }
        Ok(results)
    }

    pub(super) fn forget(file: &Path) {
        // A file that stays is only told again, which changes nothing.
        let _ = fs::remove_file(file);
    }

    /// Keeps a result that the server will never take, for a person to look at.
    pub(super) fn set_aside(file: &Path) -> PathBuf {
        let aside = file.with_extension("refused");
        fs::rename(file, &aside).map_or_else(|_| file.to_owned(), |()| aside)
    }
}
