use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Params, Value};

/// What the log likelihoods so far say about the parameters. Without enough results it is the prior.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Posterior {
    /// Equally weighted draws.
    #[schema(value_type = Vec<IndexMap<String, Value>>)]
    pub samples: Vec<Params>,
    /// By parameter name.
    pub marginals: IndexMap<String, Marginal>,
    /// The log of the likelihood's mean under the priors, in nats.
    pub log_evidence: Option<f64>,
    /// The uncertainty of `log_evidence`, from the model and from sampling.
    pub log_evidence_sd: Option<f64>,
    /// The divergence from the true posterior that the model expects, in nats.
    pub expected_divergence: Option<f64>,
    /// More evaluations are unlikely to change the posterior.
    pub converged: bool,
    /// Why it has converged, or has not.
    pub reason: String,
}

/// The posterior of one parameter. Only numbers have a mean, a median and intervals.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Marginal {
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    pub median: Option<f64>,
    /// The lower end of the 95% credible interval.
    pub low: Option<f64>,
    /// The upper end of the 95% credible interval.
    pub high: Option<f64>,
    /// The central credible intervals that hold 68%, 95% and 99%.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub intervals: Vec<CredibleInterval>,
    /// The choices, or the centres of a histogram's bins.
    pub values: Vec<Value>,
    /// The probability of each of `values`. They sum to the chance that the parameter is active.
    pub probabilities: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CredibleInterval {
    /// The probability between `low` and `high`.
    pub level: f64,
    pub low: f64,
    pub high: f64,
}

/// Where an outcome exceeds its threshold.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ThresholdRegion {
    pub outcome: String,
    /// The threshold.
    pub value: f64,
    /// The probability that the outcome exceeds `value` under the parameters' priors. It and its
    /// uncertainty are left out until two results differ.
    pub probability: Option<f64>,
    /// The uncertainty of `probability`, from the model and from sampling.
    pub sd: Option<f64>,
    /// The lower end of the 95% interval of `probability`.
    pub low: Option<f64>,
    /// The upper end of the 95% interval of `probability`.
    pub high: Option<f64>,
    /// Draws from the priors, given that the outcome exceeds `value`.
    #[schema(value_type = Vec<IndexMap<String, Value>>)]
    pub samples: Vec<Params>,
    pub reason: String,
}
