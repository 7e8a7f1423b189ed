//! Moving a few parameters while the others stay as they are, for charts.

use std::sync::Arc;

use asktell_api::Value;

use super::shape::Shape;
use super::solver::System;
use super::{Coordinate, Point, Region, Rng, Space};

impl Space {
    /// Up to `most` evenly spread settings of a parameter, from end to end.
    pub(crate) fn sweep(&self, parameter: usize, most: usize) -> Vec<(Coordinate, Value)> {
        let axis = &self.axes[parameter];
        let mut coordinates: Vec<Coordinate> = match axis.levels().filter(|levels| *levels <= most as u64) {
            Some(levels) => (0..levels).map(|level| axis.level(level)).collect(),
            None => (0..most).map(|step| axis.quantile(step as f64 / (most - 1) as f64)).collect(),
        };
        coordinates.dedup();
        coordinates.into_iter().filter_map(|own| Some((own.clone(), axis.value(&own)?))).collect()
    }

    /// `centre` with the `held` settings. The others move only as far as the constraints demand, as the
    /// rest of a mixture must. `None` if no such point is found, or a held parameter is inactive in it.
    pub(crate) fn holding(
        &self,
        centre: &Point,
        held: &[(usize, &Coordinate)],
        rng: &mut Rng,
    ) -> Option<Point> {
        let (mut draft, mut fixed) = (centre.coordinates().to_vec(), vec![None; self.axes.len()]);
        for &(parameter, coordinate) in held {
            (draft[parameter], fixed[parameter]) = (coordinate.clone(), Some(coordinate.clone()));
        }
        for &index in &self.order {
            match (self.axes[index].is_active(&draft), draft[index].is_active()) {
                (false, _) => draft[index] = Coordinate::Inactive,
                (true, false) => draft[index] = self.axes[index].quantile(0.5),
                (true, true) => {}
            }
        }
        let point = if self.is_pool() || self.rules.hold(&self.axes, &draft) {
            Point::new(draft)
        } else {
            // A whole `region` for each of a thousand points would take far longer.
            let system = System::new(self, (0..self.rules.list.len()).collect(), &fixed)?;
            let shape = Arc::new(Shape { fixed, system, ..Shape::default() });
            Region { space: self, shape }.repair(&Point::new(draft), rng)?
        };
        held.iter()
            .all(|(parameter, coordinate)| point.coordinates()[*parameter] == **coordinate)
            .then_some(point)
    }
}
