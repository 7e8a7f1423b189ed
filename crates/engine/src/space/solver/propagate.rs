//! Narrows the variables' bounds to what the formulas leave possible.

use super::Problem;
use crate::space::constraint::{Comparison, Flag, Formula, Interval, Relation};

/// Cycles such as `a < b < a` creep on for ever; the search tree finishes them off.
const MOST_PASSES: usize = 8;
/// A pass that narrows no bound by this share of its width is the last.
const PROGRESS: f64 = 0.02;

impl Problem<'_> {
    /// The number of passes made, or `None` if nothing in the bounds is feasible.
    pub(super) fn propagate(&self, bounds: &mut [Interval]) -> Option<usize> {
        let mut before = bounds.to_vec();
        for pass in 1..MOST_PASSES {
            self.formulas().try_for_each(|formula| self.enforce(formula, bounds))?;
            self.rules.flags.iter().try_for_each(|flag| self.decide(flag, bounds))?;
            if bounds
                .iter()
                .zip(&before)
                .all(|(now, before)| now.width() >= (1.0 - PROGRESS) * before.width())
            {
                return Some(pass);
            }
            before.copy_from_slice(bounds);
        }
        Some(MOST_PASSES)
    }

    fn decide(&self, flag: &Flag, bounds: &mut [Interval]) -> Option<()> {
        let excluded = |raised: bool| {
            let implied = flag.governs.map(|parameter| bounds[parameter].meet(self.range(parameter, raised)));
            implied == Some(None) || !flag.meaning(raised).is_possible(bounds)
        };
        let raised = match bounds[flag.variable] {
            own if own.is_point() => own.low == 1.0,
            _ if excluded(true) => false,
            _ if excluded(false) => true,
            _ => return Some(()),
        };
        bounds[flag.variable] = Interval::point(f64::from(raised));
        self.enforce(flag.meaning(raised), bounds)?;
        flag.governs.map_or(Some(()), |parameter| self.confine(parameter, raised, bounds))
    }

    /// The values of a parameter while it is active, or its one value while it is not.
    pub(super) fn range(&self, parameter: usize, active: bool) -> Interval {
        if active { self.system.ranges[parameter] } else { Interval::point(self.axes[parameter].inactive()) }
    }

    /// Narrows a conditional parameter whose activity has become known.
    pub(super) fn confine(&self, parameter: usize, active: bool, bounds: &mut [Interval]) -> Option<()> {
        let (before, own) = (bounds[parameter], self.range(parameter, active));
        bounds[parameter] = own;
        self.narrow(parameter, 1.0, before.high, 0.0, false, bounds)?;
        self.narrow(parameter, -1.0, before.low, 0.0, false, bounds)
    }

    fn enforce(&self, formula: &Formula, bounds: &mut [Interval]) -> Option<()> {
        match formula {
            Formula::All(parts) => parts.iter().try_for_each(|part| self.enforce(part, bounds)),
            Formula::Any(parts) => {
                let mut possible = parts.iter().filter(|part| part.is_possible(bounds));
                match (possible.next()?, possible.next()) {
                    (only, None) => self.enforce(only, bounds),
                    _ => Some(()),
                }
            }
            Formula::Compare(comparison) => self.tighten(comparison, bounds),
            Formula::Among { variable, ranges, wanted: true } => {
                let common = ranges.iter().filter_map(|range| range.meet(bounds[*variable]));
                let hull = Interval::around(common.flat_map(|range| [range.low, range.high]));
                bounds[*variable] = hull.meet(bounds[*variable])?;
                Some(())
            }
            Formula::Among { .. } => formula.is_possible(bounds).then_some(()),
            Formula::Flag { variable, wanted } => {
                bounds[*variable] = bounds[*variable].meet(Interval::point(f64::from(*wanted)))?;
                Some(())
            }
        }
    }

    /// Each linear term may use at most what the other terms leave when they are least.
    pub(super) fn tighten(&self, comparison: &Comparison, bounds: &mut [Interval]) -> Option<()> {
        if comparison.holds_if_undefined {
            return Some(());
        }
        let is_strict = comparison.relation == Relation::Below;
        for &sign in comparison.signs() {
            let (least, size) = comparison.sum.least_and_size(sign, bounds);
            comparison.admits((least, size)).then_some(())?;
            for &(variable, weight) in &comparison.sum.linear {
                let (range, weight) = (bounds[variable], sign * weight);
                if range.is_point() || least + weight.abs() * range.width() < -comparison.tolerance(size) {
                    continue;
                }
                let own = weight * range.least_end(weight);
                let mut others = (least - own, size);
                if own.abs() > 0.99 * size && comparison.is_linear() {
                    // The subtraction has cancelled the digits that matter.
                    bounds[variable] = Interval::point(0.0);
                    others = comparison.sum.least_and_size(sign, bounds);
                    bounds[variable] = range;
                }
                let dust = 2.0 * comparison.tolerance(others.1) / weight.abs();
                self.narrow(variable, weight.signum(), -others.0 / weight, dust, is_strict, bounds)?;
            }
        }
        Some(())
    }

    /// Keeps the variable at or below `limit` if `side` is 1, at or above if -1. `dust` is the limit's error.
    fn narrow(
        &self,
        variable: usize,
        side: f64,
        limit: f64,
        dust: f64,
        is_strict: bool,
        bounds: &mut [Interval],
    ) -> Option<()> {
        let passes = |value: f64| {
            if is_strict { side * (value - limit) < -dust } else { side * (value - limit) <= dust }
        };
        let (kept, moving) = (bounds[variable].least_end(side), bounds[variable].least_end(-side));
        if passes(moving) {
            return Some(());
        }
        passes(kept).then_some(())?;
        let may_be_inactive =
            self.rules.activity.get(variable).copied().flatten().is_some_and(|flag| bounds[flag].low == 0.0);
        let end = match self.axes.get(variable).map(|axis| axis.scale()) {
            None => kept,
            Some(None) => limit,
            Some(Some(scale)) if scale.levels().is_some() && !may_be_inactive => {
                let nearest = scale.round(limit);
                if passes(nearest) { nearest } else { scale.shift(nearest, -side) }
            }
            Some(Some(scale)) if is_strict => {
                // A parameter that may be inactive is not yet on its grid, so it gets the least margin.
                let margin = if scale.levels().is_some() { 1e-6 } else { 1.0 };
                scale.snap(limit - side * margin * scale.gap(limit))
            }
            Some(Some(scale)) => scale.snap(limit),
        };
        let end = if side * (end - kept) <= dust { kept } else { end };
        bounds[variable] = Interval::new(kept.min(end), kept.max(end));
        Some(())
    }
}
