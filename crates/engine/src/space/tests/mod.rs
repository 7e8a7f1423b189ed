//! Spaces as their users meet them: a definition goes in, and settings come out.

mod faults;
mod properties;
mod sampling;

use std::sync::Arc;

use asktell_api::{AskRequest, AskStatus, FieldProblem, Params, StudyDefinition, Trial, TrialState};
use rand::SeedableRng;
use serde_json::{Value, from_value, json};

use super::{Rng, Space};
use crate::{Fit, Horizon, Optimizer, Study};

pub(crate) fn rng() -> Rng {
    Rng::seed_from_u64(1)
}

/// Floats `x0`, `x1`... in 0..1, with any further `fields`.
pub(crate) fn floats(count: usize, fields: Value) -> Vec<Value> {
    let float = |index| json!({"name": format!("x{index}"), "type": "float", "min": 0, "max": 1});
    (0..count).map(|index| merged(float(index), fields.clone())).collect()
}

/// `x0`, `x1`... joined by `separator`.
pub(crate) fn joined(count: usize, separator: &str) -> String {
    (0..count).map(|index| format!("x{index}")).collect::<Vec<_>>().join(separator)
}

fn merged(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

/// A study that minimizes `y`, unless `fields` says otherwise.
fn definition(fields: Value) -> StudyDefinition {
    from_value(merged(json!({"name": "test", "outcomes": [{"name": "y", "goal": "minimize"}]}), fields))
        .unwrap()
}

pub(crate) fn try_space(fields: Value) -> Result<Space, Vec<FieldProblem>> {
    Space::new(&definition(fields))
}

#[track_caller]
pub(crate) fn space(parameters: impl Into<Value>, constraints: &[&str]) -> Space {
    try_space(json!({"parameters": parameters.into(), "constraints": constraints})).unwrap()
}

pub(crate) fn params(values: Value) -> Params {
    from_value(values).unwrap()
}

pub(crate) fn numbers(params: &Params) -> Vec<f64> {
    params.values().filter_map(asktell_api::Value::as_number).collect()
}

/// A smooth function of any settings, to minimize.
fn bowl(params: &Params) -> f64 {
    let term = |(index, value): (usize, &asktell_api::Value)| match value.as_number() {
        Some(number) => (number - 0.3 / (index + 1) as f64).powi(2),
        None => f64::from(value.to_string().bytes().last().unwrap() % 3) / 4.0,
    };
    params.values().enumerate().map(term).sum()
}

/// A study being run.
struct Lab {
    optimizer: Optimizer,
    fit: Option<Fit>,
    trials: Vec<Trial>,
}

impl Lab {
    fn open(fields: Value) -> Result<Self, Vec<FieldProblem>> {
        let optimizer = Optimizer::new(Arc::new(Study::new(definition(fields))?));
        Ok(Self { optimizer, fit: None, trials: Vec::new() })
    }

    fn try_ask(&mut self, request: Value) -> Result<(Vec<Params>, AskStatus), Vec<FieldProblem>> {
        let request: AskRequest = from_value(request).unwrap();
        let fit = self.fit.insert(self.optimizer.fit(self.fit.as_ref(), Horizon::Now));
        let answer = self.optimizer.suggest(fit, &[request]).remove(0)?;
        for suggestion in &answer.trials {
            let (number, params) = (self.trials.len() as u64 + 1, suggestion.params.clone());
            let trial = Trial { number, params, candidate: suggestion.candidate.clone(), ..Trial::default() };
            self.optimizer.record(&trial);
            self.trials.push(trial);
        }
        Ok((answer.trials.into_iter().map(|trial| trial.params).collect(), answer.status))
    }

    fn ask(&mut self, count: usize) -> (Vec<Params>, AskStatus) {
        self.try_ask(json!({"count": count})).unwrap()
    }

    /// Completes every running trial.
    fn tell(&mut self, experiment: impl Fn(&Params) -> f64) {
        let outcomes = self.optimizer.study().definition().outcomes.clone();
        for trial in self.trials.iter_mut().filter(|trial| trial.state == TrialState::Running) {
            let value = experiment(&trial.params);
            let values = [value, (value - 1.0).powi(2)].into_iter().cycle();
            trial.outcomes = outcomes.iter().map(|outcome| outcome.name.clone()).zip(values).collect();
            trial.state = TrialState::Completed;
            self.optimizer.record(trial);
        }
    }

    /// The settings of so many rounds of `count` trials.
    fn run(&mut self, rounds: usize, count: usize, experiment: impl Fn(&Params) -> f64) -> Vec<Params> {
        let round = |_| {
            let (settings, _) = self.ask(count);
            self.tell(&experiment);
            settings
        };
        (0..rounds).flat_map(round).collect()
    }
}

#[track_caller]
fn assert_distinct(settings: &[Params]) {
    for (index, own) in settings.iter().enumerate() {
        assert!(!settings[..index].contains(own), "{own:?} is repeated");
    }
}

/// Whether the number is written with at most this many decimal places.
fn has_places(number: f64, places: usize) -> bool {
    format!("{number:.places$}").parse() == Ok(number)
}
