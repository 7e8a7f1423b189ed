//! What makes an experiment worth running. Each criterion is prepared once from a [`Situation`],
//! and is then a [`Score`] that the search maximizes.

mod contenders;
mod ei;
mod limits;
mod logs;
#[allow(dead_code)]
mod lookahead;
mod marginal;
mod max_value;
mod pi;
mod situation;
mod thompson;
mod ucb;

use asktell_api::StrategyType;

pub(crate) use limits::within_limits;
pub(crate) use marginal::Marginal;
pub(crate) use situation::Situation;

use crate::Study;
use crate::search::Score;
use crate::space::Rng;

/// A prepared criterion.
pub(crate) struct Criterion<'a> {
    /// On a log scale, so that adding a log probability weights it.
    pub score: Box<dyn Score + 'a>,
    /// What it seeks, as a sentence for the user.
    pub reason: String,
}

/// `None` while there is no acceptable result to improve on.
type Prepare = for<'a> fn(&Situation<'a>, &mut Rng) -> Option<Criterion<'a>>;

fn chosen(study: &Study) -> Prepare {
    match study.strategy() {
        StrategyType::Auto | StrategyType::Ei => ei::prepare,
        StrategyType::Pi => pi::prepare,
        StrategyType::Ucb => ucb::prepare,
        StrategyType::Thompson => thompson::prepare,
        StrategyType::Mes => max_value::mes,
        StrategyType::Gibbon => max_value::gibbon,
        StrategyType::Sobol | StrategyType::Random => unreachable!("a design needs no criterion"),
    }
}

/// The study's criterion, weighted by the chance that the experiment is acceptable.
pub(crate) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Criterion<'a> {
    let mut factors = within_limits(situation.study, situation.models);
    let reason = match chosen(situation.study)(situation, rng) {
        Some(criterion) => {
            factors.push(criterion.score);
            criterion.reason
        }
        None => "The best chance of meeting the outcomes' limits, which no result does yet.".to_owned(),
    };
    Criterion { score: Box::new(factors), reason }
}
