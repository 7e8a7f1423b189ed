//! The one way to change a study: lock it, catch up, commit. Only megabytes of changes take more statements.

use std::sync::Arc;
use std::time::Duration;

use asktell_api::{Event, Trial};
use sqlx::{Any, Transaction};

use crate::connect::Dialect;
use crate::events::insert_events;
use crate::head::head_columns;
use crate::replies::insert_replies;
use crate::trials::update_trials;
use crate::{FitSlot, Head, Reply, Result, Store, StoredFit, Version, events, fits, replies, trials};

macro_rules! update_study {
    () => {
        "UPDATE studies SET revision = $2, version = $3, paused = $4, asks = $5, fit_key = $6, updated_at = $7,
         turn_holder = COALESCE($8, turn_holder), turn_until = CASE WHEN $8 IS NULL THEN turn_until ELSE 0 END
         WHERE id = $1"
    };
}

/// Round trips under the lock limit a study's rate of writes, and PostgreSQL can take four statements as one.
const WRITE_AT_ONCE: &str = concat!(
    "WITH changed AS (",
    update_trials!("$9"),
    "), logged AS (",
    insert_events!("$10"),
    "), answered AS (",
    insert_replies!("$11"),
    ") ",
    update_study!()
);

/// A transaction that holds a study's lock. Dropping it undoes everything.
pub struct StudyLock {
    transaction: Transaction<'static, Any>,
    dialect: Dialect,
    head: Head,
}

/// What a group of operations changed.
pub struct Commit {
    /// The locked head, with the new `revision`, `version`, `paused`, `asks` and `fit_key`.
    pub head: Head,
    /// Trials that were already stored, each once.
    pub changed: Vec<Arc<Trial>>,
    pub events: Vec<Event>,
    pub replies: Vec<Reply>,
    pub version: Option<Version>,
    pub fit: Option<StoredFit>,
    /// The replica whose asks these are. Its turn ends.
    pub asker: Option<i64>,
}

impl Commit {
    pub fn of(head: Head) -> Self {
        Self { head, changed: vec![], events: vec![], replies: vec![], version: None, fit: None, asker: None }
    }
}

impl Store {
    /// Waits for the study's lock. There is none for a deleted study.
    pub async fn lock(&self, study: i64) -> Result<Option<StudyLock>> {
        let mut transaction = self.begin().await?;
        let lock = concat!(
            "UPDATE studies SET revision = revision WHERE id = $1 AND deleted_at IS NULL RETURNING ",
            head_columns!()
        );
        let row = sqlx::query(lock).bind(study).fetch_all(&mut *transaction).await?.pop();
        Ok(row.map(Head::read).transpose()?.map(|head| StudyLock {
            transaction,
            dialect: self.dialect,
            head,
        }))
    }
}

impl StudyLock {
    pub fn head(&self) -> &Head {
        &self.head
    }

    /// Lets the holder compute for this long between statements before the database takes it for dead.
    pub async fn allow_pauses(&mut self, longest: Duration) -> Result<()> {
        if self.dialect == Dialect::Postgres {
            let set = sqlx::query("SELECT set_config('idle_in_transaction_session_timeout', $1, true)");
            set.bind(longest.as_millis().to_string()).execute(&mut *self.transaction).await?;
        }
        Ok(())
    }

    /// The trials that changed after `revision`, by number.
    pub async fn trials_since(&mut self, revision: u64) -> Result<Vec<Trial>> {
        if revision >= self.head.revision {
            return Ok(Vec::new());
        }
        trials::since(&mut *self.transaction, self.head.id, revision).await
    }

    /// The answers already given under any of these keys.
    pub async fn replies(&mut self, keys: &[&str]) -> Result<Vec<Reply>> {
        replies::find(&mut *self.transaction, self.head.id, keys).await
    }

    /// Stores new trials, and returns their ids in the order of their numbers.
    pub async fn add(&mut self, new: Vec<Arc<Trial>>) -> Result<Vec<i64>> {
        trials::insert(&mut self.transaction, self.head.id, new).await
    }

    /// When this returns, all of it is on disk.
    pub async fn commit(mut self, commit: Commit) -> Result<()> {
        let (study, head, connection) = (self.head.id, commit.head, &mut *self.transaction);
        if let Some(version) = commit.version {
            version.encode().await.insert(connection, study, head.version).await?;
        }
        if let Some(fit) = commit.fit {
            fits::save(&mut *connection, study, FitSlot::Used, fit).await?;
        }
        let at_once = self.dialect == Dialect::Postgres;
        let mut update = sqlx::query(if at_once { WRITE_AT_ONCE } else { update_study!() })
            .bind(study)
            .bind(head.revision as i64)
            .bind(head.version as i64)
            .bind(i64::from(head.paused))
            .bind(head.asks as i64)
            .bind(head.fit_key.map(u64::cast_signed))
            .bind(head.updated_at.as_millisecond())
            .bind(commit.asker);
        let (mut changed, mut logged, mut answered) = (
            trials::batches(commit.changed),
            events::batches(commit.events),
            replies::batches(commit.replies),
        );
        if at_once {
            update = update.bind(changed.take().await).bind(logged.take().await).bind(answered.take().await);
        }
        changed.execute(connection, trials::UPDATE, study).await?;
        logged.execute(connection, events::INSERT, study).await?;
        answered.execute(connection, replies::INSERT, study).await?;
        update.execute(connection).await?;
        Ok(self.transaction.commit().await?)
    }
}
