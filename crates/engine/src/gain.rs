//! One measure of how good a value is, for every goal and limit.

use asktell_model::Normal;

use crate::models::Model;

/// Enough to pick the surest of the settings that are expected on a target.
const DOUBT: f64 = 0.3;

/// How far a value lies inside the band from `low` to `high`; negative outside it. Larger is better.
///
/// Maximizing is the band from zero up, minimizing the band from zero down, and a target a band of no width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Gain {
    pub low: f64,
    pub high: f64,
}

impl Gain {
    pub const MAXIMIZE: Self = Self { low: 0.0, high: f64::INFINITY };
    pub const MINIMIZE: Self = Self { low: f64::NEG_INFINITY, high: 0.0 };

    pub fn of(self, value: f64) -> f64 {
        (value - self.low).min(self.high - value)
    }

    /// The lowest and the highest value with at least this gain.
    pub fn band(self, gain: f64) -> [f64; 2] {
        [self.low + gain, self.high - gain]
    }

    /// A value with this gain: the higher, if there are two.
    pub fn value(self, gain: f64) -> f64 {
        self.band(gain)[usize::from(self.high.is_finite())] + 0.0
    }

    /// No value has a larger gain.
    pub fn ceiling(self) -> f64 {
        0.5 * (self.high - self.low)
    }

    /// Ranks beliefs for a recommendation, with derivatives: by their mean, or for a target by their distance from
    /// it, in which their deviation has a small share.
    pub fn merit(self, model: &Model) -> impl Fn(Normal) -> (f64, Normal) + use<> {
        let target = self.ceiling().is_finite().then(|| model.target(self.low));
        move |belief| {
            let Some(target) = target else { return (belief.mean, Normal { mean: 1.0, sd: 0.0 }) };
            let distance = (belief.mean - target).hypot(DOUBT * belief.sd);
            (
                -distance,
                Normal { mean: (target - belief.mean) / distance, sd: -DOUBT * DOUBT * belief.sd / distance },
            )
        }
    }

    /// The least and the greatest gain of the values in a range.
    pub fn over(self, [first, last]: [f64; 2]) -> [f64; 2] {
        [self.of(first).min(self.of(last)), self.of((0.5 * (self.low + self.high)).clamp(first, last))]
    }
}
