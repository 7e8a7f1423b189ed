//! Keeping within `max_cost`.

use indexmap::IndexSet;

use super::{Batch, Choice};
use crate::funds::TOLERANCE;
use crate::space::{Point, Region, Rng};

/// Whether much is affordable is judged on this many random settings.
const PROBES: usize = 64;
/// If none of them is, the cheapest settings are sought from the faces of the region, in so many rounds of so many
/// moves. Each round halves their radius.
const FACE_CHANCE: f64 = 0.8;
const ROUNDS: i32 = 32;
const MOVES: usize = 12;

/// What the budget still allows at the target fidelity. Without that, a cheaper trial could never be confirmed.
pub(super) enum Means {
    Enough,
    /// So little that a search would miss it. These untried settings are affordable.
    Scarce(Vec<Point>),
    Spent,
}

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

    pub(super) fn means(&self, region: &Region) -> Means {
        if self.remaining() == Some(0) {
            return Means::Spent;
        }
        if self.funds().is_none() {
            return Means::Enough;
        }
        let are_too_dear = |points: &[Point]| {
            let mut untried = points.iter().filter(|point| !self.is_spoken_for(point)).peekable();
            untried.peek().is_some() && !untried.any(|point| self.affords(&[point]))
        };
        let (region, mut rng) = (region.at_target(), self.optimizer.study.rng("funds", 0));
        if let Some(listing) = region.listing() {
            return if are_too_dear(listing.points()) { Means::Spent } else { Means::Enough };
        }
        let probes: Vec<Point> = (0..PROBES).map(|_| region.sample(&mut rng)).collect();
        if !are_too_dear(&probes) {
            return Means::Enough;
        }
        Some(self.bargains(&region, probes))
            .filter(|found| !found.is_empty())
            .map_or(Means::Spent, Means::Scarce)
    }

    /// The affordable, untried settings that a descent in cost from `probes` comes across.
    fn bargains(&self, region: &Region, mut probes: Vec<Point>) -> Vec<Point> {
        let (rng, mut found) = (&mut self.optimizer.study.rng("bargains", self.number()), IndexSet::new());
        probes.extend((0..PROBES.div_ceil(region.burden())).map(|_| region.sample_faces(FACE_CHANCE, rng)));
        for round in 1..=ROUNDS {
            found.extend(probes.iter().filter(|point| !self.is_taken(point)).cloned());
            let priced = probes.drain(..).map(|point| (self.cost(&point), point));
            let (_, cheapest) = priced.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are probes");
            for _ in 0..MOVES.div_ceil(region.burden()) {
                probes.extend(region.perturb(&cheapest, 0.5f64.powi(round), rng));
                probes.extend(region.hop(&cheapest, rng));
            }
            probes.push(cheapest);
        }
        found.into_iter().collect()
    }

    /// The most promising of `points`, which is not empty.
    pub(super) fn frugal_step(&mut self, region: &Region, mut points: Vec<Point>, rng: &mut Rng) -> Choice {
        const NOTE: &str = "What is left of `max_cost` pays for only a few settings.";
        let is_modelled = self.design_reason(region).is_none();
        match is_modelled.then(|| self.modelled_step(region, Some(&points), rng)).flatten() {
            Some((point, reason)) => (point, format!("{reason} {NOTE}")),
            None => (points.swap_remove(0), NOTE.to_owned()),
        }
    }
}
