//! Summaries of a list of numbers, which is not empty.

use crate::Normal;

/// The lowest and the highest.
pub fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

/// The mean, and the root mean square about it.
pub fn moments(values: &[f64]) -> Normal {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    Normal { mean, sd: (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt() }
}

/// The value whose rank is nearest to `share` of the way up.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    let index = (share * (values.len() - 1) as f64).round() as usize;
    *values.select_nth_unstable_by(index, f64::total_cmp).1
}

pub fn log_sum_exp(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    log_of_share(logs, 1)
}

pub(crate) fn log_mean_exp(logs: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    log_of_share(logs.clone(), logs.len())
}

/// The log of one of so many equal `parts` of the sum. Terms are taken relative to the largest, so none overflows.
fn log_of_share(logs: impl Iterator<Item = f64> + Clone, parts: usize) -> f64 {
    let top = logs.clone().fold(f64::MIN, f64::max);
    top + (logs.map(|log| (log - top).exp()).sum::<f64>() / parts as f64).ln()
}
