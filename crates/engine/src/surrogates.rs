//! The models that a study may choose in place of a Gaussian process.

use std::sync::Arc;

use asktell_api::{FieldProblem, Goal, ModelType, StrategyType, StudyDefinition};
use asktell_model::{Forest, Neural, Surrogate, Warp};

use crate::models::Model;
use crate::training::{MOST_MODELLED, thinned};
use crate::{Optimizer, Study};

fn kind(definition: &StudyDefinition) -> ModelType {
    definition.model.as_ref().and_then(|options| options.kind).unwrap_or_default()
}

/// Refuses what needs more than a mean and a deviation at each point.
pub(crate) fn check(definition: &StudyDefinition, problems: &mut Vec<FieldProblem>) {
    use StrategyType::*;
    let (Some(options), ModelType::Forest | ModelType::Neural) = (&definition.model, kind(definition)) else {
        return;
    };
    let strategy = definition.strategy.clone().unwrap_or_default().kind;
    let mut needs = vec![
        ("strategy.type".to_owned(), matches!(strategy, Thompson | Mes | Gibbon | Ei2 | Iago)),
        ("learn_from".to_owned(), definition.learn_from.iter().flatten().next().is_some()),
        ("model.kernel".to_owned(), options.kernel.is_some()),
        ("model.noise".to_owned(), options.noise.is_some()),
        ("model.prior_mean".to_owned(), options.prior_mean.is_some()),
    ];
    for (index, parameter) in definition.parameters.iter().enumerate() {
        needs.push((format!("parameters[{index}].task"), parameter.task == Some(true)));
        needs.push((format!("parameters[{index}].fidelity"), parameter.fidelity.is_some()));
    }
    for (index, outcome) in definition.outcomes.iter().enumerate() {
        let is_scientific = matches!(outcome.goal, Some(Goal::Learn | Goal::Threshold | Goal::LogLikelihood));
        needs.push((format!("outcomes[{index}].goal"), is_scientific));
    }
    let message = "needs a Gaussian process; change or remove it, or set `model.type` to `gp`";
    problems.extend(
        needs.into_iter().filter(|(_, is_used)| *is_used).map(|(path, _)| FieldProblem::new(path, message)),
    );
}

impl Study {
    /// Its models are Gaussian processes, which have hyperparameters to fit. `auto` means one: neither of the
    /// others has needed fewer experiments on any suite of the benchmark.
    pub(crate) fn uses_process(&self) -> bool {
        matches!(kind(self.definition()), ModelType::Auto | ModelType::Gp)
    }
}

impl Optimizer {
    /// A forest or a network, trained afresh on the outcome's results.
    pub(crate) fn trained_model(&self, outcome: usize) -> Option<Model> {
        let data = self.data(outcome, self.history.results().len());
        let results = Some(data.len()).filter(|count| *count > 0)?;
        let (data, settings) =
            (thinned(data, MOST_MODELLED, self.study.space().target()), self.settings(outcome));
        let warp =
            if settings.may_warp { Warp::logarithmic(&data.values) } else { Warp::straight(&data.values) };
        let targets: Vec<f64> = data.values.iter().map(|value| warp.target(*value)).collect();
        let rng = &mut self.study.rng("train", results as u64);
        let surrogate: Arc<dyn Surrogate> = match kind(self.study.definition()) {
            ModelType::Forest => Arc::new(Forest::grow(&settings.features, &data.inputs, &targets, rng)),
            _ => Arc::new(Neural::train(&settings.features, &data.inputs, &targets, rng)),
        };
        Some(Model { surrogate, warp, sign: self.study.outcomes()[outcome].sign(), results })
    }
}
