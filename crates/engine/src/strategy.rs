//! Which strategy a study uses, and whether it can work.

use asktell_api::{FieldProblem, Strategy, StrategyType};

use crate::outcome::{Outcome, is_compound};
use crate::purpose::Purpose;

/// The strategy's name on the wire.
fn name(kind: StrategyType) -> String {
    serde_json::to_value(kind).ok().and_then(|name| name.as_str().map(str::to_owned)).expect("a plain name")
}

pub(crate) fn check(strategy: &Strategy, outcomes: &[Outcome], problems: &mut Vec<FieldProblem>) {
    use StrategyType::*;
    check_options(strategy, problems);
    let is_several = outcomes.iter().filter(|outcome| outcome.is_objective()).count() > 1;
    let fault = match strategy.kind {
        kind if let Some(fault) = Purpose::of(outcomes).strategy_fault(kind) => fault,
        Ei | Pi | Ucb | Thompson | Mes | Gibbon | Ei2 | Iago | Boca | MfUcb | MfSko | MfGibbon
            if is_several =>
        {
            "serves one objective; for several, use `auto`, `ehvi` or `scalarized`"
        }
        Pi | Ucb | Thompson | Mes | Gibbon | Ei2 | Iago | Boca | MfUcb | MfSko | MfGibbon
            if is_compound(outcomes) =>
        {
            "seeks a maximum or a minimum; for a target, use `auto` or `ei`"
        }
        _ => return,
    };
    problems.push(FieldProblem::new("strategy.type", format!("`{}` {fault}", name(strategy.kind))));
}

fn check_options(strategy: &Strategy, problems: &mut Vec<FieldProblem>) {
    use StrategyType::*;
    let count = |count: Option<usize>| count.map(|count| count as f64);
    let options: [(_, _, _, &[StrategyType]); _] = [
        ("xi", strategy.xi, 0.0..=10.0, &[Pi]),
        ("beta", strategy.beta, 0.0..=10_000.0, &[Ucb, Boca, MfUcb]),
        (
            "samples",
            count(strategy.samples),
            1.0..=1024.0,
            &[Mes, Gibbon, Ei2, Iago, Scalarized, MfGibbon, Mps, Ned],
        ),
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
