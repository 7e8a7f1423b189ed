//! Gives the parts of a constraint their meaning, and refuses those that have none.

use asktell_api::{Value, nearest_name};

use super::expression::{Curve, Function, Operator, Sum};
use super::formula::{Comparison, Formula, Relation};
use super::{Fault, Interval, Rules};
use crate::space::axis::{Axis, Choices, Domain};

/// Nonlinear operations in one constraint. They nest, so this also bounds recursion.
const MAX_OPERATIONS: usize = 500;
/// Mentions of parameters in all constraints together, once chains and lists are written out.
const MAX_MENTIONS: usize = 20_000;
/// The most choices that a parameter may have to be used as a number or compared with another.
const MAX_TABLE: usize = 1_000;

const FUNCTIONS: [(&str, Function); 11] = [
    ("abs", Function::Abs),
    ("sqrt", Function::Sqrt),
    ("exp", Function::Exp),
    ("log", Function::Log),
    ("ln", Function::Log),
    ("log2", Function::Log2),
    ("log10", Function::Log10),
    ("sin", Function::Sin),
    ("cos", Function::Cos),
    ("floor", Function::Floor),
    ("ceil", Function::Ceil),
];
const FOLDS: [&str; 4] = ["min", "max", "sum", "count_nonzero"];

/// A part of a constraint, and the byte at which it starts.
#[derive(Clone, Debug)]
pub struct Term {
    pub at: usize,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Value),
    Number(Sum),
    Truth(Formula),
    /// A parameter with a list of choices.
    Choice(usize),
}

pub struct Builder<'a> {
    axes: &'a [Axis],
    pub rules: Rules,
    /// The parameters that the current constraint names.
    pub named: Vec<usize>,
    pub operations: usize,
    mentions: usize,
}

impl<'a> Builder<'a> {
    pub fn new(axes: &'a [Axis], rules: Rules) -> Self {
        Self { axes, rules, named: Vec::new(), operations: 0, mentions: 0 }
    }

    pub fn parameter(&mut self, at: usize, name: &str) -> Result<Term, Fault> {
        let Some(index) = self.axes.iter().position(|axis| axis.name == name) else {
            return Err(Fault::new(at, self.unknown_name(name)));
        };
        if self.axes[index].architecture().is_some() {
            let message =
                format!("`{name}` is an architecture; limit it with its own fields, such as `max_layers`");
            return Err(Fault::new(at, message));
        }
        self.named.push(index);
        let numeric = self.axes[index].scale().is_some();
        Ok(Term { at, kind: if numeric { Kind::Number(Sum::variable(index)) } else { Kind::Choice(index) } })
    }

    fn unknown_name(&self, name: &str) -> String {
        let lists =
            |axis: &Axis| matches!(&axis.domain, Domain::Choices(own) if own.values.contains_key(name));
        if self.axes.iter().any(lists) {
            return format!("`{name}` is a choice, not a parameter; put it in quotes: '{name}'");
        }
        let names = || self.axes.iter().map(|axis| axis.name.as_str());
        let plain = |known: &str| known.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        match names().find(|known| known.starts_with(name) && !plain(known)) {
            Some(known) => format!("unknown parameter `{name}`; write `{known}` with its backticks"),
            None => {
                format!(
                    "unknown parameter `{name}`; did you mean `{}`?",
                    nearest_name(name, names()).unwrap_or("")
                )
            }
        }
    }

    fn choices(&self, parameter: usize) -> &'a Choices {
        match &self.axes[parameter].domain {
            Domain::Choices(choices) => choices,
            _ => unreachable!("any other parameter becomes a number, or is refused, at once"),
        }
    }

    fn lookup(&mut self, at: usize, parameter: usize, table: Vec<f64>) -> Result<Sum, Fault> {
        if table.len() > MAX_TABLE {
            let name = &self.axes[parameter].name;
            return Err(Fault::new(
                at,
                format!("`{name}` has over {MAX_TABLE} choices; compare it only with them"),
            ));
        }
        self.count_operation(at)?;
        Ok(Sum::curve(Curve::Lookup(parameter, table)))
    }

    fn count_operation(&mut self, at: usize) -> Result<(), Fault> {
        self.operations += 1;
        let message = || format!("this has more than {MAX_OPERATIONS} nonlinear operations; simplify it");
        if self.operations > MAX_OPERATIONS { Err(Fault::new(at, message())) } else { Ok(()) }
    }

    /// A condition counts as 1 or 0.
    pub fn number(&mut self, Term { at, kind }: Term) -> Result<Sum, Fault> {
        let as_number = |value: &Value| match value {
            Value::Bool(flag) => Some(f64::from(*flag)),
            other => other.as_number(),
        };
        match kind {
            Kind::Number(sum) => Ok(sum),
            Kind::Truth(formula) => Ok(Sum::variable(self.rules.add_flag(formula, None))),
            Kind::Literal(value) => as_number(&value).map(Sum::constant).ok_or_else(|| {
                Fault::new(
                    at,
                    format!("expected a number, not the text '{value}'; a name goes between backticks"),
                )
            }),
            Kind::Choice(parameter) => match self.choices(parameter).values.values().map(as_number).collect()
            {
                Some(table) => self.lookup(at, parameter, table),
                None => {
                    let (name, first) = (&self.axes[parameter].name, &self.choices(parameter).values[0]);
                    Err(Fault::new(
                        at,
                        format!("`{name}` is not a number; compare it, as in `{name} == '{first}'`"),
                    ))
                }
            },
        }
    }

    pub fn truth(&mut self, Term { at, kind }: Term) -> Result<Formula, Fault> {
        match kind {
            Kind::Truth(formula) => Ok(formula),
            Kind::Choice(parameter) if self.choices(parameter).index_of(&Value::Bool(true)).is_some() => {
                self.compare_choice(parameter, "==", at, &Value::Bool(true))
            }
            _ => Err(Fault::new(at, "this is a value, not a condition; compare it with `<=`, `>=` or `==`")),
        }
    }

    fn checked(&mut self, at: usize, sum: Sum) -> Result<Term, Fault> {
        match sum.is_finite() {
            true => Ok(Term { at, kind: Kind::Number(sum) }),
            false => {
                Err(Fault::new(at, "this is not a finite number; look for a division by zero or an overflow"))
            }
        }
    }

    pub fn add(&mut self, left: Term, sign: f64, right: Term) -> Result<Term, Fault> {
        let at = left.at;
        let sum = self.number(left)?.plus(self.number(right)?.scaled(sign));
        self.checked(at, sum)
    }

    pub fn combine(&mut self, left: Term, operator: Operator, right: Term) -> Result<Term, Fault> {
        let at = left.at;
        let sum = self.number(left)?.combine(operator, self.number(right)?);
        if !sum.curved.is_empty() {
            self.count_operation(at)?;
        }
        self.checked(at, sum)
    }

    pub fn call(&mut self, at: usize, name: &str, mut arguments: Vec<Term>) -> Result<Term, Fault> {
        if let Some((_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == name) {
            if arguments.len() != 1 {
                return Err(Fault::new(at, format!("`{name}` takes one argument, not {}", arguments.len())));
            }
            self.count_operation(at)?;
            let sum = self.number(arguments.remove(0))?.apply(*function);
            return self.checked(at, sum);
        }
        let zero = Term { at, kind: Kind::Literal(Value::Number(0.0)) };
        let first = Term { at, ..arguments[0].clone() };
        let mut arguments = arguments.into_iter();
        match name {
            "min" | "max" => {
                let operator = if name == "min" { Operator::Min } else { Operator::Max };
                arguments.skip(1).try_fold(first, |left, right| self.combine(left, operator, right))
            }
            "sum" => arguments.try_fold(zero, |total, term| self.add(total, 1.0, term)),
            "count_nonzero" => arguments.try_fold(zero.clone(), |total, term| {
                let nonzero = match term.kind {
                    Kind::Truth(formula) => formula,
                    _ => self.compare(term, "!=", zero.clone())?,
                };
                self.add(total, 1.0, Term { at, kind: Kind::Truth(nonzero) })
            }),
            _ => {
                let known = FUNCTIONS.iter().map(|(known, _)| *known).chain(FOLDS);
                let nearest = nearest_name(name, known).unwrap_or("");
                Err(Fault::new(at, format!("unknown function `{name}`; did you mean `{nearest}`?")))
            }
        }
    }

    pub fn compare(&mut self, left: Term, symbol: &str, right: Term) -> Result<Formula, Fault> {
        let (at, by_order) = (left.at, !matches!(symbol, "==" | "!="));
        let names_choice = |value: &Value| !by_order || matches!(value, Value::Text(_));
        let difference = match (&left.kind, &right.kind) {
            (Kind::Choice(parameter), Kind::Literal(value)) if names_choice(value) => {
                return self.compare_choice(*parameter, symbol, right.at, value);
            }
            (Kind::Literal(value), Kind::Choice(parameter)) if names_choice(value) => {
                let mirrored = symbol.replace('<', "_").replace('>', "<").replace('_', ">");
                return self.compare_choice(*parameter, &mirrored, at, value);
            }
            (&Kind::Choice(first), &Kind::Choice(second))
                if !by_order || self.share_an_order(first, second) =>
            {
                // A choice that the first parameter lacks gets a rank that none of its own has.
                let (own, other) = (&self.choices(first).values, &self.choices(second).values);
                let rank = |key| own.get_index_of(key).map_or(-1.0, |index| (index + 1) as f64);
                let ranks = self.lookup(at, first, own.keys().map(rank).collect())?;
                ranks.plus(self.lookup(right.at, second, other.keys().map(rank).collect())?.scaled(-1.0))
            }
            _ => {
                let difference = self.add(left, -1.0, right)?;
                self.number(difference)?
            }
        };
        difference.each_variable(&mut |_| self.mentions += 1);
        if self.mentions > MAX_MENTIONS {
            let message =
                format!("the constraints mention parameters over {MAX_MENTIONS} times; simplify them");
            return Err(Fault::new(at, message));
        }
        Ok(match symbol {
            "<=" => self.relate(difference, Relation::AtMost),
            "<" => self.relate(difference, Relation::Below),
            ">=" => self.relate(difference.scaled(-1.0), Relation::AtMost),
            ">" => self.relate(difference.scaled(-1.0), Relation::Below),
            "==" => self.relate(difference, Relation::Equal),
            _ => self.relate(difference, Relation::Equal).negated(),
        })
    }

    fn share_an_order(&self, first: usize, second: usize) -> bool {
        let (own, other) = (self.choices(first), self.choices(second));
        let named = own.values.values().any(|value| matches!(value, Value::Text(_)));
        named && own.ordered && other.ordered && own.values.keys().eq(other.values.keys())
    }

    fn relate(&self, sum: Sum, relation: Relation) -> Formula {
        // `a * b == 0` says that one of them is zero, and Newton's method would never quite get there.
        if let (Relation::Equal, [], [(Curve::Binary(Operator::Times, left, right), _)]) =
            (relation, sum.linear.as_slice(), sum.curved.as_slice())
            && sum.constant == 0.0
            && (left.curved.iter().chain(&right.curved))
                .all(|term| matches!(term.0, Curve::Binary(Operator::Times, ..)))
        {
            return Formula::Any([left, right].map(|factor| self.relate(factor.clone(), relation)).into());
        }
        let mut variables = Vec::new();
        sum.each_variable(&mut |variable| variables.push(variable));
        variables.sort_unstable();
        variables.dedup();
        let range = |variable: usize| {
            self.axes.get(variable).and_then(Axis::scale).map_or(1.0, |own| own.max - own.min)
        };
        let spread: f64 = sum.linear.iter().map(|(variable, weight)| weight.abs() * range(*variable)).sum();
        let spread = (sum.curved.is_empty() && spread > 0.0).then_some(spread);
        Formula::Compare(Comparison { sum, relation, variables, spread, holds_if_undefined: false })
    }

    fn compare_choice(
        &self,
        parameter: usize,
        symbol: &str,
        at: usize,
        value: &Value,
    ) -> Result<Formula, Fault> {
        let (axis, choices) = (&self.axes[parameter], self.choices(parameter));
        let index = axis.nearest_level(&axis.read(value).map_err(|message| Fault::new(at, message))?) as f64;
        let range = match symbol {
            "==" | "!=" => Interval::point(index),
            _ if !choices.ordered => {
                let message =
                    format!("`{}` has no order; use `==`, `!=` or `in`, or make it ordinal", axis.name);
                return Err(Fault::new(at, message));
            }
            "<=" => Interval::new(0.0, index),
            "<" => Interval::new(0.0, index - 1.0),
            ">=" => Interval::new(index, (choices.values.len() - 1) as f64),
            _ => Interval::new(index + 1.0, (choices.values.len() - 1) as f64),
        };
        let formula = self.rules.among(parameter, vec![range]);
        Ok(if symbol == "!=" { formula.negated() } else { formula })
    }
}
