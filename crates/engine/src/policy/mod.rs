//! How each suggestion is chosen: by a design at first, then by a criterion, one after another.

mod budget;
mod design;
mod fidelity;
mod opening;
mod shared;
mod spacing;
mod step;

use std::collections::HashSet;
use std::rc::Rc;

use asktell_api::{AskRequest, AskStatus, FieldProblem, Params, Predictions, Value};

use self::budget::Means;
use crate::context::Conditions;
use crate::cost::Costs;
use crate::criteria::Shortlist;
use crate::history::History;
use crate::models::Models;
use crate::relation::Relation;
use crate::space::{Point, Region, Rng};
use crate::{Fit, Optimizer};

/// One experiment to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub params: Params,
    pub candidate: Option<Value>,
    pub predicted: Option<Predictions>,
    pub reason: String,
}

/// The answer to one ask.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestions {
    pub trials: Vec<Suggestion>,
    pub status: AskStatus,
}

impl Optimizer {
    /// Answers the asks in order, each knowing the suggestions made before it. The caller records
    /// the trials that it hands out, numbered on from the highest so far.
    pub fn suggest(&self, fit: &Fit, asks: &[AskRequest]) -> Vec<Result<Suggestions, Vec<FieldProblem>>> {
        let relations = self.relations();
        let (evidence, fit) = self.for_target(fit);
        let shortlist = self.uses_model().then(|| Shortlist::new(&self.study, &evidence.history));
        let mut batch = Batch {
            evidence: &evidence.history,
            shortlist: shortlist.as_ref(),
            relations: &relations,
            optimizer: self,
            settled: self.uses_model().then(|| evidence.steering_models(fit)),
            expectant: None,
            pending: self.history.pending().map(|record| record.point.clone()).collect(),
            chosen: HashSet::new(),
            barred: HashSet::new(),
            costs: self.costs().map(Rc::new),
            committed: 0.0,
            lenders: fit.lenders(),
        };
        asks.iter().map(|ask| batch.answer(ask)).collect()
    }
}

/// Suggestions being made greedily, each treating the earlier ones as pending.
#[derive(Clone)]
struct Batch<'a> {
    optimizer: &'a Optimizer,
    /// The trials that the models know, which differ from the optimizer's where a level of fidelity is off.
    evidence: &'a History,
    /// The best of them, if the strategy has models.
    shortlist: Option<&'a Shortlist<'a>>,
    relations: &'a [Relation<'a>],
    /// The models of the results alone, if the strategy has any.
    settled: Option<Models>,
    /// The models that also expect the first so many pending points.
    expectant: Option<(Models, usize)>,
    /// The pending trials, then the points chosen here.
    pending: Vec<Point>,
    chosen: HashSet<Point>,
    /// Points that the present ask must not use, although they are untried.
    barred: HashSet<Point>,
    costs: Option<Rc<Costs<'a>>>,
    /// The cost of the points chosen here.
    committed: f64,
    /// The related studies that the models learn from.
    lenders: Vec<&'a str>,
}

/// A point, and why it was chosen.
type Choice = (Point, String);

impl Batch<'_> {
    fn answer(&mut self, ask: &AskRequest) -> Result<Suggestions, Vec<FieldProblem>> {
        let Conditions { fixed, note } = self.optimizer.conditions(ask.fixed.as_ref())?;
        let count = ask.count.unwrap_or(1);
        let mut answer = match ask.shared.as_deref().unwrap_or_default() {
            [] => self.fill(&fixed, count)?,
            shared => self.plate(&fixed, shared, count)?,
        };
        let warning = self.settled.as_ref().and_then(|models| models.feasibility.as_ref()?.note.as_ref());
        for trial in &mut answer.trials {
            trial.reason.extend(note.iter().chain(warning).flat_map(|note| [" ", note]));
        }
        Ok(answer)
    }

    /// Up to `count` suggestions that have the `fixed` values.
    fn fill(&mut self, fixed: &Params, count: usize) -> Result<Suggestions, Vec<FieldProblem>> {
        let region = self.optimizer.study.space().region(fixed)?;
        let mut trials = Vec::new();
        let status = loop {
            if trials.len() >= count {
                break AskStatus::Ok;
            }
            let mut rng = self.optimizer.study.rng("suggest", self.number());
            let choice = match self.means(&region) {
                Means::Spent => break AskStatus::BudgetSpent,
                Means::Scarce(points) => Some(self.frugal_step(&region.at_target(), points, &mut rng)),
                Means::Enough if region.has_open_fidelity() => self.fidelity_step(&region, &mut rng),
                Means::Enough => self.plain_step(&region, &mut rng),
            };
            match choice {
                Some(choice) => trials.push(self.commit(choice)),
                None if self.pending.iter().any(|point| region.contains(point)) => break AskStatus::Waiting,
                None => break AskStatus::Exhausted,
            }
        };
        Ok(Suggestions { trials, status })
    }

    /// A suggestion in a region that leaves no fidelity to be chosen.
    fn plain_step(&mut self, region: &Region, rng: &mut Rng) -> Option<Choice> {
        let reason = match self.design_reason(region) {
            Some(reason) => reason,
            None => match self.modelled_step(region, None, rng) {
                Some(choice) => return Some(choice),
                None => "Filling the space, because the model could not rank any untried point.",
            },
        };
        self.opening_step(region, reason, rng)
    }

    fn commit(&mut self, (point, reason): Choice) -> Suggestion {
        let study = &self.optimizer.study;
        let space = study.space();
        let is_modelled =
            std::ptr::eq(self.evidence, &self.optimizer.history) || space.target().holds(&point);
        let predicted = (self.settled.as_ref())
            .filter(|_| is_modelled && self.has_signal())
            .and_then(|models| models.predict(study, &space.features([&point])).pop());
        let suggestion = Suggestion {
            params: space.params(&point),
            candidate: space.candidate_id(&point),
            predicted,
            reason,
        };
        self.committed += self.cost(&point);
        self.pending.push(point.clone());
        self.chosen.insert(point);
        suggestion
    }

    /// The number of the trial being chosen.
    fn number(&self) -> u64 {
        self.optimizer.history.next_number() + self.chosen.len() as u64
    }

    fn spent(&self) -> u64 {
        self.optimizer.history.spent() + self.chosen.len() as u64
    }

    /// How many more trials the budget allows.
    fn remaining(&self) -> Option<u64> {
        Some(self.optimizer.study.definition().max_trials?.saturating_sub(self.spent()))
    }

    fn is_taken(&self, point: &Point) -> bool {
        self.is_spoken_for(point) || !self.affords(&[point])
    }

    /// The point must not be suggested, whatever the budget.
    fn is_spoken_for(&self, point: &Point) -> bool {
        let allow_repeats = self.optimizer.study.definition().allow_repeats.unwrap_or(false);
        self.chosen.contains(point)
            || self.barred.contains(point)
            || self.optimizer.history.is_taken(point, allow_repeats)
            || self.optimizer.study.is_known_to_break_a_limit(point)
    }

    /// Every outcome with a goal has a model, and one of them has seen its values differ.
    fn has_signal(&self) -> bool {
        self.settled.as_ref().is_some_and(|models| {
            (self.optimizer.study.outcomes().iter().zip(&models.outcomes))
                .all(|(outcome, model)| outcome.goal.is_none() || model.is_some())
                && models.outcomes.iter().flatten().any(|model| model.warp.has_signal())
        })
    }
}
