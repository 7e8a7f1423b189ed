//! The chance that an experiment meets the limits on its outcomes (Gardner et al. 2014).

use super::Marginal;
use crate::Study;
use crate::feasibility::Feasibility;
use crate::models::Models;
use crate::search::Score;

/// One log probability per limited outcome that has a model, and one that the settings work at all.
pub(crate) fn within_limits<'a>(study: &Study, models: &Models) -> Vec<Box<dyn Score + 'a>> {
    (study.outcomes().iter().zip(&models.outcomes))
        .filter_map(|(outcome, model)| {
            let model = model.as_ref().filter(|_| outcome.is_limited())?;
            let (first, second) = (model.target(outcome.limits.0), model.target(outcome.limits.1));
            Some(Marginal::of(&model.surrogate, move |belief| {
                belief.log_within(first.min(second), first.max(second))
            }))
        })
        .chain(models.feasibility.iter().map(Feasibility::log_chance))
        .collect()
}
