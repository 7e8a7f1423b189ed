//! Finds feasible values.
//!
//! The quick way has three steps: settle the logic, which leaves a [`Cell`]; project onto the cell or draw from
//! it; round. Where that fails, a search tree with bounds propagation takes over. All work is paid for in fuel,
//! not time, so that results repeat.

mod branch;
mod cell;
mod polytope;
mod propagate;
mod refute;
mod round;
mod spread;
mod system;
mod tree;

use std::ops::ControlFlow;

use rand::RngExt;

use super::constraint::Interval;
use super::{Rng, Space};
pub use branch::Mood;
pub use cell::{Cell, Margin};
pub use polytope::Verdict;
use system::Problem;
pub use system::System;
pub use tree::End;

/// The passes over the rules that the tree may spend on one point, beyond a straight descent.
const DIVE_PASSES: usize = 60;

/// What a search for any feasible values came to.
pub enum Finding {
    Feasible(Vec<f64>),
    Empty,
    /// The fuel ran out, or the rules are of a kind whose emptiness cannot be shown.
    NoneFound,
}

/// Values hold one number per variable. A *wish* is values to stay near, in which even inactive parameters have
/// one of their own values.
pub struct Solver<'a, 'r> {
    problem: Problem<'a>,
    rng: &'r mut Rng,
    pub fuel: usize,
    /// Whether a failure may be due to an arbitrary choice or to numerical trouble, and so proves nothing.
    guessed: bool,
}

impl<'a, 'r> Solver<'a, 'r> {
    pub fn new(space: &'a Space, system: &'a System, rng: &'r mut Rng) -> Self {
        Self { problem: Problem::new(space, system), rng, fuel: usize::MAX, guessed: false }
    }

    /// Pays for passes over the rules, and says whether fuel is left.
    fn spend(&mut self, passes: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(passes * self.problem.system.cost);
        self.fuel > 0
    }

    /// The value of an active parameter at a quantile of `range`.
    fn value_at(&self, parameter: usize, range: Interval, share: f64) -> f64 {
        let own = self.problem.system.ranges[parameter];
        let range = range.meet(own).unwrap_or(own);
        match self.problem.axes[parameter].scale() {
            _ if own.is_point() => own.low,
            Some(scale) => scale.round(range.clamp(scale.quantile_within(range, share))),
            None => range.clamp((range.low + share * (range.width() + 1.0)).floor()),
        }
    }

    fn random_value(&mut self, parameter: usize, range: Interval) -> f64 {
        let share = self.rng.random();
        self.value_at(parameter, range, share)
    }

    /// The wish with each parameter at a quantile of its bounds.
    pub fn wish_at(&self, shares: &[f64]) -> Vec<f64> {
        let bounds = &self.problem.system.bounds;
        let value = |(parameter, share): (usize, &f64)| self.value_at(parameter, bounds[parameter], *share);
        let mut wish: Vec<f64> = shares.iter().enumerate().map(value).collect();
        wish.resize(bounds.len(), 1.0);
        wish
    }

    pub fn random_shares(&mut self) -> Vec<f64> {
        self.problem.axes.iter().map(|_| self.rng.random()).collect()
    }

    /// Nearly uniform feasible values, given uniform `shares`.
    pub fn draw(&mut self, shares: &[f64]) -> Option<Vec<f64>> {
        let (system, wish) = (self.problem.system, self.wish_at(shares));
        let (cell, mut values) = self.cell(&system.bounds, &wish, Mood::Wander)?;
        for &own in system.parameters.iter().filter(|own| !cell.bounds[**own].contains(wish[**own])) {
            if !cell.bounds[own].is_point() {
                values[own] = self.random_value(own, cell.bounds[own]);
            }
        }
        self.spend(4 * cell.rows.len());
        cell.spread(&mut values, shares, self.rng)?;
        self.finish(cell, values)
    }

    /// Feasible values near a point of a cell.
    pub fn finish(&mut self, cell: Cell, values: Vec<f64>) -> Option<Vec<f64>> {
        self.rounded(cell, values.clone()).or_else(|| self.dive(&values))
    }

    /// Feasible values near the wish.
    pub fn settle(&mut self, wish: &[f64]) -> Option<Vec<f64>> {
        match (0..2).find_map(|_| self.projected(&self.problem.system.bounds, wish)) {
            Some((cell, values)) => self.finish(cell, values),
            None => self.dive(wish),
        }
    }

    /// Feasible values near the wish and within `bounds`, by the quick way alone.
    pub fn settle_within(&mut self, bounds: &[Interval], wish: &[f64], attempts: usize) -> Option<Vec<f64>> {
        let guessed_before = self.guessed;
        for _ in 0..attempts {
            self.guessed = false;
            let found = self.projected(bounds, wish).and_then(|(cell, values)| self.rounded(cell, values));
            if found.is_some() || !self.guessed {
                self.guessed |= guessed_before;
                return found;
            }
        }
        None
    }

    fn projected(&mut self, bounds: &[Interval], wish: &[f64]) -> Option<(Cell<'a>, Vec<f64>)> {
        let (cell, mut values) = self.cell(bounds, wish, Mood::Stay)?;
        let verdict = cell.project(&mut values, Margin::None);
        self.spend(cell.rows.len().pow(2) / 4 + if cell.is_linear() { 2 } else { 10 * cell.free.len() });
        self.guessed |= verdict != Verdict::Empty;
        (verdict == Verdict::Found).then_some((cell, values))
    }

    fn rounded(&mut self, cell: Cell, mut values: Vec<f64>) -> Option<Vec<f64>> {
        for &own in &self.problem.system.parameters {
            if !cell.bounds[own].is_point() && cell.free.binary_search(&own).is_err() {
                values[own] = cell.nearest_allowed(own, values[own]);
            }
        }
        cell.round(&mut values)?;
        self.problem.verified(values)
    }

    /// The first feasible values that a short search of the tree reaches.
    fn dive(&mut self, wish: &[f64]) -> Option<Vec<f64>> {
        let system = self.problem.system;
        let passes = DIVE_PASSES + 4 * (system.parameters.len() + system.flags.len());
        self.first_in_tree(wish, passes * system.cost).0
    }

    fn first_in_tree(&mut self, wish: &[f64], fuel: usize) -> (Option<Vec<f64>>, End) {
        let reserve = self.fuel.saturating_sub(fuel);
        self.fuel -= reserve;
        let mut found = None;
        let end = self.explore(&self.problem.system.parameters, wish, &mut |values, _| {
            found = Some(values.to_vec());
            ControlFlow::Break(())
        });
        self.fuel += reserve;
        (found, end)
    }

    /// Any feasible values, by draws and by ever longer searches of the tree from random wishes.
    pub fn find(&mut self) -> Finding {
        let system = self.problem.system;
        let mut round: usize = 0;
        while self.spend(1) {
            round += 1;
            let shares = self.random_shares();
            let wish = self.wish_at(&shares);
            self.guessed = false;
            if let Some(values) = self.draw(&shares).or_else(|| self.settle_within(&system.bounds, &wish, 1))
            {
                return Finding::Feasible(values);
            }
            if !self.guessed || (round == 1 && self.refute()) {
                return Finding::Empty;
            }
            self.guessed = false;
            // Short searches are many and long ones few, as nobody knows which kind will succeed.
            let passes = (DIVE_PASSES + 4 * system.bounds.len()) << (2 * round.trailing_zeros()).min(20);
            match self.first_in_tree(&wish, passes * system.cost) {
                (Some(values), _) => return Finding::Feasible(values),
                (None, End::Complete) if !self.guessed => return Finding::Empty,
                _ => {}
            }
        }
        Finding::NoneFound
    }
}
