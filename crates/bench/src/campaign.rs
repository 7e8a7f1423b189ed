//! Drives the optimizer in process, with the calls that the server makes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use asktell_api::{AskRequest, FieldProblem, Params, StudyDefinition, Trial, TrialState};
use asktell_engine::{Fit, Horizon, Optimizer, Study};

/// One study, with no server and no database.
pub struct Campaign {
    pub study: Arc<Study>,
    pub optimizer: Optimizer,
    /// The time spent in the optimizer, fits included: nothing is prepared while an experiment runs.
    pub elapsed: Duration,
    fit: Option<Fit>,
    trials: u64,
}

/// How experiments overlap.
#[derive(Clone, Copy, Debug)]
pub enum Schedule {
    /// This many are asked for together, and all finish before the next ask.
    Batch(usize),
    /// This many run at all times. The oldest finishes first, and its worker asks again.
    Workers(usize),
}

impl Schedule {
    pub const SEQUENTIAL: Self = Self::Batch(1);
}

impl Campaign {
    pub fn new(definition: StudyDefinition) -> Result<Self> {
        Ok(Self::of(Arc::new(Study::new(definition).map_err(refusal)?)))
    }

    pub fn of(study: Arc<Study>) -> Self {
        Self {
            optimizer: Optimizer::new(study.clone()),
            study,
            elapsed: Duration::ZERO,
            fit: None,
            trials: 0,
        }
    }

    /// Runs `budget` experiments and returns their trials in the order in which they finished.
    /// An experiment gives outcomes in the order of the definition, or none if its settings are infeasible.
    pub fn run(
        &mut self,
        budget: usize,
        schedule: Schedule,
        mut experiment: impl FnMut(&Params) -> Vec<f64>,
    ) -> Result<Vec<Trial>> {
        let (width, together) = match schedule {
            Schedule::Batch(size) => (size, size),
            Schedule::Workers(count) => (count, 1),
        };
        let (mut running, mut finished) = (VecDeque::new(), Vec::new());
        while finished.len() < budget {
            while running.len() < width.min(budget - finished.len()) {
                running.extend(self.ask(together.min(budget - finished.len()))?);
            }
            for trial in running.drain(..together.min(running.len())) {
                let outcomes = experiment(&trial.params);
                finished.push(self.tell(trial, &outcomes));
            }
        }
        Ok(finished)
    }

    pub fn ask(&mut self, count: usize) -> Result<Vec<Trial>> {
        self.ask_for(AskRequest { count: Some(count), ..Default::default() })
    }

    pub fn ask_for(&mut self, request: AskRequest) -> Result<Vec<Trial>> {
        let (start, count) = (Instant::now(), request.count.unwrap_or(1));
        let fit = self.fit.insert(self.current_fit());
        let suggestions = self.optimizer.suggest(fit, &[request]).remove(0).map_err(refusal)?;
        ensure!(suggestions.trials.len() == count, "an ask fell short: {:?}", suggestions.status);
        let mut trials = Vec::new();
        for suggestion in suggestions.trials {
            let trial = Trial {
                candidate: suggestion.candidate,
                reason: suggestion.reason.into(),
                ..self.next_trial(suggestion.params)
            };
            self.optimizer.record(&trial);
            trials.push(trial);
        }
        self.elapsed += start.elapsed();
        Ok(trials)
    }

    pub fn tell(&mut self, mut trial: Trial, outcomes: &[f64]) -> Trial {
        let names = self.study.definition().outcomes.iter().map(|outcome| outcome.name.clone());
        trial.outcomes = names.zip(outcomes.iter().copied()).collect();
        trial.state = if outcomes.is_empty() { TrialState::Infeasible } else { TrialState::Completed };
        let start = Instant::now();
        self.optimizer.record(&trial);
        self.elapsed += start.elapsed();
        trial
    }

    /// Tells of an experiment that was never asked for.
    pub fn add(&mut self, params: Params, outcomes: &[f64]) -> Trial {
        let trial = self.next_trial(params);
        self.tell(trial, outcomes)
    }

    /// The fit that a read would use.
    pub fn current_fit(&self) -> Fit {
        self.optimizer.fit(self.fit.as_ref(), Horizon::Now)
    }

    fn next_trial(&mut self, params: Params) -> Trial {
        self.trials += 1;
        Trial { id: self.trials as i64, number: self.trials, params, ..Default::default() }
    }
}

fn refusal(problems: Vec<FieldProblem>) -> anyhow::Error {
    anyhow!("the engine refused: {problems:?}")
}
