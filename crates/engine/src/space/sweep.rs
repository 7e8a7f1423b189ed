//! Moving a few parameters while the others stay as they are, for charts.

use asktell_api::Value;

use super::{Coordinate, Point, Region, Rng, Space};

const PROJECTIONS: usize = 16;
/// A held number may end this share of its range from where it was put, which a chart cannot show.
const TOLERANCE: f64 = 0.01;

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
}

impl Region<'_> {
    /// `centre` with the `held` settings. The others move only as far as the constraints demand, as the
    /// rest of a mixture must. `None` if no such point is found, or a held parameter is inactive in it.
    pub(crate) fn holding(
        &self,
        centre: &Point,
        held: &[(usize, &Coordinate)],
        rng: &mut Rng,
    ) -> Option<Point> {
        let space = self.space;
        let (mut draft, mut last_gap) = (centre.coordinates().to_vec(), f64::INFINITY);
        for _ in 0..PROJECTIONS {
            held.iter().for_each(|(parameter, coordinate)| draft[*parameter] = Coordinate::clone(coordinate));
            for &index in &space.order {
                match (space.axes[index].is_active(&draft), draft[index].is_active()) {
                    (false, _) => draft[index] = Coordinate::Inactive,
                    (true, false) => draft[index] = space.axes[index].quantile(0.5),
                    (true, true) => {}
                }
            }
            if !space.is_pool() && !space.rules.hold(&space.axes, &draft) {
                draft = self.repair(&Point::new(draft), rng)?.coordinates().to_vec();
            }
            let gap = |(parameter, wanted): &(usize, &Coordinate)| match (
                space.axes[*parameter].scale(),
                wanted.as_number(),
                draft[*parameter].as_number(),
            ) {
                (Some(scale), Some(wanted), Some(got)) => (scale.unit(wanted) - scale.unit(got)).abs(),
                _ => f64::from(draft[*parameter] != **wanted),
            };
            let gap = held.iter().map(gap).fold(0.0, f64::max);
            if gap <= TOLERANCE {
                return Some(Point::new(draft));
            } else if gap > 0.9 * last_gap {
                break;
            }
            last_gap = gap;
        }
        None
    }
}
