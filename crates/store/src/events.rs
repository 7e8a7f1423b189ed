use asktell_api::Event;

use crate::rows::{Batches, crunch, decode, encode, pack};
use crate::{Result, Store};

impl Store {
    /// Revisions are given out under the study's lock, so no later commit can add an earlier one.
    pub async fn events(&self, study: i64, after: u64, limit: usize) -> Result<Vec<Event>> {
        let select =
            "SELECT document FROM events WHERE study_id = $1 AND revision > $2 ORDER BY revision LIMIT $3";
        let after = i64::try_from(after).unwrap_or(i64::MAX);
        let select = sqlx::query_scalar(select).bind(study).bind(after).bind(limit as i64);
        read(select.fetch_all(&self.readers).await?).await
    }

    /// The events that have these revisions, in no order.
    pub async fn events_at(&self, study: i64, revisions: &[u64]) -> Result<Vec<Event>> {
        let select = "SELECT document FROM events
            WHERE study_id = $1 AND revision IN (SELECT CAST(value ->> 0 AS BIGINT) FROM json_each($2))";
        let revisions = pack(revisions.iter().map(|revision| [revision]));
        read(sqlx::query_scalar(select).bind(study).bind(revisions).fetch_all(&self.readers).await?).await
    }

    /// Every event of the trials that were ever corrected, oldest first.
    pub async fn corrected_histories(&self, study: i64) -> Result<Vec<Event>> {
        let select = r#"SELECT document FROM events WHERE trial_id IN
            (SELECT trial_id FROM events WHERE study_id = $1 AND substr(document, 1, 60) LIKE '%"type":"corrected"%')
            ORDER BY revision"#;
        read(sqlx::query_scalar(select).bind(study).fetch_all(&self.readers).await?).await
    }

    /// Every event of one trial, oldest first.
    pub async fn history(&self, trial: i64) -> Result<Vec<Event>> {
        let select = "SELECT document FROM events WHERE trial_id = $1 ORDER BY revision";
        read(sqlx::query_scalar(select).bind(trial).fetch_all(&self.readers).await?).await
    }
}

async fn read(documents: Vec<String>) -> Result<Vec<Event>> {
    crunch(documents.len(), move || documents.iter().map(|document| decode(document)).collect()).await
}

pub(crate) fn batches(events: Vec<Event>) -> Batches<Event> {
    Batches::new(events, |event| {
        encode(&(event.revision, event.trial.as_ref().map(|trial| trial.id), encode(&event)))
    })
}

/// The statement that stores events, given the parameter that holds one of their [`batches`].
macro_rules! insert_events {
    ($rows:literal) => {
        concat!(
            "INSERT INTO events (study_id, revision, trial_id, document)
             SELECT $1, CAST(value ->> 0 AS BIGINT), CAST(value ->> 1 AS BIGINT), value ->> 2 FROM json_each(",
            $rows,
            ")"
        )
    };
}
pub(crate) use insert_events;
pub(crate) const INSERT: &str = insert_events!("$2");
