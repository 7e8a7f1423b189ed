//! Features for things that are known only by how much they differ.

use asktell_model::Embedding;
use asktell_model::stats::extent;

use super::axis::NEUTRAL;

#[derive(Debug)]
pub(super) struct Layout {
    embedding: Embedding,
    middles: Vec<f64>,
    /// The widest coordinate's range. Stretching each to its own would magnify those that mean least.
    unit: f64,
}

impl Layout {
    /// Up to `most` coordinates that hold the `population`. Each row has the dissimilarities to the landmarks.
    pub fn new(landmarks: &[Vec<f64>], population: &[Vec<f64>], most: usize) -> Self {
        let embedding = Embedding::new(landmarks, most);
        let places: Vec<Vec<f64>> = population.iter().map(|row| embedding.place(row)).collect();
        let range = |column: usize| {
            let [low, high] = extent(places.iter().map(|place| place[column]));
            (low.midpoint(high), high - low)
        };
        let (middles, widths): (Vec<f64>, Vec<f64>) = (0..places[0].len()).map(range).unzip();
        Self { embedding, middles, unit: widths.into_iter().fold(0.0, f64::max) }
    }

    pub fn width(&self) -> usize {
        self.middles.len()
    }

    /// Writes the features, with any spare ones neutral, and returns the distance that they leave out.
    pub fn place(&self, to_landmarks: &[f64], features: &mut [f64]) -> f64 {
        let place = self.embedding.place(to_landmarks);
        features.fill(NEUTRAL);
        for ((feature, own), middle) in features.iter_mut().zip(&place).zip(&self.middles) {
            *feature += (own - middle) / self.unit;
        }
        self.embedding.remainder(to_landmarks, &place)
    }
}
