//! The constraint language.
//!
//! Formulas speak of *variables*: first the parameters, as numbers or indices of choices, then *flags*. A flag
//! is 1 where its own formula holds and 0 elsewhere. It stands for a parameter being active, or for a condition
//! used as a number, which makes `count_nonzero(a, b) <= 1` a linear comparison like any other.

mod expression;
mod formula;
mod interval;
mod meaning;
mod parse;
mod quantity;
#[cfg(test)]
mod tests;
mod token;

use asktell_api::FieldProblem;

use super::Coordinate;
use super::axis::Axis;
use super::read::{Miss, Placement, ROUNDING};
pub use formula::{Comparison, Formula, Relation};
pub use interval::Interval;
use meaning::Builder;
pub use quantity::Quantity;

const MAX_CONSTRAINTS: usize = 200;
/// Characters shown on each side of a fault.
const EXCERPT: usize = 30;

/// What is wrong with a constraint's text, and at which byte.
#[derive(Debug)]
pub struct Fault {
    at: usize,
    message: String,
}

impl Fault {
    fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }

    fn describe(&self, text: &str) -> String {
        let (before, after) = text.split_at(self.at);
        let column = before.chars().count();
        let before: String = before.chars().skip(column.saturating_sub(EXCERPT)).collect();
        let after: String = after.chars().take(EXCERPT).collect();
        format!("{} (at position {}: {before}▸{after})", self.message, column + 1)
    }
}

#[derive(Debug)]
pub struct Rule {
    text: String,
    pub formula: Formula,
    /// The parameters that the text names, each once.
    pub parameters: Vec<usize>,
}

impl Rule {
    /// Its text for a message, without the middle if it is long.
    pub fn quoted(&self) -> String {
        let letters: Vec<char> = self.text.chars().collect();
        if letters.len() <= 4 * EXCERPT {
            return format!("\"{}\"", self.text);
        }
        let [start, end] =
            [&letters[..2 * EXCERPT], &letters[letters.len() - EXCERPT..]].map(String::from_iter);
        format!("\"{start}…{end}\"")
    }
}

#[derive(Debug)]
pub struct Flag {
    pub variable: usize,
    /// What holds where it is 0, and where it is 1. They mention only earlier flags.
    meanings: [Formula; 2],
    /// The parameter that is active where it is 1.
    pub governs: Option<usize>,
}

impl Flag {
    pub fn meaning(&self, raised: bool) -> &Formula {
        &self.meanings[usize::from(raised)]
    }
}

/// A study's constraints, and the conditions of its parameters.
#[derive(Debug, Default)]
pub struct Rules {
    pub list: Vec<Rule>,
    pub flags: Vec<Flag>,
    /// For each conditional parameter, the variable that says whether it is active.
    pub activity: Vec<Option<usize>>,
}

impl Rules {
    /// `order` lists parents before the parameters that depend on them.
    pub fn new(axes: &[Axis], order: &[usize], texts: &[String]) -> Result<Self, Vec<FieldProblem>> {
        if texts.len() > MAX_CONSTRAINTS {
            let message = format!("give at most {MAX_CONSTRAINTS} constraints, not {}", texts.len());
            return Err(vec![FieldProblem::new("constraints", message)]);
        }
        let mut builder = Builder::new(axes, Self::unconstrained(axes, order));
        let mut problems = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            match rule(text, &mut builder) {
                Ok(rule) => builder.rules.list.push(rule),
                Err(message) => problems.push(FieldProblem::new(format!("constraints[{index}]"), message)),
            }
        }
        if problems.is_empty() { Ok(builder.rules) } else { Err(problems) }
    }

    /// Only the parameters' own conditions.
    fn unconstrained(axes: &[Axis], order: &[usize]) -> Self {
        let mut rules = Self { activity: vec![None; axes.len()], ..Self::default() };
        for &parameter in order.iter().filter(|parameter| !axes[**parameter].when.is_empty()) {
            let condition = |(parent, coordinates): &(usize, Vec<Coordinate>)| {
                let ranges = coordinates.iter().map(|own| Interval::point(axes[*parent].variable(own)));
                rules.among(*parent, ranges.collect())
            };
            let formula = Formula::all(axes[parameter].when.iter().map(condition).collect());
            rules.activity[parameter] = Some(rules.add_flag(formula, Some(parameter)));
        }
        rules
    }

    pub fn variables(&self) -> usize {
        self.activity.len() + self.flags.len()
    }

    pub fn flag(&self, variable: usize) -> Option<&Flag> {
        self.flags.get(variable.checked_sub(self.activity.len())?)
    }

    fn add_flag(&mut self, formula: Formula, governs: Option<usize>) -> usize {
        let variable = self.variables();
        self.flags.push(Flag { variable, meanings: [formula.clone().failure(), formula], governs });
        variable
    }

    /// That a discrete parameter is active and within one of the ranges.
    fn among(&self, variable: usize, ranges: Vec<Interval>) -> Formula {
        let active = self.activity[variable].map(|variable| Formula::Flag { variable, wanted: true });
        Formula::all(active.into_iter().chain([Formula::Among { variable, ranges, wanted: true }]).collect())
    }

    /// Every variable's value at some coordinates.
    pub fn values(&self, axes: &[Axis], coordinates: &[Coordinate]) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.variables());
        values.extend(axes.iter().zip(coordinates).map(|(axis, own)| axis.variable(own)));
        for flag in &self.flags {
            values.push(f64::from(flag.meaning(true).holds(&values)));
        }
        values
    }

    pub fn hold(&self, axes: &[Axis], coordinates: &[Coordinate]) -> bool {
        self.list.is_empty() || {
            let values = self.values(axes, coordinates);
            self.list.iter().all(|rule| rule.formula.holds(&values))
        }
    }

    pub fn misses(&self, axes: &[Axis], coordinates: &[Coordinate]) -> Vec<Miss> {
        let values = self.values(axes, coordinates);
        let miss = |rule: &Rule| match rule.formula.nearly_holds(&values, ROUNDING) {
            true => (Placement::Near, format!("the settings narrowly miss the constraint {}", rule.quoted())),
            false => (Placement::Outside, format!("the settings break the constraint {}", rule.quoted())),
        };
        self.list.iter().filter(|rule| !rule.formula.holds(&values)).map(miss).collect()
    }

    /// The mentions of variables in all formulas, which is about the cost of one evaluation.
    pub fn size(&self) -> usize {
        let mut size = 0;
        let formulas = self.list.iter().map(|rule| &rule.formula);
        for formula in formulas.chain(self.flags.iter().flat_map(|flag| &flag.meanings)) {
            formula.each_variable(&mut |_| size += 1);
        }
        size
    }
}

fn rule(text: &str, builder: &mut Builder) -> Result<Rule, String> {
    let (mut formula, parameters) = parse::read(text, builder, Builder::truth)?;
    if parameters.is_empty() {
        return Err("this names no parameter; a name goes bare or between backticks".to_owned());
    }
    // A rule about parameters that do not exist in an experiment has nothing to say about it.
    let inactive = |parameter: &usize| {
        builder.rules.activity[*parameter].map(|variable| Formula::Flag { variable, wanted: false })
    };
    if let Some(all_inactive) = parameters.iter().map(inactive).collect() {
        formula = Formula::Any(vec![Formula::all(all_inactive), formula]);
    }
    Ok(Rule { text: text.trim().to_owned(), formula, parameters })
}
