//! Editing a running study. An edit adds a version of the definition, and never alters one.

use std::sync::{Arc, Mutex};

use asktell_api::{
    EventType, FieldProblem, Params, PatchControls, PatchResponse, StudyDefinition, StudyPatch, StudyView,
    Trial, from_value,
};
use asktell_store::{Key, Version};
use serde_json::Value;

use super::draft::Draft;
use super::state::Plan;
use super::writer::{Answer, Weight};
use super::{Caller, Service};
use crate::error::{Error, Result};
use crate::locked;
use crate::pool::{Urgency, blocking};
use crate::transition::{Change, apply};

impl Answer for PatchResponse {}

/// A checked definition, ready to be stored.
struct Edit {
    plan: Plan,
    /// Taken when it is committed.
    version: Mutex<Option<Version>>,
}

impl Service {
    pub(crate) async fn edit(&self, name: &str, caller: &Caller, patch: StudyPatch) -> Result<PatchResponse> {
        let keyed = caller.clone();
        let (key, patch) = blocking(move || (keyed.key("edit", &patch), patch)).await?;
        self.edit_under_key(name, caller, key, patch).await
    }

    pub(super) async fn edit_under_key(
        &self,
        name: &str,
        caller: &Caller,
        key: Option<Key>,
        patch: StudyPatch,
    ) -> Result<PatchResponse> {
        let patch = Arc::new(patch);
        loop {
            let base = self.study(name).await?;
            if let Some(answer) = self.first_answer(base.id, key.as_ref()).await? {
                return Ok(answer);
            }
            let (edit, patch) = (self.prepare(caller, &base, &patch).await?, patch.clone());
            let write = move |draft: &mut Draft| draft.edit(&base, &patch.controls, edit.as_ref());
            match self.write(name, caller, key.clone(), Weight::Heavy, write).await {
                Err(Error::Overtaken) => {}
                outcome => return outcome,
            }
        }
    }

    /// Nothing if the definition stays as it is.
    async fn prepare(
        &self,
        caller: &Caller,
        base: &StudyView,
        patch: &Arc<StudyPatch>,
    ) -> Result<Option<Edit>> {
        if patch.controls.if_version.is_some_and(|version| version != base.version) {
            return Err(Error::VersionChanged(base.version));
        }
        if patch.definition.is_empty() && patch.controls.unset.is_none() {
            return Ok(None);
        }
        let (old, patch) = (self.version(base).await?, patch.clone());
        let check = move || {
            let new = patched(&old, &patch)?;
            let edit = || Ok(Edit { plan: Plan::new(new.clone())?, version: Mutex::new(Some(new.clone())) });
            (new != old).then(edit).transpose()
        };
        let edit: Option<Edit> =
            self.pool.run(base.id, Urgency::Request, check).await?.map_err(|error: Error| error)?;
        if let Some(edit) =
            edit.as_ref().filter(|edit| edit.plan.definition.learn_from != base.definition.learn_from)
        {
            self.check_sources(caller, &edit.plan.definition).await?;
        }
        Ok(edit)
    }
}

fn patched(old: &Version, patch: &StudyPatch) -> Result<Version> {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(&old.definition) else {
        return Err(Error::Internal);
    };
    for (index, name) in patch.controls.unset.iter().flatten().enumerate() {
        let known = StudyPatch::definition_fields();
        if !known.contains(name) {
            let known = known.iter().map(String::as_str);
            return Err(FieldProblem::unknown(format!("unset[{index}]"), "field", name, known).into());
        }
        fields.shift_remove(name);
    }
    fields.extend(patch.definition.clone());
    let mut definition: StudyDefinition = from_value(fields.into())?;
    if definition.name != old.definition.name {
        return Err(Error::invalid("name", "a study cannot be renamed; leave `name` out"));
    }
    definition.seed = definition.seed.or(old.definition.seed);
    Ok(old.followed_by(definition))
}

impl Draft<'_> {
    fn edit(
        &mut self,
        base: &StudyView,
        controls: &PatchControls,
        edit: Option<&Edit>,
    ) -> Result<PatchResponse> {
        if (self.commit.head.id, self.commit.head.version) != (base.id, base.version) {
            return Err(Error::Overtaken);
        }
        let plan = edit.map_or(&*self.state.plan, |edit| &edit.plan);
        let past_values = controls.past_values.clone().unwrap_or_default();
        check_past_values(plan, &past_values)?;
        if let Some(edit) = edit {
            self.commit.head.version += 1;
            self.commit.head.fit_key = None;
            self.announce(EventType::Edited);
            self.carry_over(plan, &past_values)?;
            self.commit.version = locked(&edit.version).take();
        }
        if let Some(paused) = controls.paused.filter(|&paused| paused != self.commit.head.paused) {
            self.commit.head.paused = paused;
            self.announce(if paused { EventType::Paused } else { EventType::Unpaused });
        }
        let ruled_out = self.trials().filter(|trial| plan.rules_out(trial));
        let ruled_out = ruled_out.map(|trial| Trial::clone(trial)).collect();
        Ok(PatchResponse { study: plan.view(&self.commit.head, &self.counts), ruled_out })
    }

    /// Every trial must still have a place in the space, or the model would lose it.
    fn carry_over(&mut self, plan: &Plan, past_values: &Params) -> Result<()> {
        let (old_space, space) = (self.state.plan.study.space(), plan.study.space());
        for before in self.trials().cloned().collect::<Vec<_>>() {
            let trial = apply(plan.rules(self.now()), &before, Change::Redefine { past_values })?;
            if space.read_stored(&trial.params).is_none() && old_space.read_stored(&before.params).is_some() {
                return Err(stranded(plan, &trial, past_values));
            }
            self.correct(trial, Some("The study's definition was edited."));
        }
        Ok(())
    }
}

fn check_past_values(plan: &Plan, past_values: &Params) -> Result<()> {
    let problems = plan.study.space().read(past_values).err().unwrap_or_default();
    let given = problems.into_iter().filter(|problem| past_values.contains_key(&problem.path));
    let problems: Vec<_> = given.map(|problem| problem.under("past_values")).collect();
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

/// Says why a trial has no place in the new space.
fn stranded(plan: &Plan, trial: &Trial, past_values: &Params) -> Error {
    let mut params = past_values.clone();
    params.extend(trial.params.clone());
    params.retain(|name, _| plan.study.space().names().any(|known| known == name));
    let problems = plan.study.space().read(&params).err().unwrap_or_default();
    let missing = problems.iter().filter(|problem| !params.contains_key(&problem.path)).map(|problem| {
        let message =
            format!("trial {} has no `{}`; give the value that it had so far", trial.id, problem.path);
        FieldProblem::new(format!("past_values.{}", problem.path), message)
    });
    let missing: Vec<_> = missing.collect();
    if !missing.is_empty() {
        return missing.into();
    }
    let cause = problems.last().map(|problem| problem.message.as_str()).unwrap_or_default();
    Error::invalid(
        "parameters",
        format!("trial {} would no longer fit, so keep the type or use a new name: {cause}", trial.id),
    )
}
