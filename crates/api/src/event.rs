use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::Trial;

/// One change to a study. Events are never altered.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    /// Unique in the study, and rising in the order of commits.
    pub revision: u64,
    #[serde(rename = "type")]
    pub kind: EventType,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// The name of the token that made the change.
    pub actor: Option<String>,
    /// Why a correction was made.
    pub reason: Option<String>,
    /// The version of the definition after the change.
    pub version: u64,
    /// The trial after the change. Only a `progressed` event has `progress`, and only the step it adds.
    pub trial: Option<Trial>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventType {
    #[default]
    Created,
    Edited,
    Paused,
    Unpaused,
    Deleted,
    Restored,
    Asked,
    Progressed,
    Told,
    Corrected,
    Expired,
}

/// Events, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EventPage {
    pub events: Vec<Event>,
    /// Pass this as `after` to get what follows.
    pub next: u64,
}

/// Everything that happened to one trial, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TrialHistory {
    pub events: Vec<Event>,
}
