//! Gives up on a database that has gone silent, as after a failover that closed no connection.
//!
//! The driver would wait for ever, and with it every request queued behind the call.

use std::time::Duration;

use crate::error::{Error, Result};

/// Well beyond the store's own waits for a connection and for a lock.
pub(crate) const SILENCE: Duration = Duration::from_secs(120);
/// For a transaction whose work grows with its input, such as an import.
pub(crate) const LONG_SILENCE: Duration = Duration::from_secs(1200);

pub(crate) async fn answered<T>(call: impl Future<Output = Result<T, impl Into<Error>>>) -> Result<T> {
    answered_within(SILENCE, call).await
}

pub(crate) async fn answered_within<T>(
    limit: Duration,
    call: impl Future<Output = Result<T, impl Into<Error>>>,
) -> Result<T> {
    let Ok(answer) = tokio::time::timeout(limit, call).await else {
        tracing::error!("the database did not answer within {limit:?}");
        return Err(Error::DatabaseAway);
    };
    answer.map_err(Into::into)
}
