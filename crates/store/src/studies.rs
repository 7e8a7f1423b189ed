//! Creating, listing, deleting and restoring studies.

use asktell_api::{Event, EventType, StudyView, TrialState};
use sqlx::any::AnyRow;
use sqlx::{Any, AnyConnection, Row, Transaction};

use crate::rows::{decode, encode, pack, timestamp};
use crate::{Key, Reply, Result, Store, Version, events, replies};

pub enum Created {
    New(Box<StudyView>),
    /// A study with this name was created from the same definition.
    Same,
    NameTaken,
    /// The key was used before.
    Replayed(Reply),
}

/// The outcome of deleting or restoring.
pub enum Moved {
    Done(Box<StudyView>),
    NotFound,
    NameTaken,
    /// The key was used before.
    Replayed(Reply),
}

#[derive(Clone, Copy, Debug)]
pub struct Listing {
    /// List the deleted studies instead of the live ones.
    pub deleted: bool,
    /// Only ids above this.
    pub after: i64,
    pub limit: usize,
}

macro_rules! select_views {
    () => {
        "SELECT id, name, definition, candidate_count, paused, studies.version, revision, created_at, updated_at,
         deleted_at FROM studies JOIN versions ON study_id = id AND versions.version = studies.version "
    };
}

impl Store {
    /// `fingerprint` identifies the definition as the user gave it.
    pub async fn create(
        &self,
        version: Version,
        fingerprint: &str,
        actor: Option<&str>,
        key: Option<Key>,
    ) -> Result<Created> {
        let name = version.definition.name.clone();
        let version = version.encode().await;
        let mut transaction = self.begin().await?;
        let insert = "INSERT INTO studies (name, fingerprint, version, revision, created_at, updated_at)
            SELECT $1, $2, 1, 1, now, now FROM clock WHERE true ON CONFLICT DO NOTHING RETURNING id";
        let id = sqlx::query_scalar(insert)
            .bind(&name)
            .bind(fingerprint)
            .fetch_all(&mut *transaction)
            .await?
            .pop();
        // Only now, because the insert waits for a rival with the same key to commit.
        if let Some(reply) = replies::find_by_name(&mut transaction, &name, key.as_ref()).await? {
            return Ok(Created::Replayed(reply));
        }
        let Some(id) = id else {
            let select =
                "SELECT count(*) FROM studies WHERE name = $1 AND deleted_at IS NULL AND fingerprint = $2";
            let select = sqlx::query_scalar(select).bind(&name).bind(fingerprint);
            let same: i64 = select.fetch_one(&mut *transaction).await?;
            return Ok(if same > 0 { Created::Same } else { Created::NameTaken });
        };
        version.insert(&mut transaction, id, 1).await?;
        Ok(Created::New(conclude(transaction, id, EventType::Created, actor, key).await?))
    }

    /// Frees the name, and keeps everything else.
    pub async fn delete(&self, name: &str, actor: Option<&str>, key: Option<Key>) -> Result<Moved> {
        let mut transaction = self.begin().await?;
        let delete =
            "UPDATE studies SET deleted_at = (SELECT now FROM clock), updated_at = (SELECT now FROM clock),
            revision = revision + 1 WHERE name = $1 AND deleted_at IS NULL RETURNING id";
        let id = sqlx::query_scalar(delete).bind(name).fetch_all(&mut *transaction).await?.pop();
        Ok(match (replies::find_by_name(&mut transaction, name, key.as_ref()).await?, id) {
            (Some(reply), _) => Moved::Replayed(reply),
            (None, Some(id)) => Moved::Done(conclude(transaction, id, EventType::Deleted, actor, key).await?),
            (None, None) => Moved::NotFound,
        })
    }

    /// Brings back the deleted study with this name and id, by default the one deleted last.
    pub async fn restore(
        &self,
        name: &str,
        id: Option<i64>,
        actor: Option<&str>,
        key: Option<Key>,
    ) -> Result<Moved> {
        let mut transaction = self.begin().await?;
        let restore = "UPDATE studies SET deleted_at = NULL, updated_at = (SELECT now FROM clock),
            revision = revision + 1 WHERE deleted_at IS NOT NULL AND id = (SELECT id FROM studies
            WHERE name = $1 AND deleted_at IS NOT NULL AND id = COALESCE($2, id) ORDER BY deleted_at DESC, id DESC LIMIT 1)
            RETURNING id";
        let (id, refusal) =
            match sqlx::query_scalar(restore).bind(name).bind(id).fetch_all(&mut *transaction).await {
                Ok(mut ids) => (ids.pop(), Moved::NotFound),
                Err(sqlx::Error::Database(error)) if error.is_unique_violation() => {
                    transaction.rollback().await?;
                    transaction = self.begin().await?;
                    (None, Moved::NameTaken)
                }
                Err(error) => return Err(error.into()),
            };
        Ok(match (replies::find_by_name(&mut transaction, name, key.as_ref()).await?, id) {
            (Some(reply), _) => Moved::Replayed(reply),
            (None, Some(id)) => {
                Moved::Done(conclude(transaction, id, EventType::Restored, actor, key).await?)
            }
            (None, None) => refusal,
        })
    }

    /// Destroys the deleted studies that had this name, and counts them. With a key that was used before, it
    /// gives the first count and spares whatever has been deleted since.
    pub async fn purge(&self, name: &str, key: Option<Key>) -> Result<u64> {
        let mut transaction = self.begin().await?;
        let purge = "DELETE FROM studies WHERE name = $1 AND deleted_at IS NOT NULL RETURNING id";
        let ids: Vec<i64> = sqlx::query_scalar(purge).bind(name).fetch_all(&mut *transaction).await?;
        if let Some(key) = key
            && let Some(first) = replies::claim_for_purge(&mut transaction, name, key, ids.len()).await?
        {
            return decode(&first.document);
        }
        for id in &ids {
            for rest in ["DELETE FROM events WHERE study_id = $1", "DELETE FROM replies WHERE study_id = $1"]
            {
                sqlx::query(rest).bind(id).execute(&mut *transaction).await?;
            }
        }
        transaction.commit().await?;
        Ok(ids.len() as u64)
    }

    /// Only studies with one of these names, if any are given.
    pub async fn list(&self, listing: Listing, names: Option<&[String]>) -> Result<Vec<StudyView>> {
        let mut connection = self.readers.acquire().await?;
        let select = concat!(
            select_views!(),
            "WHERE (deleted_at IS NULL) = ($1 = 0) AND id > $2
             AND ($4 IS NULL OR name IN (SELECT value ->> 0 FROM json_each($4))) ORDER BY id LIMIT $3"
        );
        let select = sqlx::query(select)
            .bind(i64::from(listing.deleted))
            .bind(listing.after)
            .bind(listing.limit as i64)
            .bind(names.map(|names| pack(names.iter().map(|name| [name]))));
        let rows = select.fetch_all(&mut *connection).await?;
        views(&mut connection, rows).await
    }
}

/// Records the event and the reply of a change to the study's row, and commits.
pub(crate) async fn conclude(
    mut transaction: Transaction<'static, Any>,
    id: i64,
    kind: EventType,
    actor: Option<&str>,
    key: Option<Key>,
) -> Result<Box<StudyView>> {
    let row =
        sqlx::query(concat!(select_views!(), "WHERE id = $1")).bind(id).fetch_one(&mut *transaction).await?;
    let view = views(&mut transaction, vec![row]).await?.remove(0);
    let (revision, version, at, actor) =
        (view.revision, view.version, view.updated_at, actor.map(str::to_owned));
    let event = Event { revision, kind, at, actor, version, ..Event::default() };
    events::batches(vec![event]).execute(&mut transaction, events::INSERT, id).await?;
    let reply = key.map(|key| Reply { key, document: encode(&view) });
    replies::batches(Vec::from_iter(reply)).execute(&mut transaction, replies::INSERT, id).await?;
    transaction.commit().await?;
    Ok(Box::new(view))
}

/// The rows must be in the order of their ids.
async fn views(connection: &mut AnyConnection, rows: Vec<AnyRow>) -> Result<Vec<StudyView>> {
    let mut views = rows.iter().map(view).collect::<Result<Vec<_>>>()?;
    let count = "SELECT study_id, CASE WHEN lease_expires_at <= (SELECT now FROM clock) THEN 'expired' ELSE state END,
        count(*) FROM trials WHERE study_id IN (SELECT CAST(value ->> 0 AS BIGINT) FROM json_each($1))
        GROUP BY 1, 2 ORDER BY 1, 2";
    let ids = pack(views.iter().map(|view| [view.id]));
    let counts: Vec<(i64, String, i64)> = sqlx::query_as(count).bind(ids).fetch_all(connection).await?;
    for (id, state, count) in counts {
        let state: TrialState = serde_json::from_value(state.into())?;
        let index = views.partition_point(|view| view.id < id);
        views[index].states.insert(state, count as u64);
        views[index].trial_count += count as u64;
    }
    Ok(views)
}

fn view(row: &AnyRow) -> Result<StudyView> {
    let integer = |column: usize| row.try_get::<i64, _>(column);
    Ok(StudyView {
        id: integer(0)?,
        name: row.try_get(1)?,
        definition: decode(&row.try_get::<String, _>(2)?)?,
        candidate_count: row.try_get::<Option<i64>, _>(3)?.map(i64::cast_unsigned),
        paused: integer(4)? != 0,
        version: integer(5)? as u64,
        revision: integer(6)? as u64,
        created_at: timestamp(integer(7)?),
        updated_at: timestamp(integer(8)?),
        deleted_at: row.try_get::<Option<i64>, _>(9)?.map(timestamp),
        ..StudyView::default()
    })
}
