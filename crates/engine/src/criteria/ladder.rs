//! The expected amount by which a gain exceeds each of many levels, in the user's units.
//!
//! A model is Gaussian only on its warped scale. Between two rungs the warp is taken to be straight, which
//! makes the integral of the chance of exceeding a gain a difference of two expected improvements.

use asktell_model::Normal;
use asktell_model::normal::{cdf, pdf};

use crate::gain::Gain;
use crate::models::Model;

/// A rung is added wherever the warp bends by more than this share of the step between two.
const BEND: f64 = 0.02;
const MOST_SPLITS: usize = 4;
/// Levels closer than this, in units of the range, share a rung.
const RESOLUTION: f64 = 1e-10;
/// Beyond this many deviations an excess is linear above, and kept as a logarithm below.
const REACH: f64 = 7.0;
/// The weight of gains past a plateau, which may yet prove to be no bound.
pub(super) const PAST_PLATEAU: f64 = 0.01;

/// A number that may be far too small for a float, with its derivatives in a belief.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scaled {
    /// The logarithm of a factor on all the rest.
    pub log_scale: f64,
    pub value: f64,
    pub slope: Normal,
}

impl Scaled {
    const ZERO: Self = Self { log_scale: f64::MIN, value: 0.0, slope: Normal { mean: 0.0, sd: 0.0 } };

    fn from_log((log_scale, slope): (f64, Normal)) -> Self {
        Self { log_scale, value: 1.0, slope }
    }

    /// The expected amount by which a value exceeds `threshold`.
    fn excess(belief: Normal, threshold: f64) -> Self {
        let z = (belief.mean - threshold) / belief.sd;
        if z < -REACH {
            return Self::from_log(belief.log_excess(threshold));
        }
        let slope =
            if z > REACH { Normal { mean: 1.0, sd: 0.0 } } else { Normal { mean: cdf(z), sd: pdf(z) } };
        Self { log_scale: 0.0, value: belief.sd * (slope.sd + z * slope.mean), slope }
    }

    /// `self + weight * other`.
    #[inline]
    pub fn plus(self, weight: f64, other: Self) -> Self {
        let (own, weight) = match other.log_scale - self.log_scale {
            0.0 => (1.0, weight),
            gap if gap < 0.0 => (1.0, weight * fade(gap)),
            gap => (fade(-gap), weight),
        };
        Self {
            log_scale: self.log_scale.max(other.log_scale),
            value: own * self.value + weight * other.value,
            slope: Normal {
                mean: own * self.slope.mean + weight * other.slope.mean,
                sd: own * self.slope.sd + weight * other.slope.sd,
            },
        }
    }
}

/// The exponential, without the time spent on results that are lost in any sum.
#[inline]
pub(super) fn fade(log: f64) -> f64 {
    // Unhindered, the compiler takes the exponential before the test, and one that underflows is slow.
    if log < -200.0 { 0.0 } else { std::hint::black_box(log).exp() }
}

/// The gains that count for one outcome.
pub(super) struct Span<'a> {
    pub gain: Gain,
    /// A value in the user's units, on the model's scale.
    pub scale: Box<dyn Fn(f64) -> f64 + 'a>,
    /// Gains are divided by this.
    pub unit: f64,
    /// Nothing below this counts.
    pub floor: f64,
    /// Nothing above this counts. It may be infinite.
    pub cap: f64,
    /// What reaching the cap is worth besides, in units.
    pub bonus: f64,
    /// A gain that is probably the most there is.
    pub plateau: Option<f64>,
}

impl<'a> Span<'a> {
    /// The gains from `floor` to `cap` of an outcome that has this model.
    pub fn new(gain: Gain, model: &'a Model, unit: f64, [floor, cap]: [f64; 2]) -> Self {
        Self {
            gain,
            scale: Box::new(|value| model.target(value)),
            unit,
            floor,
            cap,
            bonus: 0.0,
            plateau: None,
        }
    }

    /// The interval, on the model's scale, of the values with at least this gain.
    pub fn interval(&self, gain: f64) -> [f64; 2] {
        let [first, second] = self.gain.band(gain).map(&self.scale);
        [first.min(second), first.max(second)]
    }
}

pub(super) struct Ladder {
    /// The lower ends of each rung's interval, and the upper ends negated. Both rise, or are infinite.
    ends: [Vec<f64>; 2],
    /// The gain per unit of each end, from each rung to the next.
    slopes: [Vec<f64>; 2],
    /// The rung of each level. One past the last stands for everything from the cap up.
    rungs: Vec<usize>,
    is_capped: bool,
    bonus: f64,
    /// The integral from each rung up, for the belief last climbed.
    tails: Vec<Scaled>,
}

impl Ladder {
    /// `levels` rise, from the span's floor.
    pub fn new(span: &Span, levels: &[f64]) -> Self {
        let mut steps = vec![(span.floor, span.interval(span.floor))];
        let mut reach = |level: f64| {
            for level in span.plateau.filter(|plateau| *plateau < level).into_iter().chain([level]) {
                if level - steps[steps.len() - 1].0 > RESOLUTION * span.unit {
                    step_to(span, (level, span.interval(level)), MOST_SPLITS, &mut steps);
                }
            }
            steps.len() - 1
        };
        let counted = levels.partition_point(|level| *level < span.cap);
        let mut rungs: Vec<usize> = levels[..counted].iter().map(|level| reach(*level)).collect();
        let is_capped = span.cap.is_finite();
        let top = reach(if is_capped { span.cap } else { levels[counted - 1] + span.unit });
        rungs.resize(levels.len(), top + 1);

        let ends: [Vec<f64>; 2] =
            [steps.iter().map(|step| step.1[0]).collect(), steps.iter().map(|step| -step.1[1]).collect()];
        let slopes = ends.each_ref().map(|ends| {
            let slope = |rung: usize| {
                let (low, high) = (steps[rung].0, steps[rung + 1].0);
                let is_past = span.plateau.is_some_and(|plateau| low.midpoint(high) > plateau);
                let weight = if is_past { PAST_PLATEAU } else { 1.0 };
                weight * (high - low) / (span.unit * (ends[rung + 1] - ends[rung]))
            };
            (0..top).map(slope).map(|slope| if slope.is_finite() { slope } else { 0.0 }).collect()
        });
        Self { ends, slopes, rungs, is_capped, bonus: span.bonus, tails: vec![Scaled::ZERO; top + 2] }
    }

    /// Integrates the chance of exceeding each gain under `belief`. Returns -1 if the derivatives in the mean
    /// that `between` gives are negated, and 1 otherwise.
    pub fn climb(&mut self, belief: Normal) -> f64 {
        let top = self.ends[0].len() - 1;
        // Mirroring puts the mean below the middle of the intervals, where no difference cancels.
        let near = usize::from(2.0 * belief.mean > self.ends[0][top] - self.ends[1][top]);
        let sign = if near == 0 { 1.0 } else { -1.0 };
        let belief = Normal { mean: sign * belief.mean, ..belief };
        let (entries, exits) = (&self.ends[near], &self.ends[1 - near]);
        let is_two_sided = exits[top].is_finite();
        let past_exit =
            |rung: usize| if is_two_sided { Scaled::excess(belief, -exits[rung]) } else { Scaled::ZERO };

        let mut above = (Scaled::excess(belief, entries[top]), past_exit(top));
        self.tails[top] = if !self.is_capped {
            Scaled::ZERO.plus(self.slopes[near].last().copied().unwrap_or(1.0), above.0)
        } else if self.bonus > 0.0 {
            Scaled::ZERO.plus(self.bonus, Scaled::from_log(belief.log_within(entries[top], -exits[top])))
        } else {
            Scaled::ZERO
        };
        for rung in (0..top).rev() {
            let here = (Scaled::excess(belief, entries[rung]), past_exit(rung));
            let mut tail = self.tails[rung + 1].plus(self.slopes[near][rung], here.0.plus(-1.0, above.0));
            if is_two_sided {
                tail = tail.plus(self.slopes[1 - near][rung], here.1.plus(-1.0, above.1));
            }
            (self.tails[rung], above) = (tail, here);
        }
        sign
    }

    /// The integral between two of the levels, by their ranks.
    #[inline]
    pub fn between(&self, [low, up]: [usize; 2]) -> Scaled {
        self.tails[self.rungs[low]].plus(-1.0, self.tails[self.rungs[up]])
    }

    /// Nothing between the two levels counts.
    pub fn is_flat(&self, [low, up]: [usize; 2]) -> bool {
        self.rungs[low] == self.rungs[up]
    }
}

/// Adds `step` to `steps`, after as many others as it takes for the warp to be about straight between them.
fn step_to(span: &Span, step: (f64, [f64; 2]), splits: usize, steps: &mut Vec<(f64, [f64; 2])>) {
    let last = steps[steps.len() - 1];
    let halfway = last.0.midpoint(step.0);
    let middle = (halfway, span.interval(halfway));
    let bends = |end: usize| {
        (middle.1[end] - last.1[end].midpoint(step.1[end])).abs() > BEND * (step.1[end] - last.1[end]).abs()
    };
    if splits > 0 && (bends(0) || bends(1)) {
        step_to(span, middle, splits - 1, steps);
        step_to(span, step, splits - 1, steps);
    } else {
        steps.push(step);
    }
}
