//! Settles the logic: picks one way for every rule to hold, near some values.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_distr::Exp1;

use super::Solver;
use super::cell::Cell;
use crate::space::constraint::{Comparison, Formula, Interval};

/// How often a draw takes an option such as `a == 0`, which has no volume and would never come up by itself.
const PIN_CHANCE: f64 = 0.35;
const CHOICE_TRIES: usize = 24;

/// Whether to stay as near to the values as possible, or to give every branch its chance.
#[derive(Clone, Copy, PartialEq)]
pub enum Mood {
    Stay,
    Wander,
}

struct Chooser<'c, 'a, 'r> {
    solver: &'c mut Solver<'a, 'r>,
    wish: &'c [f64],
    mood: Mood,
    values: Vec<f64>,
    bounds: Vec<Interval>,
    rows: Vec<&'a Comparison>,
    /// The flags whose meaning has been imposed.
    imposed: Vec<usize>,
}

impl<'a> Solver<'a, '_> {
    /// A cell within `bounds`, and the wish moved into its box.
    pub fn cell(&mut self, bounds: &[Interval], wish: &[f64], mood: Mood) -> Option<(Cell<'a>, Vec<f64>)> {
        self.spend(4);
        let problem = self.problem;
        let values = wish.iter().zip(bounds).map(|(value, range)| range.clamp(*value)).collect();
        let bounds = bounds.to_vec();
        let mut chooser =
            Chooser { solver: self, wish, mood, values, bounds, rows: Vec::new(), imposed: Vec::new() };
        chooser.update_flags();
        // Broken rules go first, before the others pin the choices that they need to change.
        let mut formulas: Vec<&Formula> = problem.formulas().collect();
        formulas.shuffle(chooser.solver.rng);
        formulas.sort_by_cached_key(|formula| formula.holds(&chooser.values));
        formulas.into_iter().try_for_each(|formula| chooser.impose(formula))?;
        for &parameter in &problem.system.parameters {
            if let Some(flag) = problem.rules.activity[parameter] {
                chooser.impose_flag(flag, chooser.values[flag] == 1.0)?;
            }
        }
        for &parameter in problem.system.parameters.iter().filter(|own| !problem.axes[**own].can_slide()) {
            chooser.pin(parameter, chooser.bounds[parameter].clamp(chooser.values[parameter]))?;
        }
        let Chooser { mut values, mut bounds, mut rows, .. } = chooser;
        rows.iter().try_for_each(|row| problem.tighten(row, &mut bounds))?;
        rows.retain(|row| !row.is_certain(&bounds));
        values.iter_mut().zip(&bounds).for_each(|(value, range)| *value = range.clamp(*value));
        Some((Cell::new(problem.axes, bounds, rows), values))
    }
}

impl<'a> Chooser<'_, 'a, '_> {
    fn pin(&mut self, variable: usize, value: f64) -> Option<()> {
        self.solver.guessed |= !self.bounds[variable].is_point();
        self.bounds[variable] = self.bounds[variable].meet(Interval::point(value))?;
        self.values[variable] = value;
        Some(())
    }

    /// Sets each open flag from its meaning, and wakes or silences the parameter that it governs.
    fn update_flags(&mut self) {
        let problem = self.solver.problem;
        for flag in &problem.rules.flags {
            let value = self.bounds[flag.variable].clamp(f64::from(flag.meaning(true).holds(&self.values)));
            self.values[flag.variable] = value;
            if let Some(parameter) = flag.governs {
                let (range, own) = (problem.range(parameter, value == 1.0), self.bounds[parameter]);
                self.values[parameter] = range.meet(own).unwrap_or(range).clamp(self.wish[parameter]);
            }
        }
    }

    fn impose(&mut self, formula: &'a Formula) -> Option<()> {
        match formula {
            Formula::All(parts) => parts.iter().try_for_each(|part| self.impose(part)),
            Formula::Any(parts) => {
                let part = self.pick(parts)?;
                self.impose(part)
            }
            Formula::Compare(comparison) => self.impose_comparison(comparison),
            Formula::Flag { variable, wanted } => self.impose_flag(*variable, *wanted),
            Formula::Among { variable, ranges, wanted } => {
                let bounds = self.bounds[*variable];
                self.values[*variable] = bounds.clamp(self.values[*variable]);
                for _ in 0..CHOICE_TRIES {
                    if formula.holds(&self.values) {
                        self.pin(*variable, self.values[*variable])?;
                        self.update_flags();
                        return Some(());
                    }
                    let range =
                        if *wanted { ranges.choose(self.solver.rng)?.meet(bounds) } else { Some(bounds) };
                    if let Some(range) = range {
                        self.values[*variable] = self.solver.random_value(*variable, range);
                    }
                }
                self.solver.guessed = true;
                None
            }
        }
    }

    /// One of the options: one that holds if there is any, and otherwise more likely a near one.
    fn pick(&mut self, parts: &'a [Formula]) -> Option<&'a Formula> {
        let possible: Vec<&Formula> = parts.iter().filter(|part| part.is_possible(&self.bounds)).collect();
        self.solver.guessed |= possible.len() > 1;
        let rng = &mut *self.solver.rng;
        let costs = possible.into_iter().map(|part| {
            let is_tempting =
                self.mood == Mood::Wander && part.pinned_variable().is_some() && rng.random_bool(PIN_CHANCE);
            let cost = if is_tempting { -1.0 } else { part.distance(&self.values) + 1e-15 };
            (cost * rng.sample::<f64, _>(Exp1), part)
        });
        costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, part)| part)
    }

    fn impose_flag(&mut self, variable: usize, raised: bool) -> Option<()> {
        self.pin(variable, f64::from(raised))?;
        if self.imposed.contains(&variable) {
            return Some(());
        }
        self.imposed.push(variable);
        let problem = self.solver.problem;
        let flag = problem.rules.flag(variable)?;
        self.impose(flag.meaning(raised))?;
        flag.governs.map_or(Some(()), |parameter| problem.confine(parameter, raised, &mut self.bounds))
    }

    fn impose_comparison(&mut self, comparison: &'a Comparison) -> Option<()> {
        let problem = self.solver.problem;
        let (parameters, flags) = comparison
            .variables
            .split_at(comparison.variables.partition_point(|own| *own < problem.axes.len()));
        if parameters.iter().any(|own| !problem.axes[*own].can_slide()) {
            self.choose_switches(comparison, parameters)?;
        }
        // Where numbers could mend it just as well as flags, each gets its turn.
        if !flags.is_empty() && (parameters.is_empty() || self.solver.rng.random()) {
            self.flip_flags(comparison);
        }
        flags.iter().try_for_each(|flag| self.pin(*flag, self.bounds[*flag].clamp(self.values[*flag])))?;
        for &flag in flags {
            let raised = self.values[flag] == 1.0;
            // A part that is counted against an upper limit may still fall to zero.
            let may_flip = comparison.is_linear()
                && !comparison.is_equality()
                && comparison.sum.linear.iter().any(|&(own, weight)| own == flag && (weight > 0.0) == raised);
            if !may_flip {
                self.impose_flag(flag, raised)?;
            }
        }
        self.rows.push(comparison);
        problem.tighten(comparison, &mut self.bounds)
    }

    /// Pins the parameters that cannot slide to values that leave the comparison possible.
    fn choose_switches(&mut self, comparison: &Comparison, parameters: &[usize]) -> Option<()> {
        let problem = self.solver.problem;
        let is_open = |own: &usize| !problem.axes[*own].can_slide() && !self.bounds[*own].is_point();
        let open: Vec<usize> = parameters.iter().copied().filter(is_open).collect();
        let mut trial = self.bounds.clone();
        for _ in 0..CHOICE_TRIES {
            open.iter()
                .for_each(|own| trial[*own] = Interval::point(self.bounds[*own].clamp(self.values[*own])));
            match open.choose(self.solver.rng) {
                Some(&own) if !comparison.is_possible(&trial) => {
                    self.values[own] = self.solver.random_value(own, self.bounds[own]);
                }
                _ => break,
            }
        }
        open.iter().try_for_each(|own| self.pin(*own, trial[*own].low))?;
        self.update_flags();
        Some(())
    }

    /// Flips the flags that are cheapest to flip, until the comparison holds.
    fn flip_flags(&mut self, comparison: &Comparison) {
        let rules = self.solver.problem.rules;
        let mut flips = Vec::new();
        for &(variable, weight) in &comparison.sum.linear {
            let Some(flag) = rules.flag(variable).filter(|_| !self.bounds[variable].is_point()) else {
                continue;
            };
            let raised = self.values[variable] == 1.0;
            if flag.meaning(!raised).is_possible(&self.bounds) {
                let cost =
                    if self.mood == Mood::Stay { flag.meaning(!raised).distance(&self.values) } else { 1.0 };
                let change = if raised { -weight } else { weight };
                flips.push((cost * self.solver.rng.random_range(0.5..1.5), variable, change));
            }
        }
        flips.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, variable, change) in flips {
            if !comparison.holds(&self.values) && comparison.sum.at(&self.values) * change <= 0.0 {
                self.values[variable] = 1.0 - self.values[variable];
            }
        }
    }
}
