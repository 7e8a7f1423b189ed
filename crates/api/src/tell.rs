use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Metadata, Numbers, Params, Samples, Trial, TrialState};

/// The result of one experiment.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TellRequest {
    /// The `id` that the ask gave. Leave it out for an experiment that was never asked for.
    pub trial: Option<i64>,
    /// What was really run, merged over the suggestion.
    #[schema(value_type = Option<IndexMap<String, crate::Value>>)]
    pub params: Option<Params>,
    /// For each outcome, a number or a list of replicates; for one with `samples`, a list of numbers or of vectors.
    #[schema(value_type = Option<IndexMap<String, crate::Value>>)]
    pub outcomes: Option<IndexMap<String, Measurement>>,
    #[schema(value_type = Option<IndexMap<String, f64>>)]
    pub std_errors: Option<Numbers>,
    pub cost: Option<f64>,
    pub state: Option<TrialState>,
    pub note: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Metadata>,
}

/// A number, a list of replicates, or samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
// It has no schema, because openapi-generator turns such a choice into Java that does not compile.
#[serde(untagged, expecting = "expected a number or a list of numbers or of vectors")]
pub enum Measurement {
    Single(f64),
    Replicates(Vec<f64>),
    Vectors(Vec<Vec<f64>>),
}

impl Measurement {
    /// The list, for an outcome that takes it as samples.
    pub fn samples(&self) -> Option<Samples> {
        match self {
            Self::Single(_) => None,
            Self::Replicates(numbers) => Some(Samples::Numbers(numbers.clone())),
            Self::Vectors(vectors) => Some(Samples::Vectors(vectors.clone())),
        }
    }
}

/// Many results, stored all or not at all.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ResultsRequest {
    pub results: Vec<TellRequest>,
    /// Check the results and store nothing.
    pub dry_run: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ResultsResponse {
    /// The trial of each result, in order.
    pub trials: Vec<Trial>,
    /// How many of them are new.
    pub added: usize,
    /// How many were there before and have changed. The rest were already known.
    pub updated: usize,
    pub warnings: Vec<String>,
    pub dry_run: bool,
}
