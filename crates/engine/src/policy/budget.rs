//! Keeping within `max_cost`.

use super::Batch;
use crate::funds::TOLERANCE;
use crate::space::{Point, Region};

/// Whether anything is affordable is judged on this many random settings.
const PROBES: usize = 64;

impl Batch<'_> {
    /// What is left of `max_cost`, once that can be counted.
    fn funds(&self) -> Option<f64> {
        let most = self.optimizer.study.definition().max_cost?;
        let costs = self.costs.as_ref().filter(|costs| costs.prices.have_unit())?;
        Some(most * (1.0 + TOLERANCE) - costs.spent - self.committed)
    }

    pub(super) fn cost(&self, point: &Point) -> f64 {
        self.costs.as_ref().map_or(0.0, |costs| costs.prices.of(point))
    }

    /// The budget allows all of these together.
    pub(super) fn affords(&self, points: &[&Point]) -> bool {
        self.remaining().is_none_or(|remaining| remaining >= points.len() as u64)
            && self.funds().is_none_or(|funds| {
                points.iter().map(|point| self.cost(point)).sum::<f64>() <= funds
                    || funds > 0.0 && self.is_first_at_target(points)
            })
    }

    /// This is the one trial that will show what the target costs. A guess at that must not end a study that has
    /// nothing to recommend.
    fn is_first_at_target(&self, points: &[&Point]) -> bool {
        let (study, target) = (&self.optimizer.study, self.optimizer.study.space().target());
        let billed = self.costs.iter().flat_map(|costs| &costs.bills).map(|(record, _)| &record.point);
        study.definition().cost.is_none()
            && matches!(points, [point] if target.holds(point))
            && !billed.chain(&self.chosen).any(|point| target.holds(point))
    }

    /// Nothing at the target fidelity is affordable. A cheaper trial could then never be confirmed.
    pub(super) fn is_out_of_funds(&self, region: &Region) -> bool {
        self.funds().is_some() && {
            let (region, mut rng) = (region.at_target(), self.optimizer.study.rng("funds", 0));
            let probes = region.listing().map_or_else(
                || (0..PROBES).map(|_| region.sample(&mut rng)).collect(),
                |listing| listing.points().to_vec(),
            );
            let mut untried = probes.iter().filter(|point| !self.is_spoken_for(point)).peekable();
            untried.peek().is_some() && !untried.any(|point| self.affords(&[point]))
        }
    }
}
