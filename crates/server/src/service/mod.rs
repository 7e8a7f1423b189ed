//! What the service does, apart from how it is called. Routes and pages are thin layers over [`Service`].
//!
//! The database is the truth. Each replica caches the studies in use (`cache`, `state`) and catches up by
//! revision (`load`). Every write is a closure over a `draft`, committed in groups by the `writer`.

mod ask;
mod cache;
mod draft;
mod edit;
mod events;
mod fitting;
mod load;
mod queue;
mod receipt;
mod results;
mod state;
mod studies;
mod tables;
#[cfg(test)]
mod tests;
mod transfer;
mod trials;
mod turn;
mod writer;

use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use asktell_store::{Key, Reply, Store};
use futures_util::FutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::cache::Cache;
pub(crate) use self::tables::Upload;
pub(crate) use self::trials::TrialFilter;
use crate::access::Grant;
use crate::deadline::answered;
use crate::error::{Error, Result};
use crate::pool::Pool;
use crate::{Config, Role};

/// One replica. Clones share it.
#[derive(Clone)]
pub(crate) struct Service(Arc<Replica>);

pub(crate) struct Replica {
    pub(crate) store: Store,
    /// Cancelled when the server begins to shut down, so that whatever only waits can end.
    pub(crate) stopping: CancellationToken,
    pool: Pool,
    cache: Cache,
    role: Role,
    /// Tells this replica from the others when they take turns.
    id: i64,
    /// The commits under way, which a shutdown waits for.
    commits: TaskTracker,
}

impl Deref for Service {
    type Target = Replica;

    fn deref(&self) -> &Replica {
        &self.0
    }
}

impl Service {
    pub(crate) fn new(store: Store, config: &Config) -> std::io::Result<Self> {
        let prefetchers = if config.role == Role::Fit { config.threads } else { config.threads / 2 };
        Ok(Self(Arc::new(Replica {
            store,
            stopping: CancellationToken::new(),
            pool: Pool::new(config.threads, prefetchers)?,
            cache: Cache::new(config.cache_bytes),
            role: config.role,
            id: rand::random(),
            commits: TaskTracker::new(),
        })))
    }

    /// How many computations are running, and how many wait.
    pub(crate) fn jobs(&self) -> (usize, usize) {
        self.pool.load()
    }

    pub(crate) fn cache_bytes(&self) -> usize {
        self.cache.bytes()
    }

    /// A retry must get its first answer, even if an edit has since made the request invalid.
    async fn first_answer<T: DeserializeOwned>(&self, study: i64, key: Option<&Key>) -> Result<Option<T>> {
        let Some(key) = key else { return Ok(None) };
        let reply = answered(self.store.replies(study, &[&key.name])).await?.pop();
        reply.map(|reply| replay(&reply, Some(key))).transpose()
    }

    /// Lets the commits under way finish, then disconnects.
    pub(crate) async fn close(&self) {
        self.commits.close();
        self.commits.wait().await;
        self.store.close().await;
    }
}

/// Who makes a write, and under which idempotency key.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caller {
    pub(crate) actor: Option<String>,
    pub(crate) key: Option<String>,
    pub(crate) grant: Grant,
}

impl Caller {
    /// Binds the caller's key, if any, to an operation and its request.
    pub(crate) fn key(&self, operation: &str, request: &impl Serialize) -> Option<Key> {
        self.key.as_ref().map(|name| Key::new(name, &(operation, request)))
    }
}

/// A task that serves a queue must outlive a panic, or the study would never be served again.
async fn unless_panic<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or(Err(Error::Internal))
}

/// The first answer to a request that has come again.
fn replay<T: DeserializeOwned>(reply: &Reply, key: Option<&Key>) -> Result<T> {
    if Some(&reply.key) != key {
        return Err(Error::KeyReused);
    }
    Ok(serde_json::from_str(&reply.document).map_err(asktell_store::StoreError::from)?)
}
