//! A study in process. Requests are written as the JSON that a user would send.

use std::sync::Arc;

use asktell_api::{FieldProblem, Params, PredictResponse, Prediction, Trial, TrialState};
use asktell_engine::space::Rng;
use asktell_engine::{Fit, Horizon, Optimizer, Recommendation, Study, Suggestions};
use jiff::Timestamp;
use rand::{RngExt, SeedableRng};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub struct Lab {
    pub optimizer: Optimizer,
    pub trials: Vec<Trial>,
    definition: Value,
    fit: Option<Fit>,
    revision: u64,
}

pub fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// Floats from 0 to 1.
pub fn floats(names: &[&str]) -> Value {
    names.iter().map(|name| json!({"name": name, "type": "float", "min": 0, "max": 1})).collect()
}

/// `base` with the fields of `more`.
pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(parse::<serde_json::Map<_, _>>(more));
    base
}

pub fn number(params: &Params, name: &str) -> f64 {
    params[name].as_number().unwrap()
}

pub fn rng(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

pub fn noise(rng: &mut Rng) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

/// Unless it says otherwise, a study has the floats `a` and `b`, and minimizes `y`.
fn whole(definition: Value) -> Value {
    let outcomes = json!([{"name": "y", "goal": "minimize"}]);
    with(json!({"name": "lab", "parameters": floats(&["a", "b"]), "outcomes": outcomes}), definition)
}

/// The first fault of a definition that must be refused.
pub fn refusal(definition: Value) -> FieldProblem {
    Study::new(parse(whole(definition))).unwrap_err().remove(0)
}

impl Lab {
    pub fn new(definition: Value) -> Self {
        let definition = whole(definition);
        let optimizer = Optimizer::new(Arc::new(Study::new(parse(definition.clone())).unwrap()));
        Self { optimizer, trials: Vec::new(), definition, fit: None, revision: 0 }
    }

    /// Replaces fields of the definition, and keeps the trials.
    pub fn edit(&mut self, fields: Value) {
        Self { optimizer: self.optimizer, definition: self.definition, .. } =
            Self::new(with(self.definition.clone(), fields));
        self.trials.iter().for_each(|trial| self.optimizer.record(trial));
    }

    pub fn fit(&self) -> Fit {
        self.optimizer.fit(self.fit.as_ref(), Horizon::Now)
    }

    /// Hands out trials, which are then the last of `trials`.
    pub fn try_ask(&mut self, request: Value) -> Result<Suggestions, Vec<FieldProblem>> {
        let fit = self.fit.insert(self.fit());
        let answer = self.optimizer.suggest(fit, &[parse(request)]).remove(0)?;
        for suggestion in answer.trials.clone() {
            self.create(Trial {
                params: suggestion.params,
                reason: Some(suggestion.reason),
                ..Trial::default()
            });
        }
        Ok(answer)
    }

    pub fn ask_for(&mut self, request: Value) -> Vec<Trial> {
        let before = self.trials.len();
        self.try_ask(request).unwrap();
        self.trials[before..].to_vec()
    }

    pub fn ask(&mut self) -> Trial {
        self.ask_for(json!({})).remove(0)
    }

    /// `result` is the value of `y`, the name of a state, or fields of a trial. The state defaults to `completed`.
    pub fn tell(&mut self, number: u64, result: Value) -> Trial {
        let fields = match result {
            Value::Number(_) => json!({"outcomes": {"y": result}}),
            Value::String(_) => json!({"state": result}),
            fields => fields,
        };
        let before = Trial { state: TrialState::Completed, ..self.trials[number as usize - 1].clone() };
        let mut trial: Trial = parse(with(json!(before), fields));
        trial.params = before.params.clone().into_iter().chain(trial.params).collect();
        trial.suggested = trial.suggested.or(Some(before.params)).filter(|asked| *asked != trial.params);
        (trial.revision, trial.updated_at) = self.tick();
        self.optimizer.record(&trial);
        self.trials[number as usize - 1] = trial.clone();
        trial
    }

    /// Tells of an experiment that was never asked for.
    pub fn add(&mut self, params: Value, result: Value) -> Trial {
        let number = self.create(Trial { params: parse(params), ..Trial::default() });
        self.tell(number, result)
    }

    /// Adds results at random values of `a` and `b` from 0 to 1.
    pub fn scatter(&mut self, count: usize, mut experiment: impl FnMut(f64, f64) -> Value) {
        let mut rng = rng(self.revision);
        for _ in 0..count {
            let (a, b) = (rng.random(), rng.random());
            self.add(json!({"a": a, "b": b}), experiment(a, b));
        }
    }

    /// Asks and tells in turn, and returns those trials.
    pub fn run(&mut self, rounds: usize, mut experiment: impl FnMut(&Params) -> Value) -> Vec<Trial> {
        let round = |_| {
            let trial = self.ask();
            self.tell(trial.number, experiment(&trial.params))
        };
        (0..rounds).map(round).collect()
    }

    pub fn best(&self) -> Recommendation {
        self.optimizer.best(&self.fit())
    }

    /// The one recommended trial.
    pub fn winner(&self) -> &Trial {
        &self.trials[self.best().numbers[0] as usize - 1]
    }

    pub fn predict(&self, points: Value) -> PredictResponse {
        self.optimizer.predict(&self.fit(), &parse::<Vec<Params>>(points)).unwrap()
    }

    /// The prediction of `y`.
    pub fn predict_at(&self, point: Value) -> Prediction {
        self.predict(json!([point])).predictions[0]["y"].clone()
    }

    fn create(&mut self, trial: Trial) -> u64 {
        let (number, (revision, now)) = (self.trials.len() as u64 + 1, self.tick());
        let trial = Trial { id: number as i64, number, revision, created_at: now, updated_at: now, ..trial };
        self.optimizer.record(&trial);
        self.trials.push(trial);
        number
    }

    fn tick(&mut self) -> (u64, Timestamp) {
        self.revision += 1;
        (self.revision, Timestamp::from_second(self.revision as i64).unwrap())
    }
}
