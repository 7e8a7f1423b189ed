//! Maximizing any score over any region.

mod ascent;
mod listed;
mod score;
#[cfg(test)]
mod tests;

use asktell_model::{Lbfgs, Stop};
use rand::RngExt;
use rand::seq::SliceRandom;

pub(crate) use score::Score;

use crate::space::{Point, Region, Rng, Slide};

const GLOBAL_SAMPLES: f64 = 256.0;
const LOCAL_SAMPLES: f64 = 128.0;
const GLOBAL_CLIMBS: f64 = 3.0;
const LOCAL_CLIMBS: f64 = 3.0;
const CLIMB_EVALUATIONS: f64 = 40.0;
const CLIMB_GAIN: f64 = 1e-3;
/// Samples near a start lie between these distances from it, evenly in the logarithm.
const NEAREST: f64 = 1e-3;
const FARTHEST: f64 = 0.3;
const DISCRETE_ROUNDS: usize = 12;
/// A grid with at least this many levels is climbed as if it were continuous, then rounded and polished.
const RELAXED_LEVELS: f64 = 8.0;
/// If this many samples in a row are taken, the region is nearly used up, and what is left must be sought out.
const CROWDED: usize = 16;
/// A score without a gradient gets so many generations, each of so many changes to the best point so far.
const GENERATIONS: usize = 16;
const OFFSPRING: usize = 24;

/// Says whether a point must not be suggested.
pub(crate) type Taken<'a> = &'a dyn Fn(&Point) -> bool;

/// The point with the highest finite score that was found, if any. `starts` are good points to look
/// near, best first.
pub(crate) fn maximize(
    score: &mut dyn Score,
    region: &Region,
    starts: &[Point],
    taken: Taken,
    rng: &mut Rng,
) -> Option<Point> {
    if let Some(listing) = region.listing() {
        return listed::best(score, region.space(), &listing, starts, taken, rng);
    }
    let mut search = Search { score, region, taken, lbfgs: Lbfgs::default(), best: None };
    let mut far: Vec<Point> = (0..GLOBAL_SAMPLES as usize).map(|_| region.sample(rng)).collect();
    if far.iter().take(CROWDED).all(taken) {
        far.extend(region.untried(taken, GLOBAL_SAMPLES as usize, rng));
    }
    let near = (0..if starts.is_empty() { 0 } else { LOCAL_SAMPLES as usize })
        .filter_map(|_| {
            let start = &starts[(rng.random::<f64>().powi(3) * starts.len().min(8) as f64) as usize];
            region.perturb(start, NEAREST * (FARTHEST / NEAREST).powf(rng.random()), rng)
        })
        .collect();
    if !search.score.has_gradient() {
        search.ranked([far, near].concat());
        search.evolve(rng);
        return search.best.map(|(_, point)| point);
    }
    for (samples, climbs) in [(far, GLOBAL_CLIMBS), (near, LOCAL_CLIMBS)] {
        for (value, point) in search.ranked(samples).into_iter().take(climbs as usize) {
            search.climb(value, point, rng);
        }
    }
    search.best.map(|(_, point)| point)
}

/// Some point that is not taken, or `None` if there is none.
pub(crate) fn any_untried(region: &Region, taken: Taken, rng: &mut Rng) -> Option<Point> {
    let sampled = (0..4 * CROWDED).map(|_| region.sample(rng)).find(|point| !taken(point));
    sampled.or_else(|| region.untried(taken, 1, rng).pop())
}

struct Search<'a> {
    score: &'a mut dyn Score,
    region: &'a Region<'a>,
    taken: Taken<'a>,
    lbfgs: Lbfgs,
    best: Option<(f64, Point)>,
}

impl Search<'_> {
    /// Scores points, notes the best that is not taken, and returns all from the best down.
    fn ranked(&mut self, points: Vec<Point>) -> Vec<(f64, Point)> {
        let values = self.score.values(&self.region.space().features(&points));
        let mut ranked: Vec<_> =
            values.into_iter().zip(points).filter(|(value, _)| value.is_finite()).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let record = self.best.as_ref().map_or(f64::NEG_INFINITY, |best| best.0);
        let better =
            ranked.iter().take_while(|(value, _)| *value > record).find(|(_, point)| !(self.taken)(point));
        if let Some(better) = better {
            self.best = Some(better.clone());
        }
        ranked
    }

    /// Alternates gradient ascent in the numbers with jumps to neighbours.
    fn climb(&mut self, value: f64, point: Point, rng: &mut Rng) {
        let mut here = (value, point);
        let mut relaxing = true;
        for _ in 0..DISCRETE_ROUNDS {
            let mut slid = self.slid(&here.1, if relaxing { RELAXED_LEVELS as u64 } else { u64::MAX }, rng);
            if let Some((rounded, true)) = &slid {
                // Rounding has moved the peak of the continuous parameters.
                slid = self.slid(rounded, u64::MAX, rng).or(slid);
            }
            // Once rounding loses more than relaxing gains, only the neighbours can finish the job.
            relaxing &= self.step(&mut here, slid.map(|(point, _)| point).into_iter().collect());
            let neighbours = self.region.neighbours(&here.1, rng);
            if !self.step(&mut here, neighbours) {
                break;
            }
        }
    }

    /// Improves the best point by random changes, which shrink while they fail.
    fn evolve(&mut self, rng: &mut Rng) {
        let mut radius = FARTHEST / 3.0;
        for _ in 0..GENERATIONS {
            let Some((value, parent)) = self.best.clone() else { return };
            let mut offspring = self.region.neighbours(&parent, rng);
            offspring.shuffle(rng);
            offspring.truncate(OFFSPRING / 2);
            for _ in offspring.len()..OFFSPRING {
                offspring.extend(self.region.perturb(&parent, radius * rng.random_range(0.3..1.7), rng));
            }
            if self.ranked(offspring).first().is_none_or(|best| best.0 <= value) {
                radius *= 0.4;
            }
        }
    }

    /// Moves to the best of the points if it is higher, and says whether it was.
    fn step(&mut self, here: &mut (f64, Point), points: Vec<Point>) -> bool {
        let higher = self.ranked(points).into_iter().next().filter(|(value, _)| *value > here.0);
        higher.map(|higher| *here = higher).is_some()
    }

    /// The end of a gradient ascent, and whether a grid was relaxed for it.
    fn slid(&mut self, point: &Point, fewest_levels: u64, rng: &mut Rng) -> Option<(Point, bool)> {
        let mut slide = self.region.slide(point, fewest_levels, rng)?;
        let (peak, is_relaxed) = (self.peak(&mut slide), slide.is_relaxed());
        Some((slide.finish(&peak, rng)?, is_relaxed))
    }

    fn peak(&mut self, slide: &mut Slide) -> Vec<f64> {
        let stop = Stop { evaluations: CLIMB_EVALUATIONS as usize, gain: CLIMB_GAIN, first_step: 0.02 };
        if !slide.is_box() {
            return ascent::ascend(self.score, slide, stop);
        }
        let mut x = slide.start.clone();
        self.lbfgs.maximize(
            &mut x,
            |index| slide.bounds[index],
            stop,
            |x, gradient| {
                gradient.fill(0.0);
                self.score.add_gradient(x, gradient)
            },
        );
        x
    }
}
