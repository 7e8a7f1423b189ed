use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{DivergenceOptions, Graph, NetworkFamily, Samples, Value};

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
    /// A graph for each category, so that those with similar graphs inform each other.
    #[schema(value_type = Option<IndexMap<String, Graph>>)]
    pub graphs: Option<Arc<IndexMap<String, Graph>>>,
    /// With `graphs`: how unlike two labels are, as in `{"gcn": {"sage": 0.3}}`. Default 1; at 2 they never match.
    #[schema(value_type = Option<Object>)]
    pub label_costs: Option<IndexMap<String, IndexMap<String, f64>>>,
    /// For each category, a list of numbers or of vectors, so that those with similar distributions inform
    /// each other.
    #[schema(value_type = Option<Object>)]
    pub samples: Option<Arc<IndexMap<String, Samples>>>,
    pub divergence: Option<DivergenceOptions>,
    pub family: Option<NetworkFamily>,
    /// The kinds of hidden layer that an `architecture` may use. By default all of its `family`.
    pub labels: Option<Vec<String>>,
    /// An `architecture`'s last layer: `linear` (the default for `mlp`) or `softmax` (for `cnn`).
    pub decision: Option<String>,
    /// An `architecture`'s fewest hidden layers. Default 1.
    pub min_layers: Option<usize>,
    /// An `architecture`'s most hidden layers. Default 60.
    pub max_layers: Option<usize>,
    /// An `architecture`'s most edges. Default 200.
    pub max_edges: Option<usize>,
    /// The most parents of a layer of an `architecture`. Default 5.
    pub max_in_degree: Option<usize>,
    /// The fewest units or channels of a layer of an `architecture`. Default 8.
    pub min_units: Option<usize>,
    /// The most units or channels of a layer of an `architecture`. Default 1024.
    pub max_units: Option<usize>,
    /// How often pooling and strides may halve the image in a `cnn`. Default 5.
    pub max_halvings: Option<usize>,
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
    /// A neural network, as a graph of `nodes` and `edges`.
    Architecture,
}
