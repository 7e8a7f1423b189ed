//! Between points and the features that models see.

use asktell_model::Features;

use super::{Coordinate, Point, Space};

impl Space {
    pub(crate) fn features<'a>(&self, points: impl IntoIterator<Item = &'a Point>) -> Features {
        let mut features = Features::new(self.columns.len());
        points.into_iter().for_each(|point| self.encode(point, features.push_zeros()));
        features
    }

    /// The inverse of [`Self::encode`] within the bounds. Numbers that can slide are not rounded.
    pub(super) fn decode(&self, features: &[f64]) -> Vec<Coordinate> {
        let mut coordinates = vec![Coordinate::Inactive; self.axes.len()];
        for &index in &self.order {
            if self.axes[index].is_active(&coordinates) {
                coordinates[index] = self.axes[index].decode(&features[self.spans[index].clone()]);
            }
        }
        coordinates
    }
}
