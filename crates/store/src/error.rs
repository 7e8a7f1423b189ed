use sqlx::migrate::MigrateError;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "the database must be sqlite://PATH or postgres://USER:PASSWORD@HOST/DATABASE, \
         with any / ? # or @ in a name or password percent-encoded"
    )]
    BadUrl,
    #[error(
        "the database has format {found}, and this asktell knows only up to {known}; \
         it was left untouched, so run a newer asktell"
    )]
    Newer { found: i64, known: i64 },
    #[error("the database's tables could not be set up: {0}")]
    Migration(MigrateError),
    #[error("only SQLite is backed up this way; use pg_dump for PostgreSQL")]
    NotSqlite,
    /// A retry may cure it.
    #[error("the database is unavailable: {0}")]
    Unavailable(sqlx::Error),
    #[error("the database failed: {0}")]
    Failed(sqlx::Error),
    #[error("a stored document cannot be read: {0}")]
    Corrupt(#[from] serde_json::Error),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        let may_pass = match &error {
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed => true,
            Database(error) => error.code().is_some_and(|code| may_pass(&code)),
            _ => false,
        };
        if may_pass { Self::Unavailable(error) } else { Self::Failed(error) }
    }
}

/// PostgreSQL's codes have five characters, and SQLite's are numbers of at most four digits.
fn may_pass(code: &str) -> bool {
    if code.len() == 5 {
        // Connection, rollback, resources, lock, shutdown, I/O; read-only after a failover; idle too long.
        ["08", "40", "53", "55P03", "57", "58", "25006", "25P03"].iter().any(|class| code.starts_with(class))
    } else {
        // The low byte is the primary code: busy, locked, no memory, read-only, I/O, full, cannot open, protocol.
        code.parse::<u32>().is_ok_and(|code| matches!(code & 0xff, 5..=8 | 10 | 13..=15))
    }
}
