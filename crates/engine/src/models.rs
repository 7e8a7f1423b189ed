//! The fitted models of a study's outcomes, up to date with every result.

use std::sync::Arc;

use asktell_api::{Goal, Prediction, Predictions};
use asktell_model::normal::cdf;
use asktell_model::{Features, Hyperparameters, Normal, Rng, Surrogate, Warp};

use crate::feasibility::Feasibility;
use crate::outcome::Outcome;
use crate::training::{MOST_MODELLED, thinned};
use crate::{Fit, Optimizer, Study};

pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// One outcome's surrogate. It works on a warped, standardized scale on which larger is better.
#[derive(Clone)]
pub(crate) struct Model {
    pub surrogate: Arc<dyn Surrogate>,
    pub warp: Warp,
    pub sign: f64,
    /// How many measurements there are.
    pub results: usize,
}

impl Model {
    /// A value in the user's units, on the surrogate's scale.
    pub fn target(&self, value: f64) -> f64 {
        if value.is_finite() { self.warp.apply(self.sign * value) } else { self.sign * value }
    }

    /// The inverse of `target`.
    pub fn value(&self, target: f64) -> f64 {
        self.sign * self.warp.restore(target)
    }

    /// A belief on the surrogate's scale, in the user's units.
    pub fn prediction(&self, belief: Normal) -> Prediction {
        let Normal { mean, sd } = self.warp.restore_moments(belief);
        let [low, high] = [-Z_95, Z_95].map(|z| self.value(belief.mean + self.sign * z * belief.sd));
        Prediction { mean: self.sign * mean, sd, low, high, probability: None }
    }

    /// With the chance of exceeding the outcome's threshold, if it has one.
    pub fn prediction_of(&self, outcome: &Outcome, belief: Normal) -> Prediction {
        let threshold = outcome.value.filter(|_| outcome.goal == Some(Goal::Threshold));
        let probability = threshold.map(|value| cdf((belief.mean - self.target(value)) / belief.sd));
        Prediction { probability, ..self.prediction(belief) }
    }
}

#[derive(Clone)]
pub(crate) struct Models {
    /// `None` for an outcome with no results, or one that was not asked for.
    pub outcomes: Vec<Option<Model>>,
    /// `None` while every experiment has worked.
    pub feasibility: Option<Feasibility>,
}

impl Models {
    /// The models as they would be if `points` were measured and gave just what is expected.
    pub fn expecting(&self, points: &Features) -> Self {
        if points.is_empty() {
            return self.clone();
        }
        let expecting =
            |model: &Model| Model { surrogate: model.surrogate.expecting(points), ..model.clone() };
        let outcomes = self.outcomes.iter().map(|model| model.as_ref().map(expecting)).collect();
        Self { outcomes, feasibility: self.feasibility.clone() }
    }

    /// These models, which expect `count` pending trials, with one random draw of those trials' outcomes in place of the means.
    pub fn imagining(mut self, count: usize, rng: &mut Rng) -> Self {
        for model in self.outcomes.iter_mut().flatten() {
            if let Some(surrogate) = model.surrogate.imagining(count, rng) {
                model.surrogate = surrogate;
            }
        }
        self
    }

    pub fn predict(&self, study: &Study, points: &Features) -> Vec<Predictions> {
        let mut predictions = vec![Predictions::new(); points.len()];
        for (outcome, model) in study.outcomes().iter().zip(&self.outcomes) {
            let Some(model) = model else { continue };
            for (predictions, belief) in predictions.iter_mut().zip(model.surrogate.predict(points)) {
                predictions.insert(outcome.name.clone(), model.prediction_of(outcome, belief));
            }
        }
        predictions
    }

    /// Says so if the models hold only a part of the results.
    pub fn approximation(&self) -> Option<String> {
        let results = self.outcomes.iter().flatten().map(|model| model.results).max()?;
        (results > MOST_MODELLED).then(|| {
            format!(
                "The model is an approximation: of {results} results it averages replicates, then keeps up to \
                 {MOST_MODELLED} (the best, their neighbours, the newest and a scatter of the rest)."
            )
        })
    }
}

impl Optimizer {
    /// The models of the outcomes that suggestions depend on.
    pub(crate) fn steering_models(&self, fit: &Fit) -> Models {
        let model = |index: usize| self.study.outcomes()[index].steers().then(|| self.model(fit, index))?;
        Models {
            outcomes: (0..self.study.outcomes().len()).map(model).collect(),
            feasibility: self.feasibility(fit),
        }
    }

    /// The models of all outcomes, remembered until the next result.
    pub(crate) fn models(&self, fit: &Fit) -> Models {
        let remembered = || self.remembered.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some((_, models)) = remembered().as_ref().filter(|(key, _)| *key == fit.key()) {
            return models.clone();
        }
        let models = Models {
            outcomes: (0..self.study.outcomes().len()).map(|index| self.model(fit, index)).collect(),
            feasibility: self.feasibility(fit),
        };
        *remembered() = Some((fit.key(), models.clone()));
        models
    }

    fn model(&self, fit: &Fit, index: usize) -> Option<Model> {
        self.with_known_values(index, || {
            self.borrowing_model(fit, index).or_else(|| self.own_model(fit, index))
        })
    }

    /// The model of the study's own measurements.
    fn own_model(&self, fit: &Fit, index: usize) -> Option<Model> {
        if !self.study.uses_process() {
            return self.trained_model(index);
        }
        let all = self.history.results().len();
        let (hyperparameters, is_fitted) = match fit.hyperparameters.get(index) {
            Some(Some(fitted)) => (fitted.clone(), true),
            _ => (self.refit(index, all, None)?, false),
        };
        let data = self.data(index, all);
        let results = data.len();
        let earlier = (is_fitted && results <= MOST_MODELLED && fit.checkpoint < all).then(|| {
            let at_checkpoint = |(index, fitted): (usize, &Option<Hyperparameters>)| {
                let data = self.data(index, fit.checkpoint);
                Some(
                    fitted
                        .as_ref()
                        .filter(|_| data.len() <= MOST_MODELLED)?
                        .model(&self.settings(index), &data, None)
                        .0,
                )
            };
            fit.processes.get_or_init(|| fit.hyperparameters.iter().enumerate().map(at_checkpoint).collect())
        });
        let data = thinned(data, MOST_MODELLED, self.study.space().target());
        (!data.is_empty()).then(|| {
            let earlier = earlier.and_then(|processes| processes[index].as_ref());
            let (process, warp) = hyperparameters.model(&self.settings(index), &data, earlier);
            Model { surrogate: Arc::new(process), warp, sign: self.study.outcomes()[index].sign(), results }
        })
    }
}
