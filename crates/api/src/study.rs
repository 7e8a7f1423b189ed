use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Metadata, ModelOptions, Parameter, Params};

/// What can be varied and what is wanted.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StudyDefinition {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub outcomes: Vec<Outcome>,
    /// Conditions that every suggestion meets, such as `a + b == 1`.
    pub constraints: Option<Vec<String>>,
    /// Suggest only these settings. A row may add `_id`, and values already known for an outcome.
    #[schema(value_type = Option<Vec<indexmap::IndexMap<String, crate::Value>>>)]
    pub candidates: Option<Vec<Params>>,
    /// Values imposed on every suggestion.
    #[schema(value_type = Option<indexmap::IndexMap<String, crate::Value>>)]
    pub fixed: Option<Params>,
    /// Allow suggesting the settings of a finished trial again.
    pub allow_repeats: Option<bool>,
    /// The budget of experiments, pending ones included.
    pub max_trials: Option<u64>,
    /// What one experiment costs: an expression such as `"n * grid"`, or a table by level of fidelity such as
    /// `{"coarse": 1, "fine": 20}`. Without it, costs are learned from the `cost` of tells.
    #[schema(value_type = Option<serde_json::Value>)]
    pub cost: Option<crate::Cost>,
    /// The budget of cost, pending trials included.
    pub max_cost: Option<f64>,
    /// Names of related studies whose results speed this one up.
    pub learn_from: Option<Vec<String>>,
    /// Lets heartbeats stop a hopeless trial. `{}` takes the defaults.
    pub early_stopping: Option<EarlyStopping>,
    /// Makes suggestions repeatable. The service draws one if it is left out.
    pub seed: Option<u64>,
    pub strategy: Option<Strategy>,
    pub model: Option<ModelOptions>,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Metadata>,
}

/// When a heartbeat's reply says `should_stop`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EarlyStopping {
    /// No trial is stopped before this step.
    pub min_step: Option<f64>,
    /// How many completed trials must have reported a step before any is stopped there. Default 4.
    pub min_trials: Option<usize>,
    /// A trial is stopped once its chance of beating the best, or of meeting a limit, is below this. Default 0.05.
    pub risk: Option<f64>,
}

/// Something that an experiment measures.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Outcome {
    pub name: String,
    /// Without a goal or a limit, the outcome is only recorded.
    pub goal: Option<Goal>,
    /// The value that the goal is about.
    pub value: Option<f64>,
    /// Where a goal is `learn`: how much this goal counts against the others; 1 by default.
    pub weight: Option<f64>,
    /// With several objectives: the lowest and highest value of the part of the front that is wanted.
    #[schema(value_type = Option<Vec<f64>>, min_items = 2, max_items = 2)]
    pub prefer: Option<[f64; 2]>,
    /// With several objectives: the worst value of any interest, from which hypervolume is measured.
    pub reference: Option<f64>,
    /// A lower limit that a recommended trial must meet.
    pub min: Option<f64>,
    /// An upper limit that a recommended trial must meet.
    pub max: Option<f64>,
    /// Observations to match: a list of numbers or of vectors. A tell then gives samples, and the outcome is
    /// their divergence from these. Without a goal or a limit, it is minimized.
    #[schema(value_type = Option<serde_json::Value>)]
    pub samples: Option<std::sync::Arc<crate::Samples>>,
    pub divergence: Option<crate::DivergenceOptions>,
    pub unit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    Minimize,
    Maximize,
    /// Come as close to `value` as possible.
    Target,
    /// Predict it accurately everywhere.
    Learn,
    /// Find where it exceeds `value`, and how probable that is.
    Threshold,
    /// It is the sum, in nats, of a log likelihood; estimate the posterior of the parameters.
    LogLikelihood,
}

/// How suggestions are chosen, for experts.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Strategy {
    #[serde(rename = "type")]
    pub kind: StrategyType,
    /// For `pi`: the least gain that counts, in standard deviations of the results. Default 0.01.
    pub xi: Option<f64>,
    /// For `ucb`: the bound is the mean plus `sqrt(beta)` deviations. Default 3.24.
    pub beta: Option<f64>,
    /// How many random draws a criterion averages over: maxima for `mes` and `gibbon` (default 10), points for
    /// `ei2` (48), functions for `iago` (512), `ned` (16) and `mps` (8), and trade-offs for `scalarized` (4).
    pub samples: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StrategyType {
    /// The tuned default for the study's goals.
    #[default]
    Auto,
    /// Expected improvement.
    Ei,
    /// Probability of improvement.
    Pi,
    /// Upper confidence bound.
    Ucb,
    /// Thompson sampling: the optimum of one function drawn from the model.
    Thompson,
    /// Max-value entropy search.
    Mes,
    /// Max-value entropy search that allows for noise.
    Gibbon,
    /// Expected integrated expected improvement.
    Ei2,
    /// The most information about where the optimum is.
    Iago,
    /// Expected hypervolume improvement, for several objectives.
    Ehvi,
    /// Random trade-offs between several objectives.
    Scalarized,
    /// For fidelities: the upper confidence bound, at the cheapest level that is still uncertain.
    Boca,
    /// For fidelities: one upper confidence bound per level.
    MfUcb,
    /// For fidelities: augmented expected improvement per cost.
    MfSko,
    /// For fidelities: information about the optimum's value per cost.
    MfGibbon,
    /// For the goal `learn`: myopic posterior sampling.
    Mps,
    /// For the goal `threshold`: stepwise uncertainty reduction.
    Sur,
    /// For the goal `log_likelihood`: the variance of the exponentiated model.
    Ev,
    /// For the goal `log_likelihood`: the negative expected divergence.
    Ned,
    /// A scrambled Sobol sequence, with no model.
    Sobol,
    /// Independent random settings, with no model.
    Random,
}
