//! A process' joint belief about a fixed set of points, and what one more measurement would change.

use faer::linalg::matmul::matmul;
use faer::prelude::*;
use faer::{Accum, Par};

use super::{Draws, Gp, PANEL};
use crate::factor::{Triangle, with_jitter};
use crate::features::Packed;
use crate::lanes::{dot, padded};
use crate::{Features, Normal, Rng, Scratch, Surrogate};

/// The belief about fixed points `y`, ready to give their covariances with any `x`.
///
/// Measuring `x` moves the mean at `y` by `b(y) U`, where `U` is standard normal, and takes `b(y)^2`
/// off its variance. These `b` are called shifts here. Every look-ahead criterion is built on them.
pub struct Joint<'a> {
    process: &'a Gp,
    points: Features,
    packed: Packed,
    /// `L^-1 k(X, y)`, one padded column per point.
    whitened: Mat<f64>,
    beliefs: Vec<Normal>,
}

impl Gp {
    /// `L^-1 k(X, x)` and the belief for each point.
    pub(super) fn whiten<'a>(
        &self,
        points: impl ExactSizeIterator<Item = &'a [f64]> + Clone,
    ) -> (Mat<f64>, Vec<Normal>) {
        let mut columns = self.covariance_columns(&self.packed, points.clone());
        let means: Vec<f64> =
            (0..columns.ncols()).map(|index| dot(columns.col_as_slice(index), &self.weights)).collect();
        self.factor.solve_columns(columns.as_mut().subrows_mut(0, self.len()));
        let beliefs = (points.zip(means).enumerate())
            .map(|(index, (x, mean))| Normal { mean, sd: self.deviation(x, columns.col_as_slice(index)) })
            .collect();
        (columns, beliefs)
    }

    pub fn joint(&self, points: &Features) -> Joint<'_> {
        let (whitened, beliefs) = self.whiten(points.rows());
        let packed = Packed::widened(points, self.inputs.width());
        Joint { process: self, points: points.clone(), packed, whitened, beliefs }
    }
}

impl<'a> Joint<'a> {
    pub fn process(&self) -> &'a Gp {
        self.process
    }

    pub fn points(&self) -> &Features {
        &self.points
    }

    pub fn beliefs(&self) -> &[Normal] {
        &self.beliefs
    }

    /// The posterior covariances with each `x`, in one padded column each, and the belief there.
    fn covariances<'x>(
        &self,
        xs: impl ExactSizeIterator<Item = &'x [f64]> + Clone,
    ) -> (Mat<f64>, Vec<Normal>) {
        let (whitened, beliefs) = self.process.whiten(xs.clone());
        let mut columns = self.process.covariance_columns(&self.packed, xs);
        let filled = columns.as_mut().subrows_mut(0, self.points.len());
        matmul(filled, Accum::Add, self.whitened.transpose(), &whitened, -1.0, Par::Seq);
        (columns, beliefs)
    }

    /// The deviation of a measurement.
    fn spread(&self, belief: Normal) -> f64 {
        (belief.sd * belief.sd + self.process.noise).sqrt()
    }

    /// Calls `visit` for each row `x` with its index, the belief there and the shifts that it causes.
    pub fn look_ahead<T>(&self, xs: &Features, mut visit: impl FnMut(usize, Normal, &[f64]) -> T) -> Vec<T> {
        let mut found = Vec::with_capacity(xs.len());
        for start in (0..xs.len()).step_by(PANEL) {
            let rows = (start..xs.len().min(start + PANEL)).map(|index| xs.row(index));
            let (mut columns, beliefs) = self.covariances(rows);
            for (offset, belief) in beliefs.into_iter().enumerate() {
                let shifts = &mut columns.col_as_slice_mut(offset)[..self.points.len()];
                let scale = self.spread(belief).recip();
                shifts.iter_mut().for_each(|shift| *shift *= scale);
                found.push(visit(start + offset, belief, shifts));
            }
        }
        found
    }

    /// The value of `utility` at `x`, whose gradient is added to `gradient`. `utility` takes the belief
    /// and the shifts, writes its derivative in each shift, and returns its value and its derivatives in
    /// the belief.
    pub fn add_gradient(
        &self,
        x: &[f64],
        utility: impl FnOnce(Normal, &[f64], &mut [f64]) -> (f64, Normal),
        scratch: &mut Scratch,
        gradient: &mut [f64],
    ) -> f64 {
        let (process, count) = (self.process, self.points.len());
        let belief = process.predict_one(x, scratch);
        let spread = self.spread(belief);
        let (mut shifts, mut slopes) = (vec![0.0; padded(count)], vec![0.0; padded(count)]);
        process.kernel.covariances(x, &self.packed, 0, &mut shifts);
        for (index, shift) in shifts[..count].iter_mut().enumerate() {
            *shift = (*shift - dot(self.whitened.col_as_slice(index), &scratch.vector)) / spread;
        }
        let (value, mut slope) = utility(belief, &shifts[..count], &mut slopes[..count]);
        slope.sd -= dot(&slopes, &shifts) * belief.sd / (spread * spread);
        process.add_gradient(x, slope, scratch, gradient);

        slopes.iter_mut().for_each(|slope| *slope /= spread);
        process.kernel.add_input_gradient(x, &self.packed, &slopes, &mut scratch.sums, gradient);
        let mut explained = vec![0.0; padded(process.len())];
        for (index, slope) in slopes[..count].iter().enumerate() {
            let column = self.whitened.col_as_slice(index);
            explained.iter_mut().zip(column).for_each(|(sum, entry)| *sum -= slope * entry);
        }
        process.factor.solve_transposed(&mut explained);
        process.kernel.add_input_gradient(x, &process.packed, &explained, &mut scratch.sums, gradient);
        value
    }

    /// `count` exact draws of the function, each with one value per point. It costs the cube of the
    /// number of points.
    pub fn samples(&self, count: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
        self.draws(count, rng).rows()
    }

    /// Such draws, ready to be conditioned on one more measurement.
    pub fn draws(&self, count: usize, rng: &mut Rng) -> Draws {
        let (covariance, _) = self.covariances(self.points.rows());
        // Rounding error is relative to the prior's variance, however small the posterior's is.
        let jittered = |jitter: f64| {
            let mut columns = covariance.clone();
            for (index, point) in self.points.rows().enumerate() {
                columns[(index, index)] += jitter * self.process.kernel.variance(point);
            }
            Triangle::zeros(0).extended(columns)
        };
        Draws::new(&self.beliefs, with_jitter(jittered), count, rng)
    }
}
