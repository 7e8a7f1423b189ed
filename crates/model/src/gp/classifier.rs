//! Gaussian-process classification by expectation propagation (Minka 2001; Rasmussen and Williams
//! 2006, sections 3.6 and 5.5.2).
//!
//! A label is the sign of a hidden function plus a little noise. Each is replaced by a Gaussian
//! pseudo-measurement, its site, so the posterior is an ordinary [`Gp`].

use serde::{Deserialize, Serialize};

use super::Gp;
use crate::kernel::{Axis, KernelGradient};
use crate::lanes::dot;
use crate::normal::log_cdf;
use crate::{Feature, Features, Kernel, Lbfgs, Stop};

/// The centre and the deviation of each hyperparameter's logarithm.
const LENGTH: (f64, f64) = (-1.0, 0.7);
const ROUGH: (f64, f64) = (-0.5, 1.5);
const LINEAR: (f64, f64) = (2.0, 1.5);
const BOWL: (f64, f64) = (3.0, 1.5);
const NOISE: (f64, f64) = (-8.0, 3.0);
const SHARED: [(f64, f64); 5] = [LENGTH, ROUGH, LINEAR, BOWL, NOISE];
/// The deviation of each axis' log length-scale from the common one.
const AXIS_SPREAD: f64 = 0.7;

/// All sites move at once, which oscillates unless each goes only part of the way.
const DAMPING: f64 = 0.6;
const SWEEPS: usize = 10;
/// How often the hyperparameters and the sites are improved in turn.
const ROUNDS: usize = 3;
/// A site this weak says nothing, and a weaker one would cost the cavity its digits.
const LEAST_PRECISION: f64 = 1e-6;

/// Points that are each on one side of a boundary.
pub struct Labelled {
    pub features: Vec<Feature>,
    pub inputs: Features,
    pub labels: Vec<bool>,
}

/// The hyperparameters of a boundary between two classes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Classifier {
    /// Standard normal coordinates of the prior. If they do not suit the data, zeros are used.
    coordinates: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Site {
    precision: f64,
    /// The pseudo-measurement times its precision.
    pull: f64,
}

impl Classifier {
    /// Climbs the approximate posterior density from `self`.
    pub fn refit(&self, data: &Labelled) -> Self {
        let (mut z, mut sites, mut lbfgs) = (self.start(data), data.first_sites(), Lbfgs::default());
        for round in 0..ROUNDS {
            data.propagate(&z, &mut sites, if round == 0 { SWEEPS } else { SWEEPS / 3 });
            let stop = Stop { evaluations: 5, gain: 0.02, first_step: 0.3 };
            lbfgs.maximize(&mut z, |_| (-3.5, 3.5), stop, |z, gradient| data.density(z, &sites, gradient));
        }
        Self { coordinates: z }
    }

    /// The hidden function. A new label is true if its value, plus the process' noise, is positive.
    pub fn hidden(&self, data: &Labelled) -> Gp {
        let (z, mut sites) = (self.start(data), data.first_sites());
        data.propagate(&z, &mut sites, SWEEPS);
        data.process(&z, &sites)
    }

    fn start(&self, data: &Labelled) -> Vec<f64> {
        let count = SHARED.len() + data.features.len();
        if self.coordinates.len() == count { self.coordinates.clone() } else { vec![0.0; count] }
    }
}

fn sign(label: bool) -> f64 {
    if label { 1.0 } else { -1.0 }
}

impl Labelled {
    fn first_sites(&self) -> Vec<Site> {
        self.labels.iter().map(|label| Site { precision: 1.0, pull: sign(*label) }).collect()
    }

    fn process(&self, z: &[f64], sites: &[Site]) -> Gp {
        let [length, rough, linear, bowl, noise] =
            std::array::from_fn(|index| (SHARED[index].0 + SHARED[index].1 * z[index]).exp());
        let count = self.features.len() as f64;
        let axis = |(column, (feature, z)): (usize, (&Feature, &f64))| {
            let relevance = (-2.0 * AXIS_SPREAD * z).exp() / count;
            let is_category = *feature == Feature::Category;
            // Two categories are a whole unit apart, and would otherwise share nothing.
            let precision = if is_category { 0.25 } else { 1.0 } * relevance / (length * length);
            Axis { column, is_category, precision, relevance, ..Axis::default() }
        };
        let axes = self.features.iter().zip(&z[SHARED.len()..]).enumerate().map(axis).collect();
        let kernel = Kernel { axes, rough, linear, bowl: count * bowl, offset: 1.0, ..Kernel::default() };
        let (targets, noises): (Vec<f64>, Vec<f64>) =
            sites.iter().map(|site| (site.pull / site.precision, noise + site.precision.recip())).unzip();
        Gp::prior(kernel, noise, self.inputs.width()).observing(&self.inputs, &targets, &noises)
    }

    /// Moves each site towards matching the moments of its cavity cut off at zero.
    fn propagate(&self, z: &[f64], sites: &mut [Site], sweeps: usize) {
        for _ in 0..sweeps {
            let others = self.process(z, sites).leave_one_out();
            for ((site, others), label) in sites.iter_mut().zip(others).zip(&self.labels) {
                let variance = (others.sd * others.sd - site.precision.recip()).max(1e-9);
                let margin = (sign(*label) * others.mean / variance.sqrt()).max(-6.0);
                let hazard = log_cdf(margin).1;
                let shrinkage = hazard * (margin + hazard);
                let precision = (shrinkage / ((1.0 - shrinkage) * variance)).max(LEAST_PRECISION);
                let value = others.mean + sign(*label) * variance.sqrt() / (margin + hazard);
                site.precision += DAMPING * (precision - site.precision);
                site.pull += DAMPING * (precision * value - site.pull);
            }
        }
    }

    /// The log density of `z` given the sites. Once they have settled, its gradient is that given the labels.
    fn density(&self, z: &[f64], sites: &[Site], gradient: &mut [f64]) -> f64 {
        let process = self.process(z, sites);
        let (evidence, slopes, per_noise) = process.evidence();
        let per_precision: f64 = slopes.axes.iter().map(|axis| axis.precision).sum();
        let shared =
            [-2.0 * per_precision, slopes.rough, slopes.linear, slopes.bowl, per_noise * process.noise];
        let shared = shared.into_iter().zip(SHARED).map(|(slope, (_, spread))| slope * spread);
        let own = slopes.axes.iter().map(|axis| -2.0 * AXIS_SPREAD * (axis.precision + axis.relevance));
        for ((gradient, slope), z) in gradient.iter_mut().zip(shared.chain(own)).zip(z) {
            *gradient = slope - z;
        }
        evidence - 0.5 * dot(z, z)
    }
}

impl Gp {
    /// The log marginal likelihood, with its derivatives in the kernel's logarithms and in the noise.
    fn evidence(&self) -> (f64, Kernel, f64) {
        let mut inverse = self.factor.inverse();
        let (mut sums, mut slopes, mut per_noise) = (KernelGradient::default(), self.kernel.clone(), 0.0);
        sums.reset(&self.kernel);
        for (index, x) in self.inputs.rows().enumerate() {
            per_noise += sums.add_column(
                &self.kernel,
                x,
                &self.packed,
                index,
                &self.weights,
                inverse.column_mut(index),
            );
        }
        sums.finish(&mut slopes);
        let misfit = 0.5 * dot(&self.targets, &self.weights[..self.len()]);
        (-misfit - self.factor.half_log_determinant(), slopes, per_noise)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::normal::cdf;
    use crate::{Rng, Surrogate};

    fn half_plane(count: usize) -> Labelled {
        let mut rng = Rng::seed_from_u64(3);
        let inputs = Features::from_rows(2, (0..count).map(|_| [rng.random(), rng.random()]));
        let labels = inputs.rows().map(|x| x[0] + 0.5 * x[1] < 0.9).collect();
        Labelled { features: vec![Feature::Number; 2], inputs, labels }
    }

    #[test]
    fn gradient_agrees_with_finite_differences() {
        let (data, mut z) = (half_plane(19), vec![0.3, -0.2, 0.5, -0.4, 0.9, 0.1, -0.6]);
        let (sites, mut gradient, mut unused) = (data.first_sites(), z.clone(), z.clone());
        data.density(&z, &sites, &mut gradient);
        for index in 0..z.len() {
            z[index] += 1e-5;
            let above = data.density(&z, &sites, &mut unused);
            z[index] -= 2e-5;
            let difference = (above - data.density(&z, &sites, &mut unused)) / 2e-5;
            z[index] += 1e-5;
            assert!((difference - gradient[index]).abs() < 1e-5, "{index}: {difference} {gradient:?}");
        }
    }

    #[test]
    fn chances_agree_with_rejection_sampling_from_the_prior() {
        let (data, mut rng) = (half_plane(6), Rng::seed_from_u64(0));
        let hidden = Classifier::default().hidden(&data);
        let probes = [[0.1, 0.1], [0.6, 0.6], [0.95, 0.9], [0.8, 0.1]];
        let all = Features::from_rows(2, data.inputs.rows().chain(probes.iter().map(|probe| &probe[..])));
        let mut draws = Gp::prior(hidden.kernel.clone(), 0.0, 2).joint(&all).samples(100_000, &mut rng);
        draws.retain(|draw| draw.iter().zip(&data.labels).all(|(value, label)| (*value > 0.0) == *label));
        for (index, belief) in hidden.predict(&Features::from_rows(2, probes)).into_iter().enumerate() {
            let sampled =
                draws.iter().filter(|draw| draw[6 + index] > 0.0).count() as f64 / draws.len() as f64;
            let chance = cdf(belief.mean / belief.sd);
            assert!((sampled - chance).abs() < 0.04, "{index}: {sampled} against {chance}");
        }
    }
}
