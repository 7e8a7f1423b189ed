//! Conversions between columns and values.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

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
