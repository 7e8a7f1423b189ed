//! The upper confidence bound (Srinivas et al. 2010). Pending trials narrow the bound and leave the
//! mean alone (Desautels et al. 2014).

use asktell_model::Normal;

use super::logs::soft_gain;
use super::{Criterion, Marginal, Situation};
use crate::space::Rng;

/// Vizier's constant, 1.8 deviations. Schedules that grow with time explore too much for short studies.
pub(crate) const BETA: f64 = 3.24;

/// The log of the bound's lead over the best mean, which has the bound's own maximizer.
pub(super) fn prepare<'a>(situation: &Situation<'a>, _: &mut Rng) -> Option<Criterion<'a>> {
    let best = situation.leaders.first()?.mean;
    let width = situation.study.options().beta.unwrap_or(BETA).sqrt();
    let utility = move |belief: Normal| {
        let (gain, slope) = soft_gain(belief.mean + width * belief.sd - best);
        (gain.ln(), Normal { mean: slope / gain, sd: width * slope / gain })
    };
    Some(Criterion {
        score: Marginal::of(&situation.objective().surrogate, utility),
        reason: "The best optimistic estimate (upper confidence bound).".to_owned(),
    })
}
