//! Spreadsheets into a study, and out of it.

use std::sync::Arc;

use asktell_api::{
    CandidatesResponse, Correction, Event, FieldProblem, PatchResponse, ResultsResponse, StudyPatch, Trial,
    TrialState,
};
use asktell_store::Key;
use axum::body::Bytes;
use sha2::{Digest, Sha256};

use super::draft::Draft;
use super::receipt::Receipt;
use super::state::State;
use super::writer::Weight;
use super::{Caller, Service};
use crate::deadline::answered;
use crate::error::{Error, MOST_PROBLEMS, Result};
use crate::pool::blocking;
use crate::tables::{
    self, FROM_TABLE, Known, ResultTable, TableFile, locate_result, read_candidates, read_results, reconcile,
};
use crate::transition::Change;

/// A CSV, TSV or xlsx file from a user. See [`TableFile`].
#[derive(Clone, Default)]
pub(crate) struct Upload {
    pub(crate) bytes: Bytes,
    pub(crate) charset: Option<String>,
    pub(crate) sheet: Option<String>,
}

impl Upload {
    pub(crate) fn file(&self) -> TableFile<'_> {
        TableFile { bytes: &self.bytes, charset: self.charset.as_deref(), sheet: self.sheet.as_deref() }
    }

    fn key(&self, caller: &Caller, operation: &str) -> Option<Key> {
        caller.key(operation, &(Sha256::digest(&self.bytes).to_vec(), &self.charset, &self.sheet))
    }
}

impl Service {
    /// Stores whatever the table says that the study does not know yet, all of it or none.
    pub(crate) async fn upload_results(
        &self,
        name: &str,
        caller: &Caller,
        upload: Upload,
        dry_run: bool,
    ) -> Result<ResultsResponse> {
        let (study, keyed) = (self.study(name).await?, caller.clone());
        let id = study.id;
        let read = move || {
            (
                upload.key(&keyed, "table").filter(|_| !dry_run),
                read_results(&study.definition, &upload.file()),
            )
        };
        let (key, table) = blocking(read).await?;
        let receipt = match table {
            Ok(table) => {
                let corrected = answered(self.store.corrected_histories(id)).await?;
                let upload =
                    move |draft: &mut Draft| draft.upload(&table, &corrected, dry_run).map(Receipt::from);
                self.write(name, caller, key, Weight::Heavy, upload).await?
            }
            Err(problems) => self.first_answer::<Receipt>(id, key.as_ref()).await?.ok_or(problems)?,
        };
        self.redeem(name, receipt).await
    }

    /// Replaces the study's candidates with the table's rows.
    pub(crate) async fn upload_candidates(
        &self,
        name: &str,
        caller: &Caller,
        upload: Upload,
    ) -> Result<CandidatesResponse> {
        let (study, keyed) = (self.study(name).await?, caller.clone());
        let id = study.id;
        let read = move || {
            let read = read_candidates(&study.definition, &upload.file())
                .map(|mut table| (serde_json::json!(std::mem::take(&mut table.candidates)), table));
            (upload.key(&keyed, "candidates"), read)
        };
        let (key, read) = blocking(read).await?;
        let (PatchResponse { study, ruled_out }, warnings) = match read {
            Ok((rows, table)) => {
                let definition = [("candidates".to_owned(), rows)].into_iter().collect();
                let patch = StudyPatch { definition, ..Default::default() };
                let edited = self.edit_under_key(name, caller, key, patch).await;
                (edited.map_err(|error| relocated(error, |problem| table.locate(problem)))?, table.warnings)
            }
            Err(problems) => {
                (self.first_answer::<PatchResponse>(id, key.as_ref()).await?.ok_or(problems)?, Vec::new())
            }
        };
        Ok(CandidatesResponse { study, ruled_out, warnings })
    }

    /// Every trial, or every one in `state`, in a form that uploads again exactly.
    pub(crate) async fn trials_csv(&self, name: &str, state: Option<TrialState>) -> Result<String> {
        let wanted = move |_: &State, trial: &Trial| state.is_none_or(|state| trial.state == state);
        self.write_csv(name, wanted, tables::trials_csv).await
    }

    /// The trials that await results, with blank cells for them.
    pub(crate) async fn plate_csv(&self, name: &str) -> Result<String> {
        let wanted = |state: &State, trial: &Trial| trial.state.is_pending() && !state.is_ruled_out(trial);
        self.write_csv(name, wanted, tables::plate_csv).await
    }

    async fn write_csv(
        &self,
        name: &str,
        wanted: impl Fn(&State, &Trial) -> bool,
        write: fn(&asktell_api::StudyDefinition, &[Arc<Trial>]) -> String,
    ) -> Result<String> {
        let state = self.open(name).await?.state().await;
        let trials: Vec<_> = state.trials.iter().filter(|trial| wanted(&state, trial)).cloned().collect();
        let plan = state.plan.clone();
        drop(state);
        blocking(move || write(&plan.definition, &trials)).await
    }
}

impl Draft<'_> {
    /// `corrected` holds the events of the trials that were ever corrected.
    fn upload(&mut self, table: &ResultTable, corrected: &[Event], dry_run: bool) -> Result<ResultsResponse> {
        let (mark, revision) = (self.mark(), self.commit.head.revision);
        let known = Known { trials: self.trials().map(Arc::as_ref).collect(), corrected };
        let stored = known.trials.len() as u64;
        let mut news = reconcile(&self.state.plan.study, &known, &table.rows);
        let tells = std::mem::take(&mut news.tells);
        let place = |index: usize| format!("row {}", news.rows[index]);
        let mut response =
            self.import(&tells, false, place).map_err(|error| relocated(error, locate_result))?;
        for (trial, &excluded) in response.trials.iter_mut().zip(&news.excluded) {
            if excluded.is_some_and(|excluded| excluded != trial.excluded) {
                let correction = Correction { excluded, ..Default::default() };
                let latest = self.trial(trial.number).ok_or(Error::Internal)?;
                let corrected = self.apply(latest, Change::Correct(&correction))?;
                *trial = self.correct(corrected, Some(FROM_TABLE));
            }
        }
        let changed = |trial: &&Trial| trial.number <= stored && trial.revision > revision;
        response.updated = response.trials.iter().filter(changed).count();
        if let Some(more @ 1..) = response.warnings.len().checked_sub(MOST_PROBLEMS) {
            response.warnings.truncate(MOST_PROBLEMS);
            response.warnings.push(format!("and {more} more; each trial has its own `warnings`"));
        }
        response.warnings.splice(0..0, table.warnings.iter().cloned().chain(news.warnings));
        if dry_run {
            self.roll_back(mark);
        }
        Ok(ResultsResponse { dry_run, ..response })
    }
}

fn relocated(mut error: Error, locate: impl Fn(FieldProblem) -> FieldProblem) -> Error {
    error.fields().into_iter().flatten().for_each(|problem| *problem = locate(problem.clone()));
    error
}
