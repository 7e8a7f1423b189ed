//! Receives a request's body before its handler runs, within limits on size, time and memory.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

use crate::error::{Error, Result};

/// Definitions, imports and points to predict.
const LARGEST_BODY: usize = 64 << 20;
/// A whole study, with its history.
const LARGEST_EXPORT: usize = MEMORY;
/// An ask, or anything about one trial.
const LARGEST_SMALL_BODY: usize = 4 << 20;
/// What anybody may send, with no token.
const LARGEST_PUBLIC_BODY: usize = 4 << 10;
/// For all the bodies that a replica is receiving or working on.
const MEMORY: usize = 4 * LARGEST_BODY;
/// This much of each body is not counted, so that imports never crowd out a tell.
const UNCOUNTED: usize = 64 << 10;
const SLOWEST_BYTES_PER_SECOND: f64 = 8192.0;

#[derive(Clone)]
pub(crate) struct Receiver {
    patience: Duration,
    memory: Arc<Semaphore>,
}

pub(crate) async fn receive(State(receiver): State<Receiver>, request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let limit = limit(parts.extensions.get().map_or("", MatchedPath::as_str));
    match receiver.read(body, limit).await {
        Ok((bytes, _memory)) => next.run(Request::from_parts(parts, bytes.into())).await,
        Err(error) => ([(header::CONNECTION, HeaderValue::from_static("close"))], error).into_response(),
    }
}

fn limit(route: &str) -> usize {
    if crate::access::is_public(route) {
        LARGEST_PUBLIC_BODY
    } else if ["/ask", "/ask.csv", "/tell", "/heartbeat", "/trials/{id}"]
        .iter()
        .any(|end| route.ends_with(end))
    {
        LARGEST_SMALL_BODY
    } else if route.ends_with("/import") {
        LARGEST_EXPORT
    } else {
        LARGEST_BODY
    }
}

impl Receiver {
    pub(crate) fn new(patience: Duration) -> Self {
        Self { patience, memory: Arc::new(Semaphore::new(MEMORY)) }
    }

    async fn read(&self, body: Body, limit: usize) -> Result<(Vec<u8>, Vec<SemaphorePermit<'_>>)> {
        if body.size_hint().lower() > limit as u64 {
            return Err(Error::TooLarge(limit));
        }
        let (mut chunks, mut bytes, mut memory) = (body.into_data_stream(), Vec::new(), Vec::new());
        let started = Instant::now();
        loop {
            // A long pause fails, and so does a trickle.
            let earned = started + Duration::from_secs_f64(bytes.len() as f64 / SLOWEST_BYTES_PER_SECOND);
            let deadline = earned.min(Instant::now()) + self.patience;
            let Some(chunk) = timeout_at(deadline, chunks.next()).await.map_err(|_| Error::SlowBody)? else {
                return Ok((bytes, memory));
            };
            bytes.extend_from_slice(&chunk.map_err(|_| Error::BrokenBody)?);
            if bytes.len() > limit {
                return Err(Error::TooLarge(limit));
            }
            while bytes.len() > (memory.len() + 1) * UNCOUNTED {
                memory.push(self.memory.try_acquire_many(UNCOUNTED as u32).map_err(|_| Error::QueueFull)?);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn large_bodies_share_a_budget_that_small_ones_do_not_need() {
        let receiver =
            Receiver { patience: Duration::from_secs(600), memory: Semaphore::new(UNCOUNTED).into() };
        let read = |length| receiver.read(vec![0; length].into(), LARGEST_BODY);
        let first = read(2 * UNCOUNTED).await.unwrap();
        assert!(matches!(read(2 * UNCOUNTED).await, Err(Error::QueueFull)));
        assert!(read(UNCOUNTED).await.is_ok());
        drop(first);
        assert!(read(2 * UNCOUNTED).await.is_ok());
    }
}
