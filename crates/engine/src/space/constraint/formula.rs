//! Logic over comparisons, with every negation pushed down to the leaves.

use super::Interval;
use super::expression::Sum;

/// Shares of the terms' size that floating-point error can reach: 0.1 + 0.2 must equal 0.3.
const LINEAR_TOLERANCE: f64 = 1e-13;
const CURVED_TOLERANCE: f64 = 1e-12;
/// A miss is put down to rounding up to this share of the terms' size, as in 0.33 + 0.33 + 0.33 == 1.
const ROUNDING_OF_SIZE: f64 = 0.006;

#[derive(Clone, Debug)]
pub enum Formula {
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Compare(Comparison),
    /// Whether a discrete variable lies in one of some increasing ranges.
    Among {
        variable: usize,
        ranges: Vec<Interval>,
        wanted: bool,
    },
    /// Whether a flag is raised.
    Flag {
        variable: usize,
        wanted: bool,
    },
}

/// How a sum stands to zero.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub sum: Sum,
    pub relation: Relation,
    /// Each variable that the sum mentions, once.
    pub variables: Vec<usize>,
    /// How far a linear sum varies over the parameters' ranges.
    pub spread: Option<f64>,
    /// Set only in a formula that says that another fails, which it does where its sums are undefined.
    pub holds_if_undefined: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    AtMost,
    Below,
    Equal,
}

impl Comparison {
    pub fn is_linear(&self) -> bool {
        self.sum.curved.is_empty()
    }

    pub fn is_equality(&self) -> bool {
        self.relation == Relation::Equal
    }

    /// The signs by which the sum must not exceed zero.
    pub fn signs(&self) -> &'static [f64] {
        if self.is_equality() { &[1.0, -1.0] } else { &[1.0] }
    }

    pub fn tolerance(&self, size: f64) -> f64 {
        size * if self.is_linear() { LINEAR_TOLERANCE } else { CURVED_TOLERANCE }
    }

    /// Whether one of the signed sums may take this value.
    pub fn admits(&self, (value, size): (f64, f64)) -> bool {
        match self.relation {
            Relation::Below => value < -self.tolerance(size),
            _ => value <= self.tolerance(size),
        }
    }

    /// By how much it fails, or `None` if it holds.
    pub fn excess(&self, values: &[f64]) -> Option<f64> {
        let (value, size) = self.sum.value_and_size(values);
        let value = if self.is_equality() { value.abs() } else { value };
        match value.is_finite() {
            true => (!self.admits((value, size))).then_some(value.max(0.0)),
            false => (!self.holds_if_undefined).then_some(f64::INFINITY),
        }
    }

    pub fn holds(&self, values: &[f64]) -> bool {
        self.excess(values).is_none()
    }

    /// Whether it fails by no more than rounding would explain, with `share` of each range as rounding.
    fn nearly_holds(&self, values: &[f64], share: f64) -> bool {
        self.excess(values).is_none_or(|excess| {
            let by_size = ROUNDING_OF_SIZE * self.sum.value_and_size(values).1;
            let allowed = self.spread.map_or(by_size, |spread| by_size.min(share * spread));
            self.relation != Relation::Below && excess.is_finite() && excess <= allowed
        })
    }

    pub fn is_possible(&self, bounds: &[Interval]) -> bool {
        self.holds_if_undefined
            || self.signs().iter().all(|sign| self.admits(self.sum.least_and_size(*sign, bounds)))
    }

    /// Whether it holds all over the box.
    pub fn is_certain(&self, bounds: &[Interval]) -> bool {
        self.is_linear()
            && self.signs().iter().all(|sign| {
                let (least, size) = self.sum.least_and_size(-sign, bounds);
                self.admits((-least, size))
            })
    }

    fn negated(self) -> Formula {
        let side = |sign, relation| {
            Formula::Compare(Self { sum: self.sum.clone().scaled(sign), relation, ..self.clone() })
        };
        match self.relation {
            Relation::AtMost => side(-1.0, Relation::Below),
            Relation::Below => side(-1.0, Relation::AtMost),
            Relation::Equal => Formula::Any(vec![side(-1.0, Relation::Below), side(1.0, Relation::Below)]),
        }
    }
}

impl Formula {
    pub fn all(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 { parts.remove(0) } else { Self::All(parts) }
    }

    pub fn any(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 { parts.remove(0) } else { Self::Any(parts) }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::All(parts) => Self::Any(parts.into_iter().map(Self::negated).collect()),
            Self::Any(parts) => Self::All(parts.into_iter().map(Self::negated).collect()),
            Self::Compare(comparison) => comparison.negated(),
            Self::Among { variable, ranges, wanted } => Self::Among { variable, ranges, wanted: !wanted },
            Self::Flag { variable, wanted } => Self::Flag { variable, wanted: !wanted },
        }
    }

    /// What holds wherever this does not. Where a sum is undefined, that is more than its negation.
    pub fn failure(self) -> Self {
        fn admit_undefined(formula: &mut Formula) {
            match formula {
                Formula::All(parts) | Formula::Any(parts) => parts.iter_mut().for_each(admit_undefined),
                Formula::Compare(own) => own.holds_if_undefined = !own.is_linear(),
                Formula::Among { .. } | Formula::Flag { .. } => {}
            }
        }
        let mut failure = self.negated();
        admit_undefined(&mut failure);
        failure
    }

    pub fn holds(&self, values: &[f64]) -> bool {
        self.judge(values, &|comparison| comparison.holds(values))
    }

    pub fn nearly_holds(&self, values: &[f64], share: f64) -> bool {
        self.judge(values, &|comparison| comparison.nearly_holds(values, share))
    }

    fn judge(&self, values: &[f64], compare: &impl Fn(&Comparison) -> bool) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.judge(values, compare)),
            Self::Any(parts) => parts.iter().any(|part| part.judge(values, compare)),
            Self::Compare(comparison) => compare(comparison),
            Self::Among { variable, ranges, wanted } => {
                ranges.iter().any(|range| range.contains(values[*variable])) == *wanted
            }
            Self::Flag { variable, wanted } => (values[*variable] == 1.0) == *wanted,
        }
    }

    /// False only if it holds nowhere in the box.
    pub fn is_possible(&self, bounds: &[Interval]) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.is_possible(bounds)),
            Self::Any(parts) => parts.iter().any(|part| part.is_possible(bounds)),
            Self::Compare(comparison) => comparison.is_possible(bounds),
            Self::Among { variable, ranges, wanted } => {
                let mut common = ranges.iter().filter_map(|range| range.meet(bounds[*variable]));
                if *wanted { common.next().is_some() } else { common.all(|part| part != bounds[*variable]) }
            }
            Self::Flag { variable, wanted } => bounds[*variable].contains(f64::from(*wanted)),
        }
    }

    /// Roughly how far the values must move for it to hold, in units of their ranges.
    pub fn distance(&self, values: &[f64]) -> f64 {
        const A_JUMP: f64 = 0.5;
        match self {
            Self::All(parts) => parts.iter().map(|part| part.distance(values)).sum(),
            Self::Any(parts) => parts.iter().map(|part| part.distance(values)).fold(f64::MAX, f64::min),
            Self::Compare(comparison) => comparison.excess(values).map_or(0.0, |excess| {
                comparison.spread.map_or(A_JUMP, |spread| (excess / spread).clamp(1e-9, 1.0))
            }),
            _ if self.holds(values) => 0.0,
            _ => A_JUMP,
        }
    }

    /// Calls `visit` on this formula and on every one inside it.
    pub fn each_part<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        if let Self::All(parts) | Self::Any(parts) = self {
            parts.iter().for_each(|part| part.each_part(visit));
        }
    }

    /// Calls `visit` at each mention of a variable.
    pub fn each_variable(&self, visit: &mut impl FnMut(usize)) {
        self.each_part(&mut |part| match part {
            Self::Compare(comparison) => comparison.sum.each_variable(visit),
            Self::Among { variable, .. } | Self::Flag { variable, .. } => visit(*variable),
            Self::All(_) | Self::Any(_) => {}
        });
    }

    /// The variable that this formula sets to one value, if that is all it does.
    pub fn pinned_variable(&self) -> Option<usize> {
        match self {
            Self::Compare(own) if own.is_equality() && own.is_linear() && own.variables.len() == 1 => {
                Some(own.variables[0])
            }
            _ => None,
        }
    }
}
