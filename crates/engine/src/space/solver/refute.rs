//! Quick proofs of emptiness, for the cases in which a search would only run out of fuel.

use super::Solver;
use crate::space::constraint::{Comparison, Formula, Interval};

/// The fuel for halving boxes.
const HALVING_FUEL: usize = 400_000;
/// A common divisor of less than this share of the largest step cannot be told from rounding error.
const FINEST_DIVISOR: f64 = 1e-5;

impl Solver<'_, '_> {
    /// True only if nothing is feasible.
    pub(super) fn refute(&self) -> bool {
        let misses = |formula: &Formula| matches!(formula, Formula::Compare(own) if self.misses_grid(own));
        self.problem.formulas().any(misses) || self.refute_by_halving()
    }

    /// Whether it is an equality that no whole numbers of steps can meet, as with steps of 0.03 and a sum of 1.
    fn misses_grid(&self, comparison: &Comparison) -> bool {
        let (problem, bounds) = (self.problem, &self.problem.system.bounds);
        let effect = |&(variable, weight): &(usize, f64)| match problem.axes.get(variable) {
            _ if bounds[variable].is_point() => Some(0.0),
            Some(axis) if axis.when.is_empty() => Some(weight.abs() * axis.scale()?.step()?),
            _ => None,
        };
        let effects: Option<Vec<f64>> = comparison.sum.linear.iter().map(effect).collect();
        let Some(effects) = effects.filter(|_| comparison.is_equality() && comparison.is_linear()) else {
            return false;
        };
        let finest = FINEST_DIVISOR * effects.iter().copied().fold(0.0, f64::max);
        let divisor = effects.iter().fold(0.0, |divisor, effect| common_divisor(divisor, *effect, finest));
        let off_multiple = |number: f64| (number - divisor * (number / divisor).round()).abs() / divisor;
        let (gap, size) = comparison.sum.least_and_size(1.0, bounds);
        let is_exact = |effect: &f64| *effect == 0.0 || (*effect > finest && off_multiple(*effect) < 1e-10);
        effects.iter().all(is_exact) && size < 1e6 * divisor && off_multiple(gap) > 1e-3
    }

    /// Halves the widest continuous range until propagation has emptied every part.
    fn refute_by_halving(&self) -> bool {
        let (axes, system) = (self.problem.axes, self.problem.system);
        let mut open = vec![system.bounds.clone()];
        for _ in 0..HALVING_FUEL / system.cost {
            let Some(mut bounds) = open.pop() else { return true };
            if self.problem.propagate(&mut bounds).is_none() {
                continue;
            }
            let halves = system.parameters.iter().filter_map(|&own| {
                let scale = axes[own].scale().filter(|scale| scale.levels().is_none())?;
                let (low, high) = (scale.unit(bounds[own].low), scale.unit(bounds[own].high));
                Some((high - low, own, bounds[own].clamp(scale.value(low.midpoint(high)))))
            });
            let Some((1e-6.., widest, middle)) = halves.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            let Interval { low, high } = bounds[widest];
            for half in [Interval::new(low, middle), Interval::new(middle, high)] {
                bounds[widest] = half;
                open.push(bounds.clone());
            }
        }
        false
    }
}

/// Euclid's algorithm, in which remainders up to `dust` count as none.
fn common_divisor(first: f64, second: f64, dust: f64) -> f64 {
    if second <= dust {
        first
    } else {
        common_divisor(second, (first - second * (first / second).round()).abs(), dust)
    }
}
