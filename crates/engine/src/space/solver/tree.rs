//! Depth-first search over the discrete variables. It is complete, given fuel, and never builds a product.

use std::ops::ControlFlow;
use std::rc::Rc;

use rand::seq::SliceRandom;

use super::Solver;
use crate::space::constraint::Interval;

/// Why a search of the tree ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Complete,
    Stopped,
    OutOfFuel,
}

/// Receives feasible values, and whether they are the only ones with their discrete part.
pub type Visit<'a> = &'a mut dyn FnMut(&[f64], bool) -> ControlFlow<()>;

impl Solver<'_, '_> {
    /// Visits one feasible point for each setting of the discrete `parameters`, those near `wish` first.
    pub fn explore(&mut self, parameters: &[usize], wish: &[f64], visit: Visit) -> End {
        let order = self.branching_order(parameters, wish);
        let root: Rc<[Interval]> = self.problem.system.bounds.as_slice().into();
        let mut open = vec![(root.clone(), 0, root[0])];
        while let Some((parent, variable, range)) = open.pop() {
            let mut bounds = parent.to_vec();
            bounds[variable] = range;
            let passes = self.problem.propagate(&mut bounds);
            if !self.spend(passes.unwrap_or(1)) {
                return End::OutOfFuel;
            }
            if passes.is_none() {
                continue;
            }
            if let Some(&variable) = order.iter().find(|variable| !bounds[**variable].is_point()) {
                let bounds: Rc<[Interval]> = bounds.into();
                let start = open.len();
                self.rings(variable, bounds[variable], wish, |ring| {
                    open.push((bounds.clone(), variable, ring))
                });
                open[start..].reverse();
                continue;
            }
            let is_isolated = parameters.iter().all(|parameter| bounds[*parameter].is_point());
            let values =
                if is_isolated { self.only_point(&bounds) } else { self.settle_within(&bounds, wish, 3) };
            if values.is_some_and(|values| visit(&values, is_isolated).is_break()) {
                return End::Stopped;
            }
        }
        End::Complete
    }

    fn only_point(&self, bounds: &[Interval]) -> Option<Vec<f64>> {
        self.problem.verified(bounds.iter().map(|range| range.low).collect())
    }

    /// Choices and parents first, as they switch rules on and off; then flags; then numbers from coarse to
    /// fine. Those wished to be on a bound go early, so that the others absorb the rounding.
    fn branching_order(&mut self, parameters: &[usize], wish: &[f64]) -> Vec<usize> {
        let (axes, rules) = (self.problem.axes, self.problem.rules);
        let discrete = parameters.iter().copied().filter(|parameter| axes[*parameter].levels().is_some());
        let (mut numbers, switches): (Vec<_>, Vec<_>) =
            discrete.partition(|parameter| axes[*parameter].can_slide());
        numbers.shuffle(self.rng);
        numbers.sort_by_key(|&number| {
            let range = self.problem.system.ranges[number];
            (range.low < wish[number] && wish[number] < range.high, axes[number].levels())
        });
        let with_activity = |parameter: &usize| rules.activity[*parameter].into_iter().chain([*parameter]);
        let mut order: Vec<usize> = switches.iter().flat_map(with_activity).collect();
        order.extend(parameters.iter().filter_map(|parameter| rules.activity[*parameter]));
        order.extend(&self.problem.system.flags);
        order.extend(numbers);
        order
    }

    /// Splits a range into the level nearest the wish and ever wider rings around it, so that near values are
    /// tried first and far ones can be ruled out many at a time.
    fn rings(&self, variable: usize, range: Interval, wish: &[f64], mut push: impl FnMut(Interval)) {
        let scale = self.problem.axes.get(variable).and_then(|axis| axis.scale());
        let index = |value: f64| scale.map_or(value as i64, |scale| scale.nearest_level(value) as i64);
        let value = |index: i64| scale.map_or(index as f64, |scale| scale.level(index as u64));
        let (first, last, centre) = (index(range.low), index(range.high), index(range.clamp(wish[variable])));
        push(Interval::point(value(centre)));
        let mut inner = 1;
        while centre - inner >= first || centre + inner <= last {
            let outer = 2 * inner - 1;
            for (low, high) in
                [(centre + inner, last.min(centre + outer)), (first.max(centre - outer), centre - inner)]
            {
                if low <= high {
                    push(Interval::new(value(low), value(high)));
                }
            }
            inner *= 2;
        }
    }
}
