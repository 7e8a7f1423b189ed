use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::Value;

/// Draws from a distribution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
// It has no schema, for the same reason as `Measurement`.
#[serde(untagged, expecting = "expected a list of numbers, or a list of lists of numbers")]
pub enum Samples {
    Numbers(Vec<f64>),
    Vectors(Vec<Vec<f64>>),
}

impl Samples {
    pub fn points(&self) -> Vec<&[f64]> {
        match self {
            Self::Numbers(numbers) => numbers.chunks(1).collect(),
            Self::Vectors(vectors) => vectors.iter().map(Vec::as_slice).collect(),
        }
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Numbers(numbers) => 8 * numbers.len(),
            Self::Vectors(vectors) => vectors.iter().map(|vector| 40 + 8 * vector.len()).sum(),
        }
    }
}

/// How two sets of samples are compared.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DivergenceOptions {
    #[serde(rename = "type")]
    pub kind: Option<DivergenceType>,
    /// Densities are judged by the distance to the `k`-th nearest sample. Default 5.
    pub k: Option<usize>,
    /// The order of `renyi`. Default 0.9.
    pub alpha: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DivergenceType {
    #[default]
    Renyi,
    /// Kullback-Leibler.
    Kl,
    /// The squared Hellinger distance, from 0 to 1.
    Hellinger,
    /// The squared L2 distance between the densities.
    L2,
}

/// How unlike the others one category's samples are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AnomalousSet {
    pub parameter: String,
    pub value: Value,
    /// The mean divergence from the five most similar sets.
    pub score: f64,
    /// The median of that score over the parameter's sets.
    pub usual_score: f64,
}
