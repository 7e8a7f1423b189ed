//! Replicas take turns to ask, oldest waiter first. A turn only saves wasted work: commits check for themselves.

use jiff::Timestamp;

use crate::{Result, Store};

/// How long a turn lasts unless it is renewed.
pub const TURN_MILLISECONDS: i64 = 3000;
/// How long a waiter keeps its place unless it tries again.
const PLACE_MILLISECONDS: i64 = 500;

impl Store {
    /// Takes the turn if it is free and nobody has waited since before `since`; otherwise queues for it.
    pub async fn take_turn(&self, study: i64, replica: i64, since: Timestamp) -> Result<bool> {
        let take =
            "UPDATE studies SET turn_holder = $2, turn_until = (SELECT now FROM clock) + $4, queued_until = 0
            WHERE id = $1 AND (turn_until <= (SELECT now FROM clock) OR turn_holder = $2)
            AND (queued_until <= (SELECT now FROM clock) OR queued_since >= $3)";
        let since = since.as_millisecond();
        let take = sqlx::query(take).bind(study).bind(replica).bind(since).bind(TURN_MILLISECONDS);
        if take.execute(&self.writers).await?.rows_affected() == 1 {
            return Ok(true);
        }
        // The place is renewed at half time, so that most attempts write nothing.
        let queue = "UPDATE studies SET queued_since = $2, queued_until = (SELECT now FROM clock) + $3
            WHERE id = $1 AND (queued_until <= (SELECT now FROM clock) OR queued_since > $2
            OR (queued_since = $2 AND queued_until <= (SELECT now FROM clock) + $3 / 2))";
        sqlx::query(queue).bind(study).bind(since).bind(PLACE_MILLISECONDS).execute(&self.writers).await?;
        Ok(false)
    }

    /// Makes the replica's turn last for this long from now. Zero gives it up.
    pub async fn keep_turn(&self, study: i64, replica: i64, milliseconds: i64) -> Result<()> {
        let keep =
            "UPDATE studies SET turn_until = (SELECT now FROM clock) + $3 WHERE id = $1 AND turn_holder = $2";
        sqlx::query(keep).bind(study).bind(replica).bind(milliseconds).execute(&self.writers).await?;
        Ok(())
    }
}
