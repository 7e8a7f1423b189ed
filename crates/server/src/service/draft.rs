//! The changes that a group of operations makes to a locked study. Nothing here touches the cache or the database.

use std::collections::BTreeMap;
use std::sync::Arc;

use asktell_api::{Event, EventType, Trial};
use asktell_store::{Commit, Head};
use jiff::Timestamp;

use super::state::{Counts, State};
use crate::error::{Error, Result};
use crate::transition::{self, Change};

/// The study as an operation sees it: with every commit, and the operations before it in its group.
pub(crate) struct Draft<'a> {
    pub(super) state: &'a State,
    pub(super) commit: Commit,
    pub(super) counts: Counts,
    pub(super) actor: Option<String>,
    /// By number.
    pub(super) changed: BTreeMap<u64, Arc<Trial>>,
    /// What each change replaced in `changed`.
    undo: Vec<(u64, Option<Arc<Trial>>)>,
}

/// A point to which a draft can be taken back.
pub(crate) struct Mark {
    head: Head,
    counts: Counts,
    changes: usize,
    events: usize,
}

impl<'a> Draft<'a> {
    pub(super) fn new(state: &'a State, head: Head) -> Result<Self> {
        let (commit, counts) = (Commit::of(head), state.counts.clone());
        let mut draft =
            Self { state, commit, counts, actor: None, changed: BTreeMap::new(), undo: Vec::new() };
        for trial in state.lapsed(draft.now()) {
            let expired = draft.apply(trial, Change::Expire)?;
            draft.put(expired, Some(EventType::Expired));
        }
        Ok(draft)
    }

    /// The database's clock when the lock was taken.
    pub(crate) fn now(&self) -> Timestamp {
        self.commit.head.now
    }

    pub(crate) fn trial(&self, number: u64) -> Option<&Arc<Trial>> {
        self.changed.get(&number).or_else(|| self.state.trial(number))
    }

    /// `path` is where the request gave the id.
    pub(crate) fn trial_with_id(&self, path: &str, id: i64) -> Result<Arc<Trial>> {
        let trial = self.state.trial_with_id(id).and_then(|stored| self.trial(stored.number));
        trial.cloned().ok_or_else(|| Error::no_trial(path, id))
    }

    /// Every trial, by number. Those added in this draft have no id yet.
    pub(crate) fn trials(&self) -> impl Iterator<Item = &Arc<Trial>> {
        (1..=self.last_number()).filter_map(|number| self.trial(number))
    }

    fn last_number(&self) -> u64 {
        self.changed.keys().next_back().copied().unwrap_or(0).max(self.state.trials.len() as u64)
    }

    pub(crate) fn apply(&self, trial: &Trial, change: Change) -> Result<Trial> {
        transition::apply(self.state.plan.rules(self.now()), trial, change)
    }

    /// Stores a changed trial, or a new one if its number is 0. An unchanged one leaves no trace.
    pub(crate) fn put(&mut self, mut trial: Trial, event: Option<EventType>) -> Trial {
        let before = self.trial(trial.number).cloned();
        if before.as_ref().is_some_and(|before| **before == trial) {
            return trial;
        }
        self.counts.shift(&self.state.plan.study, before.as_deref(), &trial);
        if trial.number == 0 {
            (trial.number, trial.created_at) = (self.last_number() + 1, self.now());
        }
        (trial.revision, trial.updated_at) = (self.advance(), self.now());
        if let Some(kind) = event {
            // With every step in every event, the history would grow with the square of the steps.
            let progress = std::mem::take(&mut trial.progress);
            self.log(kind, Some(trial.clone()));
            trial.progress = progress;
        }
        self.undo.push((trial.number, self.changed.insert(trial.number, Arc::new(trial.clone()))));
        trial
    }

    /// Stores a corrected trial, with the reason for its history.
    pub(super) fn correct(&mut self, trial: Trial, reason: Option<&str>) -> Trial {
        let mark = self.mark();
        let trial = self.put(trial, Some(EventType::Corrected));
        if let Some(event) = self.event_since(&mark) {
            event.reason = reason.map(str::to_owned);
        }
        trial
    }

    /// Records a change to the study itself.
    pub(super) fn announce(&mut self, kind: EventType) {
        self.advance();
        self.log(kind, None);
    }

    /// The event of the latest `put`, if that changed anything since the mark.
    pub(super) fn event_since(&mut self, mark: &Mark) -> Option<&mut Event> {
        self.commit.events[mark.events..].last_mut()
    }

    fn advance(&mut self) -> u64 {
        let head = &mut self.commit.head;
        (head.revision, head.updated_at) = (head.revision + 1, head.now);
        head.revision
    }

    fn log(&mut self, kind: EventType, trial: Option<Trial>) {
        let Head { revision, version, now: at, .. } = self.commit.head;
        let actor = self.actor.clone();
        self.commit.events.push(Event { revision, kind, at, actor, version, trial, ..Event::default() });
    }

    pub(crate) fn mark(&self) -> Mark {
        let (head, counts) = (self.commit.head.clone(), self.counts.clone());
        Mark { head, counts, changes: self.undo.len(), events: self.commit.events.len() }
    }

    pub(crate) fn roll_back(&mut self, mark: Mark) {
        for (number, replaced) in self.undo.drain(mark.changes..).rev() {
            match replaced {
                Some(trial) => self.changed.insert(number, trial),
                None => self.changed.remove(&number),
            };
        }
        self.commit.events.truncate(mark.events);
        (self.commit.head, self.counts) = (mark.head, mark.counts);
    }
}
