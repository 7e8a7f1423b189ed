//! Keeps a suggestion from nearly repeating a pending trial, which a criterion may find worthwhile and a lab would not.

use asktell_model::Features;

use crate::search::Score;

/// The distance in the unit cube within which a pending trial repels.
const ROOM: f64 = 0.02;
/// Log scores differ by tens of nats once an optimum is well known, so the wall must be steep.
const STEEPNESS: f64 = 6.0;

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

/// Zero and level at the edge of the room, and minus infinity at its centre.
fn wall(share: f64) -> f64 {
    STEEPNESS * (share.ln() + 1.0 - share)
}

impl Score for Spacing {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        points.rows().map(|x| self.crowding(x).map(|(_, share)| wall(share)).sum()).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let mut value = 0.0;
        for (other, share) in self.crowding(x) {
            value += wall(share);
            let slope = 2.0 * STEEPNESS * (share.recip() - 1.0) / (ROOM * ROOM);
            gradient.iter_mut().zip(x.iter().zip(other)).for_each(|(sum, (a, b))| *sum += slope * (a - b));
        }
        value
    }
}
