use crate::space::axis::Axis;
use crate::space::constraint::{Formula, Interval, Rules};
use crate::space::{Coordinate, Space};

/// Some of a space's rules, with some parameters fixed.
#[derive(Debug, Default)]
pub struct System {
    rules: Vec<usize>,
    /// Each parameter's values while it is active.
    pub(super) ranges: Vec<Interval>,
    /// Each variable's feasible values lie within these.
    pub bounds: Vec<Interval>,
    /// The parameters that the rules involve, parents first. The others are free to take any value.
    pub parameters: Vec<usize>,
    pub(super) flags: Vec<usize>,
    /// The fuel for one pass over the rules.
    pub cost: usize,
}

impl System {
    /// `None` if propagation alone shows that nothing is feasible.
    pub fn new(space: &Space, rules: Vec<usize>, fixed: &[Option<Coordinate>]) -> Option<Self> {
        let range = |(axis, fixed): (&Axis, &Option<Coordinate>)| {
            fixed.as_ref().map_or_else(|| axis.range(), |fixed| Interval::point(axis.variable(fixed)))
        };
        let ranges: Vec<Interval> = space.axes.iter().zip(fixed).map(range).collect();
        let mut bounds = ranges.clone();
        bounds.resize(space.rules.variables(), Interval::new(0.0, 1.0));
        let mut is_involved = vec![false; bounds.len()];
        for (parameter, axis) in space.axes.iter().enumerate() {
            let Some(flag) = space.rules.activity[parameter] else { continue };
            bounds[parameter] =
                Interval::around([ranges[parameter].low, ranges[parameter].high, axis.inactive()]);
            // Whoever imposes a value wants to see it used.
            if fixed[parameter].is_some() && !axis.context {
                (bounds[flag], is_involved[parameter]) = (Interval::point(1.0), true);
            }
        }
        for rule in &rules {
            space.rules.list[*rule].formula.each_variable(&mut |variable| is_involved[variable] = true);
        }
        // Flags mention only earlier ones, so a backward pass reaches everything.
        for flag in space.rules.flags.iter().rev() {
            if is_involved[flag.variable] || flag.governs.is_some_and(|parameter| is_involved[parameter]) {
                [flag.variable].into_iter().chain(flag.governs).for_each(|own| is_involved[own] = true);
                flag.meaning(true).each_variable(&mut |variable| is_involved[variable] = true);
            }
        }
        let parameters = space.order.iter().copied().filter(|parameter| is_involved[*parameter]).collect();
        let flags = (ranges.len()..bounds.len()).filter(|flag| is_involved[*flag]).collect();
        let cost = 10 + bounds.len() + space.rules.size();
        let system = Self { rules, ranges, bounds: Vec::new(), parameters, flags, cost };
        Problem::new(space, &system).propagate(&mut bounds)?;
        Some(Self { bounds, ..system })
    }
}

/// A system, with the space that it speaks of.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub axes: &'a [Axis],
    pub rules: &'a Rules,
    pub system: &'a System,
}

impl<'a> Problem<'a> {
    pub fn new(space: &'a Space, system: &'a System) -> Self {
        Self { axes: &space.axes, rules: &space.rules, system }
    }

    pub fn formulas(&self) -> impl Iterator<Item = &'a Formula> + use<'a> {
        let rules = self.rules;
        self.system.rules.iter().map(move |rule| &rules.list[*rule].formula)
    }

    /// The values, with their flags set from their meanings, if the rules hold there.
    pub fn verified(&self, mut values: Vec<f64>) -> Option<Vec<f64>> {
        for flag in self.system.flags.iter().filter_map(|flag| self.rules.flag(*flag)) {
            let value = f64::from(flag.meaning(true).holds(&values));
            (flag.governs.is_none() || values[flag.variable] == value).then_some(())?;
            values[flag.variable] = value;
        }
        self.formulas().all(|formula| formula.holds(&values)).then_some(values)
    }
}
