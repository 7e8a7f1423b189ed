//! A monotone map from measured values to the standardized scale that a model works on.

use crate::Normal;

/// Values this many times further from the best than the next one may be stand-ins for "failed".
const ABSURD_JUMP: f64 = 1e6;
/// They are if they are that large themselves, or take at most so many values.
const STAND_INS: usize = 2;
/// Gaps under this share of the widest, and such a jump below the next, are ties that rounding left unequal.
const DUST: f64 = 1e-13;
/// This many distinct values at each end share one Jacobian term. Otherwise the likelihood grows
/// without bound as a pole nears the extreme value, as it does for any shifted log-normal.
const SHARING: usize = 3;

/// Values closer than this share of the median gap differ only by rounding.
const ROUNDING: f64 = 1e-9;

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
            let unit = if best == 0.0 { 1.0 } else { (0.05 * best.abs()).max(f64::MIN_POSITIVE) };
            return Self { best, unit, widest: 0.0, inner: (0.0, 0.0), has_signal: false };
        }
        gaps.sort_by(f64::total_cmp);
        let sane = (2..gaps.len()).find(|&index| are_absurd(&gaps[index..], gaps[index - 1].max(best.abs())));
        let widest = sane.map_or(gaps[gaps.len() - 1], |index| 2.0 * gaps[index - 1]);
        gaps.truncate(sane.unwrap_or(gaps.len()));
        let is_dust = |[gap, next]: &[f64; 2]| *gap < DUST * widest && *next > ABSURD_JUMP * gap;
        let dust = gaps.array_windows().position(is_dust).map_or(0, |last| last + 1);
        gaps.drain(..dust);
        let unit = gaps[(gaps.len() - 1) / 2].max(1e-12 * widest);
        gaps.insert(0, 0.0);
        gaps.dedup_by(|gap, kept| *gap - *kept <= ROUNDING * unit);
        let middle = gaps.len() / 2;
        let inner = (
            gaps[middle.min(SHARING - 1)] / unit,
            gaps[middle.max(gaps.len().saturating_sub(SHARING))] / unit,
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

/// Whether rising `gaps` are absurd beside the `usual` size. A jump alone does not tell: ordinary values are just as far
/// from a few that all but reach an optimum of zero.
fn are_absurd(gaps: &[f64], usual: f64) -> bool {
    gaps[0] > ABSURD_JUMP * usual
        && (gaps[0] > ABSURD_JUMP || gaps.chunk_by(|a, b| a == b).nth(STAND_INS).is_none())
}

/// Halving first keeps the difference of any two finite numbers finite.
fn half_gap(best: f64, value: f64) -> f64 {
    0.5 * best - 0.5 * value
}

/// Undoes such a halving, as far as finite numbers go.
fn doubled(half: f64) -> f64 {
    (2.0 * half).clamp(f64::MIN, f64::MAX)
}

/// Two bends, then standardization. The first, `-log(widest + far - gap)`, spreads out the worst
/// values, which suits a peak on a plain. The second, a Box-Cox `power` of `gap + near`, turns a
/// cone or a steep bowl into a parabola. Beyond the measured range the warp goes on straight, so
/// every number has an image.
#[derive(Clone, Copy, Debug)]
pub struct Warp {
    extent: Extent,
    near: f64,
    far: f64,
    power: f64,
    centre: f64,
    spread: f64,
}

/// `near` in median gaps, `far` as a share of the whole range, and `power`.
pub(crate) type Shape = [f64; 3];

/// A number that depends on the warp, with its derivatives in `log near`, `log far` and `power`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Varying {
    pub value: f64,
    pub slopes: Shape,
}

impl Warp {
    pub(crate) const STRAIGHT: Shape = [1.0, 1e18, 1.0];

    pub(crate) fn new(extent: Extent, [near, far, power]: Shape, values: &[f64]) -> Self {
        // A power of zero is the logarithm, which this approaches closely enough.
        let power = if power.abs() < 1e-7 { 1e-7 } else { power };
        let far = far * extent.widest.max(1.0);
        let mut warp = Self { extent, near, far, power, centre: 0.0, spread: 1.0 };
        let (count, mut sum, mut squares) = (values.len() as f64, 0.0, 0.0);
        for value in values {
            let depth = warp.depth(extent.measured_gap(*value)).value;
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

    /// Takes the logarithm of the distance from the best value, softened by the median one, as SMAC does with
    /// costs. It serves models that cannot fit a warp.
    pub fn logarithmic(values: &[f64]) -> Self {
        Self::new(Extent::of(values), [1.0, 1e18, 0.0], values)
    }

    /// A straight warp that takes `mean` to zero and `sd` to one, where they are given.
    pub(crate) fn anchored(mut self, mean: Option<f64>, sd: Option<f64>) -> Self {
        if let Some(mean) = mean {
            self.centre -= self.apply(mean) * self.spread;
        }
        if let Some(sd) = sd {
            self.spread = self.extent.in_units(sd).max(1e-12) * self.steepness(0.0);
        }
        self
    }

    fn pole(&self) -> f64 {
        self.extent.widest + self.far
    }

    /// The gap after the first bend, and its derivative in `log far`.
    fn stretched(&self, gap: f64) -> (f64, f64) {
        let log_room = (-gap / self.pole()).ln_1p();
        (-self.pole() * log_room, -self.far * (log_room + gap / (self.pole() - gap)))
    }

    /// The gap after both bends.
    fn depth(&self, gap: f64) -> Varying {
        let (stretched, per_far) = self.stretched(gap);
        let log = (stretched / self.near).ln_1p();
        let growth = (self.power * log).exp_m1();
        let (value, per_stretched) = (growth / self.power, (1.0 + growth) / (stretched + self.near));
        let per_power = (log * (1.0 + growth) - value) / self.power;
        Varying { value, slopes: [-per_stretched * stretched, per_stretched * per_far, per_power] }
    }

    /// The log of the derivative of `depth`.
    fn log_steepness(&self, gap: f64) -> Varying {
        let (stretched, per_far) = self.stretched(gap);
        let (log, shifted) = ((stretched / self.near).ln_1p(), stretched + self.near);
        let first_bend = -self.far * gap / (self.pole() * (self.pole() - gap));
        Varying {
            value: (self.power - 1.0) * log - self.near.ln() + stretched / self.pole(),
            slopes: [
                -(self.power * stretched + self.near) / shifted,
                (self.power - 1.0) * per_far / shifted + first_bend,
                log,
            ],
        }
    }

    fn steepness(&self, gap: f64) -> f64 {
        self.log_steepness(gap).value.exp()
    }

    fn standardize(&self, depth: f64) -> f64 {
        (self.centre - depth) / self.spread
    }

    /// Any value on the model's scale.
    pub fn apply(&self, value: f64) -> f64 {
        let gap = self.extent.gap(value);
        let inside = gap.clamp(0.0, self.extent.widest);
        self.standardize(self.depth(inside).value + (gap - inside) * self.steepness(inside))
            .clamp(-1e100, 1e100)
    }

    /// One of the measured values on the model's scale, with an absurd one pulled in.
    pub fn target(&self, value: f64) -> f64 {
        self.standardize(self.depth(self.extent.measured_gap(value)).value)
    }

    /// The inverse of `apply`.
    pub fn restore(&self, target: f64) -> f64 {
        let depth = self.centre - target * self.spread;
        let inside = depth.clamp(0.0, self.depth(self.extent.widest).value);
        let stretched = self.near * ((self.power * inside).ln_1p() / self.power).exp_m1();
        let gap = (-self.pole() * (-stretched / self.pole()).exp_m1()).min(self.extent.widest);
        let gap = gap + (depth - inside) / self.steepness(gap);
        doubled(0.5 * self.extent.best - gap * self.extent.unit)
    }

    /// The mean and deviation, in the values' own units, of a belief on the model's scale. Both are finite.
    pub fn restore_moments(&self, belief: Normal) -> Normal {
        // The trapezoid rule converges geometrically under a Gaussian weight.
        let nodes = (-15..=15).map(|step| f64::from(step) / 3.0);
        let (median, scale) = (self.restore(belief.mean), self.extent.unit);
        let (mut mass, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for z in nodes {
            let weight = crate::normal::pdf(z);
            let offset = half_gap(self.restore(belief.mean + z * belief.sd), median) / scale;
            let offset = offset.clamp(-1e150, 1e150);
            (mass, sum, squares) = (mass + weight, sum + weight * offset, squares + weight * offset * offset);
        }
        let variance = (squares / mass - (sum / mass).powi(2)).max(0.0);
        Normal { mean: doubled(0.5 * median + scale * (sum / mass)), sd: doubled(scale * variance.sqrt()) }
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
        let (mut centre, mut log_spread) = (Shape::default(), Shape::default());
        for (gap, target) in gaps.iter().zip(targets.iter_mut()) {
            *target = self.depth(*gap);
            target.value = self.standardize(target.value);
            for (index, slope) in target.slopes.iter().enumerate() {
                centre[index] += slope / gaps.len() as f64;
                log_spread[index] -= slope * target.value / (self.spread * gaps.len() as f64);
            }
        }
        let log_of_spread = self.spread.ln();
        for ((gap, target), log_slope) in gaps.iter().zip(targets).zip(log_slopes) {
            *log_slope = self.log_steepness(gap.clamp(self.extent.inner.0, self.extent.inner.1));
            log_slope.value -= log_of_spread;
            for (index, slope) in target.slopes.iter_mut().enumerate() {
                *slope = (centre[index] - *slope) / self.spread - target.value * log_spread[index];
                log_slope.slopes[index] -= log_spread[index];
            }
        }
    }
}
