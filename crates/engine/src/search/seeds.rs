//! Where climbs begin. Each kind of sample has seeds of its own: a narrow peak beside the best result can be the
//! highest of all, while the samples on its slopes score less than those on any plain.

use rand::RngExt;

use super::CROWDED;
use super::climb::{Climber, Peak};
use crate::space::{Point, Rng};

/// Samples of the whole region. Half lean towards its faces, where a model knows least.
const FAR_SAMPLES: usize = 160;
const FAR_SEEDS: usize = 5;
const FACE_CHANCE: f64 = 0.5;
/// Each band between two of these distances from the starts gets so many samples, and one seed.
const RADII: [f64; 6] = [0.4, 0.2, 0.08, 0.02, 2e-3, 5e-5];
const BAND_SAMPLES: usize = 24;
/// Hops change few parameters by much, which finds the other valleys of a function that is nearly a sum.
const HOPS: usize = 64;
const HOP_SEEDS: usize = 3;
const CHALLENGING_HOPS: usize = 32;
/// So many starts are used, and the best of them half of the time.
const MOST_STARTS: usize = 8;
/// The size that a hill is taken to have if no start is near.
const FAR_REACH: f64 = 0.2;
/// As shares of a hill's size: the first step of a climb, and how near a better seed makes another needless.
const STRIDE: f64 = 0.7;
const SHADOW: f64 = 0.5;

/// Draws `thinning` times fewer samples than usual.
pub(super) fn gather(climber: &mut Climber, starts: &[Point], thinning: usize, rng: &mut Rng) -> Vec<Peak> {
    let region = climber.region;
    let afford = |count: usize| 0..count.div_ceil(thinning * region.burden());
    let mut far: Vec<Point> = afford(FAR_SAMPLES / 2).map(|_| region.sample(rng)).collect();
    if far.iter().take(CROWDED).all(climber.taken) {
        far.extend(region.untried(climber.taken, FAR_SAMPLES, rng));
    }
    far.extend(afford(FAR_SAMPLES / 2).map(|_| region.sample_faces(FACE_CHANCE, rng)));
    let mut seeds = Vec::new();
    let mut sow = |samples: Vec<Point>, count: usize, reach: f64| {
        let mut ranked = scored(climber, samples, reach);
        for _ in 0..count {
            let is_apart = |seed: &Peak| {
                let mut better = seeds.iter().filter(|other: &&Peak| other.value >= seed.value);
                better.all(|other| other.distance(seed) > SHADOW * reach)
            };
            seeds.extend(ranked.find(is_apart));
        }
    };
    sow(far, FAR_SEEDS, FAR_REACH);
    if !starts.is_empty() {
        let count = starts.len().min(MOST_STARTS) as f64;
        let start = |rng: &mut Rng| &starts[(rng.random::<f64>().powi(3) * count) as usize];
        for &[outer, inner] in RADII.array_windows() {
            let near = |_| region.perturb(start(rng), inner * (outer / inner).powf(rng.random()), rng);
            sow(afford(BAND_SAMPLES).filter_map(near).collect(), 1, (inner * outer).sqrt());
        }
        sow(afford(HOPS).filter_map(|_| region.hop(start(rng), rng)).collect(), HOP_SEEDS, FAR_REACH);
    }
    seeds
}

/// The best hop that leaves the winner's hill.
pub(super) fn challenger(climber: &mut Climber, winner: &Peak, rng: &mut Rng) -> Option<Peak> {
    let hops = (0..CHALLENGING_HOPS.div_ceil(climber.region.burden()))
        .filter_map(|_| climber.region.hop(&winner.point, rng))
        .collect();
    scored(climber, hops, FAR_REACH).find(|seed| seed.distance(winner) > SHADOW * FAR_REACH)
}

/// The samples as seeds, from the best down.
fn scored<'a>(
    climber: &mut Climber<'a>,
    samples: Vec<Point>,
    reach: f64,
) -> impl Iterator<Item = Peak> + use<'a> {
    let region = climber.region;
    climber
        .ranked(samples)
        .into_iter()
        .map(move |(value, point)| Peak::new(region, value, point, STRIDE * reach))
}
