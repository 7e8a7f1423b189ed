use std::sync::Arc;

use rand::RngExt;

use super::vector::squared_distance;
use super::{Point, Rng, Space};

/// Every point of a region, with its features. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Listing {
    points: Arc<Vec<Point>>,
    features: Arc<Vec<f64>>,
    width: usize,
}

impl Listing {
    pub(super) fn new(space: &Space, points: Vec<Point>) -> Self {
        let width = space.columns().len();
        let mut features = vec![0.0; points.len() * width];
        for (point, row) in points.iter().zip(features.chunks_exact_mut(width)) {
            space.encode(point, row);
        }
        Self { points: Arc::new(points), features: Arc::new(features), width }
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// One row per point, one number per column of the space.
    pub fn features(&self) -> &[f64] {
        &self.features
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.features[index * self.width..][..self.width]
    }

    /// The squared distance of a row from some features. Different categories are one apart.
    pub fn distance(&self, index: usize, features: &[f64]) -> f64 {
        squared_distance(self.row(index), features)
    }

    /// The nearest to `target` of `tries` random points, or of all if that is `usize::MAX`.
    pub(super) fn nearest(&self, space: &Space, target: &Point, tries: usize, rng: &mut Rng) -> Point {
        let mut wanted = vec![0.0; self.width];
        space.encode(target, &mut wanted);
        let indices: Vec<usize> = match tries {
            usize::MAX => (0..self.len()).collect(),
            _ => (0..tries).map(|_| rng.random_range(..self.len())).collect(),
        };
        let nearest = indices
            .into_iter()
            .map(|index| (self.distance(index, &wanted), index))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        self.points[nearest.expect("a region is never empty").1].clone()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.features()) + self.len() * self.points.first().map_or(0, Point::bytes)
    }
}
