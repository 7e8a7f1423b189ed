//! Keeps the features of architectures centred on the networks that have been tried.
//!
//! The landmarks are a function of the results alone, so it makes no difference in which order trials were
//! recorded, or on which replica.

use std::sync::Arc;

use crate::Optimizer;
use crate::fit::{Horizon, checkpoint};
use crate::history::Record;

/// The landmarks stay as they are from this many results on, as moving them measures every trial anew.
const MOST_FOLLOWED: usize = 1000;

impl Optimizer {
    /// Moves the landmarks if the results call for it. That happens at checkpoints, which refit anyway.
    pub(crate) fn follow_results(&mut self) {
        if !self.study.space().is_open_ended() {
            return;
        }
        let followed = checkpoint(self.history.results().len().min(MOST_FOLLOWED), Horizon::Now);
        let points: Vec<_> = self.history.results().take(followed).map(|record| &record.point).collect();
        let Some(space) = self.study.space().charted(points.iter().rev().copied()) else { return };
        let recoded = |record: &Record| {
            let mut record = record.clone();
            space.encode(&record.point, &mut record.features);
            record
        };
        let records: Vec<Record> = self.history.records().map(recoded).collect();
        records.into_iter().for_each(|record| self.history.rewrite(record));
        self.sources.rewrite(recoded);
        self.study = Arc::new(self.study.with_space(space));
    }
}
