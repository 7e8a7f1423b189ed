use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::rows::{pack, timestamp};
use crate::{Result, Store};

/// A study's row: enough to tell whether anything that is cached of it is out of date.
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    pub id: i64,
    pub version: u64,
    pub revision: u64,
    pub paused: bool,
    /// How many batches of asks have been committed.
    pub asks: u64,
    /// The key of the fit that the last of them used.
    pub fit_key: Option<u64>,
    pub turn: Turn,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// The database's clock when the row was read.
    pub now: Timestamp,
}

/// Whose turn it is to compute a study's next suggestions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    /// The replica that has the turn, or had it last.
    pub holder: Option<i64>,
    /// The holder is still computing.
    pub held: bool,
    /// Another replica is waiting.
    pub wanted: bool,
}

macro_rules! head_columns {
    () => {
        "id, version, revision, paused, asks, fit_key, turn_holder, turn_until, queued_until, \
         created_at, updated_at, (SELECT now FROM clock)"
    };
}
pub(crate) use head_columns;

impl Head {
    /// Whether commits can have led from this head to `later`. If not, the database has gone back in time.
    pub fn leads_to(&self, later: &Self) -> bool {
        self.created_at == later.created_at
            && self.version <= later.version
            && self.asks <= later.asks
            && (self.revision < later.revision
                || (self.revision, self.updated_at) == (later.revision, later.updated_at))
    }

    pub(crate) fn read(row: AnyRow) -> Result<Self> {
        let integer = |column: usize| row.try_get::<i64, _>(column);
        let now = integer(11)?;
        Ok(Self {
            id: integer(0)?,
            version: integer(1)? as u64,
            revision: integer(2)? as u64,
            paused: integer(3)? != 0,
            asks: integer(4)? as u64,
            fit_key: row.try_get::<Option<i64>, _>(5)?.map(i64::cast_unsigned),
            turn: Turn { holder: row.try_get(6)?, held: integer(7)? > now, wanted: integer(8)? > now },
            created_at: timestamp(integer(9)?),
            updated_at: timestamp(integer(10)?),
            now: timestamp(now),
        })
    }
}

impl Store {
    /// The study that has this name now.
    pub async fn head(&self, name: &str) -> Result<Option<Head>> {
        let select =
            concat!("SELECT ", head_columns!(), " FROM studies WHERE name = $1 AND deleted_at IS NULL");
        sqlx::query(select).bind(name).fetch_optional(&self.readers).await?.map(Head::read).transpose()
    }

    /// As [`head`](Self::head), and whether any of these idempotency keys had been used at that moment.
    pub async fn head_and_repeats(&self, name: &str, keys: &[&str]) -> Result<Option<(Head, bool)>> {
        let select = concat!(
            "SELECT ",
            head_columns!(),
            ", (SELECT count((SELECT 1 FROM replies WHERE study_id = studies.id AND idempotency_key = value ->> 0))
             FROM json_each($2)) AS repeats FROM studies WHERE name = $1 AND deleted_at IS NULL"
        );
        let select = sqlx::query(select).bind(name).bind(pack(keys.iter().map(|key| [key])));
        let Some(row) = select.fetch_optional(&self.readers).await? else { return Ok(None) };
        let repeats: i64 = row.try_get("repeats")?;
        Ok(Some((Head::read(row)?, repeats > 0)))
    }
}
