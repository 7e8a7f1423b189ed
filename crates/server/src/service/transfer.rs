//! A whole study out of this server, and into it.

use asktell_api::{FieldProblem, ImportResponse, StudyExport, Trial};
use asktell_store::{Created, Key, Version, WholeStudy};

use super::state::Plan;
use super::studies::{NEW_STUDIES, check_name};
use super::{Caller, Service, TrialFilter, replay};
use crate::deadline::{LONG_SILENCE, answered, answered_within};
use crate::error::{Error, Result};
use crate::pool::{Urgency, blocking};
use crate::transition::{check_lease, check_metadata};

/// Leaves room for all later ids and revisions to stay exact in clients whose numbers are floats.
const LARGEST_COUNTER: u64 = 1 << 48;

impl Service {
    pub(crate) async fn export(&self, name: &str) -> Result<StudyExport> {
        let state = self.open(name).await?.state().await;
        let (head, trials) = (state.head.clone(), state.trials.clone());
        drop(state);
        // Versions and events never change, so those up to the head are a snapshot without a transaction.
        let mut versions = Vec::new();
        let purged = || Error::NoStudy(name.to_owned());
        for number in 1..=head.version {
            versions
                .push(answered(self.store.version(head.id, number)).await?.ok_or_else(purged)?.definition);
        }
        let mut events = answered(self.store.events(head.id, 0, head.revision as usize)).await?;
        events.retain(|event| event.revision <= head.revision);
        Ok(StudyExport {
            format: StudyExport::FORMAT.to_owned(),
            versions,
            fingerprint: answered(self.store.fingerprint(head.id)).await?.ok_or_else(purged)?,
            paused: head.paused,
            revision: head.revision,
            created_at: head.created_at,
            trials: blocking(move || trials.iter().map(|trial| Trial::clone(trial)).collect()).await?,
            events,
        })
    }

    /// Recreates an exported study under `name`, which need not be the one it had.
    pub(crate) async fn import_study(
        &self,
        name: &str,
        caller: &Caller,
        export: StudyExport,
    ) -> Result<ImportResponse> {
        check_name(name)?;
        let mut warnings = Vec::new();
        for source in
            export.versions.last().and_then(|latest| latest.learn_from.as_ref()).into_iter().flatten()
        {
            caller.grant.check_study(source)?;
            if answered(self.store.head(source)).await?.is_none() {
                warnings
                    .push(format!("the study learns from `{source}`, which is not here; import that too"));
            }
        }
        let key = caller.key("import", &(&export.fingerprint, export.created_at, export.revision));
        let (first_id, own_name) = (export.trials.first().map(|trial| trial.id), name.to_owned());
        let whole = self.pool.run(NEW_STUDIES, Urgency::Request, move || checked(export, own_name)).await??;
        let study = match answered_within(
            LONG_SILENCE,
            self.store.import(whole, caller.actor.as_deref(), key.clone()),
        )
        .await?
        {
            Created::New(view) => *view,
            Created::Replayed(reply) => replay(&reply, key.as_ref())?,
            Created::Same | Created::NameTaken => return Err(Error::NameTaken(name.to_owned())),
        };
        tracing::info!(study = name, "imported a study");
        let first = self.trials(name, TrialFilter { after: 0, state: None, limit: 1 }).await?.trials.pop();
        if first_id.zip(first).is_some_and(|(old, trial)| old != trial.id) {
            let warning = "the trials keep their numbers but have new ids, as this server had given out the old \
                ones; a running trial must be told under its new id";
            warnings.push(warning.to_owned());
        }
        Ok(ImportResponse { study, warnings })
    }
}

fn checked(export: StudyExport, name: String) -> Result<WholeStudy> {
    check_order(&export)?;
    let StudyExport { mut fingerprint, paused, revision, created_at, trials, events, .. } = export;
    let mut versions = Vec::<Version>::new();
    for mut definition in export.versions {
        let renamed = std::mem::replace(&mut definition.name, name.clone()) != name;
        if renamed && versions.is_empty() {
            fingerprint = Key::fingerprint(&definition);
        }
        versions.push(match versions.last() {
            Some(earlier) => earlier.followed_by(definition),
            None => Version { definition, former_outcomes: Vec::new() },
        });
    }
    let latest = versions.last().ok_or_else(|| altered("versions", "is empty"))?;
    Plan::new(latest.clone()).map_err(|mut error| {
        let place = format!("versions[{}]", versions.len() - 1);
        error.fields().into_iter().flatten().for_each(|problem| *problem = problem.clone().under(&place));
        error
    })?;
    Ok(WholeStudy { name, fingerprint, versions, paused, revision, created_at, trials, events })
}

/// What the store and the cache take for granted of their own data.
fn check_order(export: &StudyExport) -> Result<()> {
    if export.format != StudyExport::FORMAT {
        return Err(Error::invalid("format", format!("this server reads only `{}`", StudyExport::FORMAT)));
    }
    if export.revision > LARGEST_COUNTER {
        return Err(altered("revision", "is too large"));
    }
    if !export.fingerprint.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(altered("fingerprint", "is not a digest"));
    }
    let mut last_id = 0;
    for (index, trial) in export.trials.iter().enumerate() {
        let in_order = trial.number == index as u64 + 1
            && (last_id + 1..=LARGEST_COUNTER as i64).contains(&trial.id)
            && (1..=export.revision).contains(&trial.revision);
        if !in_order || check_lease(trial.lease_seconds).is_err() {
            return Err(altered(
                &format!("trials[{index}]"),
                "has an impossible number, id, revision or lease",
            ));
        }
        last_id = trial.id;
    }
    let trials = export.trials.iter().chain(export.events.iter().filter_map(|event| event.trial.as_ref()));
    let of_versions = export.versions.iter().map(|definition| definition.metadata.as_ref());
    trials.map(|trial| trial.metadata.as_ref()).chain(of_versions).try_for_each(check_metadata)?;
    let mut last_revision = 0;
    for (index, event) in export.events.iter().enumerate() {
        let is_known = |trial: &Trial| (1..=export.trials.len() as u64).contains(&trial.number);
        if !((last_revision + 1..=export.revision).contains(&event.revision)
            && event.trial.iter().all(is_known))
        {
            return Err(altered(
                &format!("events[{index}]"),
                "is out of order, or about a trial that is missing",
            ));
        }
        last_revision = event.revision;
    }
    Ok(())
}

fn altered(path: &str, fault: &str) -> Error {
    FieldProblem::new(
        path,
        format!("{fault}; import the export as it was written, and edit the study afterwards"),
    )
    .into()
}
