//! The informational approach to global optimization (Villemonteix, Vazquez and Walter 2009): measure where
//! the entropy of the optimum's location is expected to fall most.

use asktell_model::Draws;

use super::logs::soft_gain;
use super::lookahead::Lookahead;
use super::screened::Screened;
use super::{Criterion, Situation};
use crate::space::Rng;

const DRAWS: usize = 512;
const CONTENDERS: usize = 64;
/// Gauss-Hermite nodes and weights for a standard normal outcome.
const OUTCOMES: [f64; 7] = [
    -3.750_439_717_7,
    -2.366_759_410_7,
    -1.154_405_394_7,
    0.0,
    1.154_405_394_7,
    2.366_759_410_7,
    3.750_439_717_7,
];
const WEIGHTS: [f64; 7] = [
    0.000_548_268_9,
    0.030_757_124,
    0.240_123_178_6,
    0.457_142_857_1,
    0.240_123_178_6,
    0.030_757_124,
    0.000_548_268_9,
];

fn entropy(wins: &[u32]) -> f64 {
    let total = f64::from(wins.iter().sum::<u32>());
    wins.iter()
        .filter(|wins| **wins > 0)
        .map(|wins| f64::from(*wins) / total)
        .map(|share| -share * share.ln())
        .sum()
}

/// The entropy of the winner among the draws, less that expected after a measurement with these shifts.
pub(super) fn information(draws: Draws) -> impl Fn(&[f64]) -> f64 {
    let before = entropy(&draws.wins());
    move |shifts| {
        let after = draws.wins_after(shifts, OUTCOMES);
        before - after.iter().zip(WEIGHTS).map(|(wins, weight)| weight * entropy(wins)).sum::<f64>()
    }
}

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    situation.leaders.first()?;
    let points = situation.study.space().features(&situation.contenders(CONTENDERS, rng));
    let joint = situation.process()?.joint(&points);
    let draws = situation.contest(&joint, situation.study.options().samples.unwrap_or(DRAWS), rng);
    let information = information(draws);
    let dear = Lookahead::without_gradient(joint, move |_, shifts| soft_gain(information(shifts)).0.ln());
    Some(Criterion {
        score: Screened::by_promise(situation, dear, rng),
        reason: "The most information about where the optimum is (IAGO).".to_owned(),
    })
}
