use std::sync::Arc;

use super::{Point, Space};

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

    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.features()) + self.len() * self.points.first().map_or(0, Point::bytes)
    }
}
