//! Values as people read them.

use asktell_api::{Goal, Outcome, Prediction, Value};
use jiff::Timestamp;
use maud::{Markup, html};

/// To five significant digits, or more where the number is that large.
pub(super) fn short(number: f64) -> Value {
    let is_plain = (1e4..1e10).contains(&number.abs());
    Value::rounded(number, if is_plain { 1.0 } else { number / 1e3 })
}

/// With thousands separated.
pub(super) fn count(number: impl ToString) -> String {
    let mut digits = number.to_string();
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

/// Such as `1 trial` and `2 trials`.
pub(super) fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// A percentage to three digits, since a rare failure may be what a study is about.
pub(super) fn probability(chance: f64) -> String {
    format!("{}%", Value::rounded(100.0 * chance, 10.0 * chance))
}

pub(super) fn label(name: &str, unit: &Option<String>) -> String {
    unit.as_ref().map_or_else(|| name.to_owned(), |unit| format!("{name} ({unit})"))
}

pub(super) fn prediction(prediction: &Prediction) -> Markup {
    interval(prediction.mean, prediction.low, prediction.high)
}

/// With the digits that the interval's width justifies.
pub(super) fn interval(middle: f64, low: f64, high: f64) -> Markup {
    let width = (high - low).max(middle.abs() / 1e4);
    let [middle, low, high] = [middle, low, high].map(|end| Value::rounded(end, width));
    html! { (middle) " " span.muted title="95% interval" { "(" (low) " to " (high) ")" } }
}

/// A sentence from the service, in which backticks mark names.
pub(super) fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { b.name { (part) } } @else { (part) }
        }
    }
}

/// The script turns it into "5 minutes ago".
pub(super) fn time(at: Timestamp) -> Markup {
    html! { time datetime=(at) { (at.strftime("%Y-%m-%d %H:%M UTC")) } }
}

/// What the study wants of its outcomes, as one phrase.
pub(super) fn aims(outcomes: &[Outcome]) -> String {
    let aim = |outcome: &Outcome| {
        let (name, value) = (&outcome.name, Value::from(outcome.value.unwrap_or_default()));
        let goal = outcome.goal.map(|goal| match goal {
            Goal::Minimize => format!("minimize {name}"),
            Goal::Maximize => format!("maximize {name}"),
            Goal::Target => format!("bring {name} to {value}"),
            Goal::Learn => format!("learn {name}"),
            Goal::Threshold => format!("find where {name} exceeds {value}"),
            Goal::LogLikelihood => format!("estimate the posterior from {name}"),
        });
        let limit =
            |sign: &str, limit: Option<f64>| Some(format!("keep {name} {sign} {}", Value::from(limit?)));
        [goal, limit("≥", outcome.min), limit("≤", outcome.max)]
    };
    let mut phrase = outcomes.iter().flat_map(aim).flatten().collect::<Vec<_>>().join(", ");
    phrase.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    phrase
}

/// A name as one segment of a path.
pub(super) fn segment(name: &str) -> String {
    form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_keep_their_meaning() {
        let numbers = [0.0, 0.30000000000000004, -12.345678, 123456.78, 1.234567e-9, 1e60];
        assert_eq!(
            numbers.map(|number| short(number).to_string()),
            ["0", "0.3", "-12.346", "123456.8", "1.2346e-9", "1e60"]
        );
        assert_eq!([0.0, 0.004457, 0.5, 1.0].map(probability), ["0%", "0.446%", "50%", "100%"]);
        assert_eq!([0, 999, 1000, 1234567].map(count), ["0", "999", "1,000", "1,234,567"]);
    }
}
