//! Fits, shared between replicas. To the store each is an opaque document under a key.

use sqlx::{Any, Executor};

use crate::{Result, Store};

/// A study keeps one fit in each slot, so fits never pile up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FitSlot {
    /// The one that the last ask used.
    Used,
    /// The one that an ask would need now.
    Now,
    /// The one that asks will need after the next checkpoint.
    Next,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredFit {
    /// The version of the definition that it was made for.
    pub version: u64,
    pub key: u64,
    pub document: String,
}

impl Store {
    pub async fn fit(&self, study: i64, version: u64, key: u64) -> Result<Option<String>> {
        let select =
            "SELECT document FROM fits WHERE study_id = $1 AND version = $2 AND fit_key = $3 LIMIT 1";
        let select = sqlx::query_scalar(select).bind(study).bind(version as i64).bind(key.cast_signed());
        Ok(select.fetch_optional(&self.readers).await?)
    }

    pub async fn share_fit(&self, study: i64, slot: FitSlot, fit: StoredFit) -> Result<()> {
        save(&self.writers, study, slot, fit).await
    }

    /// Names a study that changed since it was last claimed. No other replica gets it until it changes again.
    pub async fn claim_to_fit(&self) -> Result<Option<String>> {
        let claim = "UPDATE studies SET fitted_revision = revision WHERE fitted_revision < revision AND id =
            (SELECT id FROM studies WHERE fitted_revision < revision AND deleted_at IS NULL ORDER BY random() LIMIT 1)
            RETURNING name";
        Ok(sqlx::query_scalar(claim).fetch_all(&self.writers).await?.pop())
    }
}

pub(crate) async fn save(
    executor: impl Executor<'_, Database = Any>,
    study: i64,
    slot: FitSlot,
    fit: StoredFit,
) -> Result<()> {
    let slot = match slot {
        FitSlot::Used => "used",
        FitSlot::Now => "now",
        FitSlot::Next => "next",
    };
    sqlx::query(
        "INSERT INTO fits (study_id, slot, version, fit_key, document) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (study_id, slot) DO UPDATE
         SET version = excluded.version, fit_key = excluded.fit_key, document = excluded.document",
    )
    .bind(study)
    .bind(slot)
    .bind(fit.version as i64)
    .bind(fit.key.cast_signed())
    .bind(fit.document)
    .execute(executor)
    .await?;
    Ok(())
}
