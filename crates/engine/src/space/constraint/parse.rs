//! The grammar of constraints, which has Python's precedence.

use asktell_api::Value;

use super::Fault;
use super::expression::Operator;
use super::formula::Formula;
use super::meaning::{Builder, Kind, Term};
use super::token::{Token, tokens};

const MAX_CHARS: usize = 10_000;
const MAX_DEPTH: usize = 32;
const COMPARISONS: [&str; 6] = ["<=", ">=", "==", "!=", "<", ">"];

/// The text as a condition or a number, according to `meaning`, and the parameters that it names.
pub fn read<'s, T>(
    text: &str,
    builder: &mut Builder<'s>,
    meaning: fn(&mut Builder<'s>, Term) -> Result<T, Fault>,
) -> Result<(T, Vec<usize>), String> {
    if text.chars().nth(MAX_CHARS).is_some() {
        return Err(format!("this is longer than {MAX_CHARS} characters; split or simplify it"));
    }
    builder.operations = 0;
    let parsed = parse(text, builder).and_then(|term| meaning(builder, term));
    let mut parameters = std::mem::take(&mut builder.named);
    parameters.sort_unstable();
    parameters.dedup();
    Ok((parsed.map_err(|fault| fault.describe(text))?, parameters))
}

fn parse(text: &str, builder: &mut Builder) -> Parsed {
    let mut parser = Parser { tokens: tokens(text)?, next: 0, depth: 0, builder };
    let term = parser.disjunction()?;
    match parser.peek() {
        Token::End => Ok(term),
        Token::Symbol(")") => Err(parser.fault("this `)` closes nothing")),
        _ => Err(parser.fault(
            "expected an operator; write `*` to multiply, and put a name with spaces or symbols between backticks",
        )),
    }
}

struct Parser<'a, 'b, 's> {
    tokens: Vec<(usize, Token<'a>)>,
    next: usize,
    depth: usize,
    builder: &'b mut Builder<'s>,
}

type Parsed = Result<Term, Fault>;

impl<'a> Parser<'a, '_, '_> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].1
    }

    fn at(&self) -> usize {
        self.tokens[self.next].0
    }

    fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.at(), message)
    }

    /// Takes the next token if it is one of these symbols.
    fn take(&mut self, symbols: &[&str]) -> Option<&'a str> {
        let Token::Symbol(symbol) = self.peek() else { return None };
        symbols.contains(&symbol).then(|| {
            self.next += 1;
            symbol
        })
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_DEPTH {
            return Err(self.fault(format!("this is nested more than {MAX_DEPTH} deep; simplify it")));
        }
        self.depth += 1;
        let term = rule(self);
        self.depth -= 1;
        term
    }

    fn disjunction(&mut self) -> Parsed {
        self.joined("or", Self::conjunction, Formula::Any)
    }

    fn conjunction(&mut self) -> Parsed {
        self.joined("and", Self::negation, Formula::All)
    }

    fn joined(
        &mut self,
        word: &str,
        part: fn(&mut Self) -> Parsed,
        join: fn(Vec<Formula>) -> Formula,
    ) -> Parsed {
        let first = part(self)?;
        if self.peek() != Token::Symbol(word) {
            return Ok(first);
        }
        let at = first.at;
        let mut parts = vec![self.builder.truth(first)?];
        while self.take(&[word]).is_some() {
            let term = part(self)?;
            parts.push(self.builder.truth(term)?);
        }
        Ok(Term { at, kind: Kind::Truth(join(parts)) })
    }

    fn negation(&mut self) -> Parsed {
        let at = self.at();
        if self.take(&["not"]).is_none() {
            return self.comparison();
        }
        let term = self.nested(Self::negation)?;
        Ok(Term { at, kind: Kind::Truth(self.builder.truth(term)?.negated()) })
    }

    /// Comparisons chain, as in `0.2 <= a + b <= 0.8`.
    fn comparison(&mut self) -> Parsed {
        let mut left = self.sum()?;
        let at = left.at;
        if let Some(word) = self.take(&["in", "not"]) {
            return Ok(Term { at, kind: Kind::Truth(self.membership(left, word == "not")?) });
        }
        let mut links = Vec::new();
        while let Some(symbol) = self.take(&COMPARISONS) {
            let right = self.sum()?;
            links.push(self.builder.compare(left, symbol, right.clone())?);
            left = right;
        }
        Ok(if links.is_empty() { left } else { Term { at, kind: Kind::Truth(Formula::all(links)) } })
    }

    fn membership(&mut self, left: Term, negated: bool) -> Result<Formula, Fault> {
        if negated && self.take(&["in"]).is_none() {
            return Err(self.fault("expected `in` after `not`"));
        }
        let opening =
            self.take(&["[", "("]).ok_or_else(|| self.fault("expected a list such as `['a', 'b']`"))?;
        let members = self.list(if opening == "[" { "]" } else { ")" })?;
        let options = members.into_iter().map(|member| self.builder.compare(left.clone(), "==", member));
        let formula = Formula::any(options.collect::<Result<_, _>>()?);
        Ok(if negated { formula.negated() } else { formula })
    }

    fn list(&mut self, closing: &str) -> Result<Vec<Term>, Fault> {
        let mut terms = Vec::new();
        loop {
            terms.push(self.nested(Self::disjunction)?);
            let comma = self.take(&[","]).is_some();
            if self.take(&[closing]).is_some() {
                return Ok(terms);
            }
            if !comma {
                return Err(self.fault(format!("expected `,` or `{closing}`")));
            }
        }
    }

    fn sum(&mut self) -> Parsed {
        let mut left = self.product()?;
        while let Some(symbol) = self.take(&["+", "-"]) {
            let right = self.product()?;
            left = self.builder.add(left, if symbol == "+" { 1.0 } else { -1.0 }, right)?;
        }
        Ok(left)
    }

    fn product(&mut self) -> Parsed {
        let mut left = self.signed()?;
        while let Some(symbol) = self.take(&["*", "/", "%"]) {
            let operator = match symbol {
                "*" => Operator::Times,
                "/" => Operator::Over,
                _ => Operator::Remainder,
            };
            let right = self.signed()?;
            left = self.builder.combine(left, operator, right)?;
        }
        Ok(left)
    }

    fn signed(&mut self) -> Parsed {
        let zero = Term { at: self.at(), kind: Kind::Literal(Value::Number(0.0)) };
        if let Some(symbol) = self.take(&["+", "-"]) {
            let term = self.nested(Self::signed)?;
            return self.builder.add(zero, if symbol == "+" { 1.0 } else { -1.0 }, term);
        }
        let base = self.atom()?;
        if self.take(&["**"]).is_none() {
            return Ok(base);
        }
        let exponent = self.nested(Self::signed)?;
        self.builder.combine(base, Operator::Power, exponent)
    }

    fn atom(&mut self) -> Parsed {
        let at = self.at();
        if self.take(&["("]).is_some() {
            let term = self.nested(Self::disjunction)?;
            return self.take(&[")"]).map(|_| term).ok_or_else(|| self.fault("expected `)`"));
        }
        let literal = match self.peek() {
            Token::Number(number) => Value::Number(number),
            Token::Text(text) => text.into(),
            Token::Bool(flag) => Value::Bool(flag),
            Token::Name(name) => {
                self.next += 1;
                if self.take(&["("]).is_none() {
                    return self.builder.parameter(at, name);
                }
                let arguments = self.list(")")?;
                return self.builder.call(at, name, arguments);
            }
            Token::Symbol(_) | Token::End => {
                let after = match self.tokens[..self.next].last() {
                    Some((_, Token::Symbol(symbol))) => format!(" after `{symbol}`"),
                    _ => String::new(),
                };
                return Err(self.fault(format!("expected a number or a parameter{after}")));
            }
        };
        self.next += 1;
        Ok(Term { at, kind: Kind::Literal(literal) })
    }
}
