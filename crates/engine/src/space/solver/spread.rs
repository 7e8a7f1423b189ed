//! Draws nearly uniform points of a cell, however thin it is.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::Exp1;

use super::cell::{Cell, Margin};
use super::polytope::Verdict;
use crate::space::Rng;
use crate::space::constraint::{Comparison, Interval};
use crate::space::vector::dot;

const DIRECT_DRAWS: usize = 4;
const SWEEPS: usize = 5;
const SHRINKS: usize = 12;

/// A move of a few of the cell's columns.
type Direction = Vec<(usize, f64)>;

/// Parameters that share what one row leaves over when each is at its bound, as the parts of a mixture do.
struct Simplex<'a> {
    row: &'a Comparison,
    /// Each part's parameter and weight, and its value in the corner.
    parts: Vec<(usize, f64, f64)>,
}

impl<'a> Cell<'a> {
    /// Moves `values` to a random point, which may be up to half a step outside the box. `shares` has one number
    /// in [0, 1] per parameter; a mixture's parts follow them, so that well spread shares give well spread parts.
    pub fn spread(&self, values: &mut [f64], shares: &[f64], rng: &mut Rng) -> Option<()> {
        let simplices = self.simplices();
        let mut shares = shares.to_vec();
        for draw in 0..DIRECT_DRAWS {
            if draw > 0 {
                for &own in &self.free {
                    shares[own] = rng.random();
                    values[own] = self.scale(own).quantile_within(self.bounds[own], shares[own]);
                }
            }
            simplices.iter().for_each(|simplex| simplex.fill(values, &shares, rng));
            if self.holds(values) && self.free.iter().all(|own| self.padded(*own).contains(values[*own])) {
                return Some(());
            }
        }
        (self.project(values, Margin::None) == Verdict::Found).then(|| self.walk(values, rng))
    }

    /// The values that round into the bounds. Without the padding, end levels would get half their share.
    fn padded(&self, parameter: usize) -> Interval {
        let pad = self.scale(parameter).step().unwrap_or(0.0) / 2.0;
        Interval::new(self.bounds[parameter].low - pad, self.bounds[parameter].high + pad)
    }

    /// Simplices without common parts, those of equalities first.
    fn simplices(&self) -> Vec<Simplex<'a>> {
        let mut found: Vec<Simplex> = Vec::new();
        for is_equality in [true, false] {
            for row in self.rows.iter().filter(|row| row.is_linear() && row.is_equality() == is_equality) {
                let is_used =
                    |own: &usize| found.iter().flat_map(|other| &other.parts).any(|part| part.0 == *own);
                if !row.variables.iter().any(is_used) {
                    found.extend(row.signs().iter().find_map(|sign| self.simplex(row, *sign)));
                }
            }
        }
        found
    }

    /// The simplex in the corner where `sign` times the row is least, if much of it lies within the box.
    fn simplex(&self, row: &'a Comparison, sign: f64) -> Option<Simplex<'a>> {
        let mut slack = -row.sum.least_and_size(sign, &self.bounds).0;
        let mut parts = Vec::with_capacity(row.sum.linear.len());
        for &(own, weight) in row.sum.linear.iter().filter(|(own, _)| !self.bounds[*own].is_point()) {
            slack += weight.abs() * (self.padded(own).width() - self.bounds[own].width()) / 2.0;
            parts.push((own, weight, self.padded(own).least_end(sign * weight)));
        }
        // A part on a log scale, or too narrow for an equal share, keeps to its own distribution.
        let reach = |(own, weight, _): &(usize, f64, f64)| weight.abs() * self.padded(*own).width();
        parts.retain(|part| !self.scale(part.0).log);
        parts.sort_unstable_by(|a, b| reach(b).total_cmp(&reach(a)));
        while let Some(narrowest) = parts.last().map(reach) {
            let sharers = parts.len() + usize::from(!row.is_equality());
            if narrowest >= 1.9 * slack / sharers as f64 || (sharers == 1 && narrowest >= slack) {
                return Some(Simplex { row, parts });
            }
            slack -= narrowest / 2.0;
            parts.pop();
            (slack > 0.0 && narrowest < 0.5 * parts.first().map_or(0.0, reach)).then_some(())?;
        }
        None
    }

    /// Directions that span the moves which keep the linear equalities. Curved equalities hold theirs still.
    fn basis(&self, pivots: &[(usize, Vec<f64>)]) -> Vec<Direction> {
        let is_held = |column: usize| {
            let mut curved = self.rows.iter().filter(|row| row.is_equality() && !row.is_linear());
            curved.any(|row| row.variables.contains(&self.free[column]))
        };
        (0..self.free.len())
            .filter(|column| pivots.iter().all(|(pivot, _)| pivot != column))
            .map(|column| {
                let followers =
                    pivots.iter().map(|(pivot, row)| (*pivot, -row[column])).filter(|term| term.1 != 0.0);
                [(column, 1.0)].into_iter().chain(followers).collect::<Direction>()
            })
            .filter(|direction| !direction.iter().any(|(column, _)| is_held(*column)))
            .collect()
    }

    /// Hit-and-run along sparse directions, with slice sampling for curved rows and log scales.
    fn walk(&self, values: &mut [f64], rng: &mut Rng) {
        let walls: Vec<(&Comparison, Vec<f64>)> =
            (self.rows.iter().filter(|row| row.is_linear() && !row.is_equality()))
                .map(|row| (*row, self.gradient(row, values)))
                .collect();
        let pivots = self.pivots(values);
        let basis = self.basis(&pivots);
        let mut dense = vec![0.0; self.free.len()];
        let mut sparse = Vec::new();
        for direction in basis.iter().cycle().take(SWEEPS * basis.len()) {
            dense.fill(0.0);
            direction.iter().for_each(|(column, weight)| dense[*column] = *weight);
            // Moving along a wall gets through thin slabs, and holding a pivot still gets past its bound.
            let other = basis.choose(rng).filter(|other| *other != direction && rng.random_bool(0.6));
            if let Some(other) = other {
                let kept = rng.random_range(..(walls.len() + pivots.len()).max(1));
                let on = |column: usize| match walls.get(kept) {
                    Some((_, normal)) => normal[column],
                    None => f64::from(pivots.get(kept - walls.len()).is_some_and(|own| own.0 == column)),
                };
                let effect = |moving: &Direction| {
                    moving.iter().map(|(column, weight)| weight * on(*column)).sum::<f64>()
                };
                let ratio = Some(effect(direction) / effect(other)).filter(|ratio| ratio.is_finite());
                other.iter().for_each(|(column, weight)| dense[*column] -= ratio.unwrap_or(0.0) * weight);
            }
            sparse.clear();
            sparse.extend(self.free.iter().copied().zip(dense.iter().copied()).filter(|term| term.1 != 0.0));
            let mut chord = Interval::ANY;
            let mut cut = |rate: f64, room: f64| match room.max(0.0) / rate {
                limit if rate > 0.0 => chord.high = chord.high.min(limit),
                limit if rate < 0.0 => chord.low = chord.low.max(limit),
                _ => {}
            };
            for &(own, rate) in &sparse {
                cut(rate, self.bounds[own].high - values[own]);
                cut(-rate, values[own] - self.bounds[own].low);
            }
            for (row, normal) in &walls {
                let (value, size) = row.sum.value_and_size(values);
                cut(dot(normal, &dense), 0.1 * row.tolerance(size) - value);
            }
            self.step_along(&sparse, chord, values, rng);
        }
    }

    fn step_along(&self, direction: &[(usize, f64)], mut chord: Interval, values: &mut [f64], rng: &mut Rng) {
        let logs = || direction.iter().filter(|(own, _)| self.scale(*own).log);
        let rarity = |values: &[f64]| logs().map(|(own, _)| values[*own]).product::<f64>();
        let rarest = rarity(values) / rng.random::<f64>();
        let mut moved = 0.0;
        for shrinks in 0..=SHRINKS {
            let length =
                if shrinks < SHRINKS { chord.low + rng.random::<f64>() * chord.width() } else { 0.0 };
            direction.iter().for_each(|(own, rate)| values[*own] += (length - moved) * rate);
            moved = length;
            if rarity(values) <= rarest && self.rows.iter().all(|row| row.is_linear() || row.holds(values)) {
                break;
            }
            *(if length < 0.0 { &mut chord.low } else { &mut chord.high }) = length;
        }
        direction.iter().for_each(|(own, _)| values[*own] = self.bounds[*own].clamp(values[*own]));
    }
}

impl Simplex<'_> {
    /// Normalized exponential draws are uniform on a simplex. An inequality's slack is one more part.
    fn fill(&self, values: &mut [f64], shares: &[f64], rng: &mut Rng) {
        let draws: Vec<f64> =
            self.parts.iter().map(|(own, ..)| 1e-12 - (1.0 - shares[*own]).max(1e-12).ln()).collect();
        let spare = if self.row.is_equality() { 0.0 } else { rng.sample(Exp1) };
        self.parts.iter().for_each(|(own, _, corner)| values[*own] = *corner);
        let portion = -self.row.sum.at(values) / (spare + draws.iter().sum::<f64>());
        self.parts
            .iter()
            .zip(draws)
            .for_each(|((own, weight, _), draw)| values[*own] += portion * draw / weight);
    }
}
