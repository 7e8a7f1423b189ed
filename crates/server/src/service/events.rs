//! Following a study. The events table is the truth; a commit on this replica only shortens the wait.

use std::sync::Arc;
use std::time::Duration;

use asktell_api::{Event, EventPage};
use tokio::time::Instant;

use super::Service;
use super::cache::Live;
use crate::deadline::answered;
use crate::error::{Error, Result};

/// How soon a follower sees a commit of another replica, or a lapsed lease.
const POLL: Duration = Duration::from_millis(250);

/// A place in one study's events. It stays with that study even if another takes its name.
pub(crate) struct Follower {
    service: Service,
    live: Arc<Live>,
    after: u64,
    /// The study is deleted or the server is stopping, so no more will come.
    ended: bool,
}

impl Service {
    pub(crate) async fn follow(&self, name: &str, after: u64) -> Result<Follower> {
        let live = self.open(name).await?;
        let revision = live.state().await.head.revision;
        if after > revision {
            let message =
                format!("the study is only at revision {revision}; if it was created anew, start from 0");
            return Err(Error::invalid("after", message));
        }
        Ok(Follower { service: self.clone(), live, after, ended: false })
    }
}

impl Follower {
    pub(crate) fn has_ended(&self) -> bool {
        self.ended
    }

    /// The next events, as soon as there are any. None come if there are none within `wait`.
    pub(crate) async fn next(&mut self, limit: usize, wait: Duration) -> Result<EventPage> {
        let deadline = Instant::now() + wait;
        let mut committed = self.live.committed.subscribe();
        loop {
            let events = self.read(limit).await?;
            if !events.is_empty() || self.ended || Instant::now() >= deadline {
                self.after = events.last().map_or(self.after, |event| event.revision);
                return Ok(EventPage { events, next: self.after });
            }
            tokio::select! {
                _ = committed.changed() => {}
                () = tokio::time::sleep_until(deadline.min(Instant::now() + POLL)) => {}
                () = self.service.stopping.cancelled() => {}
            }
        }
    }

    async fn read(&mut self, limit: usize) -> Result<Vec<Event>> {
        let (service, live) = (&self.service, &self.live);
        let head = answered(service.store.head(&live.name)).await?.filter(|head| head.id == live.id);
        let deleted = head.is_none();
        if let Some(head) = head {
            service.refresh(live, head).await?;
        }
        let events = match deleted || live.state().await.head.revision > self.after {
            true => answered(service.store.events(live.id, self.after, limit)).await?,
            false => Vec::new(),
        };
        self.ended = deleted && events.len() < limit || service.stopping.is_cancelled();
        Ok(events)
    }
}
