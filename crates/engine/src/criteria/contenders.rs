//! Points where the optimum may lie, for criteria that reason about a finite set.

use asktell_model::{Draws, Joint};
use indexmap::IndexSet;
use rand::RngExt;

use super::{Situation, ei, within_limits};
use crate::search::{Score, maximize};
use crate::space::{Point, Rng};

const UNIFORM_DRAWS: usize = 512;
/// The radius of each round of Metropolis steps.
const STEPS: [f64; 4] = [0.2, 0.1, 0.04, 0.015];
const NEAREST: f64 = 1e-3;
const FARTHEST: f64 = 0.2;

impl<'a> Situation<'a> {
    /// Log expected improvement, weighted by the chance of meeting the limits.
    pub(super) fn promise(&self, rng: &mut Rng) -> Vec<Box<dyn Score + 'a>> {
        let mut factors = within_limits(self.study, self.models);
        factors.extend(ei::prepare(self, rng).map(|criterion| criterion.score));
        factors
    }

    /// `count` points of the region, drawn in proportion to their expected improvement. Some may repeat.
    pub fn promising_points(&self, count: usize, rng: &mut Rng) -> Vec<Point> {
        let (space, mut promise) = (self.study.space(), self.promise(rng));
        let listing = self.region.listing().filter(|listing| listing.len() <= 8 * UNIFORM_DRAWS);
        let uniform: Vec<Point> = match &listing {
            Some(listing) => listing.points().to_vec(),
            None => (0..UNIFORM_DRAWS).map(|_| self.region.sample(rng)).collect(),
        };
        let logs = promise.values(&space.features(&uniform));
        let mut drawn: Vec<(Point, f64)> =
            resample(&logs, count, rng).map(|index| (uniform[index].clone(), logs[index])).collect();
        // Late in a study few uniform points land on the peaks, so the copies of those few are moved apart.
        for radius in STEPS.into_iter().filter(|_| listing.is_none()) {
            let moved: Vec<Point> = (drawn.iter())
                .map(|(point, _)| self.region.perturb(point, radius, rng).unwrap_or_else(|| point.clone()))
                .collect();
            let logs = promise.values(&space.features(&moved));
            for (current, proposed) in drawn.iter_mut().zip(moved.into_iter().zip(logs)) {
                if rng.random::<f64>().ln() < proposed.1 - current.1 {
                    *current = proposed;
                }
            }
        }
        drawn.into_iter().map(|(point, _)| point).collect()
    }

    /// Up to `count` distinct points that stand for the region when asking where the optimum is: the
    /// leader, the peak of expected improvement, points around the two, and promising ones.
    pub fn contenders(&self, count: usize, rng: &mut Rng) -> Vec<Point> {
        let starts = self.starts();
        let peak = maximize(&mut self.promise(rng), self.region, &starts, &|_| false, rng);
        let centres: Vec<Point> = starts.into_iter().take(1).chain(peak).collect();
        let mut points: IndexSet<Point> = centres.iter().cloned().collect();
        for centre in centres.iter().cycle().take(count / 4) {
            points.extend(self.region.perturb(
                centre,
                NEAREST * (FARTHEST / NEAREST).powf(rng.random()),
                rng,
            ));
        }
        points.extend(self.promising_points(count.saturating_sub(points.len()), rng));
        points.into_iter().collect()
    }

    /// `count` joint draws of the first objective at the joint's points. In each draw a point is
    /// ruled out as often as it is expected to break a limit; the first point never is.
    pub fn contest(&self, joint: &Joint, count: usize, rng: &mut Rng) -> Draws {
        let mut draws = joint.draws(count, rng);
        let log_chances = within_limits(self.study, self.models).values(joint.points());
        for draw in 0..count {
            // One number per draw, since neighbours tend to break a limit together.
            let needed = rng.random::<f64>().ln();
            for point in (1..log_chances.len()).filter(|point| log_chances[*point] < needed) {
                draws.rule_out(draw, point);
            }
        }
        draws
    }
}

/// Systematic resampling: `count` indices, each about as often as its weight deserves.
pub(crate) fn resample(
    log_weights: &[f64],
    count: usize,
    rng: &mut Rng,
) -> impl Iterator<Item = usize> + use<> {
    let top = log_weights.iter().copied().fold(f64::MIN, f64::max);
    let mut total = 0.0;
    let sums: Vec<f64> = (log_weights.iter())
        .map(|log| {
            total += (log - top).exp().max(0.0);
            total
        })
        .collect();
    let offset: f64 = rng.random();
    (0..count).map(move |index| {
        let position = total * (index as f64 + offset) / count as f64;
        sums.partition_point(|sum| *sum <= position).min(sums.len() - 1)
    })
}
