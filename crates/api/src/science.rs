use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::Value;

/// Marks a parameter that trades accuracy for cost, such as a mesh size or a level of theory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Fidelity {
    /// The value at which results count. Other values only help to find them.
    pub target: Value,
}

/// What one experiment costs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = r#"expected an expression such as "n * grid", or a table such as {"coarse": 1, "fine": 20}"#
)]
pub enum Cost {
    Expression(String),
    Table(IndexMap<String, f64>),
}

/// What is believed about a parameter before any result, cut off at its bounds and the constraints.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Prior {
    #[serde(rename = "type")]
    pub kind: PriorType,
    /// For `normal`: the mean. For `log_normal`: the mean of the natural logarithm.
    pub mean: Option<f64>,
    /// For `normal`: the standard deviation. For `log_normal`: that of the natural logarithm.
    pub sd: Option<f64>,
    /// For `weights`: one number for each of the parameter's `values`.
    pub weights: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PriorType {
    #[default]
    Uniform,
    LogUniform,
    Normal,
    LogNormal,
    Weights,
}
