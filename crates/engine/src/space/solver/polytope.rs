//! The point of a polytope that is nearest to the origin.

use crate::space::constraint::Interval;
use crate::space::vector::{add_scaled, dot};

/// Keeps Newton's equations solvable when rows are redundant or no variable is free.
const RIDGE: f64 = 1e-11;
/// A distance that rounding cannot account for.
const CLEARLY: f64 = 1e-9;

/// `normal · y <= limit`, or `==`, with a normal of unit length.
pub struct Plane {
    pub normal: Vec<f64>,
    pub limit: f64,
    pub is_equality: bool,
    pub tolerance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Found,
    Empty,
    Undecided,
}

/// Newton's method on the dual, with exact line searches. The box is handled by clamping, so the equations
/// are only as large as the number of active planes, and bounds are met exactly.
pub fn nearest(planes: &[Plane], bounds: &[Interval]) -> (Vec<f64>, Verdict) {
    let mut prices = vec![0.0; planes.len()];
    let mut unclamped = vec![0.0; bounds.len()];
    let mut point = unclamped.clone();
    let mut pull = unclamped.clone();
    for _ in 0..30 + 3 * planes.len() {
        for ((own, range), unclamped) in point.iter_mut().zip(bounds).zip(&unclamped) {
            *own = range.clamp(*unclamped);
        }
        let active: Vec<(usize, f64)> = (planes.iter().enumerate())
            .map(|(row, plane)| (row, dot(&plane.normal, &point) - plane.limit))
            .filter(|&(row, excess)| {
                planes[row].is_equality || prices[row] > 0.0 || excess > planes[row].tolerance
            })
            .collect();
        if active.iter().all(|(row, excess)| excess.abs() <= planes[*row].tolerance) {
            return (point, Verdict::Found);
        }
        if is_refuted(planes, bounds, &prices, &unclamped) {
            return (point, Verdict::Empty);
        }
        let is_free: Vec<bool> =
            point.iter().zip(&unclamped).map(|(own, unclamped)| own == unclamped).collect();
        let (active, direction) = newton_direction(planes, active, &prices, &is_free);
        let (mut slope, mut flat, mut longest) = (0.0, 0.0, f64::INFINITY);
        pull.fill(0.0);
        for (&(row, excess), &change) in active.iter().zip(&direction) {
            add_scaled(&mut pull, change, &planes[row].normal);
            slope += change * excess;
            flat += change.abs() * planes[row].tolerance;
            if change < 0.0 && !planes[row].is_equality {
                longest = longest.min(-prices[row] / change);
            }
        }
        let (length, slope_left) = line_search(&unclamped, &pull, bounds, slope);
        // Where the dual rises without end, the direction is a certificate that the planes clash.
        let is_unbounded = slope_left > flat;
        if is_unbounded && longest == f64::INFINITY {
            return (point, Verdict::Empty);
        }
        let length = if is_unbounded { longest } else { length.min(longest) };
        add_scaled(&mut unclamped, -length, &pull);
        for (&(row, _), change) in active.iter().zip(direction) {
            let is_released = !planes[row].is_equality && change < 0.0 && length >= -prices[row] / change;
            prices[row] = if is_released { 0.0 } else { prices[row] + length * change };
        }
    }
    (point, Verdict::Undecided)
}

/// Whether the planes, summed with their prices, give one that the whole box breaks. Its normal is `-unclamped`.
fn is_refuted(planes: &[Plane], bounds: &[Interval], prices: &[f64], unclamped: &[f64]) -> bool {
    let least: f64 = unclamped.iter().zip(bounds).map(|(own, range)| -own * range.least_end(-own)).sum();
    let limit =
        |(plane, price): (&Plane, &f64)| price * plane.limit + price.abs() * (plane.tolerance + CLEARLY);
    least > planes.iter().zip(prices).map(limit).sum()
}

/// The change in the active planes' prices, without those whose price would turn negative at once.
fn newton_direction(
    planes: &[Plane],
    mut active: Vec<(usize, f64)>,
    prices: &[f64],
    is_free: &[bool],
) -> (Vec<(usize, f64)>, Vec<f64>) {
    loop {
        let mut matrix = Vec::with_capacity(active.len().pow(2));
        for (first, _) in &active {
            matrix.extend(active.iter().map(|(second, _)| {
                let products = planes[*first].normal.iter().zip(&planes[*second].normal).zip(is_free);
                let overlap: f64 = products.filter(|(_, free)| **free).map(|((a, b), _)| a * b).sum();
                overlap + if first == second { RIDGE } else { 0.0 }
            }));
        }
        let mut direction: Vec<f64> = active.iter().map(|(_, excess)| *excess).collect();
        solve_definite(&mut matrix, &mut direction);
        let mut changes = direction.iter();
        active.retain(|(row, _)| {
            changes.next() >= Some(&0.0) || planes[*row].is_equality || prices[*row] > 0.0
        });
        if active.len() == direction.len() {
            return (active, direction);
        }
    }
}

/// Gaussian elimination, which needs no pivoting on a positive definite matrix.
fn solve_definite(matrix: &mut [f64], right: &mut [f64]) {
    let size = right.len();
    for pivot in 0..size {
        let (above, below) = matrix.split_at_mut((pivot + 1) * size);
        let row = &above[pivot * size..];
        for (offset, other) in below.chunks_exact_mut(size).enumerate() {
            let factor = other[pivot] / row[pivot];
            add_scaled(&mut other[pivot..], -factor, &row[pivot..]);
            right[pivot + 1 + offset] -= factor * right[pivot];
        }
    }
    for pivot in (0..size).rev() {
        let row = &matrix[pivot * size..][..size];
        right[pivot] = (right[pivot] - dot(&row[pivot + 1..], &right[pivot + 1..])) / row[pivot];
    }
}

/// The step at which the dual's slope reaches zero. If it never does: the last bend, and the slope beyond it.
fn line_search(unclamped: &[f64], pull: &[f64], bounds: &[Interval], slope: f64) -> (f64, f64) {
    let moving = || unclamped.iter().zip(pull).zip(bounds).filter(|((_, pull), _)| **pull != 0.0);
    let slope_at = |length: f64| {
        let fall = moving()
            .map(|((from, pull), range)| pull * (range.clamp(from - length * pull) - range.clamp(*from)));
        slope + fall.sum::<f64>()
    };
    let mut bends = Vec::with_capacity(2 * bounds.len());
    for ((from, pull), range) in moving() {
        let ends = [(from - range.low) / pull, (from - range.high) / pull];
        bends.extend(ends.into_iter().filter(|length| *length > 0.0 && length.is_finite()));
    }
    bends.sort_unstable_by(f64::total_cmp);
    let passed = bends.partition_point(|length| slope_at(*length) > 0.0);
    let before = passed.checked_sub(1).map_or(0.0, |index| bends[index]);
    let rising = slope_at(before);
    match bends.get(passed) {
        Some(after) if rising > 0.0 => {
            (before + (after - before) * rising / (rising - slope_at(*after)), 0.0)
        }
        _ => (before, rising),
    }
}

#[cfg(test)]
mod tests {
    use microlp::{ComparisonOp, OptimizationDirection, Problem};
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::space::Rng;
    use crate::space::vector::normalize;

    /// The least of `direction · y` over the polytope, by the simplex method.
    fn least(direction: &[f64], planes: &[Plane], bounds: &[Interval]) -> Option<f64> {
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let variables: Vec<_> = direction
            .iter()
            .zip(bounds)
            .map(|(cost, range)| problem.add_var(*cost, (range.low, range.high)))
            .collect();
        for plane in planes {
            let terms: Vec<_> = variables.iter().copied().zip(plane.normal.iter().copied()).collect();
            problem.add_constraint(
                terms,
                if plane.is_equality { ComparisonOp::Eq } else { ComparisonOp::Le },
                plane.limit,
            );
        }
        problem.solve().ok().map(|outcome| outcome.into_solution().unwrap().objective())
    }

    #[test]
    fn agrees_with_linear_programming() {
        let rng = &mut Rng::seed_from_u64(1);
        let mut found = 0;
        for case in 0..1000 {
            let size: usize = rng.random_range(2..10);
            let lows: Vec<f64> = (0..size).map(|_| rng.random_range(-1.2..0.2)).collect();
            let bounds: Vec<_> = lows.iter().map(|low| Interval::new(*low, low + 1.0)).collect();
            let planes: Vec<_> = (0..rng.random_range(1..8))
                .map(|_| {
                    let mut normal: Vec<f64> =
                        (0..size).map(|_| f64::from(rng.random_range(-1..3))).collect();
                    normal[rng.random_range(..size)] = 1.0;
                    normalize(&mut normal);
                    Plane {
                        normal,
                        limit: rng.random_range(-0.5..0.3),
                        is_equality: rng.random_bool(0.2),
                        tolerance: 1e-13,
                    }
                })
                .collect();
            let (point, verdict) = nearest(&planes, &bounds);
            // A point is the nearest exactly if no point of the polytope lies behind it.
            match least(&point, &planes, &bounds) {
                Some(least) => {
                    assert_eq!(verdict, Verdict::Found, "case {case}");
                    assert!((least - dot(&point, &point)).abs() < 1e-7, "case {case}");
                    found += 1;
                }
                None => assert_eq!(verdict, Verdict::Empty, "case {case}"),
            }
        }
        assert!((300..900).contains(&found), "{found} of the cases were feasible");
    }
}
