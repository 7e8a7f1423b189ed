//! Keeps a suggestion from nearly repeating a pending trial, which a criterion may find worthwhile and a lab would not.

use asktell_model::Features;

use crate::search::Score;

/// The distance in the unit cube within which a pending trial repels.
const ROOM: f64 = 0.02;
/// Log scores differ by tens of nats once an optimum is well known, so the wall must be steep.
const STEEPNESS: f64 = 6.0;
/// Within a quarter of that distance a second wall rises, which no tempered score can outweigh.
const CORE: f64 = 1.0 / 16.0;
const CORE_STEEPNESS: f64 = 400.0;

/// The pending trials' features.
pub(super) struct Spacing(pub Features);

impl Spacing {
    /// Each pending trial that is too near, with its squared distance as a share of the room's.
    fn crowding<'a>(&'a self, x: &'a [f64]) -> impl Iterator<Item = (&'a [f64], f64)> {
        self.0.rows().filter_map(|other| {
            let share = x
                .iter()
                .zip(other)
                .try_fold(1e-12, |sum, (a, b)| Some(sum + ((a - b) / ROOM).powi(2)).filter(|sum| *sum < 1.0));
            Some((other, share?))
        })
    }
}

/// Zero and level at the edge of the room, and minus infinity at its centre; with its derivative.
fn wall(share: f64) -> (f64, f64) {
    let well = |edge: f64, steepness: f64| {
        let depth = (share / edge).min(1.0);
        (steepness * (depth.ln() + 1.0 - depth), steepness * (depth.recip() - 1.0) / edge)
    };
    let (room, core) = (well(1.0, STEEPNESS), well(CORE, CORE_STEEPNESS));
    (room.0 + core.0, room.1 + core.1)
}

impl Score for Spacing {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        points.rows().map(|x| self.crowding(x).map(|(_, share)| wall(share).0).sum()).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let mut value = 0.0;
        for (other, share) in self.crowding(x) {
            let (height, per_share) = wall(share);
            value += height;
            let slope = 2.0 * per_share / (ROOM * ROOM);
            gradient.iter_mut().zip(x.iter().zip(other)).for_each(|(sum, (a, b))| *sum += slope * (a - b));
        }
        value
    }
}
