use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use sqlx::{AnyConnection, Connection};

use crate::connect::Dialect;
use crate::{DatabaseUrl, Result, StoreError, ids};

/// The `user_version` of a backup that has not been opened yet.
const BACKUP: u32 = 1;
/// Where SQLite's file format keeps that number.
const USER_VERSION_OFFSET: u64 = 60;

/// Copies one moment of a SQLite database, which may be in use, into an empty file.
///
/// The source is only read: it is not migrated, so this is the step to take before an upgrade.
pub async fn back_up(source: &DatabaseUrl, file: &Path) -> Result<()> {
    if source.dialect != Dialect::Sqlite {
        return Err(StoreError::NotSqlite);
    }
    sqlx::any::install_default_drivers();
    let mut connection = AnyConnection::connect(&source.existing()).await?;
    let copy = sqlx::query("VACUUM INTO CAST($1 AS TEXT)").bind(file.as_os_str().as_encoded_bytes());
    copy.execute(&mut connection).await?;
    connection.close().await?;
    Ok(mark(file).map_err(sqlx::Error::Io)?)
}

/// Not through SQL, since the source's connection may be read-only, and not every path can be made a URL.
fn mark(file: &Path) -> io::Result<()> {
    let mut copy = File::options().write(true).open(file)?;
    copy.seek(SeekFrom::Start(USER_VERSION_OFFSET))?;
    copy.write_all(&BACKUP.to_be_bytes())
}

/// If this SQLite file is a backup, skips the trial ids that its source may have given out since.
pub(crate) async fn bring_into_use(connection: &mut AnyConnection) -> Result<()> {
    let select = "SELECT CAST(user_version AS INTEGER) FROM pragma_user_version";
    let found: i64 = sqlx::query_scalar(select).fetch_one(&mut *connection).await?;
    if found == i64::from(BACKUP) {
        let next = ids::next(connection, Dialect::Sqlite).await?;
        ids::leap(connection, Dialect::Sqlite, next).await?;
        sqlx::query("PRAGMA user_version = 0").execute(connection).await?;
    }
    Ok(())
}
