//! From a point of a cell to values that a person could type, without leaving it.

use super::cell::{Cell, Margin};
use super::polytope::Verdict;
use crate::space::constraint::Comparison;
use crate::space::decimal::to_digits;

/// To make an equality exact, a continuous value may move this far in unit coordinates.
const LONGEST_NUDGE: f64 = 1e-4;
/// Pairs among this many parameters are tried when no single move helps, the first by this many steps.
const PAIRED: usize = 4;
const PAIR_STEPS: i32 = 24;

impl Cell<'_> {
    /// Rounds the free parameters so that every row holds. Fails where the grids need a real search.
    pub fn round(mut self, values: &mut [f64]) -> Option<()> {
        let (stepped, smooth): (Vec<usize>, Vec<usize>) =
            self.free.iter().partition(|own| self.scale(**own).levels().is_some());
        if !stepped.is_empty() {
            let is_stepped = |row: &&Comparison| !row.variables.iter().any(|own| smooth.contains(own));
            let rows: Vec<&Comparison> = self.rows.iter().copied().filter(is_stepped).collect();
            self.round_and_mend(&stepped, &rows, values)?;
            if smooth.is_empty() {
                return Some(());
            }
            self.pin(values, |own| stepped.contains(&own));
            (self.project(values, Margin::None) == Verdict::Found).then_some(())?;
        }
        let exact = values.to_vec();
        if self.round_and_mend(&smooth, &self.rows, values).is_some() {
            return Some(());
        }
        values.copy_from_slice(&exact);
        self.clone().solve_for_pivots(values).or_else(|| {
            values.copy_from_slice(&exact);
            self.shorten(values)
        })
    }

    /// The nearest value on the grid and within the cell's bounds, unless they are closer than a step.
    pub fn nearest_allowed(&self, parameter: usize, value: f64) -> f64 {
        let (scale, range) = (self.scale(parameter), self.bounds[parameter]);
        let rounded = scale.round(range.clamp(value));
        let inward = || scale.shift(rounded, if rounded < range.low { 1.0 } else { -1.0 });
        if range.contains(rounded) { rounded } else { range.clamp(inward()) }
    }

    /// Rounds, then moves the values that were rounded furthest the wrong way until the rows hold. For a
    /// mixture this is the method of largest remainders.
    fn round_and_mend(&self, parameters: &[usize], rows: &[&Comparison], values: &mut [f64]) -> Option<()> {
        let exact = values.to_vec();
        parameters.iter().for_each(|own| values[*own] = self.nearest_allowed(*own, exact[*own]));
        for _ in 0..2 * parameters.len() + 8 {
            let Some(row) = rows.iter().find(|row| !row.holds(values)) else { return Some(()) };
            let gradient = self.gradient(row, values);
            let mut levers: Vec<(usize, f64)> = (self.free.iter().copied().zip(gradient))
                .filter(|(own, weight)| *weight != 0.0 && parameters.binary_search(own).is_ok())
                .collect();
            if !self.move_one(row, &levers, rows, &exact, values) {
                levers.sort_by(|a, b| self.room(b.0, values).total_cmp(&self.room(a.0, values)));
                levers.truncate(PAIRED);
                (row.is_equality() && row.is_linear() && self.move_two(row, &levers, rows, values))
                    .then_some(())?;
            }
        }
        None
    }

    fn move_one(
        &self,
        row: &Comparison,
        levers: &[(usize, f64)],
        rows: &[&Comparison],
        exact: &[f64],
        values: &mut [f64],
    ) -> bool {
        let error = row.sum.at(values);
        let mut moves: Vec<(f64, usize, f64)> = Vec::with_capacity(levers.len());
        for &(own, weight) in levers {
            let (scale, value) = (self.scale(own), values[own]);
            let direction = if row.is_equality() { -(error * weight).signum() } else { -weight.signum() };
            let needed = (error / (weight * scale.gap(value))).abs();
            let steps = if needed < 3.5 { 1.0 } else { needed.round() };
            let moved = scale.shift(value, direction * steps);
            let distance = (moved - exact[own]).abs() / scale.slope(value);
            if moved != value
                && self.bounds[own].contains(moved)
                && (scale.levels().is_some() || distance < LONGEST_NUDGE)
            {
                // An exact zero is worth keeping.
                moves.push((distance + f64::from(self.room(own, exact) == 0.0), own, moved));
            }
        }
        moves.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        moves.into_iter().any(|(_, own, moved)| try_move(&[(own, moved)], rows, values))
    }

    /// Solves a linear equality in whole steps of two parameters, as `3 * a + 7 * b == 1` needs.
    fn move_two(
        &self,
        row: &Comparison,
        levers: &[(usize, f64)],
        rows: &[&Comparison],
        values: &mut [f64],
    ) -> bool {
        let error = row.sum.at(values);
        let effects: Vec<_> =
            levers.iter().map(|&(own, weight)| (own, weight * self.scale(own).gap(values[own]))).collect();
        for steps in (1..=PAIR_STEPS).flat_map(|steps| [steps, -steps]).map(f64::from) {
            for (index, &(first, first_effect)) in effects.iter().enumerate() {
                for &(second, second_effect) in &effects[index + 1..] {
                    let answer = -(error + steps * first_effect) / second_effect;
                    if (answer - answer.round()).abs() > 1e-5 {
                        continue;
                    }
                    let moves = [(first, steps), (second, answer.round())]
                        .map(|(own, steps)| (own, self.scale(own).shift(values[own], steps)));
                    if moves.iter().all(|(own, moved)| self.bounds[*own].contains(*moved))
                        && try_move(&moves, rows, values)
                    {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// Rounds all but one parameter per equality, and gives those as many digits as it takes.
    fn solve_for_pivots(mut self, values: &mut [f64]) -> Option<()> {
        (self.project(values, Margin::Rounding) == Verdict::Found).then_some(())?;
        let pivots: Vec<usize> = self.pivots(values).iter().map(|(column, _)| self.free[*column]).collect();
        self.free.iter().for_each(|own| values[*own] = self.nearest_allowed(*own, values[*own]));
        self.pin(values, |own| !pivots.contains(&own));
        (self.project(values, Margin::None) == Verdict::Found).then_some(())?;
        self.shorten(values)
    }

    /// Drops as many digits as the rows allow.
    fn shorten(&self, values: &mut [f64]) -> Option<()> {
        let exact = values.to_vec();
        [8, 10, 13, 15, 17].into_iter().find_map(|digits| {
            for &own in &self.free {
                values[own] = self.bounds[own].clamp(self.scale(own).snap(to_digits(exact[own], digits)));
            }
            self.holds(values).then_some(())
        })
    }
}

/// Makes the moves if that leaves the rows less broken.
fn try_move<const N: usize>(moves: &[(usize, f64); N], rows: &[&Comparison], values: &mut [f64]) -> bool {
    let breach = |values: &[f64]| -> f64 {
        let excess =
            |row: &&Comparison| Some(row.excess(values)? / row.spread.unwrap_or(1.0) + f64::MIN_POSITIVE);
        rows.iter().filter_map(excess).sum()
    };
    let (before, earlier) = (breach(values), moves.map(|(own, _)| (own, values[own])));
    moves.iter().for_each(|(own, moved)| values[*own] = *moved);
    let is_better = breach(values) < (1.0 - 1e-6) * before;
    if !is_better {
        earlier.iter().for_each(|(own, value)| values[*own] = *value);
    }
    is_better
}
