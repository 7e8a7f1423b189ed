//! Splits a constraint into tokens.

use winnow::ascii::{digit0, digit1};
use winnow::combinator::{alt, delimited, opt};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{one_of, take_till, take_while};

use super::Fault;

/// Every symbol and keyword, with its usual spelling. Longer spellings come before their prefixes.
const SYMBOLS: [(&str, &str); 25] = [
    ("<=", "<="),
    (">=", ">="),
    ("==", "=="),
    ("!=", "!="),
    ("**", "**"),
    ("&&", "and"),
    ("||", "or"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
    ("^", "**"),
    ("!", "not"),
    ("−", "-"),
    ("<", "<"),
    (">", ">"),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("/", "/"),
    ("%", "%"),
    ("(", "("),
    (")", ")"),
    ("[", "["),
    ("]", "]"),
    (",", ","),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Number(f64),
    Text(&'a str),
    Bool(bool),
    Name(&'a str),
    Symbol(&'a str),
    End,
}

/// The tokens with their byte offsets, closed by [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(usize, Token<'_>)>, Fault> {
    let mut found = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let at = text.len() - rest.len();
        let token = token(&mut rest).map_err(|_| match first {
            '=' => Fault::new(at, "write `==` to compare"),
            '\'' | '"' | '`' => Fault::new(at, "this quote is never closed"),
            '&' | '|' => Fault::new(at, "write `and` or `or` to combine conditions"),
            _ => Fault::new(at, format!("unexpected `{first}`; put a name that holds it between backticks")),
        })?;
        found.push((at, token));
        rest = rest.trim_start();
    }
    found.push((text.trim_end().len(), Token::End));
    Ok(found)
}

fn token<'a>(input: &mut &'a str) -> Result<Token<'a>, EmptyError> {
    let quoted = |quote: char| delimited(quote, take_till(0.., quote), quote);
    let text = alt((quoted('\''), quoted('"'))).map(Token::Text);
    alt((number, word, text, quoted('`').map(Token::Name), symbol)).parse_next(input)
}

fn number<'a>(input: &mut &'a str) -> Result<Token<'a>, EmptyError> {
    let mantissa = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1));
    (mantissa, exponent).take().parse_to().map(Token::Number).parse_next(input)
}

fn word<'a>(input: &mut &'a str) -> Result<Token<'a>, EmptyError> {
    let rest = take_while(0.., |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.'));
    let word =
        (one_of(|letter: char| letter.is_alphabetic() || letter == '_'), rest).take().parse_next(input)?;
    Ok(match word {
        "and" | "or" | "not" | "in" => Token::Symbol(word),
        "true" | "True" => Token::Bool(true),
        "false" | "False" => Token::Bool(false),
        _ => Token::Name(word),
    })
}

fn symbol<'a>(input: &mut &'a str) -> Result<Token<'a>, EmptyError> {
    let (spelling, usual) =
        SYMBOLS.iter().find(|(spelling, _)| input.starts_with(spelling)).ok_or(EmptyError)?;
    *input = &input[spelling.len()..];
    Ok(Token::Symbol(usual))
}
