//! Conversions between columns and values.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::AnyConnection;

use crate::Result;

pub(crate) fn timestamp(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or(Timestamp::MAX)
}

pub(crate) fn encode(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("documents have only text for keys")
}

pub(crate) fn decode<T: DeserializeOwned>(document: &str) -> Result<T> {
    Ok(serde_json::from_str(document)?)
}

/// Packs any number of rows into one parameter, which the statement unpacks with `json_each`.
pub(crate) fn pack<Row: Serialize>(rows: impl Iterator<Item = Row>) -> String {
    encode(&rows.collect::<Vec<_>>())
}

/// Rows to store, packed a batch at a time: PostgreSQL takes no more than 256 MiB of JSON in one value.
pub(crate) struct Batches<T> {
    items: std::vec::IntoIter<T>,
    /// An item's columns, as a JSON list.
    row: fn(T) -> String,
}

impl<T: Send + 'static> Batches<T> {
    const BYTES: usize = 4 << 20;

    pub(crate) fn new(items: Vec<T>, row: fn(T) -> String) -> Self {
        Self { items: items.into_iter(), row }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.items.as_slice().is_empty()
    }

    /// The next batch, as [`pack`] would give it.
    pub(crate) async fn take(&mut self) -> String {
        let (mut items, row) = (std::mem::take(&mut self.items), self.row);
        let (rest, batch) = crunch(items.len(), move || {
            let mut batch = String::from("[");
            while batch.len() < Self::BYTES
                && let Some(item) = items.next()
            {
                batch += if batch.len() > 1 { "," } else { "" };
                batch += &row(item);
            }
            (items, batch + "]")
        })
        .await;
        self.items = rest;
        batch
    }

    /// Runs a statement that takes a study's id and a batch, for each batch that is left.
    pub(crate) async fn execute(
        mut self,
        connection: &mut AnyConnection,
        statement: &'static str,
        study: i64,
    ) -> Result<()> {
        while !self.is_empty() {
            let batch = self.take().await;
            sqlx::query(statement).bind(study).bind(batch).execute(&mut *connection).await?;
        }
        Ok(())
    }
}

/// Runs work on `items` documents. Much of it would hold up other requests, so that gets its own thread.
pub(crate) async fn crunch<T: Send + 'static>(items: usize, work: impl FnOnce() -> T + Send + 'static) -> T {
    if items < 100 {
        return work();
    }
    match tokio::task::spawn_blocking(work).await {
        Ok(output) => output,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}
