use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Metadata, Numbers, TrialState};

/// A sign of life from a running trial.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HeartbeatRequest {
    /// How far the trial has come, such as an epoch or a cycle. Needed with `outcomes`.
    pub step: Option<f64>,
    /// Intermediate values at `step`.
    #[schema(value_type = Option<indexmap::IndexMap<String, f64>>)]
    pub outcomes: Option<Numbers>,
    /// A new length for the lease. By default it is renewed for as long as it was given.
    pub lease_seconds: Option<f64>,
    /// Merged by key into the trial's metadata.
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Metadata>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HeartbeatResponse {
    /// The trial is no longer wanted: somebody has ended it, or the study's early stopping gives it no chance.
    pub should_stop: bool,
    pub state: TrialState,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub lease_expires_at: Option<Timestamp>,
}
