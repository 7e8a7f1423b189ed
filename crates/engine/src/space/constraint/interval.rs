/// A closed range of numbers. As the result of arithmetic it may be too wide, but never too narrow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    /// The narrowest interval around the values, or any number if one of them is undefined.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let widen = |hull: Self, value: f64| match value.is_nan() {
            true => Self::ANY,
            false => Self::new(hull.low.min(value), hull.high.max(value)),
        };
        values.into_iter().fold(Self::new(f64::INFINITY, f64::NEG_INFINITY), widen)
    }

    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn clamp(self, value: f64) -> f64 {
        value.max(self.low).min(self.high)
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        let common = Self::new(self.low.max(other.low), self.high.min(other.high));
        (common.low <= common.high).then_some(common)
    }

    /// The end at which `weight` times a value is least.
    pub fn least_end(self, weight: f64) -> f64 {
        if weight > 0.0 { self.low } else { self.high }
    }
}
