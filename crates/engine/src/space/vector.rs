//! Arithmetic on short vectors.

pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

pub(crate) fn add_scaled(target: &mut [f64], weight: f64, other: &[f64]) {
    target.iter_mut().zip(other).for_each(|(own, other)| *own += weight * other);
}

/// Scales the vector to unit length, and returns the length that it had.
pub(crate) fn normalize(vector: &mut [f64]) -> f64 {
    let length = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
    length
}

/// Between two points' features. No column adds more than one, so categories count alike.
pub(crate) fn squared_distance(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| (a - b).powi(2).min(1.0)).sum()
}
