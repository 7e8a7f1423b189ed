//! Maximizing any score over any region.
//!
//! Samples of the whole region, and of the surroundings of good points, give seeds. Every seed is climbed a little,
//! the most promising are climbed to the top, and the winner is challenged by hops and then polished.

mod ascent;
mod climb;
mod evolution;
mod listed;
mod score;
mod seeds;
#[cfg(test)]
mod tests;

use rand::RngExt;
use rand::seq::SliceRandom;

use climb::{Climber, Effort, Peak};
pub(crate) use score::{Score, Tempered};

use crate::space::{Point, Region, Rng};

const SCOUTING: Effort = Effort { evaluations: 8, gain: 0.02, neighbours: 0 };
const CLIMBING: Effort = Effort { evaluations: 30, gain: 5e-3, neighbours: 600 };
const CHALLENGING: Effort = Effort { evaluations: 16, gain: 0.02, neighbours: 0 };
const POLISHING: Effort = Effort { evaluations: 40, gain: 1e-5, neighbours: 3000 };
const ROUGH_CLIMBING: Effort = Effort { evaluations: 14, gain: 0.02, neighbours: 50 };
/// A rough search draws this many times fewer samples, and climbs from so many of them.
const ROUGH_THINNING: usize = 6;
const ROUGH_CLIMBS: usize = 2;
/// Listings of up to this many rows are scored in full: by a score that has a gradient, by one that has none, and
/// in a rough search.
const ROWS_SCORED: usize = 1 << 17;
const ROWS_SCORED_SLOWLY: usize = 768;
const ROWS_SCORED_ROUGHLY: usize = 2048;
const FINALISTS: usize = 4;
const CHALLENGES: usize = 2;
/// Climbs that come within this share of a stride of each other are on one hill.
const SAME_HILL: f64 = 0.3;
/// A score without a gradient gets so many generations, each of so many changes to the best point so far. Their
/// radius starts at the first number, and shrinks by the second after a generation that fails.
const GENERATIONS: usize = 14;
const OFFSPRING: usize = 24;
const FIRST_RADIUS: f64 = 0.1;
const SHRINKAGE: f64 = 0.4;
/// If this many samples in a row are taken, the region is nearly used up, and what is left must be sought out.
const CROWDED: usize = 32;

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
    let has_gradient = score.has_gradient();
    if let Some(listing) = region.listing() {
        let budget = if has_gradient { ROWS_SCORED } else { ROWS_SCORED_SLOWLY };
        return listed::best(score, region.space(), &listing, budget, starts, taken, rng);
    }
    let mut climber = Climber::new(score, region, taken);
    if region.has_free_architecture() {
        evolution::evolve(&mut climber, starts, rng);
        return climber.best.map(|(_, point)| point);
    }
    let seeds = seeds::gather(&mut climber, starts, 1, rng);
    if has_gradient {
        race(&mut climber, seeds, rng);
    } else {
        evolve(&mut climber, rng);
    }
    climber.best.map(|(_, point)| point)
}

/// As [`maximize`], for about a sixth of the work, and with no promise to find the highest hill.
pub(crate) fn maximize_roughly(
    score: &mut dyn Score,
    region: &Region,
    starts: &[Point],
    taken: Taken,
    rng: &mut Rng,
) -> Option<Point> {
    if !score.has_gradient() || region.has_free_architecture() {
        return maximize(score, region, starts, taken, rng);
    }
    if let Some(listing) = region.listing() {
        return listed::best(score, region.space(), &listing, ROWS_SCORED_ROUGHLY, starts, taken, rng);
    }
    let mut climber = Climber::new(score, region, taken);
    let mut seeds = seeds::gather(&mut climber, starts, ROUGH_THINNING, rng);
    seeds.sort_by(|a, b| b.value.total_cmp(&a.value));
    for seed in seeds.into_iter().take(ROUGH_CLIMBS) {
        climber.climb(seed, ROUGH_CLIMBING, rng);
    }
    climber.best.map(|(_, point)| point)
}

/// Some point that is not taken, or `None` if there is none.
pub(crate) fn any_untried(region: &Region, taken: Taken, rng: &mut Rng) -> Option<Point> {
    let sampled = (0..CROWDED).map(|_| region.sample(rng)).find(|point| !taken(point));
    sampled.or_else(|| region.untried(taken, 1, rng).pop())
}

fn race(climber: &mut Climber, seeds: Vec<Peak>, rng: &mut Rng) {
    let mut scouted: Vec<Peak> = seeds.into_iter().map(|seed| climber.climb(seed, SCOUTING, rng)).collect();
    scouted.sort_by(|a, b| b.value.total_cmp(&a.value));
    let mut finalists: Vec<Peak> = Vec::new();
    for peak in scouted {
        if finalists.iter().all(|other| other.distance(&peak) > SAME_HILL * peak.stride.min(other.stride)) {
            finalists.push(peak);
        }
    }
    let tops = finalists.into_iter().take(FINALISTS).map(|peak| climber.climb(peak, CLIMBING, rng));
    let Some(mut winner) = tops.max_by(|a, b| a.value.total_cmp(&b.value)) else { return };
    for _ in 0..CHALLENGES {
        let Some(seed) = seeds::challenger(climber, &winner, rng) else { break };
        let challenger = climber.climb(seed, CHALLENGING, rng);
        if challenger.value > winner.value {
            winner = challenger;
        }
    }
    climber.climb(winner, POLISHING, rng);
}

/// Improves the best point by random changes.
fn evolve(climber: &mut Climber, rng: &mut Rng) {
    let mut radius = FIRST_RADIUS;
    for _ in 0..GENERATIONS {
        let Some((value, parent)) = climber.best.clone() else { return };
        let mut offspring = climber.region.neighbours(&parent, rng);
        offspring.shuffle(rng);
        offspring.truncate(OFFSPRING / 2);
        for _ in offspring.len()..OFFSPRING {
            offspring.extend(climber.region.perturb(&parent, radius * rng.random_range(0.3..1.7), rng));
        }
        if climber.ranked(offspring).first().is_none_or(|best| best.0 <= value) {
            radius *= SHRINKAGE;
        }
    }
}
