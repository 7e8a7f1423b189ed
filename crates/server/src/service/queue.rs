use std::collections::VecDeque;
use std::sync::Mutex;

use crate::error::{Error, Result};
use crate::locked;

/// How many asks, and how many writes, may wait for one study.
const MOST_WAITING: usize = 4096;

/// Work for one study, served by at most one task, which exists only while there is work.
pub(super) struct Queue<T>(Mutex<Inner<T>>);

struct Inner<T> {
    items: VecDeque<T>,
    served: bool,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self(Mutex::new(Inner { items: VecDeque::new(), served: false }))
    }
}

impl<T> Queue<T> {
    /// Adds the items together, and says whether the caller must start the task that serves them.
    pub(super) fn push(&self, items: impl IntoIterator<Item = T>) -> Result<bool> {
        let mut inner = locked(&self.0);
        if inner.items.len() >= MOST_WAITING {
            return Err(Error::QueueFull);
        }
        inner.items.extend(items);
        Ok(!std::mem::replace(&mut inner.served, true))
    }

    pub(super) fn with<R>(&self, change: impl FnOnce(&mut VecDeque<T>) -> R) -> R {
        change(&mut locked(&self.0).items)
    }

    /// Once this says no, the task must end: the next push starts another.
    pub(super) fn has_work(&self) -> bool {
        let mut inner = locked(&self.0);
        inner.served = !inner.items.is_empty();
        inner.served
    }
}
