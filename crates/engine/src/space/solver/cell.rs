use super::polytope::{Plane, Verdict, nearest};
use crate::space::axis::Axis;
use crate::space::constraint::{Comparison, Interval, Relation};
use crate::space::scale::Scale;
use crate::space::vector::{add_scaled, normalize};

/// Newton's method gains only a factor of two a round on a product of log-scaled parameters.
const CURVED_ROUNDS: usize = 60;
const LINEAR_ROUNDS: usize = 4;
/// Distances in unit coordinates: the step of a finite difference, and what counts as none.
const DIFFERENCE: f64 = 1e-7;
const NEGLIGIBLE: f64 = 1e-14;

/// A piece of a region in which the logic is settled: a box, cut by comparisons of numbers. Grids are ignored.
#[derive(Clone, Debug)]
pub struct Cell<'a> {
    axes: &'a [Axis],
    pub bounds: Vec<Interval>,
    pub rows: Vec<&'a Comparison>,
    /// The parameters that the rows mention and the bounds do not pin, in order.
    pub free: Vec<usize>,
}

/// How far inside the inequalities a projection stops.
#[derive(Clone, Copy, PartialEq)]
pub enum Margin {
    None,
    /// Far enough that rounding cannot carry it out again.
    Rounding,
}

impl<'a> Cell<'a> {
    pub fn new(axes: &'a [Axis], bounds: Vec<Interval>, rows: Vec<&'a Comparison>) -> Self {
        let mut free: Vec<usize> = rows.iter().flat_map(|row| &row.variables).copied().collect();
        free.retain(|variable| !bounds[*variable].is_point());
        free.sort_unstable();
        free.dedup();
        Self { axes, bounds, rows, free }
    }

    pub fn scale(&self, parameter: usize) -> &'a Scale {
        self.axes[parameter].scale().expect("only numbers are left free in a cell")
    }

    pub fn is_linear(&self) -> bool {
        self.rows.iter().all(|row| row.is_linear())
    }

    pub fn holds(&self, values: &[f64]) -> bool {
        self.rows.iter().all(|row| row.holds(values))
    }

    /// Pins the free parameters that `chosen` accepts to their values.
    pub fn pin(&mut self, values: &[f64], chosen: impl Fn(usize) -> bool) {
        self.free.retain(|&parameter| {
            if chosen(parameter) {
                self.bounds[parameter] = Interval::point(values[parameter]);
            }
            !chosen(parameter)
        });
    }

    /// How far a value may move before it meets a bound.
    pub fn room(&self, parameter: usize, values: &[f64]) -> f64 {
        (values[parameter] - self.bounds[parameter].low).min(self.bounds[parameter].high - values[parameter])
    }

    /// The row's derivative in each free parameter.
    pub fn gradient(&self, row: &Comparison, values: &mut [f64]) -> Vec<f64> {
        let mut gradient = vec![0.0; self.free.len()];
        if row.is_linear() {
            for (variable, weight) in &row.sum.linear {
                if let Ok(column) = self.free.binary_search(variable) {
                    gradient[column] = *weight;
                }
            }
            return gradient;
        }
        let here = row.sum.at(values);
        for &variable in &row.variables {
            let Ok(column) = self.free.binary_search(&variable) else { continue };
            let value = values[variable];
            let step = DIFFERENCE * self.scale(variable).slope(value);
            values[variable] += if value + step <= self.bounds[variable].high { step } else { -step };
            let slope = (row.sum.at(values) - here) / (values[variable] - value);
            gradient[column] = if slope.is_finite() { slope } else { 0.0 };
            values[variable] = value;
        }
        gradient
    }

    /// Moves the values to the nearest point of the cell, in unit coordinates. Curved rows are linearized over
    /// and over, which finds a near point if not the nearest.
    pub fn project(&self, values: &mut [f64], margin: Margin) -> Verdict {
        self.free.iter().for_each(|own| values[*own] = self.bounds[*own].clamp(values[*own]));
        self.project_from_outside(values, margin)
    }

    /// As [`Self::project`], but the values may also lie outside the box.
    pub fn project_from_outside(&self, values: &mut [f64], margin: Margin) -> Verdict {
        let mut setbacks = 0;
        for _ in 0..if self.is_linear() { LINEAR_ROUNDS } else { CURVED_ROUNDS } {
            let slopes: Vec<f64> = self.free.iter().map(|own| self.scale(*own).slope(values[*own])).collect();
            let Some(planes) = self.planes(values, &slopes, margin) else { break };
            let is_met = |plane: &Plane| {
                plane.limit >= -plane.tolerance && (!plane.is_equality || plane.limit <= plane.tolerance)
            };
            if planes.iter().all(is_met) && self.free.iter().all(|own| self.room(*own, values) >= 0.0) {
                return Verdict::Found;
            }
            let room = |(own, slope): (&usize, &f64)| {
                let Interval { low, high } = self.bounds[*own];
                Interval::new((low - values[*own]) / slope, (high - values[*own]) / slope)
            };
            let rooms: Vec<Interval> = self.free.iter().zip(&slopes).map(room).collect();
            let (shifts, verdict) = nearest(&planes, &rooms);
            setbacks += usize::from(verdict != Verdict::Found);
            if verdict == Verdict::Empty && self.is_linear() {
                return verdict;
            } else if setbacks > 3 {
                break;
            }
            for (column, &own) in self.free.iter().enumerate() {
                let (room, range) = (rooms[column], self.bounds[own]);
                values[own] = match shifts[column] {
                    shift if shift == room.low => range.low,
                    shift if shift == room.high => range.high,
                    shift => range.clamp(values[own] + shift * slopes[column]),
                };
            }
            if verdict == Verdict::Found && self.is_linear() && margin == Margin::None && self.holds(values) {
                return verdict;
            }
        }
        Verdict::Undecided
    }

    /// The rows' tangents at the values, or `None` if a row is undefined there or fails with no way to move.
    fn planes(&self, values: &mut [f64], slopes: &[f64], margin: Margin) -> Option<Vec<Plane>> {
        let mut planes = Vec::with_capacity(self.rows.len());
        for row in &self.rows {
            let (value, size) = row.sum.value_and_size(values);
            let mut normal = self.gradient(row, values);
            let gaps = (self.free.iter().zip(&normal).filter(|(_, weight)| **weight != 0.0))
                .map(|(own, weight)| weight.abs() * self.scale(*own).gap(values[*own]));
            let inset = match (row.relation, margin) {
                (Relation::Equal, _) | (Relation::AtMost, Margin::None) => 0.0,
                (Relation::Below, Margin::None) => gaps.fold(f64::MAX, f64::min),
                (_, Margin::Rounding) => gaps.sum(),
            };
            normal.iter_mut().zip(slopes).for_each(|(weight, slope)| *weight *= slope);
            let length = normalize(&mut normal);
            if length > 0.0 && length.is_finite() && value.is_finite() {
                let tolerance = (0.3 * row.tolerance(size) / length).max(NEGLIGIBLE);
                let limit = -(value + inset) / length;
                planes.push(Plane { normal, limit, is_equality: row.is_equality(), tolerance });
            } else if !row.holds(values) {
                return None;
            }
        }
        Some(planes)
    }

    /// The equalities' gradients in reduced echelon form, each with the column that it is solved for. Those are
    /// the parameters with the most room to follow the others.
    pub fn pivots(&self, values: &mut [f64]) -> Vec<(usize, Vec<f64>)> {
        let mut solved: Vec<(usize, Vec<f64>)> = Vec::new();
        for row in self.rows.iter().filter(|row| row.is_equality()) {
            let mut gradient = self.gradient(row, values);
            let reach = |column: usize, gradient: &[f64]| {
                gradient[column].abs() * self.bounds[self.free[column]].width()
            };
            let dust = 1e-10 * (0..gradient.len()).map(|column| reach(column, &gradient)).fold(0.0, f64::max);
            for (pivot, earlier) in &solved {
                let factor = -gradient[*pivot];
                add_scaled(&mut gradient, factor, earlier);
            }
            let merit = |column: &usize| {
                gradient[*column].abs() * self.room(self.free[*column], values)
                    + 1e-9 * reach(*column, &gradient)
            };
            let usable = (0..gradient.len()).filter(|column| reach(*column, &gradient) > dust);
            let Some(pivot) = usable.max_by(|a, b| merit(a).total_cmp(&merit(b))) else { continue };
            let divisor = gradient[pivot];
            gradient.iter_mut().for_each(|weight| *weight /= divisor);
            for (_, earlier) in &mut solved {
                let factor = -earlier[pivot];
                add_scaled(earlier, factor, &gradient);
            }
            solved.push((pivot, gradient));
        }
        solved
    }
}
