//! What makes an experiment worth running. Each criterion is prepared once from a [`Situation`],
//! and is then a [`Score`] that the search maximizes.

mod auto;
mod contenders;
mod domination;
mod ehvi;
mod ei;
mod ei2;
mod faces;
mod front;
mod iago;
mod ladder;
mod learn;
mod limits;
mod logs;
mod lookahead;
mod marginal;
mod max_value;
mod numeric;
mod own_penalty;
mod pi;
mod plateau;
mod posterior;
mod scalarized;
mod screened;
mod situation;
mod sur;
#[cfg(test)]
mod tests;
mod thompson;
mod ucb;
mod volume;
mod worth;

use asktell_api::StrategyType;

pub(crate) use contenders::resample;
pub(crate) use limits::within_limits;
pub(crate) use logs::soft_gain;
pub(crate) use marginal::Marginal;
pub(crate) use situation::{Shortlist, Situation};
pub(crate) use sur::{doubtful, log_doubt};
pub(crate) use ucb::BETA;
pub(crate) use worth::Worth;

use crate::Study;
use crate::purpose::Purpose;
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
        _ if study.penalty().is_some() => own_penalty::prepare,
        StrategyType::Auto if study.purpose() == Purpose::Learn => learn::prepare,
        StrategyType::Auto if matches!(study.purpose(), Purpose::Threshold(_)) => sur::prepare,
        StrategyType::Auto if matches!(study.purpose(), Purpose::Posterior(_)) => posterior::prepare,
        StrategyType::Mps => learn::prepare,
        StrategyType::Sur => sur::prepare,
        StrategyType::Ev | StrategyType::Ned => posterior::prepare,
        StrategyType::MfSko => ei::prepare,
        StrategyType::Auto if study.objectives().count() > 1 => ehvi::tuned,
        StrategyType::Auto | StrategyType::Ei if study.is_compound() => ehvi::prepare,
        StrategyType::Auto => auto::prepare,
        StrategyType::Ei => ei::prepare,
        StrategyType::Ehvi => ehvi::prepare,
        StrategyType::Scalarized => scalarized::prepare,
        StrategyType::Ei2 => ei2::prepare,
        StrategyType::Iago => iago::prepare,
        StrategyType::Pi => pi::prepare,
        StrategyType::Ucb | StrategyType::Boca | StrategyType::MfUcb => ucb::prepare,
        StrategyType::Thompson => thompson::prepare,
        StrategyType::Mes => max_value::mes,
        StrategyType::Gibbon | StrategyType::MfGibbon => max_value::gibbon,
        StrategyType::Sobol | StrategyType::Random => unreachable!("a design needs no criterion"),
    }
}

/// The study's criterion, weighted by the chance that the experiment is acceptable.
pub(crate) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Criterion<'a> {
    let wants_domination = situation.study.is_compound() || situation.study.strategy() == StrategyType::Ehvi;
    if wants_domination
        && situation.leaders.is_empty()
        && let Some(criterion) = domination::prepare(situation)
    {
        return criterion;
    }
    let mut factors = within_limits(situation.study, situation.models);
    // An objective that a pool's rows give has no process, which some criteria need.
    let has_objective = situation.study.objectives().next().is_some();
    let is_listed = has_objective && !situation.study.is_compound() && situation.process().is_none();
    let fallback = |rng: &mut Rng| is_listed.then(|| ei::prepare(situation, rng))?;
    let reason = match chosen(situation.study)(situation, rng).or_else(|| fallback(rng)) {
        Some(criterion) => {
            factors.push(criterion.score);
            criterion.reason
        }
        None => "The best chance of meeting the outcomes' limits, which no result does yet.".to_owned(),
    };
    Criterion { score: Box::new(factors), reason }
}
