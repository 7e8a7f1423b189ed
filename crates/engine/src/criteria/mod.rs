//! What makes an experiment worth running. Each criterion is prepared once from a [`Situation`],
//! and is then a [`Score`] that the search maximizes.

mod ei;
mod limits;
mod marginal;
mod situation;

pub(crate) use limits::within_limits;
pub(crate) use marginal::Marginal;
pub(crate) use situation::Situation;

use crate::search::Score;
use crate::space::Rng;

/// A prepared criterion.
pub(crate) struct Criterion<'a> {
    /// On a log scale, so that adding a log probability weights it.
    pub score: Box<dyn Score + 'a>,
    /// What it seeks, as a sentence for the user.
    pub reason: String,
}

/// The study's criterion, weighted by the chance that the experiment is acceptable.
pub(crate) fn prepare<'a>(situation: &Situation<'a>, _rng: &mut Rng) -> Criterion<'a> {
    let mut factors = within_limits(situation.study, situation.models);
    let reason = match ei::prepare(situation) {
        Some(criterion) => {
            factors.push(criterion.score);
            criterion.reason
        }
        None => "The best chance of meeting the outcomes' limits, which no result does yet.".to_owned(),
    };
    Criterion { score: Box::new(factors), reason }
}
