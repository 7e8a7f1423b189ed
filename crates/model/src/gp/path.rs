//! Whole functions drawn from a process, by Matheron's rule (Wilson et al. 2020): a draw from the
//! prior, plus the process' own fit to what that draw gets wrong.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::Gp;
use super::waves::{Reach, Spectrum, Waves};
use crate::features::or_zero;
use crate::lanes::{Block, dot, padded};
use crate::{Features, Kernel, Rng};

const ROUGH_WAVES: usize = 384;
const SMOOTH_WAVES: usize = 128;
const OWN_WAVES: usize = 48;
/// Where there are levels, the trend is a mixture of this many, each weighted by a wave over the levels.
const LEVEL_TRENDS: usize = 16;

/// One function that could be the true one. It is smooth, and can be evaluated anywhere.
pub struct Path<'a> {
    process: &'a Gp,
    waves: Vec<Waves>,
    trends: Vec<Trend>,
    /// `K^-1 (y - prior(X) - noise)`, padded.
    weights: Vec<f64>,
    covariances: Vec<f64>,
    sums: Vec<Block>,
}

impl Gp {
    /// Draws a function from the posterior.
    pub fn path(&self, rng: &mut Rng) -> Path<'_> {
        let kernel = &self.kernel;
        let reach = |axis: &crate::kernel::Axis, rate: f64| Reach {
            column: axis.column,
            is_category: axis.is_category,
            rate,
            tilt: 0.0,
        };
        let all: Vec<Reach> = kernel
            .axes
            .iter()
            .map(|axis| Reach { tilt: axis.tilt, ..reach(axis, axis.precision.sqrt()) })
            .collect();
        let own = kernel.axes.iter().map(|axis| {
            (Spectrum::Matern, kernel.additive * axis.relevance, vec![reach(axis, axis.rate)], OWN_WAVES)
        });
        let terms = [
            (Spectrum::Matern, kernel.rough, all.clone(), ROUGH_WAVES),
            (Spectrum::Gaussian, kernel.smooth, all, SMOOTH_WAVES),
        ];
        let waves = (terms.into_iter().chain(own))
            .filter(|(_, variance, ..)| *variance > 0.0)
            .map(|(spectrum, variance, axes, count)| {
                Waves::draw(spectrum, variance, &axes, &kernel.levels, count, rng)
            })
            .collect();
        let count = if kernel.levels.is_empty() { 1 } else { LEVEL_TRENDS };
        let trends = (0..count).map(|_| Trend::draw(kernel, count, rng)).collect();
        let covariances = vec![0.0; padded(self.len())];
        let mut path =
            Path { process: self, waves, trends, weights: Vec::new(), covariances, sums: Vec::new() };
        let misses: Vec<f64> = (self.inputs.rows().zip(&self.targets).zip(self.noises()))
            .map(|((x, target), noise)| target - path.prior(x, None) - noise.sqrt() * normal(rng))
            .collect();
        path.weights = self.solve(&misses);
        path
    }

    /// Each measurement's noise variance: what the factored matrix has on its diagonal beyond the prior.
    fn noises(&self) -> Vec<f64> {
        let mut excess: Vec<f64> = self.inputs.rows().map(|x| -self.kernel.variance(x)).collect();
        for index in 0..self.len() {
            let column = &self.factor.column(index)[index..];
            excess[index..].iter_mut().zip(column).for_each(|(sum, entry)| *sum += entry * entry);
        }
        excess.into_iter().map(|noise| noise.max(0.0)).collect()
    }
}

impl Path<'_> {
    fn prior(&mut self, x: &[f64], mut gradient: Option<&mut [f64]>) -> f64 {
        let kernel = &self.process.kernel;
        let waves: f64 = self.waves.iter_mut().map(|waves| waves.at(x, gradient.as_deref_mut())).sum();
        waves + self.trends.iter().map(|trend| trend.at(kernel, x, gradient.as_deref_mut())).sum::<f64>()
    }

    fn update(&mut self, x: &[f64]) -> f64 {
        self.process.kernel.covariances(x, &self.process.packed, 0, &mut self.covariances);
        dot(&self.covariances, &self.weights)
    }

    pub fn value(&mut self, x: &[f64]) -> f64 {
        self.prior(x, None) + self.update(x)
    }

    pub fn values(&mut self, points: &Features) -> Vec<f64> {
        points.rows().map(|x| self.value(x)).collect()
    }

    /// Adds the gradient at `x` to `gradient`, and returns the value. Categories and levels are left alone.
    pub fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let Gp { kernel, packed, .. } = self.process;
        kernel.add_input_gradient(x, packed, &self.weights, &mut self.sums, gradient);
        self.prior(x, Some(gradient)) + self.update(x)
    }
}

pub(super) fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// An exact draw of the offset, the plane, the quadratic and the bowl: one polynomial about the centre.
struct Trend {
    columns: Vec<usize>,
    constant: f64,
    linear: Vec<f64>,
    /// The lower triangle, row by row.
    quadratic: Vec<Vec<f64>>,
    /// The wave over the levels that multiplies it.
    frequencies: Vec<f64>,
    phase: f64,
}

impl Trend {
    /// One of `count` whose sum has the kernel's variance.
    fn draw(kernel: &Kernel, count: usize, rng: &mut Rng) -> Self {
        let (share, phase) = if kernel.levels.is_empty() {
            (1.0, 0.0)
        } else {
            (2.0 / count as f64, std::f64::consts::TAU * rng.random::<f64>())
        };
        let frequencies = kernel.levels.iter().map(|level| level.precision.sqrt() * normal(rng)).collect();
        let mut draw = |variance: f64| (share * variance).sqrt() * normal(rng);
        let axes: Vec<_> = kernel.axes.iter().filter(|axis| !axis.is_category).collect();
        let (mut constant, bowl) = (draw(kernel.offset), draw(kernel.bowl));
        let linear = axes.iter().map(|axis| draw(kernel.linear * axis.relevance)).collect();
        let mut quadratic = Vec::new();
        for (index, axis) in axes.iter().enumerate() {
            let variance = kernel.quadratic * axis.relevance;
            let mut row: Vec<f64> =
                axes[..index].iter().map(|other| draw(2.0 * variance * other.relevance)).collect();
            row.push(draw(variance * axis.relevance) + bowl * axis.relevance);
            constant -= bowl * axis.relevance * crate::kernel::MEAN_SQUARE;
            quadratic.push(row);
        }
        let columns = axes.iter().map(|axis| axis.column).collect();
        Self { columns, constant, linear, quadratic, frequencies, phase }
    }

    fn at(&self, kernel: &Kernel, x: &[f64], mut gradient: Option<&mut [f64]>) -> f64 {
        let turns =
            kernel.levels.iter().zip(&self.frequencies).map(|(level, rate)| rate * or_zero(x, level.column));
        let weight = (self.phase + turns.sum::<f64>()).cos();
        let mut value = self.constant;
        for ((column, linear), row) in self.columns.iter().zip(&self.linear).zip(&self.quadratic) {
            let own = x[*column] - 0.5;
            let factor =
                linear + row.iter().zip(&self.columns).map(|(a, other)| a * (x[*other] - 0.5)).sum::<f64>();
            value += own * factor;
            if let Some(gradient) = gradient.as_deref_mut() {
                gradient[*column] += weight * factor;
                row.iter().zip(&self.columns).for_each(|(a, other)| gradient[*other] += weight * own * a);
            }
        }
        weight * value
    }
}
