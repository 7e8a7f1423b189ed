use std::sync::Arc;

use asktell_api::{
    AskRequest, AskResponse, Correction, HeartbeatRequest, HeartbeatResponse, TellRequest, Trial,
    TrialHistory, TrialPage, TrialState,
};
use axum::Json;
use axum::extract::State;
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;

use super::extract::{Body, Query, StudyPath, TrialPath, large_json, page_size};
use crate::error::Result;
use crate::service::{Caller, Service, TrialFilter};

/// Ask for experiments to run
#[utoipa::path(
    post, path = "/v1/studies/{name}/ask", operation_id = "ask", tag = "trials", params(StudyPath),
    request_body = Option<AskRequest>,
    responses((status = 200, description = "The trials, and why if they are fewer than asked for", body = AskResponse))
)]
pub(super) async fn ask(
    State(service): State<Service>,
    path: StudyPath,
    caller: Caller,
    Body(request): Body<AskRequest>,
) -> Result<Json<AskResponse>> {
    service.ask(&path.name, &caller, request).await.map(Json)
}

/// Tell the result of an experiment
///
/// Tells for one trial merge by outcome. The same value again changes nothing; another value is a conflict.
#[utoipa::path(
    post, path = "/v1/studies/{name}/tell", operation_id = "tell", tag = "trials", params(StudyPath),
    request_body = TellRequest, responses((status = 200, description = "The trial, now on disk", body = Trial))
)]
pub(super) async fn tell(
    State(service): State<Service>,
    path: StudyPath,
    caller: Caller,
    Body(request): Body<TellRequest>,
) -> Result<Json<Trial>> {
    service.tell(&path.name, &caller, request).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ListQuery {
    /// At most this many; 100 by default.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
    /// The `next` of the page before.
    after: Option<u64>,
    /// Only trials in this state.
    state: Option<TrialState>,
}

/// List a study's trials, oldest first
#[utoipa::path(
    get, path = "/v1/studies/{name}/trials", operation_id = "list_trials", tag = "trials",
    params(StudyPath, ListQuery), responses((status = 200, description = "One page", body = TrialPage))
)]
pub(super) async fn list(
    State(service): State<Service>,
    path: StudyPath,
    Query(query): Query<ListQuery>,
) -> Result<Response> {
    let filter =
        TrialFilter { after: query.after.unwrap_or(0), state: query.state, limit: page_size(query.limit)? };
    large_json(service.trials(&path.name, filter).await?).await
}

/// Read a trial
#[utoipa::path(
    get, path = "/v1/studies/{name}/trials/{id}", operation_id = "get_trial", tag = "trials", params(TrialPath),
    responses((status = 200, description = "The trial", body = Trial))
)]
pub(super) async fn read(State(service): State<Service>, path: TrialPath) -> Result<Json<Arc<Trial>>> {
    service.trial(&path.name, path.id).await.map(Json)
}

/// Correct or exclude a result
#[utoipa::path(
    patch, path = "/v1/studies/{name}/trials/{id}", operation_id = "correct_trial", tag = "trials", params(TrialPath),
    request_body = Correction, responses((status = 200, description = "The corrected trial", body = Trial))
)]
pub(super) async fn correct(
    State(service): State<Service>,
    path: TrialPath,
    caller: Caller,
    Body(correction): Body<Correction>,
) -> Result<Json<Trial>> {
    service.correct(&path.name, &caller, path.id, correction).await.map(Json)
}

/// Renew a trial's lease and report its progress
#[utoipa::path(
    post, path = "/v1/studies/{name}/trials/{id}/heartbeat", operation_id = "heartbeat", tag = "trials",
    params(TrialPath), request_body = Option<HeartbeatRequest>,
    responses((status = 200, description = "Whether to carry on", body = HeartbeatResponse))
)]
pub(super) async fn heartbeat(
    State(service): State<Service>,
    path: TrialPath,
    caller: Caller,
    Body(request): Body<HeartbeatRequest>,
) -> Result<Json<HeartbeatResponse>> {
    service.heartbeat(&path.name, &caller, path.id, request).await.map(Json)
}

/// Read every change to a trial, with who made it and when
#[utoipa::path(
    get, path = "/v1/studies/{name}/trials/{id}/history", operation_id = "get_trial_history", tag = "trials",
    params(TrialPath), responses((status = 200, description = "The trial's events", body = TrialHistory))
)]
pub(super) async fn history(State(service): State<Service>, path: TrialPath) -> Result<Response> {
    large_json(service.history(&path.name, path.id).await?).await
}
