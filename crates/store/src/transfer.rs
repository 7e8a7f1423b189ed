//! Storing a study that comes from another database.

use std::sync::Arc;

use asktell_api::{Event, EventType, Trial};
use jiff::Timestamp;
use sqlx::AnyConnection;

use crate::connect::Dialect;
use crate::studies::conclude;
use crate::{Created, Key, Result, Store, Version, events, ids, replies, trials};

/// Everything that is kept of a study.
pub struct WholeStudy {
    pub name: String,
    pub fingerprint: String,
    pub versions: Vec<Version>,
    pub paused: bool,
    pub revision: u64,
    pub created_at: Timestamp,
    /// Numbered from 1, with rising ids.
    pub trials: Vec<Trial>,
    /// Each names a trial that is in `trials`, or none.
    pub events: Vec<Event>,
}

impl Store {
    /// The digest of the definition that created the study.
    pub async fn fingerprint(&self, study: i64) -> Result<Option<String>> {
        let select = sqlx::query_scalar("SELECT fingerprint FROM studies WHERE id = $1").bind(study);
        Ok(select.fetch_optional(&self.readers).await?)
    }

    /// Trials keep their ids if this database has given none of them out. Otherwise they get ids above all
    /// their old ones, so that a late tell under an old id finds no trial rather than a wrong one.
    pub async fn import(
        &self,
        mut study: WholeStudy,
        actor: Option<&str>,
        key: Option<Key>,
    ) -> Result<Created> {
        let mut transaction = self.begin().await?;
        let insert =
            "INSERT INTO studies (name, fingerprint, version, revision, paused, created_at, updated_at)
            SELECT $1, $2, $3, $4, $5, $6, now FROM clock WHERE true ON CONFLICT DO NOTHING RETURNING id";
        let insert = sqlx::query_scalar(insert)
            .bind(&study.name)
            .bind(&study.fingerprint)
            .bind(study.versions.len() as i64)
            .bind(study.revision as i64 + 1)
            .bind(i64::from(study.paused))
            .bind(study.created_at.as_millisecond());
        let id = insert.fetch_all(&mut *transaction).await?.pop();
        if let Some(reply) = replies::find_by_name(&mut transaction, &study.name, key.as_ref()).await? {
            return Ok(Created::Replayed(reply));
        }
        let Some(id) = id else { return Ok(Created::NameTaken) };
        for (number, version) in (1..).zip(study.versions) {
            version.encode().await.insert(&mut transaction, id, number).await?;
        }
        claim_ids(&mut transaction, self.dialect, &mut study.trials).await?;
        for logged in study.events.iter_mut().filter_map(|event| event.trial.as_mut()) {
            logged.id = study.trials[logged.number as usize - 1].id;
        }
        let stored = trials::batches(study.trials.into_iter().map(Arc::new).collect());
        stored.execute(&mut transaction, trials::UPDATE, id).await?;
        events::batches(study.events).execute(&mut transaction, events::INSERT, id).await?;
        Ok(Created::New(conclude(transaction, id, EventType::Restored, actor, key).await?))
    }
}

async fn claim_ids(connection: &mut AnyConnection, dialect: Dialect, trials: &mut [Trial]) -> Result<()> {
    let Some((first, mut last)) = trials.first().zip(trials.last()).map(|(first, last)| (first.id, last.id))
    else {
        return Ok(());
    };
    let next = ids::next(connection, dialect).await?;
    if first < next {
        for (id, trial) in (next.max(last + 1)..).zip(trials) {
            (trial.id, last) = (id, id);
        }
    }
    ids::spend(connection, dialect, last).await
}
