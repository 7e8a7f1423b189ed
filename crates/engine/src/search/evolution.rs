//! The search over architectures: evolution under the score, as in NASBOT (Kandasamy et al. 2018).

use std::collections::HashSet;

use asktell_model::Normal;
use asktell_model::stats::moments;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::climb::{Climber, Peak};
use super::{CLIMBING, POLISHING};
use crate::space::{Point, Rng};

/// The first generation: new chains, the best results, and mutants of those.
const CHAINS: usize = 2;
const STARTS: usize = 8;
const FIRST_MUTANTS: usize = 50;
const MUTANTS: usize = 25;
/// Generations end after so many points, or once the [`price`] of those scored passes the second number. That
/// allows all of them for networks of eighteen nodes, and only the first generation for those of forty.
const MOST_SCORED: usize = 200;
const BUDGET: usize = 120_000;
const FINALISTS: usize = 3;
const STRIDE: f64 = 0.1;

/// About how the time to measure a point's distances grows with its networks.
fn price(point: &Point) -> usize {
    point.networks().map(|network| (network.nodes() + 6).pow(2)).sum()
}

/// Leaves the winner in the climber.
pub(super) fn evolve(climber: &mut Climber, starts: &[Point], rng: &mut Rng) {
    let (region, starts) = (climber.region, &starts[..starts.len().min(STARTS)]);
    let chains = if starts.is_empty() { FIRST_MUTANTS } else { CHAINS };
    let mut brood: Vec<Point> = (0..chains).map(|_| region.sample(rng)).collect();
    brood.extend(starts.iter().filter(|start| region.contains(start)).cloned());
    if let Ok(ranks) = WeightedIndex::new((1..=starts.len()).map(|rank| (rank as f64).powi(-2))) {
        brood.extend((0..FIRST_MUTANTS).filter_map(|_| region.offspring(&starts[ranks.sample(rng)], rng)));
    }
    let (mut seen, mut population, mut spent) = (HashSet::new(), Vec::new(), 0);
    for _ in 0..MOST_SCORED {
        brood.retain(|point| seen.insert(point.clone()));
        spent += brood.iter().map(price).sum::<usize>();
        population.extend(climber.ranked(brood));
        if seen.len() >= MOST_SCORED || spent >= BUDGET {
            break;
        }
        let Ok(parents) = WeightedIndex::new(fertilities(&population)) else { return };
        brood =
            (0..MUTANTS).filter_map(|_| region.offspring(&population[parents.sample(rng)].1, rng)).collect();
    }
    // Climbs move only the ordinary parameters, so they need no new distances.
    population.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (rank, (value, point)) in population.into_iter().take(FINALISTS).enumerate() {
        climber.climb(
            Peak::new(region, value, point, STRIDE),
            if rank == 0 { POLISHING } else { CLIMBING },
            rng,
        );
    }
}

/// `exp(z / 2)`, where `z` is the standardized promise: the score, which is a logarithm, undone.
fn fertilities(population: &[(f64, Point)]) -> Vec<f64> {
    let top = population.iter().fold(f64::MIN, |top, (value, _)| value.max(top));
    let promises: Vec<f64> = population.iter().map(|(value, _)| (value - top).exp()).collect();
    let Normal { mean, sd } = moments(&promises);
    promises.iter().map(|own| ((own - mean) / (2.0 * sd + 1e-12)).exp()).collect()
}
