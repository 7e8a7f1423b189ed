//! Expected improvement (Jones et al. 1998), in log form (Ament et al. 2023).

use super::{Criterion, Marginal, Situation};
use crate::space::Rng;

/// Improvement is counted from the best posterior mean, as a lucky measurement would be too high.
/// `None` while no result is acceptable.
pub(super) fn prepare<'a>(situation: &Situation<'a>, _: &mut Rng) -> Option<Criterion<'a>> {
    let model = situation.model(situation.study.objectives().next()?);
    let best = situation.leaders.first()?.mean;
    Some(Criterion {
        score: Marginal::of(&model.surrogate, move |belief| belief.log_excess(best)),
        reason: "The greatest expected improvement.".to_owned(),
    })
}
