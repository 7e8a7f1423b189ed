//! Gaussian-process regression (Rasmussen and Williams 2006, chapter 2).

mod classifier;
mod draws;
mod held_out;
mod joint;
mod pair;
mod path;
mod waves;

use std::sync::Arc;

use faer::Mat;

pub use classifier::{Classifier, Labelled};
pub use draws::Draws;
pub use joint::Joint;
pub use pair::Pair;
pub use path::Path;

use crate::factor::{Singular, Triangle, with_jitter};
use crate::features::Packed;
use crate::lanes::{dot, padded};
use crate::{Features, Kernel, Normal, Rng, Scratch, Surrogate};

/// Variances below this share of the prior's are rounding error.
const RESOLUTION: f64 = 1e-15;
/// Points are predicted this many at a time, which keeps the work in the cache.
const PANEL: usize = 128;

/// A zero-mean Gaussian process conditioned on measurements.
#[derive(Clone, Debug)]
pub struct Gp {
    kernel: Kernel,
    noise: f64,
    inputs: Features,
    packed: Packed,
    factor: Triangle,
    targets: Vec<f64>,
    /// `K^-1 y`, padded.
    weights: Vec<f64>,
}

impl Gp {
    /// The process before any measurement. `noise` is the variance of a typical one.
    pub fn prior(kernel: Kernel, noise: f64, width: usize) -> Self {
        let inputs = Features::new(width);
        let packed = Packed::new(&inputs);
        Self {
            kernel,
            noise,
            inputs,
            packed,
            factor: Triangle::zeros(0),
            targets: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// The process after more measurements, each with its own noise variance. The factor is
    /// extended, not recomputed; points that make it singular get more noise until it is not.
    pub fn observing(&self, points: &Features, targets: &[f64], noises: &[f64]) -> Self {
        let (mut inputs, mut packed) = (self.inputs.clone(), self.packed.clone());
        for point in points.rows() {
            inputs.push_zeros()[..point.len()].copy_from_slice(point);
            packed.push(point);
        }
        let extend = |jitter: f64| -> Result<Triangle, Singular> {
            let mut columns = self.covariance_columns(&packed, points.rows());
            for (index, noise) in noises.iter().enumerate() {
                let diagonal = &mut columns[(self.len() + index, index)];
                *diagonal += noise + jitter * *diagonal;
            }
            self.factor.extended(columns)
        };
        let factor = extend(0.0).unwrap_or_else(|_| with_jitter(extend));
        let (kernel, noise) = (self.kernel.clone(), self.noise);
        Self { kernel, noise, inputs, packed, factor, targets: Vec::new(), weights: Vec::new() }
            .with_targets([&self.targets, targets].concat())
    }

    /// The same measured points with other measured values.
    pub fn with_targets(self, targets: Vec<f64>) -> Self {
        Self { weights: self.solve(&targets), targets, ..self }
    }

    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub fn inputs(&self) -> &Features {
        &self.inputs
    }

    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    fn len(&self) -> usize {
        self.inputs.len()
    }

    /// `K^-1 values`, padded.
    fn solve(&self, values: &[f64]) -> Vec<f64> {
        let mut solution = values.to_vec();
        solution.resize(padded(self.len()), 0.0);
        self.factor.solve(&mut solution);
        self.factor.solve_transposed(&mut solution);
        solution
    }

    /// The prior covariances with `others`, one padded column per point.
    fn covariance_columns<'a>(
        &self,
        others: &Packed,
        points: impl ExactSizeIterator<Item = &'a [f64]>,
    ) -> Mat<f64> {
        let mut columns = Mat::zeros(padded(others.len()), points.len());
        for (index, point) in points.enumerate() {
            self.kernel.covariances(point, others, 0, columns.col_as_slice_mut(index));
        }
        columns
    }

    /// The posterior deviation at `x`, given `L^-1 k(X, x)`.
    fn deviation(&self, x: &[f64], whitened: &[f64]) -> f64 {
        let prior = self.kernel.variance(x);
        (prior - dot(whitened, whitened)).max(RESOLUTION * prior).sqrt()
    }

    /// The posterior mean alone, which is far cheaper than a whole prediction.
    pub fn means(&self, points: &Features) -> Vec<f64> {
        let mut covariances = vec![0.0; padded(self.len())];
        let mean = |point| {
            self.kernel.covariances(point, &self.packed, 0, &mut covariances);
            dot(&covariances, &self.weights)
        };
        points.rows().map(mean).collect()
    }

    /// The prediction of each measurement from all the others, noise included (Dubrule 1983).
    pub fn leave_one_out(&self) -> Vec<Normal> {
        let inverse = self.factor.inverse();
        let prediction = |index: usize| {
            let variance = inverse.column(index)[index].recip();
            Normal { mean: self.targets[index] - self.weights[index] * variance, sd: variance.sqrt() }
        };
        (0..self.len()).map(prediction).collect()
    }
}

impl Surrogate for Gp {
    fn predict(&self, points: &Features) -> Vec<Normal> {
        let mut beliefs = Vec::with_capacity(points.len());
        let mut panel = Mat::zeros(padded(self.len()), PANEL.min(points.len()));
        for start in (0..points.len()).step_by(PANEL) {
            let count = PANEL.min(points.len() - start);
            for index in 0..count {
                let column = panel.col_as_slice_mut(index);
                self.kernel.covariances(points.row(start + index), &self.packed, 0, column);
                beliefs.push(Normal { mean: dot(column, &self.weights), sd: 0.0 });
            }
            self.factor.solve_columns(panel.as_mut().submatrix_mut(0, 0, self.len(), count));
            for (index, belief) in beliefs[start..].iter_mut().enumerate() {
                belief.sd = self.deviation(points.row(start + index), panel.col_as_slice(index));
            }
        }
        beliefs
    }

    fn predict_one(&self, x: &[f64], scratch: &mut Scratch) -> Normal {
        scratch.vector.resize(padded(self.len()), 0.0);
        self.kernel.covariances(x, &self.packed, 0, &mut scratch.vector);
        let mean = dot(&scratch.vector, &self.weights);
        self.factor.solve(&mut scratch.vector);
        scratch.sd = self.deviation(x, &scratch.vector);
        Normal { mean, sd: scratch.sd }
    }

    fn add_gradient(&self, x: &[f64], slope: Normal, scratch: &mut Scratch, gradient: &mut [f64]) {
        // Both gradients are weighted sums over the same covariances, so one pass serves them.
        let per_variance = slope.sd / (2.0 * scratch.sd);
        self.factor.solve_transposed(&mut scratch.vector);
        for (combined, weight) in scratch.vector.iter_mut().zip(&self.weights) {
            *combined = slope.mean * weight - 2.0 * per_variance * *combined;
        }
        self.kernel.add_input_gradient(x, &self.packed, &scratch.vector, &mut scratch.sums, gradient);
        self.kernel.add_variance_gradient(x, per_variance, gradient);
    }

    fn noise(&self) -> f64 {
        self.noise
    }

    fn expecting(&self, points: &Features) -> Arc<dyn Surrogate> {
        // As if measured exactly: with the real noise, a batch would crowd around one point.
        let exact: Vec<f64> = points.rows().map(|point| 1e-12 * self.kernel.variance(point)).collect();
        Arc::new(self.observing(points, &self.means(points), &exact))
    }

    fn imagining(&self, count: usize, rng: &mut Rng) -> Option<Arc<dyn Surrogate>> {
        // The factor's last columns are those of the points' posterior covariance.
        let mut targets = self.targets.clone();
        for index in self.len().checked_sub(count)?..self.len() {
            let (z, column) = (path::normal(rng), &self.factor.column(index)[index..]);
            targets[index..].iter_mut().zip(column).for_each(|(target, entry)| *target += z * entry);
        }
        Some(Arc::new(self.clone().with_targets(targets)))
    }

    fn process(&self) -> Option<&Gp> {
        Some(self)
    }
}
