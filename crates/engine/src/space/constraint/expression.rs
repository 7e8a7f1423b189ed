//! Arithmetic over variables, at a point or over a box.

use super::Interval;

/// A constant, plus multiples of variables, plus multiples of nonlinear terms.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    pub constant: f64,
    /// Each variable at most once, with a weight that is not zero.
    pub linear: Vec<(usize, f64)>,
    pub curved: Vec<(Curve, f64)>,
}

#[derive(Clone, Debug)]
pub enum Curve {
    Unary(Function, Sum),
    Binary(Operator, Sum, Sum),
    /// The number that a choice stands for; zero if it is inactive.
    Lookup(usize, Vec<f64>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Abs,
    Sqrt,
    Exp,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Times,
    Over,
    Power,
    Remainder,
    Min,
    Max,
}

impl Sum {
    pub fn constant(constant: f64) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn variable(variable: usize) -> Self {
        Self { linear: vec![(variable, 1.0)], ..Self::default() }
    }

    pub fn curve(curve: Curve) -> Self {
        Self { curved: vec![(curve, 1.0)], ..Self::default() }
    }

    pub fn as_constant(&self) -> Option<f64> {
        (self.linear.is_empty() && self.curved.is_empty()).then_some(self.constant)
    }

    pub fn plus(mut self, other: Self) -> Self {
        self.constant += other.constant;
        for (variable, weight) in other.linear {
            match self.linear.iter_mut().find(|(own, _)| *own == variable) {
                Some((_, own)) => *own += weight,
                None => self.linear.push((variable, weight)),
            }
        }
        self.linear.retain(|(_, weight)| *weight != 0.0);
        self.curved.extend(other.curved);
        self
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        if factor == 0.0 {
            return Self::default();
        }
        self.constant *= factor;
        self.linear.iter_mut().for_each(|(_, weight)| *weight *= factor);
        self.curved.iter_mut().for_each(|(_, weight)| *weight *= factor);
        self
    }

    pub fn apply(self, function: Function) -> Self {
        match self.as_constant() {
            Some(constant) => Self::constant(function.at(constant)),
            None => Self::curve(Curve::Unary(function, self)),
        }
    }

    /// Stays linear where it can.
    pub fn combine(self, operator: Operator, other: Self) -> Self {
        match (operator, self.as_constant(), other.as_constant()) {
            (_, Some(left), Some(right)) => Self::constant(operator.at(left, right)),
            (Operator::Times, Some(factor), _) => other.scaled(factor),
            (Operator::Times, _, Some(factor)) => self.scaled(factor),
            (Operator::Over, _, Some(divisor)) => self.scaled(1.0 / divisor),
            _ => Self::curve(Curve::Binary(operator, self, other)),
        }
    }

    pub fn is_finite(&self) -> bool {
        let weights = self.linear.iter().map(|term| term.1).chain(self.curved.iter().map(|term| term.1));
        weights.chain([self.constant]).all(f64::is_finite)
    }

    /// The value, and the sum of the terms' sizes, which bounds its rounding error.
    pub fn value_and_size(&self, values: &[f64]) -> (f64, f64) {
        let linear = self.linear.iter().map(|(variable, weight)| weight * values[*variable]);
        self.total(linear.chain(self.curved.iter().map(|(curve, weight)| weight * curve.at(values))))
    }

    /// The least of `sign` times the value over a box, and the terms' size there.
    pub fn least_and_size(&self, sign: f64, bounds: &[Interval]) -> (f64, f64) {
        let least = |range: Interval, weight: f64| weight * range.least_end(sign * weight);
        let linear = self.linear.iter().map(|(variable, weight)| least(bounds[*variable], *weight));
        let curved = self.curved.iter().map(|(curve, weight)| least(curve.over(bounds), *weight));
        let (value, size) = self.total(linear.chain(curved));
        if value.is_finite() { (sign * value, size) } else { (f64::NEG_INFINITY, 0.0) }
    }

    fn total(&self, terms: impl Iterator<Item = f64>) -> (f64, f64) {
        terms.fold((self.constant, self.constant.abs()), |(value, size), term| {
            (value + term, size + term.abs())
        })
    }

    pub fn at(&self, values: &[f64]) -> f64 {
        self.value_and_size(values).0
    }

    fn over(&self, bounds: &[Interval]) -> Interval {
        let linear = self.linear.iter().map(|(variable, weight)| (bounds[*variable], weight));
        let terms = linear.chain(self.curved.iter().map(|(curve, weight)| (curve.over(bounds), weight)));
        Interval::around(terms.fold([self.constant; 2], |[low, high], (range, weight)| {
            [low + weight * range.least_end(*weight), high + weight * range.least_end(-weight)]
        }))
    }

    /// Calls `visit` at each mention of a variable.
    pub fn each_variable(&self, visit: &mut impl FnMut(usize)) {
        self.linear.iter().for_each(|(variable, _)| visit(*variable));
        for (curve, _) in &self.curved {
            match curve {
                Curve::Unary(_, inner) => inner.each_variable(visit),
                Curve::Binary(_, left, right) => {
                    [left, right].iter().for_each(|side| side.each_variable(visit))
                }
                Curve::Lookup(variable, _) => visit(*variable),
            }
        }
    }
}

impl Curve {
    fn at(&self, values: &[f64]) -> f64 {
        match self {
            Self::Unary(function, inner) => function.at(inner.at(values)),
            Self::Binary(operator, left, right) => operator.at(left.at(values), right.at(values)),
            Self::Lookup(variable, table) => look_up(table, values[*variable] as i64),
        }
    }

    fn over(&self, bounds: &[Interval]) -> Interval {
        match self {
            Self::Unary(function, inner) => function.over(inner.over(bounds)),
            Self::Binary(operator, left, right) => operator.over(left.over(bounds), right.over(bounds)),
            Self::Lookup(variable, table) => {
                let Interval { low, high } = bounds[*variable];
                Interval::around((low as i64..=high as i64).map(|index| look_up(table, index)))
            }
        }
    }
}

fn look_up(table: &[f64], index: i64) -> f64 {
    usize::try_from(index).map_or(0.0, |index| table.get(index).copied().unwrap_or(f64::NAN))
}

/// The whole number that `value` would be without rounding error: 0.3 / 0.1 must not floor to 2.
fn undusted(value: f64) -> f64 {
    if (value - value.round()).abs() <= 1e-15 * value.abs() { value.round() } else { value }
}

impl Function {
    fn at(self, value: f64) -> f64 {
        match self {
            Self::Abs => value.abs(),
            Self::Sqrt => value.sqrt(),
            Self::Exp => value.exp(),
            Self::Log => value.ln(),
            Self::Log2 => value.log2(),
            Self::Log10 => value.log10(),
            Self::Sin => value.sin(),
            Self::Cos => value.cos(),
            Self::Floor => undusted(value).floor(),
            Self::Ceil => undusted(value).ceil(),
        }
    }

    fn over(self, Interval { low, high }: Interval) -> Interval {
        let critical = match self {
            Self::Sin | Self::Cos if low < high => return Interval::new(-1.0, 1.0),
            Self::Abs => [low, 0f64.max(low).min(high), high],
            Self::Sqrt | Self::Log | Self::Log2 | Self::Log10 => [low.max(0.0), high, high],
            _ => [low, high, high],
        };
        Interval::around(critical.map(|value| self.at(value)))
    }
}

impl Operator {
    fn at(self, left: f64, right: f64) -> f64 {
        match self {
            _ if left.is_nan() || right.is_nan() => f64::NAN,
            Self::Times => left * right,
            Self::Over | Self::Remainder if right == 0.0 => f64::NAN,
            Self::Over => left / right,
            Self::Power if right == 2.0 => left * left,
            Self::Power => left.powf(right),
            Self::Remainder if undusted(left / right).fract() == 0.0 => 0.0,
            Self::Remainder => left - right * (left / right).floor(),
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        }
    }

    fn over(self, left: Interval, right: Interval) -> Interval {
        let corners = || [left.low, left.high].map(|a| [right.low, right.high].map(|b| self.at(a, b)));
        match self {
            _ if left.is_point() && right.is_point() => Interval::around([self.at(left.low, right.low)]),
            Self::Over if right.contains(0.0) => Interval::ANY,
            Self::Remainder => Interval::around([0.0, right.low, right.high]),
            Self::Power if left.low < 0.0 && !(right.is_point() && right.low > 0.0) => Interval::ANY,
            Self::Power if left.low < 0.0 => {
                Interval::around([left.low, left.clamp(0.0), left.high].map(|base| self.at(base, right.low)))
            }
            _ => Interval::around(corners().into_iter().flatten()),
        }
    }
}
