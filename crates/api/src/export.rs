use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Event, StudyDefinition, StudyView, Trial};

/// A whole study at one revision, from which any server can recreate it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StudyExport {
    /// `asktell-study/1`.
    pub format: String,
    /// The definition as it was created, then after each edit.
    pub versions: Vec<StudyDefinition>,
    /// Identifies the request that created the study, so that workers can still repeat it.
    pub fingerprint: String,
    pub paused: bool,
    pub revision: u64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    pub trials: Vec<Trial>,
    /// Every change, with the values that corrections replaced.
    pub events: Vec<Event>,
}

impl StudyExport {
    pub const FORMAT: &str = "asktell-study/1";
}

/// A study that was recreated from its export.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ImportResponse {
    pub study: StudyView,
    pub warnings: Vec<String>,
}

/// A study whose candidates were replaced by the rows of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CandidatesResponse {
    pub study: StudyView,
    /// Running trials that are not among the new candidates. Their results are still taken.
    pub ruled_out: Vec<Trial>,
    pub warnings: Vec<String>,
}
