//! A replica's copy of the tokens, which is never trusted for longer than [`TOKEN_DELAY`].

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use asktell_store::{Digest, Store, Token};

use super::{Grant, Refusal};
use crate::deadline::answered_within;
use crate::error::{Error, Result};
use crate::locked;

/// The longest that a replica takes to learn of a revocation, or of the first token.
pub const TOKEN_DELAY: Duration = Duration::from_secs(1);
/// Every request waits for a read, so it is given up sooner than other calls.
const LONGEST_READ: Duration = Duration::from_secs(15);

pub(super) struct Keyring {
    store: Store,
    /// Whether everybody is let in for as long as there has been no token.
    may_be_open: bool,
    snapshot: Mutex<Snapshot>,
    /// Held during a read of the database. It keeps the latest failure, and when that came.
    reading: tokio::sync::Mutex<Option<(Instant, Error)>>,
}

#[derive(Clone, Default)]
struct Snapshot {
    /// Every change made before this moment is in it.
    as_of: Option<Instant>,
    changes: i64,
    live: Arc<HashMap<Digest, Arc<Token>>>,
}

impl Keyring {
    pub(super) fn new(store: Store, may_be_open: bool) -> Self {
        Self { store, may_be_open, snapshot: Mutex::default(), reading: tokio::sync::Mutex::default() }
    }

    pub(super) async fn grant(&self, secret: Option<&Digest>) -> Result<Grant> {
        let arrived = Instant::now();
        match self.judge(&self.snapshot(arrived, TOKEN_DELAY).await?, secret) {
            // It may have been made a moment ago.
            Err(Refusal::UnknownToken) => {
                Ok(self.judge(&self.snapshot(arrived, Duration::ZERO).await?, secret)?)
            }
            judged => Ok(judged?),
        }
    }

    /// The answer of the latest copy, however old, if there has been one.
    pub(super) fn last_grant(&self, secret: Option<&Digest>) -> Option<Grant> {
        let snapshot = locked(&self.snapshot).clone();
        snapshot.as_of.and_then(|_| self.judge(&snapshot, secret).ok())
    }

    fn judge(&self, snapshot: &Snapshot, secret: Option<&Digest>) -> Result<Grant, Refusal> {
        if self.may_be_open && snapshot.changes == 0 {
            return Ok(Grant::default());
        }
        let token = snapshot.live.get(secret.ok_or(Refusal::NoToken)?).ok_or(Refusal::UnknownToken)?;
        Ok(Grant(Some(token.clone())))
    }

    /// A copy from no more than `age` before `arrived`. Requests that wait together share one read.
    async fn snapshot(&self, arrived: Instant, age: Duration) -> Result<Snapshot> {
        let is_fresh = |snapshot: &Snapshot| snapshot.as_of.is_some_and(|as_of| as_of + age > arrived);
        let snapshot = locked(&self.snapshot).clone();
        if is_fresh(&snapshot) {
            return Ok(snapshot);
        }
        let mut failure = self.reading.lock().await;
        let snapshot = locked(&self.snapshot).clone();
        if is_fresh(&snapshot) {
            return Ok(snapshot);
        }
        if let Some((_, error)) = failure.as_ref().filter(|(at, _)| *at > arrived) {
            return Err(error.clone());
        }
        let snapshot = answered_within(LONGEST_READ, self.read(snapshot))
            .await
            .inspect_err(|error| *failure = Some((Instant::now(), error.clone())))?;
        *locked(&self.snapshot) = snapshot.clone();
        Ok(snapshot)
    }

    async fn read(&self, old: Snapshot) -> Result<Snapshot> {
        let as_of = Some(Instant::now());
        let changes = self.store.token_changes().await?;
        if changes == old.changes {
            return Ok(Snapshot { as_of, ..old });
        }
        let live = self.store.tokens().await?.into_iter().filter(|token| token.revoked_at.is_none());
        let live = live.map(|token| (token.digest.clone(), Arc::new(token))).collect();
        Ok(Snapshot { as_of, changes, live: Arc::new(live) })
    }
}
