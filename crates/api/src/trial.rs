use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Metadata, Numbers, Params, Predictions, Value};

/// One experiment.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trial {
    /// Unique across the service, and never reused.
    pub id: i64,
    /// The trial's place in its study, from 1.
    pub number: u64,
    pub state: TrialState,
    /// The settings that were really run, which are the suggested ones unless a tell said otherwise.
    #[schema(value_type = indexmap::IndexMap<String, Value>)]
    pub params: Params,
    /// The suggested settings, where they differ from `params`.
    #[schema(value_type = Option<indexmap::IndexMap<String, Value>>)]
    pub suggested: Option<Params>,
    /// The `_id` of the row of `candidates` that was suggested.
    pub candidate: Option<Value>,
    /// Measured values; for replicates, their mean.
    #[serde(default)]
    #[schema(value_type = indexmap::IndexMap<String, f64>)]
    pub outcomes: Numbers,
    /// The standard error of each value in `outcomes`, as told or as estimated from replicates.
    #[serde(default, skip_serializing_if = "Numbers::is_empty")]
    #[schema(value_type = indexmap::IndexMap<String, f64>)]
    pub std_errors: Numbers,
    /// The single measurements behind each outcome that was told as a list.
    #[serde(default, skip_serializing_if = "indexmap::IndexMap::is_empty")]
    pub replicates: indexmap::IndexMap<String, Vec<f64>>,
    /// What was told for each outcome that has reference `samples`. Its value in `outcomes` is the divergence.
    #[serde(default, skip_serializing_if = "indexmap::IndexMap::is_empty")]
    #[schema(value_type = Object)]
    pub samples: indexmap::IndexMap<String, std::sync::Arc<crate::Samples>>,
    /// Intermediate outcomes from heartbeats, by step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub progress: Vec<Progress>,
    pub cost: Option<f64>,
    /// An excluded trial is kept, but neither trains the model nor is recommended.
    #[serde(default)]
    pub excluded: bool,
    /// What the model expected when it suggested the trial.
    #[schema(value_type = Option<indexmap::IndexMap<String, crate::Prediction>>)]
    pub predicted: Option<Predictions>,
    /// Why these settings were suggested.
    pub reason: Option<String>,
    pub worker: Option<String>,
    /// Set in the reply to an ask that hands a worker its own running trial again.
    pub resumed: Option<bool>,
    pub note: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Metadata>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The study's revision at the trial's latest change.
    pub revision: u64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub lease_expires_at: Option<Timestamp>,
    /// How long each heartbeat renews the lease for.
    pub lease_seconds: Option<f64>,
}

/// Outcomes measured partway through a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    pub step: f64,
    #[schema(value_type = indexmap::IndexMap<String, f64>)]
    pub outcomes: Numbers,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TrialState {
    /// Handed out.
    #[default]
    Running,
    /// Some outcomes are in and the worker is free; the rest come later.
    Measuring,
    Completed,
    /// The equipment failed, which says nothing about the settings.
    Failed,
    /// These settings cannot work. The search learns to avoid the region.
    Infeasible,
    /// Cut short.
    Stopped,
    /// Never run.
    Cancelled,
    /// Its lease ran out.
    Expired,
}

impl std::fmt::Display for TrialState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl TrialState {
    /// Results are still expected.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Running | Self::Measuring)
    }

    /// The settings have been tried, so they are not suggested again.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Completed | Self::Infeasible | Self::Stopped)
    }
}

/// One page of a study's trials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TrialPage {
    pub trials: Vec<Trial>,
    /// Pass this as `after` to get the next page; null on the last one.
    pub next: Option<i64>,
}
