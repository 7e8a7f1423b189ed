//! Features for things that are known only by how much they differ.

use asktell_model::Embedding;

use super::axis::NEUTRAL;

/// Of the dissimilarities.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precision {
    /// Every coordinate fills the unit interval.
    Exact,
    /// Narrow coordinates are mostly noise. Those below half of the widest one's range keep their proportions.
    Estimated,
}

#[derive(Debug)]
pub(super) struct Layout {
    embedding: Embedding,
    /// The middle of each coordinate, and the range that becomes one unit.
    ranges: Vec<(f64, f64)>,
}

impl Layout {
    /// Up to `most` coordinates that hold the `population`. Each row has the dissimilarities to the landmarks.
    pub fn new(landmarks: &[Vec<f64>], population: &[Vec<f64>], most: usize, precision: Precision) -> Self {
        let embedding = Embedding::new(landmarks, most);
        let places: Vec<Vec<f64>> = population.iter().map(|row| embedding.place(row)).collect();
        let range = |column: usize| {
            let values = || places.iter().map(|place| place[column]);
            let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
            (low.midpoint(high), high - low)
        };
        let mut ranges: Vec<(f64, f64)> = (0..places[0].len()).map(range).collect();
        let widest = ranges.iter().fold(0.0, |widest, (_, width)| width.max(widest));
        if precision == Precision::Estimated {
            ranges.iter_mut().for_each(|(_, width)| *width = width.max(widest / 2.0));
        }
        Self { embedding, ranges }
    }

    pub fn width(&self) -> usize {
        self.ranges.len()
    }

    /// Writes the features, with any spare ones neutral, and returns the distance that they leave out.
    pub fn place(&self, to_landmarks: &[f64], features: &mut [f64]) -> f64 {
        let place = self.embedding.place(to_landmarks);
        features.fill(NEUTRAL);
        for ((feature, own), (middle, width)) in features.iter_mut().zip(&place).zip(&self.ranges) {
            *feature += (own - middle) / width;
        }
        self.embedding.remainder(to_landmarks, &place)
    }
}
