//! The studies that this replica holds in memory. Losing any of it loses nothing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedMappedMutexGuard, OwnedMutexGuard, watch};

use super::ask::Ask;
use super::fitting::Fits;
use super::queue::Queue;
use super::state::State;
use super::writer::Job;
use crate::locked;

pub(super) type StateGuard = OwnedMappedMutexGuard<Option<State>, State>;

/// A study in use.
pub(crate) struct Live {
    pub(super) id: i64,
    pub(super) name: String,
    /// Empty until the first load has finished.
    pub(super) state: Arc<tokio::sync::Mutex<Option<State>>>,
    pub(super) writes: Queue<Job>,
    pub(super) asks: Queue<Ask>,
    pub(super) fits: Fits,
    /// Fires after each commit by this replica.
    pub(super) committed: watch::Sender<()>,
}

impl Live {
    pub(super) async fn state(&self) -> StateGuard {
        let guard = self.state.clone().lock_owned().await;
        OwnedMutexGuard::map(guard, |state| state.as_mut().expect("a study is loaded before it is used"))
    }
}

pub(super) struct Cache {
    limit: usize,
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    entries: HashMap<String, Entry>,
    bytes: usize,
    clock: u64,
}

struct Entry {
    live: Arc<Live>,
    /// Zero until it is loaded.
    bytes: usize,
    used: u64,
}

impl Inner {
    fn touch(&mut self, name: &str) -> Option<&Entry> {
        self.clock += 1;
        let entry = self.entries.get_mut(name)?;
        entry.used = self.clock;
        Some(entry)
    }

    fn remove(&mut self, name: &str) -> Option<Entry> {
        self.entries.remove(name).inspect(|entry| self.bytes -= entry.bytes)
    }
}

impl Cache {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, inner: Mutex::default() }
    }

    /// The loaded study that had this name when it was last seen.
    pub(super) fn get(&self, name: &str) -> Option<Arc<Live>> {
        locked(&self.inner).touch(name).filter(|entry| entry.bytes > 0).map(|entry| entry.live.clone())
    }

    /// The study with this name and id, which may still have to be loaded.
    pub(super) fn entry(&self, name: &str, id: i64) -> Arc<Live> {
        let mut inner = locked(&self.inner);
        if let Some(entry) = inner.touch(name).filter(|entry| entry.live.id == id) {
            return entry.live.clone();
        }
        inner.remove(name);
        let live = Arc::new(Live {
            id,
            name: name.to_owned(),
            state: Arc::default(),
            writes: Queue::default(),
            asks: Queue::default(),
            fits: Fits::default(),
            committed: watch::Sender::default(),
        });
        let entry = Entry { live: live.clone(), bytes: 0, used: inner.clock };
        inner.entries.insert(name.to_owned(), entry);
        live
    }

    pub(super) fn bytes(&self) -> usize {
        locked(&self.inner).bytes
    }

    pub(super) fn forget(&self, name: &str) {
        // Bound to a name, so that a large study is freed after the lock is.
        let _entry = locked(&self.inner).remove(name);
    }

    /// Notes a study's size, and evicts the idle studies used longest ago until all fit.
    pub(super) fn resize(&self, live: &Live, bytes: usize) {
        let mut evicted = Vec::new();
        let mut inner = locked(&self.inner);
        // A study that was forgotten and found again has a new entry, which may not be loaded yet.
        let is_same = |entry: &&mut Entry| std::ptr::eq(&*entry.live, live);
        let Some(entry) = inner.entries.get_mut(&live.name).filter(is_same) else { return };
        let before = std::mem::replace(&mut entry.bytes, bytes);
        inner.bytes = inner.bytes - before + bytes;
        while inner.bytes > self.limit {
            let idle = inner.entries.values().filter(|entry| Arc::strong_count(&entry.live) == 1);
            let Some(name) = idle.min_by_key(|entry| entry.used).map(|entry| entry.live.name.clone()) else {
                break;
            };
            evicted.extend(inner.remove(&name));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evicts_the_idle_study_used_longest_ago() {
        let cache = Cache::new(100);
        let in_use = cache.entry("in use", 1);
        cache.resize(&in_use, 30);
        cache.resize(&cache.entry("recent", 2), 30);
        cache.resize(&cache.entry("old", 3), 30);
        cache.get("recent");
        cache.resize(&cache.entry("new", 4), 30);
        let kept = ["in use", "recent", "old", "new"].map(|name| cache.get(name).is_some());
        assert_eq!(kept, [true, true, false, true]);
    }

    #[test]
    fn a_forgotten_copy_does_not_pass_for_the_new_one() {
        let cache = Cache::new(100);
        let forgotten = cache.entry("study", 1);
        cache.forget("study");
        cache.entry("study", 1);
        cache.resize(&forgotten, 30);
        assert!(cache.get("study").is_none());
    }
}
