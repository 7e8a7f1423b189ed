//! Small tools for scores that are easier to write without their derivatives or their logarithm.

use asktell_model::{Features, Normal};

use super::logs::soft_gain;
use crate::search::Score;

const RELATIVE_STEP: f64 = 1e-5;

/// A function of a few numbers, and its derivatives by forward differences. `scales` say how far each
/// number must move to matter.
pub(super) fn differences<const N: usize>(
    function: impl Fn([f64; N]) -> f64,
    at: [f64; N],
    scales: [f64; N],
) -> (f64, [f64; N]) {
    let value = function(at);
    let slope = |index: usize| {
        let (mut moved, step) = (at, RELATIVE_STEP * scales[index]);
        moved[index] += step;
        Some((function(moved) - value) / step).filter(|slope| slope.is_finite()).unwrap_or(0.0)
    };
    (value, std::array::from_fn(slope))
}

/// A function of a belief, with its derivatives.
pub(super) fn differentiated(function: impl Fn(Normal) -> f64) -> impl Fn(Normal) -> (f64, Normal) {
    move |Normal { mean, sd }| {
        let (value, [mean, sd]) =
            differences(|[mean, sd]| function(Normal { mean, sd }), [mean, sd], [sd; 2]);
        (value, Normal { mean, sd })
    }
}

/// The logarithm of a gain, in units of `scale`. Gains below zero keep their order.
pub(super) struct LogGain<S> {
    pub gain: S,
    pub scale: f64,
}

impl<S: Score> Score for LogGain<S> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        self.gain.values(points).into_iter().map(|gain| soft_gain(gain / self.scale).0.ln()).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let mut own = vec![0.0; x.len()];
        let (gain, slope) = soft_gain(self.gain.add_gradient(x, &mut own) / self.scale);
        gradient.iter_mut().zip(own).for_each(|(sum, own)| *sum += own * slope / (gain * self.scale));
        gain.ln()
    }

    fn has_gradient(&self) -> bool {
        self.gain.has_gradient()
    }
}
