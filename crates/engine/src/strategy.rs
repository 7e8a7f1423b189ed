//! Which strategy a study uses, and whether it can work.

use asktell_api::{FieldProblem, Strategy, StrategyType};

use crate::outcome::Outcome;

/// The strategy's name on the wire.
fn name(kind: StrategyType) -> String {
    serde_json::to_value(kind).ok().and_then(|name| name.as_str().map(str::to_owned)).expect("a plain name")
}

pub(crate) fn check(strategy: &Strategy, _outcomes: &[Outcome], problems: &mut Vec<FieldProblem>) {
    check_options(strategy, problems);
}

fn check_options(strategy: &Strategy, problems: &mut Vec<FieldProblem>) {
    use StrategyType::*;
    let count = |count: Option<usize>| count.map(|count| count as f64);
    let options: [(_, _, _, &[StrategyType]); _] = [
        ("xi", strategy.xi, 0.0..=10.0, &[Pi]),
        ("beta", strategy.beta, 0.0..=10_000.0, &[Ucb]),
        ("samples", count(strategy.samples), 1.0..=1024.0, &[Mes, Gibbon]),
    ];
    for (option, value, range, users) in options {
        let message = match value {
            Some(_) if !users.contains(&strategy.kind) => {
                let users: Vec<String> = users.iter().map(|kind| format!("`{}`", name(*kind))).collect();
                format!(
                    "`{}` has no such option; leave it out, or use {}",
                    name(strategy.kind),
                    users.join(" or ")
                )
            }
            Some(value) if !range.contains(&value) => {
                format!("must be from {} to {}, but is {value}", range.start(), range.end())
            }
            _ => continue,
        };
        problems.push(FieldProblem::new(format!("strategy.{option}"), message));
    }
}
