use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Measurement, Metadata, Numbers, Params, TrialState};

/// Replaces what was told about a trial. The earlier values stay in its history.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Correction {
    /// Merged over the trial's settings.
    #[schema(value_type = Option<IndexMap<String, crate::Value>>)]
    pub params: Option<Params>,
    /// Each replaces the outcome of that name, with its replicates and standard error.
    /// For each outcome, a number or a list of replicates.
    #[schema(value_type = Option<IndexMap<String, crate::Value>>)]
    pub outcomes: Option<IndexMap<String, Measurement>>,
    #[schema(value_type = Option<IndexMap<String, f64>>)]
    pub std_errors: Option<Numbers>,
    /// Outcomes to withdraw, as if they had not been measured yet.
    pub remove_outcomes: Option<Vec<String>>,
    pub cost: Option<f64>,
    pub state: Option<TrialState>,
    /// Keep the trial out of the model and the recommendation, or let it back in.
    pub excluded: Option<bool>,
    pub note: Option<String>,
    /// Merged by key into the trial's metadata.
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Metadata>,
    /// Why, for the history.
    pub reason: Option<String>,
}
