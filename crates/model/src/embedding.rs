//! Coordinates for anything that has a dissimilarity, by classical scaling on landmarks (de Silva and
//! Tenenbaum 2004).
//!
//! Squared distances between the coordinates approximate the dissimilarities `S`, so a squared exponential
//! over them is the kernel `exp(-S / l)`. It is positive semidefinite even where that of `S` itself is not.

use crate::eigen::eigen;
use crate::lanes::dot;

/// A dissimilarity that no Euclidean space holds gives negative eigenvalues. Positive ones below this share of
/// the most negative are of the same making, and would only magnify its errors.
const CLEARLY_POSITIVE: f64 = 0.5;
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug)]
pub struct Embedding {
    /// Each landmark's mean dissimilarity to the landmarks.
    means: Vec<f64>,
    /// Eigenvectors over the roots of their eigenvalues, the largest first.
    directions: Vec<Vec<f64>>,
}

impl Embedding {
    /// Up to `most` coordinates. `between` has a row for each landmark, and is made symmetric.
    pub fn new(between: &[Vec<f64>], most: usize) -> Self {
        let (count, all) = (between.len() as f64, || 0..between.len());
        let entry = |row: usize, column: usize| between[row][column].midpoint(between[column][row]);
        let means: Vec<f64> = all().map(|row| all().map(|column| entry(row, column) / count).sum()).collect();
        let overall = means.iter().sum::<f64>() / count;
        let centred = |row, column| -0.5 * (entry(row, column) - (means[row] + means[column]) + overall);
        let pairs = eigen(all().map(|row| all().map(|column| centred(row, column)).collect()).collect());
        let least = match &pairs[..] {
            [(highest, _), .., (lowest, _)] => (-CLEARLY_POSITIVE * lowest).max(ROUNDING * highest).max(0.0),
            _ => f64::INFINITY,
        };
        let directions = (pairs.into_iter().take(most).filter(|(value, _)| *value > least))
            .map(|(value, vector)| vector.into_iter().map(|entry| entry / value.sqrt()).collect())
            .collect();
        Self { means, directions }
    }

    /// The coordinates of a thing with these dissimilarities to the landmarks, whose centre is the origin.
    pub fn place(&self, to_landmarks: &[f64]) -> Vec<f64> {
        let nearness: Vec<f64> =
            self.means.iter().zip(to_landmarks).map(|(mean, own)| 0.5 * (mean - own)).collect();
        self.directions.iter().map(|direction| dot(direction, &nearness)).collect()
    }

    /// How far the thing lies from `place`, in directions that the coordinates lack.
    pub fn remainder(&self, to_landmarks: &[f64], place: &[f64]) -> f64 {
        let sum = to_landmarks.iter().sum::<f64>() - 0.5 * self.means.iter().sum::<f64>();
        (sum / self.means.len() as f64 - dot(place, place)).max(0.0).sqrt()
    }
}
