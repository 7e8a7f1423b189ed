use std::sync::Arc;

use asktell_api::Trial;
use sqlx::{Any, AnyConnection, Executor};

use crate::rows::{Batches, crunch, decode, encode};
use crate::{Result, Store};

impl Store {
    /// The trials that changed after `revision`, as they are now, by number.
    pub async fn trials_since(&self, study: i64, revision: u64) -> Result<Vec<Trial>> {
        since(&self.readers, study, revision).await
    }
}

pub(crate) async fn since(
    executor: impl Executor<'_, Database = Any>,
    study: i64,
    revision: u64,
) -> Result<Vec<Trial>> {
    let select = "SELECT id, document FROM trials WHERE study_id = $1 AND revision > $2";
    let rows: Vec<(i64, String)> =
        sqlx::query_as(select).bind(study).bind(revision as i64).fetch_all(executor).await?;
    crunch(rows.len(), move || {
        // A trial's first document is written before the database gives it an id.
        let trials = rows.into_iter().map(|(id, document)| Ok(Trial { id, ..decode(&document)? }));
        let mut trials = trials.collect::<Result<Vec<_>>>()?;
        trials.sort_unstable_by_key(|trial| trial.number);
        Ok(trials)
    })
    .await
}

pub(crate) fn batches(trials: Vec<Arc<Trial>>) -> Batches<Arc<Trial>> {
    Batches::new(trials, |trial| {
        let lease = trial.lease_expires_at.map(|time| time.as_millisecond());
        encode(&(trial.number, trial.revision, trial.state, lease, encode(&trial), trial.id))
    })
}

/// The statement that stores changed trials, given the parameter that holds one of their [`batches`].
// An upsert always goes by the primary key, where `UPDATE ... FROM` leaves the join to the planner.
macro_rules! update_trials {
    ($rows:literal) => {
        concat!(
            "INSERT INTO trials (study_id, number, revision, state, lease_expires_at, document, id)
             SELECT $1, CAST(value ->> 0 AS BIGINT), CAST(value ->> 1 AS BIGINT), value ->> 2,
             CAST(value ->> 3 AS BIGINT), value ->> 4, CAST(value ->> 5 AS BIGINT) FROM json_each(",
            $rows,
            ") WHERE true ON CONFLICT (id) DO UPDATE SET revision = excluded.revision,
             state = excluded.state, lease_expires_at = excluded.lease_expires_at, document = excluded.document"
        )
    };
}
pub(crate) use update_trials;
pub(crate) const UPDATE: &str = update_trials!("$2");

/// Returns the new ids in the order of the trials' numbers.
pub(crate) async fn insert(
    connection: &mut AnyConnection,
    study: i64,
    trials: Vec<Arc<Trial>>,
) -> Result<Vec<i64>> {
    let insert = "INSERT INTO trials (study_id, number, revision, state, lease_expires_at, document)
        SELECT $1, CAST(value ->> 0 AS BIGINT), CAST(value ->> 1 AS BIGINT), value ->> 2,
        CAST(value ->> 3 AS BIGINT), value ->> 4 FROM json_each($2) RETURNING number, id";
    let (mut batches, mut ids) = (batches(trials), Vec::<(i64, i64)>::new());
    while !batches.is_empty() {
        let insert = sqlx::query_as::<_, (i64, i64)>(insert).bind(study).bind(batches.take().await);
        ids.extend(insert.fetch_all(&mut *connection).await?);
    }
    ids.sort_unstable();
    Ok(ids.into_iter().map(|(_, id)| id).collect())
}
