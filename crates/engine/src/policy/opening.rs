//! What a design can use before there is a model: related studies, and trials that did not work.

use super::{Batch, Choice};
use crate::space::vector::squared_distance;
use crate::space::{Point, Region, Rng};

/// One design point in this many comes from a related study. The others show whether it is one.
const BORROW_EVERY: u64 = 4;
/// A borrowed point keeps at least this far from every tried one.
const APART: f64 = 0.2;
const ALTERNATIVES: usize = 32;

impl Batch<'_> {
    /// A design point, bent by what is already known.
    pub(super) fn opening_step(&self, region: &Region, reason: &str, rng: &mut Rng) -> Option<Choice> {
        if let Some(borrowed) = self.borrowed_step(region, rng) {
            return Some(borrowed);
        }
        let (point, reason) = self.design_step(region, reason, rng)?;
        Some((self.safer(point, region, rng), reason))
    }

    /// Says which related studies the models learn from, if any.
    pub(super) fn lesson(&self) -> Option<String> {
        (!self.lenders.is_empty())
            .then(|| format!("The model also learns from {}.", self.lenders.join(" and ")))
    }

    fn borrowed_step(&self, region: &Region, rng: &mut Rng) -> Option<Choice> {
        let (optimizer, space) = (self.optimizer, self.optimizer.study.space());
        if !optimizer.uses_model()
            || !self.spent().is_multiple_of(BORROW_EVERY)
            || optimizer.can_judge_sources()
        {
            return None;
        }
        let turn = (self.spent() / BORROW_EVERY) as usize;
        let (name, source) = optimizer.sources.useful(&optimizer.study).cycle().nth(turn)?;
        let tried =
            space.features(optimizer.history.results().map(|record| &record.point).chain(&self.pending));
        let is_new = |point: &Point| {
            let features = space.features([point]);
            !self.is_taken(point)
                && tried.rows().all(|row| squared_distance(row, features.row(0)) > APART * APART)
        };
        let inside = |point: &Point| region.repair(point, rng);
        let point = source.leaders(&optimizer.study).into_iter().filter_map(inside).find(is_new)?;
        Some((point, format!("Settings that did well in {name}.")))
    }

    /// The point, or a random one if that is over twice as likely to work.
    fn safer(&self, point: Point, region: &Region, rng: &mut Rng) -> Point {
        let Some(feasibility) = self.settled.as_ref().and_then(|models| models.feasibility.as_ref()) else {
            return point;
        };
        let others = (0..ALTERNATIVES).map(|_| region.sample(rng)).filter(|other| !self.is_taken(other));
        let mut points: Vec<Point> = std::iter::once(point).chain(others).collect();
        let logs = feasibility.log_chance().values(&region.space().features(&points));
        let enough = logs.iter().copied().fold(f64::MIN, f64::max) - std::f64::consts::LN_2;
        points.swap_remove(logs.iter().position(|log| *log >= enough).unwrap_or(0))
    }
}
