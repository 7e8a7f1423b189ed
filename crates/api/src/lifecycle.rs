use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::openapi::RefOr;
use utoipa::openapi::schema::{AdditionalProperties, Object, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::{FieldProblem, Params, StudyDefinition, Trial, TrialState, from_value};

/// A study as it stands.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StudyView {
    /// Never reused, unlike the name.
    pub id: i64,
    pub name: String,
    /// The current definition. Its `candidates` are left out unless they were asked for.
    pub definition: StudyDefinition,
    /// How many rows `candidates` has.
    pub candidate_count: Option<u64>,
    /// A paused study hands out no new trials, and still takes results.
    pub paused: bool,
    /// Counts the edits of the definition, from 1.
    pub version: u64,
    /// Rises with every change. Pass it to `/events` as `after`.
    pub revision: u64,
    pub trial_count: u64,
    /// How many trials are in each state. States with none are left out.
    #[schema(value_type = std::collections::HashMap<String, u64>)]
    pub states: IndexMap<TrialState, u64>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub deleted_at: Option<Timestamp>,
}

/// One page of studies, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StudyPage {
    pub studies: Vec<StudyView>,
    /// Pass this as `after` to get the next page; null on the last one.
    pub next: Option<i64>,
}

/// Changes to a study. Any field of its definition may be given, and replaces the old one whole.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StudyPatch {
    #[serde(flatten)]
    pub controls: PatchControls,
    #[serde(flatten)]
    pub definition: serde_json::Map<String, serde_json::Value>,
}

/// The fields of a patch that are not fields of the definition.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PatchControls {
    /// Stop or resume handing out trials.
    pub paused: Option<bool>,
    /// The value that each new parameter had in the trials so far.
    #[schema(value_type = Option<IndexMap<String, crate::Value>>)]
    pub past_values: Option<Params>,
    /// Fields of the definition to remove, such as `max_trials`.
    pub unset: Option<Vec<String>>,
    /// Refuse the patch unless the definition is still at this version.
    pub if_version: Option<u64>,
}

impl StudyPatch {
    /// Splits a request into its controls and the fields of the definition, which are checked when applied.
    pub fn from_fields(fields: serde_json::Map<String, serde_json::Value>) -> Result<Self, FieldProblem> {
        let (controls, known) = (field_names::<PatchControls>(), field_names::<Self>());
        if let Some(name) = fields.keys().find(|name| !known.contains(name)) {
            return Err(FieldProblem::unknown(name, "field", name, known.iter().map(String::as_str)));
        }
        let (controls, definition): (serde_json::Map<_, _>, _) =
            fields.into_iter().partition(|(name, _)| controls.contains(name));
        Ok(Self { controls: from_value(controls.into())?, definition })
    }

    pub fn definition_fields() -> Vec<String> {
        field_names::<StudyDefinition>()
    }
}

fn object_schema<T: PartialSchema>() -> Object {
    let RefOr::T(Schema::Object(object)) = T::schema() else { unreachable!("structs have object schemas") };
    object
}

fn field_names<T: PartialSchema>() -> Vec<String> {
    object_schema::<T>().properties.into_keys().collect()
}

// Built from the definition's schema, so that the two cannot drift apart.
impl PartialSchema for StudyPatch {
    fn schema() -> RefOr<Schema> {
        let (mut patch, controls) = (object_schema::<StudyDefinition>(), object_schema::<PatchControls>());
        patch.description = Some("Changes to a study. A given field replaces the old one whole.".to_owned());
        patch.required.clear();
        patch.properties.extend(controls.properties);
        patch.additional_properties = Some(Box::new(AdditionalProperties::FreeForm(false)));
        patch.into()
    }
}

impl ToSchema for StudyPatch {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PatchResponse {
    pub study: StudyView,
    /// Running trials that the new definition would not suggest. Their results are still taken.
    pub ruled_out: Vec<Trial>,
}

/// Which deleted study to bring back.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreRequest {
    /// By default, the one with this name that was deleted last.
    pub id: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PurgeResponse {
    /// How many deleted studies were destroyed.
    pub purged: u64,
}
