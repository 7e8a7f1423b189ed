use super::constraint::Interval;
use super::decimal::{places_for, places_of, to_digits, to_places};

/// Significant digits of a continuous value: few enough to read, enough to converge.
const DIGITS: i32 = 7;
/// Digits beyond these are taken for the dust of floating-point arithmetic.
pub(super) const TRUSTED_DIGITS: i32 = 13;
/// Features stay within this many ranges of the bounds, so that no distance overflows.
const FARTHEST: f64 = 100.0;

/// The values of a numeric parameter, and their places on the unit interval.
#[derive(Clone, Debug)]
pub(super) struct Scale {
    pub min: f64,
    pub max: f64,
    pub log: bool,
    spacing: Spacing,
}

#[derive(Clone, Debug)]
enum Spacing {
    Continuous { places: i32 },
    Steps { step: f64, count: u64, places: i32 },
    Listed { values: Vec<f64>, units: Vec<f64> },
}

impl Scale {
    pub fn continuous(min: f64, max: f64, log: bool) -> Self {
        if min == max {
            return Self::listed(vec![min]);
        }
        Self { min, max, log, spacing: Spacing::Continuous { places: places_for(max - min, DIGITS) } }
    }

    pub fn stepped(min: f64, max: f64, step: f64, log: bool) -> Self {
        if min == max {
            return Self::listed(vec![min]);
        }
        let size = min.abs().max(max.abs());
        // 0.3 / 0.1 falls just short of 3.
        let count = ((max - min) / step + (1e-9 + 1e-15 * size / step).min(0.01)).floor() as u64 + 1;
        let places = places_of(min).max(places_of(step)).min(places_for(size, 15).max(0));
        Self { min, max, log, spacing: Spacing::Steps { step, count, places } }
    }

    /// Distinct values, placed by size or by logarithm, whichever spreads them more evenly, or by rank
    /// if both crowd some together.
    pub fn listed(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        let (min, max, gaps) = (values[0], values[values.len() - 1], (values.len() - 1) as f64);
        let placed = |by: fn(f64) -> f64| -> Vec<f64> {
            values.iter().map(|&value| (by(value) - by(min)) / (by(max) - by(min))).collect()
        };
        let evenness =
            |units: &[f64]| units.windows(2).map(|pair| (pair[1] - pair[0]) * gaps).fold(1.0, f64::min);
        let mut units = placed(|value| value);
        if min > 0.0 && evenness(&placed(f64::ln)) > 1.5 * evenness(&units) {
            units = placed(f64::ln);
        }
        if values.len() == 1 {
            units = vec![0.5];
        } else if evenness(&units) < 0.2 {
            units = (0..values.len()).map(|rank| rank as f64 / gaps).collect();
        }
        Self { min, max, log: false, spacing: Spacing::Listed { values, units } }
    }

    /// How many values there are, unless it is continuous.
    pub fn levels(&self) -> Option<u64> {
        match &self.spacing {
            Spacing::Continuous { .. } => None,
            Spacing::Steps { count, .. } => Some(*count),
            Spacing::Listed { values, .. } => Some(values.len() as u64),
        }
    }

    pub fn step(&self) -> Option<f64> {
        match self.spacing {
            Spacing::Steps { step, .. } => Some(step),
            _ => None,
        }
    }

    /// The value at an index below [`Self::levels`].
    pub fn level(&self, index: u64) -> f64 {
        match &self.spacing {
            Spacing::Steps { step, places, .. } if index > 0 => {
                to_places(self.min + index as f64 * step, *places).clamp(self.min, self.max)
            }
            Spacing::Listed { values, .. } => values[index as usize],
            _ => self.min,
        }
    }

    pub fn nearest_level(&self, number: f64) -> u64 {
        match &self.spacing {
            Spacing::Continuous { .. } => 0,
            Spacing::Steps { step, count, .. } => {
                (((number - self.min) / step).round() as u64).min(count - 1)
            }
            Spacing::Listed { values, .. } => {
                let above = values.partition_point(|&value| value < number).min(values.len() - 1);
                let below = above.saturating_sub(1);
                (if number - values[below] < values[above] - number { below } else { above }) as u64
            }
        }
    }

    /// The nearest value that may be suggested.
    pub fn round(&self, number: f64) -> f64 {
        match self.spacing {
            Spacing::Continuous { .. } if number <= self.min || number >= self.max => number,
            Spacing::Continuous { places } => to_places(number, self.places_at(number, places)),
            _ => self.level(self.nearest_level(number)),
        }
        .clamp(self.min, self.max)
    }

    /// `number` without the dust of floating-point arithmetic, if that is all that keeps it off a round value.
    pub fn snap(&self, number: f64) -> f64 {
        let size = if self.log { number.abs() } else { number.abs().max(self.max - self.min) };
        let dust = (size * 10f64.powi(-TRUSTED_DIGITS)).min(self.step().map_or(f64::MAX, |step| 0.01 * step));
        let rounded = self.round(number);
        if (rounded - number).abs() <= dust {
            return rounded;
        }
        let short = to_digits(number, TRUSTED_DIGITS - 3);
        if (short - number).abs() <= 1e-15 * number.abs() { short } else { number }
    }

    pub fn allows(&self, number: f64) -> bool {
        (self.min..=self.max).contains(&number) && (self.levels().is_none() || self.round(number) == number)
    }

    /// Where a value lies: 0 at `min` and 1 at `max`, and always finite.
    pub fn unit(&self, number: f64) -> f64 {
        let unit = match &self.spacing {
            Spacing::Listed { values, .. } if values.len() == 1 => {
                0.5 + (number - self.min) / if self.min == 0.0 { 1.0 } else { self.min.abs() }
            }
            Spacing::Listed { values, units } => interpolate(values, units, number),
            _ if self.log => (number.max(0.0) / self.min).ln() / (self.max / self.min).ln(),
            _ => (number - self.min) / (self.max - self.min),
        };
        unit.clamp(-FARTHEST, 1.0 + FARTHEST)
    }

    /// The inverse of [`Self::unit`] within the bounds, not rounded.
    pub fn value(&self, unit: f64) -> f64 {
        match &self.spacing {
            _ if unit <= 0.0 || self.min == self.max => self.min,
            _ if unit >= 1.0 => self.max,
            Spacing::Listed { values, units } => interpolate(units, values, unit),
            _ if self.log => self.min * (self.max / self.min).powf(unit),
            _ => self.min + unit * (self.max - self.min),
        }
    }

    /// How fast the value grows with the unit coordinate.
    pub fn slope(&self, number: f64) -> f64 {
        match &self.spacing {
            Spacing::Listed { values, units } if values.len() > 1 => {
                let right = segment(values, number);
                (values[right] - values[right - 1]) / (units[right] - units[right - 1])
            }
            _ if self.log => number.max(self.min) * (self.max / self.min).ln(),
            _ => self.max - self.min,
        }
    }

    /// The distance between the values that may be suggested near `number`.
    pub fn gap(&self, number: f64) -> f64 {
        match &self.spacing {
            Spacing::Continuous { places } => 10f64.powi(-self.places_at(number.max(self.min), *places)),
            Spacing::Steps { step, .. } => *step,
            Spacing::Listed { values, .. } if values.len() == 1 => 1.0,
            Spacing::Listed { values, .. } => {
                values[segment(values, number)] - values[segment(values, number) - 1]
            }
        }
    }

    fn places_at(&self, number: f64, places: i32) -> i32 {
        if self.log { places.max(places_for(number, DIGITS)) } else { places }
    }

    /// The value a whole number of gaps away, or the end of the range.
    pub fn shift(&self, number: f64, gaps: f64) -> f64 {
        match self.levels() {
            Some(count) => self.level(((self.nearest_level(number) as f64 + gaps) as u64).min(count - 1)),
            None => self.round(number + gaps * self.gap(number)),
        }
    }

    /// The value at a quantile of the scale.
    pub fn quantile(&self, share: f64) -> f64 {
        self.round(self.quantile_within(Interval::new(self.min, self.round(self.max)), share))
    }

    /// The value at a quantile of a part of the scale, not yet rounded. It may lie up to half a step outside, so
    /// that the end levels get as large a share as their neighbours.
    pub fn quantile_within(&self, range: Interval, share: f64) -> f64 {
        if let Spacing::Listed { .. } = self.spacing {
            let (first, last) = (self.nearest_level(range.low), self.nearest_level(range.high));
            return self.level(last.min(first + (share * (last - first + 1) as f64) as u64));
        }
        let pad = self.step().unwrap_or(0.0) / 2.0;
        let (low, high) = (range.low - pad, range.high + pad);
        match low.max(range.low / 2.0) {
            _ if share >= 1.0 => high,
            low if self.log => low * (high / low).powf(share),
            _ => low + share * (high - low),
        }
    }
}

/// The right end of the segment, between two or more increasing knots, that is nearest to `at`.
fn segment(knots: &[f64], at: f64) -> usize {
    knots.partition_point(|&knot| knot < at).clamp(1, knots.len() - 1)
}

/// The broken line through two or more points with increasing `from`, extended at both ends.
fn interpolate(from: &[f64], to: &[f64], at: f64) -> f64 {
    let right = segment(from, at);
    let share = (at - from[right - 1]) / (from[right] - from[right - 1]);
    to[right - 1] + share * (to[right] - to[right - 1])
}
