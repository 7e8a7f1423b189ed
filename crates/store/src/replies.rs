//! Idempotency records: the first answer to each keyed write, stored in that write's own transaction.

use std::time::Duration;

use sha2::{Digest, Sha256};
use sqlx::{Any, AnyConnection, Executor};

use crate::rows::{Batches, encode, pack};
use crate::{Result, Store};

/// The answers to purges are kept under this id, which no study has.
const PURGES: i64 = 0;

/// An idempotency key, with a digest of the request that it came with.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub name: String,
    pub fingerprint: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub key: Key,
    /// The answer, as JSON.
    pub document: String,
}

impl Key {
    pub fn new(name: &str, request: &impl serde::Serialize) -> Self {
        Self { name: name.to_owned(), fingerprint: Self::fingerprint(request) }
    }

    /// The same for requests that differ only in the order of their fields.
    pub fn fingerprint(request: &impl serde::Serialize) -> String {
        let mut value = serde_json::to_value(request).expect("requests have only text for keys");
        value.sort_all_objects();
        Sha256::digest(encode(&value))[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Store {
    /// The answers already given under any of these keys.
    pub async fn replies(&self, study: i64, keys: &[&str]) -> Result<Vec<Reply>> {
        find(&self.readers, study, keys).await
    }

    /// Drops the answers that are older than any retry.
    pub async fn forget_replies(&self, age: Duration) -> Result<u64> {
        // A reader does the searching, and the deletions are small, so that tells never wait for long.
        let select = "SELECT study_id, idempotency_key FROM replies
            WHERE created_at <= (SELECT now FROM clock) - $1 LIMIT 100000";
        let delete = "DELETE FROM replies WHERE (study_id, idempotency_key) IN
            (SELECT CAST(value ->> 0 AS BIGINT), value ->> 1 FROM json_each($1))";
        let mut dropped = 0;
        loop {
            let old: Vec<(i64, String)> =
                sqlx::query_as(select).bind(age.as_millis() as i64).fetch_all(&self.readers).await?;
            if old.is_empty() {
                return Ok(dropped);
            }
            for keys in old.chunks(500) {
                dropped +=
                    sqlx::query(delete).bind(pack(keys.iter())).execute(&self.writers).await?.rows_affected();
            }
        }
    }
}

fn reply((name, fingerprint, document): (String, String, String)) -> Reply {
    Reply { key: Key { name, fingerprint }, document }
}

pub(crate) async fn find(
    executor: impl Executor<'_, Database = Any>,
    study: i64,
    keys: &[&str],
) -> Result<Vec<Reply>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    // Subqueries look each key up. Given a join, PostgreSQL reads all of the study's replies instead.
    let select = "SELECT wanted,
        (SELECT fingerprint FROM replies WHERE study_id = $1 AND idempotency_key = wanted),
        (SELECT document FROM replies WHERE study_id = $1 AND idempotency_key = wanted)
        FROM (SELECT value ->> 0 AS wanted FROM json_each($2)) AS keys
        WHERE (SELECT 1 FROM replies WHERE study_id = $1 AND idempotency_key = wanted) IS NOT NULL";
    let keys = pack(keys.iter().map(|key| [key]));
    Ok(sqlx::query_as(select)
        .bind(study)
        .bind(keys)
        .fetch_all(executor)
        .await?
        .into_iter()
        .map(reply)
        .collect())
}

/// Looks through every study that has or had this name, since creating and deleting change which one has it.
pub(crate) async fn find_by_name(
    connection: &mut AnyConnection,
    name: &str,
    key: Option<&Key>,
) -> Result<Option<Reply>> {
    let Some(key) = key else { return Ok(None) };
    let select = "SELECT idempotency_key, fingerprint, document FROM replies WHERE idempotency_key = $2
        AND study_id IN (SELECT id FROM studies WHERE name = $1 AND deleted_at IS NULL
            UNION ALL SELECT id FROM studies WHERE name = $1 AND deleted_at IS NOT NULL)
        ORDER BY study_id DESC LIMIT 1";
    Ok(sqlx::query_as(select).bind(name).bind(&key.name).fetch_optional(connection).await?.map(reply))
}

/// Stores the answer to a purge, or gives the one that its key already has. It waits for a rival with the same key.
pub(crate) async fn claim_for_purge(
    connection: &mut AnyConnection,
    name: &str,
    key: Key,
    purged: usize,
) -> Result<Option<Reply>> {
    // A study's name has no slash.
    let scoped = format!("{name}/{}", key.name);
    let insert = "INSERT INTO replies (study_id, idempotency_key, fingerprint, document, created_at)
        SELECT $1, $2, $3, $4, now FROM clock WHERE true ON CONFLICT DO NOTHING";
    let insert =
        sqlx::query(insert).bind(PURGES).bind(&scoped).bind(key.fingerprint).bind(purged.to_string());
    if insert.execute(&mut *connection).await?.rows_affected() == 1 {
        return Ok(None);
    }
    Ok(find(connection, PURGES, &[&scoped]).await?.pop())
}

pub(crate) fn batches(replies: Vec<Reply>) -> Batches<Reply> {
    Batches::new(replies, |reply| encode(&(reply.key.name, reply.key.fingerprint, reply.document)))
}

/// The statement that stores replies, given the parameter that holds one of their [`batches`].
macro_rules! insert_replies {
    ($rows:literal) => {
        concat!(
            "INSERT INTO replies (study_id, idempotency_key, fingerprint, document, created_at)
             SELECT $1, value ->> 0, value ->> 1, value ->> 2, (SELECT now FROM clock) FROM json_each(",
            $rows,
            ")"
        )
    };
}
pub(crate) use insert_replies;
pub(crate) const INSERT: &str = insert_replies!("$2");
