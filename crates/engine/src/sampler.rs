//! Draws from the parameters' priors, tilted by any function, and that function's mean under them.
//!
//! It is importance sampling from a Sobol sequence. Where that leaves too few useful draws, as a narrow
//! posterior or a rare event does, the tilt is brought in by stages (Del Moral, Doucet and Jasra 2006).

use asktell_model::{Features, sobol_point};
use rand::RngExt;

use crate::criteria::resample;
use crate::space::{Draw, Point, Region, Rng};

/// A region counts as having no volume if fewer than one in sixteen of this many draws lie in it.
const PROBES: usize = 256;
const MOST_STAGES: usize = 60;
/// A tilt this far down is as good as zero, and still leaves sums finite.
const LOWEST_TILT: f64 = -1e15;

#[derive(Clone, Copy)]
pub(crate) struct Effort {
    draws: usize,
    particles: usize,
    /// Metropolis steps per stage.
    moves: usize,
}

impl Effort {
    /// Enough to steer one suggestion.
    pub const STEERING: Self = Self { draws: 1024, particles: 256, moves: 3 };
    /// Enough to judge a report's uncertainty.
    pub const CHECKING: Self = Self { draws: 8192, particles: 512, moves: 5 };
    pub const REPORTING: Self = Self { draws: 65536, particles: 2048, moves: 8 };
}

pub(crate) struct Sample {
    pub points: Vec<Point>,
    /// They sum to one.
    pub weights: Vec<f64>,
    /// The log of the tilt's mean under the priors, and its standard error.
    pub log_mean: f64,
    pub error: f64,
}

/// The log of the factor on the prior at each point.
pub(crate) type Tilt<'a> = &'a mut dyn FnMut(&Features) -> Vec<f64>;

impl Sample {
    /// Points that stand for the priors themselves.
    pub fn of_priors(region: &Region, rng: &mut Rng) -> Self {
        let draws = if region.space().has_priors() { 4 } else { 1 } * Effort::STEERING.particles;
        Self::new(region, &mut |points| vec![0.0; points.len()], Effort { draws, ..Effort::STEERING }, rng)
    }

    pub fn new(region: &Region, tilt: Tilt, effort: Effort, rng: &mut Rng) -> Self {
        let mut cloud = Cloud::new(region, tilt, effort.draws, rng);
        let (mut log_mean, mut variance) = (0.0, 0.0);
        for stage in 1.. {
            let is_exact = region.space().is_pool();
            let step =
                if is_exact || stage == MOST_STAGES { 1.0 - cloud.power } else { cloud.next_step(effort) };
            let (before, (after, effective)) = (cloud.total(0.0).0, cloud.total(step));
            log_mean += after - before;
            variance += if is_exact {
                0.0
            } else {
                (effective.recip() - (cloud.draws.len() as f64).recip()).max(0.0)
            };
            cloud.advance(step);
            let is_last = cloud.power >= 1.0;
            if !is_last || cloud.draws.len() > effort.particles {
                cloud.resample(effort.particles, rng);
                if !is_exact && effective < effort.particles as f64 {
                    (0..effort.moves).for_each(|_| cloud.stir(rng));
                }
            }
            if is_last {
                break;
            }
        }
        let total = cloud.total(0.0).0;
        Self {
            weights: cloud.log_weights.iter().map(|log| (log - total).exp()).collect(),
            points: cloud.draws.into_iter().map(|draw| draw.point).collect(),
            log_mean,
            error: variance.sqrt(),
        }
    }

    /// So many equally weighted points, in random order.
    pub fn equal(&self, count: usize, rng: &mut Rng) -> Vec<&Point> {
        let logs: Vec<f64> = self.weights.iter().map(|weight| weight.ln()).collect();
        let mut points: Vec<&Point> = resample(&logs, count, rng).map(|index| &self.points[index]).collect();
        rand::seq::SliceRandom::shuffle(points.as_mut_slice(), rng);
        points
    }
}

/// Weighted draws from the prior times a power of the tilt.
struct Cloud<'a, 'b> {
    region: &'a Region<'a>,
    tilt: Tilt<'b>,
    /// The region has too little volume to draw from the box and reject.
    is_thin: bool,
    power: f64,
    draws: Vec<Draw>,
    log_weights: Vec<f64>,
    tilts: Vec<f64>,
}

impl<'a, 'b> Cloud<'a, 'b> {
    fn new(region: &'a Region<'a>, tilt: Tilt<'b>, count: usize, rng: &mut Rng) -> Self {
        let (space, seed) = (region.space(), rng.random());
        let sobol = |index: usize, seed: u64| {
            let mut shares = vec![0.0; space.names().len()];
            sobol_point(index as u64, seed, &mut shares);
            shares
        };
        // Half of the draws follow the priors. The other half cover the box, where rare events are.
        let from_box = |index: usize| {
            let mut shares = sobol(index / 2, seed ^ (index % 2) as u64);
            if index.is_multiple_of(2) {
                space.bend_shares(&mut shares);
            }
            let log_density = (1.0 + space.bent_density(&shares)).ln();
            region.exact_draw(shares).map(|draw| (draw.log_prior - log_density, draw))
        };
        let pool = region.listing().filter(|_| space.is_pool());
        let is_thin = pool.is_none() && (0..PROBES).filter_map(from_box).count() < PROBES / 16;
        let (log_weights, draws): (Vec<f64>, Vec<Draw>) = match pool {
            Some(rows) => (rows.points().iter())
                .map(|row| Draw {
                    point: row.clone(),
                    shares: Vec::new(),
                    log_prior: space.log_prior(row.coordinates()),
                })
                .map(|draw| (draw.log_prior, draw))
                .unzip(),
            None if is_thin => (0..count.min(Effort::CHECKING.draws))
                .map(|index| region.draw_of(region.at_unit(&sobol(index, seed), rng), sobol(index, seed)))
                .map(|draw| (draw.log_prior, draw))
                .unzip(),
            None => (0..PROBES.max(4 * count)).filter_map(from_box).take(count).unzip(),
        };
        let log_weights = log_weights.into_iter().map(|log| log.max(LOWEST_TILT)).collect();
        let mut cloud =
            Self { region, tilt, is_thin, power: 0.0, draws: Vec::new(), log_weights, tilts: Vec::new() };
        (cloud.tilts, cloud.draws) = (cloud.tilts_of(&draws), draws);
        cloud
    }

    fn tilts_of<'d>(&mut self, draws: impl IntoIterator<Item = &'d Draw>) -> Vec<f64> {
        let features = self.region.space().features(draws.into_iter().map(|draw| &draw.point));
        (self.tilt)(&features).into_iter().map(|tilt| tilt.max(LOWEST_TILT)).collect()
    }

    /// The log of the total weight, and the effective number of draws, if the power rose by `step`.
    fn total(&self, step: f64) -> (f64, f64) {
        let logs = self.log_weights.iter().zip(&self.tilts).map(|(log, tilt)| log + step * tilt);
        let top = logs.clone().fold(f64::MIN, f64::max);
        let weights = logs.filter(|log| *log > top - 30.0).map(|log| (log - top).exp());
        let (sum, squares) =
            weights.fold((0.0, 0.0), |(sum, squares), weight| (sum + weight, squares + weight * weight));
        (top + f64::ln(sum), sum * sum / squares)
    }

    /// The largest rise of the power that leaves enough effective draws.
    fn next_step(&self, effort: Effort) -> f64 {
        let enough = 0.3 * self.total(0.0).1.min(effort.particles as f64);
        let (mut low, mut high) = (-LOWEST_TILT.recip() * 1e3, 1.0 - self.power);
        if self.total(high).1 >= enough {
            return high;
        }
        while high > 1.1 * low {
            let middle = (low * high).sqrt();
            *if self.total(middle).1 >= enough { &mut low } else { &mut high } = middle;
        }
        low
    }

    fn advance(&mut self, step: f64) {
        self.power = if step >= 1.0 - self.power { 1.0 } else { self.power + step };
        self.log_weights.iter_mut().zip(&self.tilts).for_each(|(log, tilt)| *log += step * tilt);
    }

    fn resample(&mut self, count: usize, rng: &mut Rng) {
        let kept = resample(&self.log_weights, count, rng)
            .map(|index| (self.draws[index].clone(), self.tilts[index]));
        (self.draws, self.tilts) = kept.unzip();
        self.log_weights = vec![0.0; count];
    }

    /// One Metropolis step for each draw, along the difference of two others (ter Braak 2006). Such steps
    /// take on the shape of the cloud, jump between its modes, and keep to linear equalities.
    fn stir(&mut self, rng: &mut Rng) {
        let usual = 1.7 / (self.region.dimension().max(1) as f64).sqrt();
        let mut proposals = Vec::new();
        for (index, own) in self.draws.iter().enumerate() {
            let [from, to] = [(); 2].map(|()| &self.draws[rng.random_range(..self.draws.len())].shares);
            let length =
                if rng.random_bool(0.1) { 1.0 } else { usual * 0.15f64.powf(rng.random::<f64>().powi(2)) };
            let shares: Vec<f64> = own
                .shares
                .iter()
                .zip(from.iter().zip(to))
                .map(|(own, (from, to))| own + length * (to - from))
                .collect();
            if shares.iter().all(|share| (0.0..=1.0).contains(share)) {
                let draw = if self.is_thin {
                    self.region.near_draw(shares, rng)
                } else {
                    self.region.exact_draw(shares)
                };
                proposals.extend(draw.map(|draw| (index, draw)));
            }
        }
        let tilts = self.tilts_of(proposals.iter().map(|(_, draw)| draw));
        for ((index, draw), tilt) in proposals.into_iter().zip(tilts) {
            let gain = draw.log_prior - self.draws[index].log_prior + self.power * (tilt - self.tilts[index]);
            if rng.random::<f64>().ln() < gain {
                (self.draws[index], self.tilts[index]) = (draw, tilt);
            }
        }
    }
}
