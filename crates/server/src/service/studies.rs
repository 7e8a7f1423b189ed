//! Creating, reading, deleting and restoring studies.

use std::sync::Arc;

use asktell_api::{FieldProblem, StudyDefinition, StudyPage, StudyView};
use asktell_store::{Created, Key, Listing, Moved, Version};

use super::state::{Plan, State};
use super::{Caller, Service, replay};
use crate::deadline::{LONG_SILENCE, answered, answered_within};
use crate::error::{Error, Result};
use crate::pool::Urgency;

const LONGEST_NAME: usize = 100;
const MOST_SOURCES: usize = 16;
/// Where checks of new definitions queue on the pool. No study has this id.
pub(super) const NEW_STUDIES: i64 = 0;

impl Service {
    /// Also says whether this request created it.
    pub(crate) async fn create(
        &self,
        caller: &Caller,
        mut definition: StudyDefinition,
    ) -> Result<(StudyView, bool)> {
        let name = definition.name.clone();
        caller.grant.check_study(&name)?;
        check_name(&name)?;
        // Creating it again must not depend on what has become of its sources.
        if answered(self.store.head(&name)).await?.is_none() {
            self.check_sources(caller, &definition).await?;
        }
        let check = move || {
            let fingerprint = Key::fingerprint(&definition);
            // Small enough for clients whose numbers are all floats.
            definition.seed.get_or_insert_with(|| rand::random::<u32>().into());
            let version = Version { definition, former_outcomes: Vec::new() };
            Plan::new(version.clone()).map(|plan| (plan, version, fingerprint))
        };
        let (plan, version, fingerprint) = self.pool.run(NEW_STUDIES, Urgency::Request, check).await??;
        let key = caller.key("create", &fingerprint);
        match answered(self.store.create(version, &fingerprint, caller.actor.as_deref(), key.clone())).await?
        {
            Created::New(view) => {
                tracing::info!(study = name, "created a study");
                self.keep_plan(&view, plan).await;
                Ok((*view, true))
            }
            Created::Same => Ok((self.study(&name).await?, false)),
            Created::Replayed(reply) => Ok((replay(&reply, key.as_ref())?, true)),
            Created::NameTaken => Err(Error::NameTaken(name)),
        }
    }

    /// Spares the first request from reading and checking the definition again.
    async fn keep_plan(&self, view: &StudyView, plan: Plan) {
        let Ok(head) = self.head(&view.name).await else { return };
        if (head.id, head.revision) == (view.id, view.revision) {
            let live = self.cache.entry(&view.name, view.id);
            let mut slot = live.state.lock().await;
            self.cache.resize(
                &live,
                slot.get_or_insert_with(|| State::new(head, Arc::new(plan), Vec::new())).bytes(),
            );
        }
    }

    pub(super) async fn check_sources(&self, caller: &Caller, definition: &StudyDefinition) -> Result<()> {
        let names = definition.learn_from.as_deref().unwrap_or_default();
        if names.len() > MOST_SOURCES {
            return Err(Error::invalid("learn_from", format!("name at most {MOST_SOURCES} studies")));
        }
        let mut problems = Vec::new();
        for (index, name) in names.iter().enumerate() {
            caller.grant.check_study(name)?;
            let message = if *name == definition.name || names[..index].contains(name) {
                format!("`{name}` is already learned from; leave it out")
            } else if answered(self.store.head(name)).await?.is_none() {
                format!("there is no study named `{name}`; create it first, or leave it out")
            } else {
                continue;
            };
            problems.push(FieldProblem::new(format!("learn_from[{index}]"), message));
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
    }

    /// The definition in it has no candidates.
    pub(crate) async fn study(&self, name: &str) -> Result<StudyView> {
        let state = self.open(name).await?.state().await;
        Ok(state.plan.view(&state.head, &state.counts))
    }

    /// The definition of the viewed version, whole.
    pub(crate) async fn version(&self, view: &StudyView) -> Result<Version> {
        answered(self.store.version(view.id, view.version))
            .await?
            .ok_or_else(|| Error::NoStudy(view.name.clone()))
    }

    /// Only those that the caller may see.
    pub(crate) async fn studies(&self, caller: &Caller, listing: Listing) -> Result<StudyPage> {
        let one_more = Listing { limit: listing.limit + 1, ..listing };
        let mut studies = answered(self.store.list(one_more, caller.grant.studies())).await?;
        let more = studies.split_off(listing.limit.min(studies.len()));
        let next = more.first().and(studies.last()).map(|last| last.id);
        Ok(StudyPage { studies, next })
    }

    pub(crate) async fn delete(&self, name: &str, caller: &Caller) -> Result<StudyView> {
        let key = caller.key("delete", &());
        let moved = answered(self.store.delete(name, caller.actor.as_deref(), key.clone())).await?;
        self.cache.forget(name);
        conclude(moved, name, key, "deleted", Error::NoStudy)
    }

    pub(crate) async fn restore(&self, name: &str, caller: &Caller, id: Option<i64>) -> Result<StudyView> {
        let key = caller.key("restore", &id);
        let moved = answered(self.store.restore(name, id, caller.actor.as_deref(), key.clone())).await?;
        conclude(moved, name, key, "restored", Error::NoDeletedStudy)
    }

    pub(crate) async fn purge(&self, name: &str, caller: &Caller) -> Result<u64> {
        let purged = answered_within(LONG_SILENCE, self.store.purge(name, caller.key("purge", &()))).await?;
        tracing::info!(study = name, actor = caller.actor, "purged {purged} deleted studies");
        Ok(purged)
    }
}

fn conclude(
    moved: Moved,
    name: &str,
    key: Option<Key>,
    verb: &str,
    not_found: fn(String) -> Error,
) -> Result<StudyView> {
    match moved {
        Moved::Done(view) => {
            tracing::info!(study = name, "{verb} a study");
            Ok(*view)
        }
        Moved::Replayed(reply) => replay(&reply, key.as_ref()),
        Moved::NotFound => Err(not_found(name.to_owned())),
        Moved::NameTaken => Err(Error::NameTaken(name.to_owned())),
    }
}

/// A name must survive as one segment of a path, through any client and proxy.
pub(super) fn check_name(name: &str) -> Result<()> {
    let fault = if !(1..=LONGEST_NAME).contains(&name.chars().count()) {
        format!("must have 1 to {LONGEST_NAME} characters")
    } else if name.trim() != name {
        "must not begin or end with a space".to_owned()
    } else if name.contains(['/', '\\']) || name.contains(char::is_control) || matches!(name, "." | "..") {
        "goes into URLs, so it cannot be `.` or `..`, or hold a slash or a control character".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::invalid("name", fault))
}
