//! The first trials of a study with several fidelities: a cheap design, then a few of its points at the
//! target, which show how the levels relate.

use super::ladder::{Ladder, Rung};
use crate::knob;
use crate::policy::{Batch, Choice};
use crate::space::{Point, Rng};

impl Batch<'_> {
    pub(super) fn fidelity_opening(&self, ladder: &Ladder, rng: &mut Rng) -> Option<Choice> {
        let rung = self.opening_rung(ladder, rng)?;
        let wanted = (knob("D0", 2.0) + knob("D1", 2.0) * ladder.target.dimension() as f64).min(knob("DCOST", 1.5) / rung.share);
        let wanted = wanted.clamp(3.0, 24.0) as usize;
        if ladder.climbs.len() < wanted {
            let (settings, reason) = self.design_step(ladder.target, "The initial design, which spreads the first experiments out.", rng)?;
            let point = ladder.offer(self, rung.level, &settings).map(|offer| offer.point);
            if let Some(point) = point {
                return Some(self.at_level(point, &reason));
            }
        }
        let pairs = ladder.at_target();
        (pairs < knob("PAIRS", 2.0) as usize).then_some(())?;
        let space = self.optimizer.study.space();
        let mut results: Vec<(f64, &Point)> = (self.optimizer.history.results())
            .filter_map(|record| Some((self.first_gain(record)?, &record.point)))
            .collect();
        results.sort_by(|a, b| b.0.total_cmp(&a.0));
        // The best result comes first, then poorer ones, for only a contrast can show a likeness.
        let skipped = (results.len() as f64 * knob("CONTRAST", 0.4) * pairs as f64) as usize;
        let tried = results.iter().skip(skipped.min(results.len().saturating_sub(1))).map(|(_, point)| *point).chain(&self.pending);
        let point = tried.map(|point| space.target().of(point)).find(|point| ladder.target.contains(point) && !self.is_taken(point))?;
        Some(self.at_level(point, "Settings tried at a cheaper level, to learn how the levels relate."))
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
    fn first_gain(&self, record: &crate::history::Record) -> Option<f64> {
        let mut outcomes = self.optimizer.study.outcomes().iter().enumerate();
        let (index, outcome) = outcomes.find(|(_, outcome)| outcome.goal.is_some())?;
        Some(outcome.gain().of(record.value(index)?))
    }
}
