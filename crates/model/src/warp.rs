//! A monotone map from measured values to the standardized scale that a model works on.

use crate::Normal;

/// A value this many times further from the best than the next one is a stand-in for "failed".
const ABSURD_JUMP: f64 = 1e6;
/// This many distinct values at each end share one Jacobian term. Otherwise the likelihood grows
/// without bound as a pole nears the extreme value, as it does for any shifted log-normal.
const SHARED_BEST: f64 = 3.0;
const SHARED_WORST: f64 = 3.0;

/// Where a set of values lies. Distances below the best value ("gaps") are counted in units of the
/// median one, which makes everything built on them blind to the values' offset and unit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    best: f64,
    unit: f64,
    widest: f64,
    /// The gaps between which each value has its own Jacobian term.
    inner: (f64, f64),
    /// The values differ.
    pub has_signal: bool,
}

impl Extent {
    pub fn of(values: &[f64]) -> Self {
        let best = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mut gaps: Vec<f64> =
            values.iter().map(|value| half_gap(best, *value)).filter(|gap| *gap > 0.0).collect();
        if gaps.is_empty() {
            let unit = if best == 0.0 { 1.0 } else { 0.05 * best.abs() };
            return Self { best, unit, widest: 0.0, inner: (0.0, 0.0), has_signal: false };
        }
        gaps.sort_by(f64::total_cmp);
        let sane = (2..gaps.len()).find(|&index| {
            gaps[index] > ABSURD_JUMP * gaps[index - 1] && gaps[index] > ABSURD_JUMP * best.abs()
        });
        let widest = sane.map_or(gaps[gaps.len() - 1], |index| 2.0 * gaps[index - 1]);
        gaps.truncate(sane.unwrap_or(gaps.len()));
        let unit = gaps[(gaps.len() - 1) / 2].max(1e-12 * widest);
        gaps.insert(0, 0.0);
        gaps.dedup();
        let middle = gaps.len() / 2;
        let inner = (
            gaps[middle.min(SHARED_BEST as usize - 1)] / unit,
            gaps[middle.max(gaps.len().saturating_sub(SHARED_WORST as usize))] / unit,
        );
        Self { best, unit, widest: widest / unit, inner, has_signal: true }
    }

    fn gap(&self, value: f64) -> f64 {
        half_gap(self.best, value) / self.unit
    }

    /// The gap of one of the values, with absurd ones pulled in.
    pub fn measured_gap(&self, value: f64) -> f64 {
        self.gap(value).min(self.widest)
    }

    /// A difference between values, in the unit of gaps.
    pub fn in_units(&self, difference: f64) -> f64 {
        (0.5 * difference / self.unit).min(1e12)
    }
}

/// Halving first keeps the difference of any two finite numbers finite.
fn half_gap(best: f64, value: f64) -> f64 {
    0.5 * best - 0.5 * value
}

/// Johnson's bounded transformation, `log((gap + near) / (widest - gap + far))`, standardized.
///
/// A small `near` spreads out the best values, which suits a steep bowl. A small `far` spreads out
/// the worst, which suits a peak on a plain. With both large it is a straight line. Beyond the
/// measured range it goes on straight, so every number has an image.
#[derive(Clone, Copy, Debug)]
pub struct Warp {
    extent: Extent,
    near: f64,
    far: f64,
    centre: f64,
    spread: f64,
}

/// A number that depends on the warp, with its derivatives in `log near` and `log far`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Varying {
    pub value: f64,
    pub slopes: [f64; 2],
}

impl Warp {
    /// Poles this far away leave the values straight.
    pub(crate) const STRAIGHT: [f64; 2] = [1e30, 1e18];

    /// `near` is in median gaps, and `far` is a share of the whole range.
    pub(crate) fn new(extent: Extent, [near, far]: [f64; 2], values: &[f64]) -> Self {
        let mut warp = Self { extent, near, far: far * extent.widest.max(1.0), centre: 0.0, spread: 1.0 };
        let (count, mut sum, mut squares) = (values.len() as f64, 0.0, 0.0);
        for value in values {
            let depth = warp.depth(extent.measured_gap(*value));
            (sum, squares) = (sum + depth, squares + depth * depth);
        }
        warp.centre = sum / count;
        warp.spread = if extent.has_signal {
            (squares / count - warp.centre.powi(2)).sqrt()
        } else {
            warp.steepness(0.0)
        };
        warp
    }

    /// Standardizes `values` and does no more.
    pub fn straight(values: &[f64]) -> Self {
        Self::new(Extent::of(values), Self::STRAIGHT, values)
    }

    /// A straight warp that takes `mean` to zero and `sd` to one, where they are given.
    pub(crate) fn anchored(mut self, mean: Option<f64>, sd: Option<f64>) -> Self {
        if let Some(mean) = mean {
            self.centre -= self.apply(mean) * self.spread;
        }
        if let Some(sd) = sd {
            self.spread = self.extent.in_units(sd) * self.steepness(0.0);
        }
        self
    }

    fn pole(&self) -> f64 {
        self.extent.widest + self.far
    }

    fn depth(&self, gap: f64) -> f64 {
        (gap / self.near).ln_1p() - (-gap / self.pole()).ln_1p()
    }

    fn steepness(&self, gap: f64) -> f64 {
        (gap + self.near).recip() + (self.pole() - gap).recip()
    }

    fn standardize(&self, depth: f64) -> f64 {
        (self.centre - depth) / self.spread
    }

    /// Any value on the model's scale.
    pub fn apply(&self, value: f64) -> f64 {
        let gap = self.extent.gap(value);
        let inside = gap.clamp(0.0, self.extent.widest);
        self.standardize(self.depth(inside) + (gap - inside) * self.steepness(inside)).clamp(-1e100, 1e100)
    }

    /// One of the measured values on the model's scale, with an absurd one pulled in.
    pub fn target(&self, value: f64) -> f64 {
        self.standardize(self.depth(self.extent.measured_gap(value)))
    }

    /// The inverse of `apply`.
    pub fn restore(&self, target: f64) -> f64 {
        let depth = self.centre - target * self.spread;
        let inside = depth.clamp(0.0, self.depth(self.extent.widest));
        let gap = inside.exp_m1() / (self.near.recip() + inside.exp() / self.pole());
        let gap = gap + (depth - inside) / self.steepness(gap);
        (2.0 * (0.5 * self.extent.best - gap * self.extent.unit)).clamp(f64::MIN, f64::MAX)
    }

    /// The mean and deviation, in the values' own units, of a belief on the model's scale.
    pub fn restore_moments(&self, belief: Normal) -> Normal {
        // The trapezoid rule converges geometrically under a Gaussian weight.
        let nodes = (-15..=15).map(|step| f64::from(step) / 3.0);
        let (median, scale) = (self.restore(belief.mean), self.extent.unit);
        let (mut mass, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for z in nodes {
            let weight = crate::normal::pdf(z);
            let offset = (self.restore(belief.mean + z * belief.sd) - median) / scale;
            (mass, sum, squares) = (mass + weight, sum + weight * offset, squares + weight * offset * offset);
        }
        let variance = (squares / mass - (sum / mass).powi(2)).max(0.0);
        Normal { mean: median + scale * sum / mass, sd: scale * variance.sqrt() }
    }

    /// The measured values are not all the same.
    pub fn has_signal(&self) -> bool {
        self.extent.has_signal
    }

    /// How many times more the warp stretches the best values than the worst.
    pub fn bend(&self) -> f64 {
        self.steepness(0.0) / self.steepness(self.extent.widest)
    }

    /// Each gap's target, and the log of the warp's slope there, with their derivatives.
    pub(crate) fn differentiate(&self, gaps: &[f64], targets: &mut [Varying], log_slopes: &mut [Varying]) {
        let (mut centre, mut log_spread) = ([0.0; 2], [0.0; 2]);
        for (gap, target) in gaps.iter().zip(targets.iter_mut()) {
            let room = self.pole() - gap;
            let slopes = [-gap / (gap + self.near), -self.far * gap / (self.pole() * room)];
            *target = Varying { value: self.standardize(self.depth(*gap)), slopes };
            for side in 0..2 {
                centre[side] += slopes[side] / gaps.len() as f64;
                log_spread[side] -= slopes[side] * target.value / (self.spread * gaps.len() as f64);
            }
        }
        for ((gap, target), log_slope) in gaps.iter().zip(targets).zip(log_slopes) {
            let gap = gap.clamp(self.extent.inner.0, self.extent.inner.1);
            let steepness = self.steepness(gap);
            let falls = [self.near / (gap + self.near).powi(2), self.far / (self.pole() - gap).powi(2)];
            log_slope.value = (steepness / self.spread).ln();
            for side in 0..2 {
                target.slopes[side] =
                    (centre[side] - target.slopes[side]) / self.spread - target.value * log_spread[side];
                log_slope.slopes[side] = -falls[side] / steepness - log_spread[side];
            }
        }
    }
}
