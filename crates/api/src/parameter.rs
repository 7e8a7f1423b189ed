use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::Value;

/// Something that an experiment can vary. One flat schema serves every type.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ParameterType,
    /// The lowest value of a `float` or an `int`.
    pub min: Option<f64>,
    /// The highest value of a `float` or an `int`.
    pub max: Option<f64>,
    /// Suggest only `min`, `min + step`, and so on.
    pub step: Option<f64>,
    /// Search on a logarithmic scale. Needs `min` above zero.
    pub log: Option<bool>,
    /// The choices of an `ordinal` or a `categorical`.
    pub values: Option<Vec<Value>>,
    /// Numbers that describe each category, so that similar ones inform each other.
    pub descriptors: Option<IndexMap<String, Vec<f64>>>,
    /// The parameter exists only while each named parameter has one of the listed values.
    pub when: Option<IndexMap<String, Vec<Value>>>,
    /// Measured, never chosen: an ask gives it in `fixed`, or the latest reading is used.
    pub context: Option<bool>,
    /// This category tells related tasks apart. The study's `fixed` names the one to optimize, and the results
    /// of the others speed it up.
    pub task: Option<bool>,
    /// Makes it a fidelity: the service chooses cheaper values where they help, and results count at `target`.
    pub fidelity: Option<crate::Fidelity>,
    /// For the goals `log_likelihood`, `threshold` and `learn`. By default it is uniform, in the logarithm if
    /// the parameter has `log`.
    pub prior: Option<crate::Prior>,
    pub unit: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ParameterType {
    #[default]
    Float,
    Int,
    /// One of a list whose order matters.
    Ordinal,
    /// One of a list with no order.
    Categorical,
}
