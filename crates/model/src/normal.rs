//! The normal distribution, accurate far into its tails.

mod bivariate;

use std::f64::consts::FRAC_1_SQRT_2;

pub use bivariate::bivariate_cdf;

const LOG_SQRT_TAU: f64 = 0.918_938_533_204_672_8;
/// Below this, `pdf + z cdf` cancels badly and the continued fraction has converged.
const TAIL: f64 = -4.0;

/// A Gaussian belief. It also holds the derivatives of a function in a belief's two numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Normal {
    pub mean: f64,
    pub sd: f64,
}

pub fn log_pdf(z: f64) -> f64 {
    -0.5 * z * z - LOG_SQRT_TAU
}

pub fn pdf(z: f64) -> f64 {
    log_pdf(z).exp()
}

pub fn cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

/// `pdf(-u) / cdf(-u) - u` for `u >= 4`, by Laplace's continued fraction.
fn tail_fraction(u: f64) -> f64 {
    let terms = (8.0 + 520.0 / (u * u)) as u32;
    // The forward recurrence needs one division in place of one per term.
    let inverse_square = (u * u).recip();
    let (mut numerators, mut denominators) = ((0.0, 1.0), (1.0, 1.0));
    for term in 2..=terms {
        let weight = f64::from(term) * inverse_square;
        numerators = (numerators.1, numerators.1 + weight * numerators.0);
        denominators = (denominators.1, denominators.1 + weight * denominators.0);
    }
    numerators.1 / (denominators.1 * u)
}

/// `log cdf(z)` and its derivative.
pub fn log_cdf(z: f64) -> (f64, f64) {
    if z > TAIL {
        let cdf = cdf(z);
        (cdf.ln(), pdf(z) / cdf)
    } else {
        let hazard = tail_fraction(-z) - z;
        (log_pdf(z) - hazard.ln(), hazard)
    }
}

/// The inverse of `cdf`, for a probability strictly between 0 and 1.
pub fn quantile(probability: f64) -> f64 {
    let tail = probability.min(1.0 - probability).ln();
    // Newton's method on the concave `log cdf` converges from anywhere.
    let mut z = -(-2.0 * tail - 1.386).max(0.0).sqrt();
    for _ in 0..6 {
        let (value, slope) = log_cdf(z);
        z -= (value - tail) / slope;
    }
    if probability < 0.5 { z } else { -z }
}

impl Normal {
    /// The log of the expected amount by which the value exceeds `threshold`, and its derivatives
    /// (Ament et al. 2023). It stays finite and sloped where the amount itself underflows.
    pub fn log_excess(self, threshold: f64) -> (f64, Normal) {
        let z = (self.mean - threshold) / self.sd;
        let (log_h, per_mean, per_sd) = if z > TAIL {
            let (pdf, cdf) = (pdf(z), cdf(z));
            let h = pdf + z * cdf;
            (h.ln(), cdf / h, pdf / h)
        } else {
            let fraction = tail_fraction(-z);
            let per_sd = (fraction - z) / fraction;
            (log_pdf(z) - per_sd.ln(), fraction.recip(), per_sd)
        };
        (self.sd.ln() + log_h, Normal { mean: per_mean / self.sd, sd: per_sd / self.sd })
    }

    /// The log of the probability that the value lies between `low` and `high`, either of which may
    /// be infinite, and its derivatives.
    pub fn log_within(self, low: f64, high: f64) -> (f64, Normal) {
        // Mirror the interval into the lower tail, where `log_cdf` is accurate.
        let (a, b) = ((low - self.mean) / self.sd, (high - self.mean) / self.sd);
        let (sign, far, near) = if a > -b { (-1.0, -b, -a) } else { (1.0, a, b) };
        let (log_near, near_hazard) = log_cdf(near);
        if far == f64::NEG_INFINITY {
            let per_sd = if near.is_finite() { -near * near_hazard / self.sd } else { 0.0 };
            return (log_near, Normal { mean: -sign * near_hazard / self.sd, sd: per_sd });
        }
        let (log_far, far_hazard) = log_cdf(far);
        let share = (-(log_far - log_near).exp_m1()).max(f64::MIN_POSITIVE);
        let (per_near, per_far) = (near_hazard / share, far_hazard * (1.0 - share) / share);
        let slope = Normal {
            mean: sign * (per_far - per_near) / self.sd,
            sd: (far * per_far - near * per_near) / self.sd,
        };
        (log_near + share.ln(), slope)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_excess_matches_reference_values() {
        let expected = [
            (0.0, -0.918_938_533_2),
            (-1.0, -2.485_121_025_7),
            (-5.0, -16.744_301_162_7),
            (-10.0, -55.553_122_036_1),
            (-40.0, -808.298_568_356_6),
        ];
        for (mean, log_h) in expected {
            assert!((Normal { mean, sd: 1.0 }.log_excess(0.0).0 - log_h).abs() < 1e-9, "at {mean}");
        }
    }

    #[test]
    fn tails_agree_with_erfc() {
        for z in [-4.0, -4.5, -6.0, -9.0, -15.0, -30.0] {
            assert!((log_cdf(z).0 / cdf(z).ln() - 1.0).abs() < 1e-13, "at {z}");
        }
        for probability in [1e-200, 1e-9, 0.025, 0.3, 0.5, 0.8, 0.999] {
            assert!((cdf(quantile(probability)) / probability - 1.0).abs() < 1e-11, "at {probability}");
        }
        let within = Normal { mean: 1.0, sd: 2.0 }.log_within(2.0, 5.0).0.exp();
        assert!((within - (cdf(2.0) - cdf(0.5))).abs() < 1e-14);
    }

    #[test]
    fn slopes_agree_with_finite_differences() {
        let functions: [fn(Normal) -> (f64, Normal); 4] = [
            |belief| belief.log_excess(0.3),
            |belief| belief.log_within(0.2, f64::INFINITY),
            |belief| belief.log_within(f64::NEG_INFINITY, 0.2),
            |belief| belief.log_within(-0.1, 0.4),
        ];
        for function in functions {
            for mean in [-12.0, -2.0, 0.0, 0.35, 9.0] {
                let (step, sd) = (1e-6, 0.7);
                let value = |mean, sd| function(Normal { mean, sd }).0;
                let slope = function(Normal { mean, sd }).1;
                let per_mean = (value(mean + step, sd) - value(mean - step, sd)) / (2.0 * step);
                let per_sd = (value(mean, sd + step) - value(mean, sd - step)) / (2.0 * step);
                assert!(
                    (slope.mean - per_mean).abs() < 1e-5 && (slope.sd - per_sd).abs() < 1e-5,
                    "at {mean}"
                );
            }
        }
    }
}
