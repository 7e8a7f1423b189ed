//! Between points and the features that models see.

use asktell_model::Features;

use super::{ColumnKind, Coordinate, Point, Space};

impl Space {
    pub(crate) fn features<'a>(&self, points: impl IntoIterator<Item = &'a Point>) -> Features {
        let mut features = Features::new(self.columns.len());
        points.into_iter().for_each(|point| self.encode(point, features.push_zeros()));
        features
    }

    /// `point` with its continuous parameters set from `features`. It may break a constraint.
    pub(crate) fn moved(&self, point: &Point, features: &[f64]) -> Point {
        let mut coordinates = point.coordinates().to_vec();
        for (column, unit) in self.columns.iter().zip(features) {
            let coordinate = &mut coordinates[column.parameter];
            if let (ColumnKind::Continuous, Some(scale), true) =
                (column.kind, self.axes[column.parameter].scale(), coordinate.is_active())
            {
                *coordinate = Coordinate::Number(scale.round(scale.value(*unit)));
            }
        }
        Point::new(coordinates)
    }
}
