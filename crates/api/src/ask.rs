use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Params, Trial};

/// A request for experiments to run.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AskRequest {
    /// How many trials to hand out; 1 by default.
    pub count: Option<usize>,
    /// Who will run them. A worker that asks again first gets its running trials back.
    pub worker: Option<String>,
    /// The trials expire after this long without a heartbeat. By default they never do.
    pub lease_seconds: Option<f64>,
    /// Values imposed on these trials.
    #[schema(value_type = Option<indexmap::IndexMap<String, crate::Value>>)]
    pub fixed: Option<Params>,
    /// Parameters whose values are chosen once for the whole batch.
    pub shared: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AskResponse {
    pub trials: Vec<Trial>,
    pub status: AskStatus,
}

/// Why an ask gave fewer trials than were asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AskStatus {
    /// It did not.
    Ok,
    /// Nothing is left for now, but trials are pending, and one that fails frees its settings.
    Waiting,
    /// Every possible setting has been tried.
    Exhausted,
    /// `max_trials` or `max_cost` is reached.
    BudgetSpent,
    Paused,
}
