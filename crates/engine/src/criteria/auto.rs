//! The default for one objective: expected improvement, corrected for noise, in steps that by turns stay near the best
//! result and range over the whole space. The numbers were tuned together, as docs/methods/default.md describes.

use std::f64::consts::GOLDEN_RATIO;

use asktell_model::{Features, Normal};

use super::marginal::revealed;
use super::{Criterion, Marginal, Situation};
use crate::search::Score;
use crate::space::{ColumnKind, Rng};

/// One kind of step.
struct Manner {
    /// Nats lost per mean squared distance from the leader.
    tether: f64,
    /// What counts as an improvement must beat the leader by this many deviations of the noise.
    margin: f64,
    reason: &'static str,
}

const NEAR: Manner =
    Manner { tether: 35.0, margin: 0.3, reason: "The greatest expected improvement near the best result." };
const WIDE: Manner = Manner { tether: 1.0, margin: 0.5, reason: "The greatest expected improvement." };
const NEAR_SHARE: f64 = 0.6;
/// Nats lost on each face of the box. A process is least sure there, and so overrates the faces, though half of what
/// a measurement there teaches is about the outside.
const FACE_COST: f64 = 0.3;

/// `None` while no result is acceptable.
pub(super) fn prepare<'a>(situation: &Situation<'a>, _: &mut Rng) -> Option<Criterion<'a>> {
    let (space, leader) = (situation.study.space(), situation.leaders.first()?);
    // Multiples of the golden ratio interleave the two kinds evenly.
    let manner = if (situation.step() as f64 * GOLDEN_RATIO).fract() < NEAR_SHARE { NEAR } else { WIDE };
    let (surrogate, centre) = (&situation.objective().surrogate, space.features([&leader.point]));
    let noise = situation.noise_to_outweigh(&**surrogate);
    let goal = leader.mean + manner.margin * noise.sqrt();
    // With the leader's value taken as known, only doubt about the difference from it is left.
    let improvement =
        Marginal::of(&surrogate.expecting(&centre), move |belief| revealed_excess(belief, noise, goal));
    let columns = (0..centre.width()).filter(|column| {
        space.columns()[*column].kind != ColumnKind::Category && !space.target().has_column(*column)
    });
    let centre: Vec<_> = columns.map(|column| (column, centre.row(0)[column])).collect();
    let leaning = Leaning { tether: manner.tether / centre.len().max(1) as f64, centre };
    Some(Criterion {
        score: Box::new(vec![improvement, Box::new(leaning)]),
        reason: manner.reason.to_owned(),
    })
}

/// The log of the expected excess over `goal` of the mean after one noisy measurement, with its derivatives.
fn revealed_excess(belief: Normal, noise: f64, goal: f64) -> (f64, Normal) {
    let (mean, per_sd) = revealed(belief, noise);
    let (value, slope) = mean.log_excess(goal);
    (value, Normal { sd: slope.sd * per_sd, ..slope })
}

/// A log preference for points near the leader and away from the faces.
struct Leaning {
    /// Each numeric column, with the leader's value in it.
    centre: Vec<(usize, f64)>,
    tether: f64,
}

impl Leaning {
    /// One column's part, and its derivative.
    fn along(&self, x: f64, centre: f64) -> (f64, f64) {
        let (outward, gap) = (2.0 * x - 1.0, x - centre);
        let value = FACE_COST * outward.powi(4) + self.tether * gap * gap;
        (-value, -8.0 * FACE_COST * outward.powi(3) - 2.0 * self.tether * gap)
    }
}

impl Score for Leaning {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        let value =
            |x: &[f64]| self.centre.iter().map(|(column, centre)| self.along(x[*column], *centre).0).sum();
        points.rows().map(value).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let part = |(column, centre): &(usize, f64)| {
            let (value, slope) = self.along(x[*column], *centre);
            gradient[*column] += slope;
            value
        };
        self.centre.iter().map(part).sum()
    }
}
