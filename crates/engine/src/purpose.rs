//! What a study is for, as its goals say, and which goals and strategies go together.

use asktell_api::{FieldProblem, Goal, StrategyType};

use crate::outcome::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Optimize,
    /// Map some outcomes, perhaps while optimizing another.
    Learn,
    /// Find where this outcome exceeds its value.
    Threshold(usize),
    /// Estimate the posterior whose log likelihood is this outcome.
    Posterior(usize),
}

impl Purpose {
    pub fn of(outcomes: &[Outcome]) -> Self {
        let find = |goal| outcomes.iter().position(|outcome| outcome.goal == Some(goal));
        (find(Goal::LogLikelihood).map(Self::Posterior))
            .or(find(Goal::Threshold).map(Self::Threshold))
            .or(find(Goal::Learn).map(|_| Self::Learn))
            .unwrap_or(Self::Optimize)
    }

    /// Why the strategy cannot serve it, if it cannot.
    pub fn strategy_fault(self, strategy: StrategyType) -> Option<&'static str> {
        use StrategyType::*;
        match (self, strategy) {
            (_, Auto | Sobol | Random)
            | (Self::Learn, Mps)
            | (Self::Threshold(_), Sur)
            | (Self::Posterior(_), Ev | Ned) => None,
            (Self::Learn, _) => Some("does not serve the goal `learn`; use `auto` or `mps`"),
            (Self::Threshold(_), _) => Some("does not serve the goal `threshold`; use `auto` or `sur`"),
            (Self::Posterior(_), _) => {
                Some("does not serve the goal `log_likelihood`; use `auto`, `ev` or `ned`")
            }
            (Self::Optimize, Mps) => {
                Some("needs an outcome with the goal `learn`; add one, or use `thompson`")
            }
            (Self::Optimize, Sur) => {
                Some("needs an outcome with the goal `threshold`; add one, or use `auto`")
            }
            (Self::Optimize, Ev | Ned) => {
                Some("needs an outcome with the goal `log_likelihood`; add one, or use `auto`")
            }
            (Self::Optimize, _) => None,
        }
    }
}

pub(crate) fn check(outcomes: &[Outcome], problems: &mut Vec<FieldProblem>) {
    let purpose = Purpose::of(outcomes);
    let objective = outcomes.iter().position(Outcome::is_objective);
    for (index, outcome) in outcomes.iter().enumerate() {
        let mut refuse = |field: &str, message: &str| {
            problems.push(FieldProblem::new(format!("outcomes[{index}].{field}"), message));
        };
        match purpose {
            Purpose::Threshold(own) | Purpose::Posterior(own) if own != index && outcome.goal.is_some() => {
                refuse(
                    "goal",
                    "`threshold` and `log_likelihood` must each be a study's only goal; leave this one out",
                )
            }
            Purpose::Learn if outcome.is_objective() && objective != Some(index) => {
                refuse(
                    "goal",
                    "only one outcome can be optimized beside `learn`; give this one a `min` or a `max`",
                );
            }
            _ => {}
        }
        match outcome.weight {
            Some(_) if purpose != Purpose::Learn || outcome.goal.is_none() => {
                refuse("weight", "only weighs the goals of a study in which one is `learn`; leave it out");
            }
            Some(weight) if !(1e-9..=1e9).contains(&weight) => refuse("weight", "must be from 1e-9 to 1e9"),
            _ => {}
        }
    }
}
