use asktell_api::StudyDefinition;
use sqlx::AnyConnection;

use crate::rows::{crunch, decode, encode};
use crate::{Result, Store};

/// A definition, as it stood between two edits.
#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    pub definition: StudyDefinition,
    /// Outcomes that earlier versions had. A trial from those days may still report them.
    pub former_outcomes: Vec<String>,
}

/// A version as columns, made before any lock is taken.
pub(crate) struct EncodedVersion {
    definition: String,
    former_outcomes: String,
    candidate_count: Option<i64>,
    candidates: Option<String>,
}

impl Version {
    /// The version that an edit to `definition` makes.
    pub fn followed_by(&self, definition: StudyDefinition) -> Self {
        let earlier =
            self.definition.outcomes.iter().map(|outcome| &outcome.name).chain(&self.former_outcomes);
        let former = earlier.filter(|name| definition.outcomes.iter().all(|outcome| outcome.name != **name));
        Self { former_outcomes: former.cloned().collect(), definition }
    }

    pub(crate) async fn encode(mut self) -> EncodedVersion {
        let candidates = self.definition.candidates.take();
        crunch(candidates.as_ref().map_or(0, Vec::len), move || EncodedVersion {
            definition: encode(&self.definition),
            former_outcomes: encode(&self.former_outcomes),
            candidate_count: candidates.as_ref().map(|rows| rows.len() as i64),
            candidates: candidates.as_ref().map(encode),
        })
        .await
    }
}

impl EncodedVersion {
    pub(crate) async fn insert(self, connection: &mut AnyConnection, study: i64, version: u64) -> Result<()> {
        sqlx::query(
            "INSERT INTO versions (study_id, version, definition, former_outcomes, candidate_count, candidates)
             VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(study)
        .bind(version as i64)
        .bind(self.definition)
        .bind(self.former_outcomes)
        .bind(self.candidate_count)
        .bind(self.candidates)
        .execute(connection)
        .await?;
        Ok(())
    }
}

impl Store {
    pub async fn version(&self, study: i64, version: u64) -> Result<Option<Version>> {
        let select = "SELECT definition, former_outcomes, candidate_count, candidates FROM versions
            WHERE study_id = $1 AND version = $2";
        let row: Option<(String, String, Option<i64>, Option<String>)> =
            sqlx::query_as(select).bind(study).bind(version as i64).fetch_optional(&self.readers).await?;
        let Some((definition, former_outcomes, count, candidates)) = row else { return Ok(None) };
        crunch(count.unwrap_or(0) as usize, move || {
            let candidates = candidates.as_deref().map(decode).transpose()?;
            let definition = StudyDefinition { candidates, ..decode(&definition)? };
            Ok(Some(Version { definition, former_outcomes: decode(&former_outcomes)? }))
        })
        .await
    }
}
