use std::path::Path;

use sqlx::{AnyConnection, Connection};

use crate::connect::Dialect;
use crate::{DatabaseUrl, Result, StoreError};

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
    Ok(connection.close().await?)
}
