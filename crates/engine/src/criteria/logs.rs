//! Arithmetic on logarithms, which every criterion is expressed in.

use asktell_model::Normal;

/// Gains smaller than this, on a standardized scale, count about as much as none.
const SOFTNESS: f64 = 1e-4;

/// The log of the sum of terms given by their logs, and its derivatives, from those of each log.
pub(crate) fn log_sum(terms: impl IntoIterator<Item = (f64, Normal)>) -> (f64, Normal) {
    let (mut top, mut sum, mut slope) = (f64::MIN, 0.0, Normal::default());
    for (value, own) in terms.into_iter().filter(|(value, _)| *value > f64::NEG_INFINITY) {
        let (kept, added) = if value > top { ((top - value).exp(), 1.0) } else { (1.0, (value - top).exp()) };
        top = top.max(value);
        sum = sum * kept + added;
        slope = Normal { mean: slope.mean * kept + own.mean * added, sd: slope.sd * kept + own.sd * added };
    }
    let total = sum.max(1.0);
    (top + sum.ln(), Normal { mean: slope.mean / total, sd: slope.sd / total })
}

/// A smooth positive part of `gain`, and its derivative. It falls off only as `1 / |gain|` below zero,
/// so its logarithm keeps the order of all gains and can be added to a log probability.
pub(crate) fn soft_gain(gain: f64) -> (f64, f64) {
    let root = (gain * gain + 4.0 * SOFTNESS * SOFTNESS).sqrt();
    let soft = if gain > 0.0 { 0.5 * (gain + root) } else { 2.0 * SOFTNESS * SOFTNESS / (root - gain) };
    (soft, soft / root)
}
