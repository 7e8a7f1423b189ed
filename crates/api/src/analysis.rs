use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Params, Trial};

/// Predictions by outcome name.
pub type Predictions = IndexMap<String, Prediction>;

/// The model's belief about an outcome's noise-free value, in the user's units.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Prediction {
    pub mean: f64,
    pub sd: f64,
    /// The lower end of the 95% interval.
    pub low: f64,
    /// The upper end of the 95% interval.
    pub high: f64,
    /// For the goal `threshold`: the chance that the outcome exceeds its `value`.
    pub probability: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PredictRequest {
    #[schema(value_type = Vec<IndexMap<String, crate::Value>>)]
    /// A point may leave out context, for the latest reading, and what the study fixes.
    pub points: Vec<Params>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PredictResponse {
    /// One entry per point. An outcome with no results yet is left out.
    #[schema(value_type = Vec<IndexMap<String, Prediction>>)]
    pub predictions: Vec<Predictions>,
    /// For each point, the chance that it works and meets every outcome's limits. Left out until a limited
    /// outcome has been measured or a trial has been infeasible.
    pub feasible: Option<Vec<f64>>,
}

/// The recommendation.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Best {
    /// The recommended measured trials: one, the Pareto front, or none.
    pub trials: Vec<Trial>,
    /// The model's optimum, which may not have been run.
    pub predicted: Option<Optimum>,
    /// With several objectives: the volume between the whole front and `reference`, in the objectives' units.
    pub hypervolume: Option<f64>,
    /// The reference point of `hypervolume`, by outcome. Set each outcome's `reference` to hold it fixed.
    pub reference: Option<IndexMap<String, f64>>,
    /// How the trials were chosen, or why there are none.
    pub reason: String,
}

/// The settings that the model expects to be best.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Optimum {
    #[schema(value_type = IndexMap<String, crate::Value>)]
    pub params: Params,
    #[schema(value_type = IndexMap<String, Prediction>)]
    pub outcomes: Predictions,
}
