use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::Migrator;
use sqlx::{Any, AnyConnection, AnyPool, Connection, Executor, Transaction};

use crate::rows::timestamp;
use crate::{Result, StoreError, backup};

/// How long an operation waits for a connection before it reports the database as unavailable.
const PATIENCE: Duration = Duration::from_secs(10);

/// Where the database is. It prints without its password.
#[derive(Clone)]
pub struct DatabaseUrl {
    text: String,
    pub(crate) dialect: Dialect,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

impl FromStr for DatabaseUrl {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':') {
            Some(("sqlite", rest)) => {
                let rest = rest.strip_prefix("//").unwrap_or(rest);
                let (path, options) = rest.split_once('?').unwrap_or((rest, "mode=rwc"));
                if path.is_empty() || path.contains(":memory:") || options.contains("memory") {
                    return Err(StoreError::BadUrl);
                }
                // Without slashes, URL parsing leaves a relative path alone.
                Ok(Self { text: format!("sqlite:{path}?{options}"), dialect: Dialect::Sqlite })
            }
            Some(("postgres" | "postgresql", _))
                if url::Url::parse(text).is_ok_and(|url| !spills_password(&url)) =>
            {
                Ok(Self { text: text.to_owned(), dialect: Dialect::Postgres })
            }
            _ => Err(StoreError::BadUrl),
        }
    }
}

/// An unescaped `/`, `?` or `#` in a password puts the rest of it, and its `@`, where it would be printed.
fn spills_password(url: &url::Url) -> bool {
    let mut options = url.query_pairs();
    url.path().contains('@') || url.fragment().is_some() || options.any(|(name, _)| name.contains('@'))
}

impl DatabaseUrl {
    /// A URL that fails to open, instead of making a new database, if the SQLite file is not there.
    pub(crate) fn existing(&self) -> String {
        match self.dialect {
            Dialect::Sqlite => self.text.replace("mode=rwc", "mode=rw"),
            Dialect::Postgres => self.text.clone(),
        }
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // The query can hold a password too.
        let url = url::Url::parse(&self.text).map_err(|_| fmt::Error)?;
        let host = &url[url::Position::BeforeHost..url::Position::AfterPort];
        write!(formatter, "{}://{host}{}", url.scheme(), url.path())
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// A database of studies. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    pub(crate) readers: AnyPool,
    /// SQLite has one writer at a time. Queueing for one connection is fair, where its busy handler sleeps.
    pub(crate) writers: AnyPool,
    pub(crate) dialect: Dialect,
}

impl Store {
    /// Connects, and brings the tables up to this version's format.
    pub async fn open(url: &str) -> Result<Self> {
        let url: DatabaseUrl = url.parse()?;
        sqlx::any::install_default_drivers();
        let mut connection = AnyConnection::connect(&url.text).await?;
        let migrated = migrate(&mut connection, url.dialect).await;
        connection.close().await?;
        migrated?;
        let (readers, writers) = match url.dialect {
            Dialect::Sqlite => (pool(&url, 4)?, pool(&url, 1)?),
            Dialect::Postgres => (pool(&url, 4)?, pool(&url, 8)?),
        };
        Ok(Self { readers, writers, dialect: url.dialect })
    }

    /// As [`open`](Self::open), but a mistyped path makes no new database.
    pub async fn open_existing(url: &str) -> Result<Self> {
        Self::open(&url.parse::<DatabaseUrl>()?.existing()).await
    }

    /// Waits for operations in progress, then disconnects.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }

    /// The database's clock, which all replicas share.
    pub async fn now(&self) -> Result<Timestamp> {
        Ok(timestamp(sqlx::query_scalar("SELECT now FROM clock").fetch_one(&self.readers).await?))
    }

    pub(crate) async fn begin(&self) -> Result<Transaction<'static, Any>> {
        Ok(self.writers.begin_with(self.dialect.begin()).await?)
    }
}

impl Dialect {
    fn begin(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN IMMEDIATE",
            Self::Postgres => "BEGIN ISOLATION LEVEL READ COMMITTED",
        }
    }

    fn settings(self) -> &'static str {
        match self {
            Self::Sqlite => "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA busy_timeout = 10000",
            // A replica that freezes inside a transaction must not hold a study's lock for ever.
            // A plan to scan a small table is kept while the table grows, so indexes are always preferred.
            // That inflates the cost of the few real scans, which must not set off the compiler.
            Self::Postgres => {
                "SET idle_in_transaction_session_timeout = '30s'; SET lock_timeout = '30s'; \
                 SET enable_seqscan = off; SET jit = off; \
                 SELECT set_config('synchronous_commit', 'on', false) \
                 WHERE current_setting('synchronous_commit') = 'off'"
            }
        }
    }

    fn migrator(self) -> Migrator {
        match self {
            Self::Sqlite => sqlx::migrate!("./migrations/sqlite"),
            Self::Postgres => sqlx::migrate!("./migrations/postgres"),
        }
    }

    fn count_migration_tables(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT count(*) FROM sqlite_schema WHERE name = '_sqlx_migrations'",
            Self::Postgres => "SELECT count(to_regclass('_sqlx_migrations'))",
        }
    }
}

fn pool(url: &DatabaseUrl, connections: u32) -> Result<AnyPool> {
    let (settings, is_remote) = (url.dialect.settings(), url.dialect == Dialect::Postgres);
    let options = AnyPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(PATIENCE)
        // A ping costs a round trip, so only a connection that has been idle gets one.
        .test_before_acquire(false)
        .before_acquire(|connection, usage| {
            Box::pin(async move {
                if usage.idle_for > Duration::from_millis(250) {
                    connection.ping().await?;
                }
                Ok(true)
            })
        })
        // The pool pings a returned connection with no time limit, so a silent one would keep its place.
        .after_release(move |connection, _| {
            Box::pin(async move {
                if is_remote {
                    tokio::time::timeout(PATIENCE, connection.ping()).await.map_err(|elapsed| {
                        tracing::warn!("closing a connection on which the database has gone silent");
                        sqlx::Error::Io(elapsed.into())
                    })??;
                }
                Ok(true)
            })
        })
        .after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(settings).await.map(drop) })
        });
    Ok(options.connect_lazy(&url.text)?)
}

async fn migrate(connection: &mut AnyConnection, dialect: Dialect) -> Result<()> {
    let migrator = dialect.migrator();
    let known = migrator.iter().map(|migration| migration.version).max().unwrap_or(0);
    let tables: i64 =
        sqlx::query_scalar(dialect.count_migration_tables()).fetch_one(&mut *connection).await?;
    if tables > 0 {
        let format = "SELECT COALESCE(max(version), 0) FROM _sqlx_migrations";
        let found: i64 = sqlx::query_scalar(format).fetch_one(&mut *connection).await?;
        if found > known {
            return Err(StoreError::Newer { found, known });
        }
    }
    if dialect == Dialect::Postgres {
        return migrator.run_direct(None, connection, false).await.map_err(StoreError::Migration);
    }
    enable_write_ahead_log(connection).await?;
    // sqlx takes no migration lock on SQLite, and two servers may start at once.
    let mut transaction = connection.begin_with(dialect.begin()).await?;
    migrator.run_direct(None, &mut *transaction, false).await.map_err(StoreError::Migration)?;
    backup::bring_into_use(&mut transaction).await?;
    Ok(transaction.commit().await?)
}

/// The switch needs the file to itself, and does not wait for it.
async fn enable_write_ahead_log(connection: &mut AnyConnection) -> Result<()> {
    let mut attempts = 0;
    loop {
        match connection.execute("PRAGMA journal_mode = WAL").await.map_err(StoreError::from) {
            Err(StoreError::Unavailable(_)) if attempts < 50 => attempts += 1,
            outcome => return outcome.map(drop),
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
