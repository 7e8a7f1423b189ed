//! The probability of improvement (Kushner 1964).

use super::{Criterion, Marginal, Situation};
use crate::space::Rng;

/// With no margin, the search creeps around the best point.
const XI: f64 = 0.01;

pub(super) fn prepare<'a>(situation: &Situation<'a>, _: &mut Rng) -> Option<Criterion<'a>> {
    let bar = situation.leaders.first()?.mean + situation.study.options().xi.unwrap_or(XI);
    Some(Criterion {
        score: Marginal::of(&situation.objective().surrogate, move |belief| {
            belief.log_within(bar, f64::INFINITY)
        }),
        reason: "The greatest probability of improvement.".to_owned(),
    })
}
