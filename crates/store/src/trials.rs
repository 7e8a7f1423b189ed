use std::sync::Arc;

use asktell_api::Trial;
use sqlx::{Any, AnyConnection, Executor};

use crate::rows::{crunch, decode, encode, pack};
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

pub(crate) async fn rows(trials: Vec<Arc<Trial>>) -> String {
    crunch(trials.len(), move || {
        pack(trials.iter().map(|trial| {
            let lease = trial.lease_expires_at.map(|time| time.as_millisecond());
            (trial.number, trial.revision, trial.state, lease, encode(trial), trial.id)
        }))
    })
    .await
}

/// The statement that stores changed trials, given the parameter that holds their [`rows`].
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

/// Returns the new ids in the order of the trials' numbers.
pub(crate) async fn insert(
    connection: &mut AnyConnection,
    study: i64,
    trials: Vec<Arc<Trial>>,
) -> Result<Vec<i64>> {
    if trials.is_empty() {
        return Ok(Vec::new());
    }
    let insert = "INSERT INTO trials (study_id, number, revision, state, lease_expires_at, document)
        SELECT $1, CAST(value ->> 0 AS BIGINT), CAST(value ->> 1 AS BIGINT), value ->> 2,
        CAST(value ->> 3 AS BIGINT), value ->> 4 FROM json_each($2) RETURNING number, id";
    let mut ids: Vec<(i64, i64)> =
        sqlx::query_as(insert).bind(study).bind(rows(trials).await).fetch_all(connection).await?;
    ids.sort_unstable();
    Ok(ids.into_iter().map(|(_, id)| id).collect())
}

pub(crate) async fn update(
    connection: &mut AnyConnection,
    study: i64,
    trials: Vec<Arc<Trial>>,
) -> Result<()> {
    if trials.is_empty() {
        return Ok(());
    }
    sqlx::query(update_trials!("$2")).bind(study).bind(rows(trials).await).execute(connection).await?;
    Ok(())
}
