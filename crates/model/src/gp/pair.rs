//! The belief about one setting at two levels, such as a cheap fidelity and the target.

use super::Gp;
use crate::features::Packed;
use crate::lanes::{WIDTH, dot};
use crate::{Features, Kernel, Normal, Scratch, Surrogate};

/// The belief about two points at once. It also holds the derivatives of a function of that belief.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    pub first: Normal,
    pub second: Normal,
    pub covariance: f64,
}

impl Pair {
    /// The share of the first value's variance that measuring the second, with this noise, removes.
    pub fn explained(&self, noise: f64) -> f64 {
        ((self.covariance / self.first.sd).powi(2) / (self.second.sd.powi(2) + noise)).min(1.0)
    }
}

impl Kernel {
    /// One point, with zeros in the levels that it leaves out.
    fn alone(&self, x: &[f64]) -> Packed {
        let width = self.levels.iter().fold(x.len(), |width, level| width.max(level.column + 1));
        Packed::widened(&Features::from_rows(x.len(), [x]), width)
    }

    fn covariance(&self, first: &[f64], second: &[f64]) -> f64 {
        let mut covariances = [0.0; WIDTH];
        self.covariances(first, &self.alone(second), 0, &mut covariances);
        covariances[0]
    }

    /// The correlation of the values at two points before anything is measured.
    pub fn correlation(&self, first: &[f64], second: &[f64]) -> f64 {
        self.covariance(first, second) / (self.variance(first) * self.variance(second)).sqrt()
    }
}

impl Gp {
    /// The belief about each row of `first` together with the same row of `second`.
    pub fn pairs(&self, first: &Features, second: &Features) -> Vec<Pair> {
        let ((left, firsts), (right, seconds)) = (self.whiten(first.rows()), self.whiten(second.rows()));
        let pair = |index: usize| Pair {
            first: firsts[index],
            second: seconds[index],
            covariance: self.kernel.covariance(first.row(index), second.row(index))
                - dot(left.col_as_slice(index), right.col_as_slice(index)),
        };
        (0..first.len()).map(pair).collect()
    }

    /// The value of `utility`, which also gives its derivatives in the pair. Its gradient as both
    /// points move together is added to `gradient`.
    pub fn add_pair_gradient(
        &self,
        [first, second]: [&[f64]; 2],
        utility: impl FnOnce(Pair) -> (f64, Pair),
        [left, right]: &mut [Scratch; 2],
        gradient: &mut [f64],
    ) -> f64 {
        let beliefs = (self.predict_one(first, left), self.predict_one(second, right));
        let covariance = self.kernel.covariance(first, second) - dot(&left.vector, &right.vector);
        let (value, slope) = utility(Pair { first: beliefs.0, second: beliefs.1, covariance });
        let mut direct = [0.0; WIDTH];
        direct[0] = slope.covariance;
        for (x, other, whitened) in [(first, second, &right.vector), (second, first, &left.vector)] {
            let mut weights: Vec<f64> = whitened.iter().map(|entry| -slope.covariance * entry).collect();
            self.factor.solve_transposed(&mut weights);
            self.kernel.add_input_gradient(x, &self.packed, &weights, &mut left.sums, gradient);
            self.kernel.add_input_gradient(x, &self.kernel.alone(other), &direct, &mut left.sums, gradient);
        }
        self.add_gradient(first, slope.first, left, gradient);
        self.add_gradient(second, slope.second, right, gradient);
        value
    }
}
