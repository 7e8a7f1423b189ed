//! The first trials of a study with several fidelities: a cheap design, then a few of its points at the
//! target, which show how the levels relate.

use super::ladder::{Ladder, Rung};
use crate::history::Record;
use crate::policy::design::design_size;
use crate::policy::{Batch, Choice};
use crate::space::Rng;

/// The cheap design is at least as large as the usual one. It grows to two points per parameter and two more, as far
/// as the cost of this many trials at the target allows.
const DESIGN_COST: f64 = 0.6;
/// This many of its points are repeated at the target.
const PROMOTED: usize = 2;
/// The second lies at least this share of the way down the ranking of the results.
const CONTRAST: f64 = 0.4;

impl Batch<'_> {
    pub(super) fn fidelity_opening(&self, ladder: &Ladder, rng: &mut Rng) -> Option<Choice> {
        let rung = self.opening_rung(ladder, rng)?;
        let affordable = (DESIGN_COST / rung.share) as usize;
        let wanted = affordable.min(2 + 2 * ladder.target.dimension()).max(design_size(ladder.target));
        if ladder.climbs.len() < wanted {
            let (settings, reason) = self.design_step(
                ladder.target,
                "The initial design, which spreads the first experiments out.",
                rng,
            )?;
            let point = ladder.offer(self, rung.level, &settings).map(|offer| offer.point);
            if let Some(point) = point {
                return Some(self.at_level(point, &reason));
            }
        }
        let pairs = ladder.at_target();
        if pairs >= PROMOTED && !(ladder.is_spurned() && self.design_reason(ladder.target).is_some()) {
            return self.twin(ladder, rung);
        }
        let space = self.optimizer.study.space();
        let mut results: Vec<(f64, &Record)> = (self.optimizer.history.results())
            .filter_map(|record| Some((self.first_gain(record)?, record)))
            .collect();
        results.sort_by(|a, b| b.0.total_cmp(&a.0));
        // The best result comes first, then a poorer one, for only a contrast can show a likeness. But for the best,
        // they go in the design's order: if the level proves useless, the target gets the design that it would have had.
        if pairs > 0 {
            let skipped = if pairs < PROMOTED { (results.len() as f64 * CONTRAST) as usize } else { 0 };
            results.drain(..skipped);
            results.sort_by_key(|(_, record)| record.number);
        }
        let point = (results.iter().map(|(_, record)| &record.point).chain(&self.pending))
            .map(|point| space.target().of(point))
            .find(|point| ladder.target.contains(point) && !self.is_taken(point))?;
        Some(self.at_level(point, "Settings tried at a cheaper level, to learn how the levels relate."))
    }

    /// While a level's worth is in doubt: the newest result at the target, repeated at that level.
    fn twin(&self, ladder: &Ladder, rung: &Rung) -> Option<Choice> {
        self.relations.iter().find(|relation| relation.level == rung.level && relation.is_open)?;
        let newest = self.evidence.results().rev().find(|record| ladder.target.contains(&record.point))?;
        self.first_gain(newest)?;
        let offer = ladder.offer(self, rung.level, &newest.point)?;
        Some(self.at_level(offer.point, "Settings tried at the target, to learn how the levels relate."))
    }

    /// Of the levels that cost about as little as any, the nearest to the target.
    fn opening_rung<'l>(&self, ladder: &'l Ladder, rng: &mut Rng) -> Option<&'l Rung<'l>> {
        let space = self.optimizer.study.space();
        let features = space.features([&ladder.target.sample(rng)]);
        let distance = |rung: &Rung| space.target().distance(&rung.level.row(features.row(0)));
        let cheap = ladder.rungs.iter().filter(|rung| rung.share <= 1.5 * ladder.rungs[0].share);
        cheap.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// How good a result is by the first outcome with a goal.
    fn first_gain(&self, record: &Record) -> Option<f64> {
        let mut outcomes = self.optimizer.study.outcomes().iter().enumerate();
        let (index, outcome) = outcomes.find(|(_, outcome)| outcome.goal.is_some())?;
        Some(outcome.gain().of(record.value(index)?))
    }
}
