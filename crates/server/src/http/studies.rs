use asktell_api::{
    PatchResponse, PurgeResponse, RestoreRequest, StudyDefinition, StudyPage, StudyPatch, StudyView,
};
use asktell_store::Listing;
use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;

use super::extract::{Body, Query, StudyPath, large_json, page_size};
use crate::error::Result;
use crate::service::{Caller, Service};

/// Create a study
///
/// Creating it again with the same definition changes nothing, so every worker may begin with this call.
#[utoipa::path(
    post, path = "/v1/studies", operation_id = "create_study", tag = "studies", request_body = StudyDefinition,
    responses(
        (status = 201, description = "Created", body = StudyView),
        (status = 200, description = "It had been created with this definition", body = StudyView),
    )
)]
pub(super) async fn create(
    State(service): State<Service>,
    caller: Caller,
    Body(definition): Body<StudyDefinition>,
) -> Result<(StatusCode, Json<StudyView>)> {
    let (study, created) = service.create(&caller, definition).await?;
    Ok((if created { StatusCode::CREATED } else { StatusCode::OK }, Json(study)))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ListQuery {
    /// At most this many; 100 by default.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
    /// The `next` of the page before.
    after: Option<i64>,
    /// List the deleted studies instead.
    deleted: Option<bool>,
}

/// List studies
#[utoipa::path(
    get, path = "/v1/studies", operation_id = "list_studies", tag = "studies", params(ListQuery),
    responses((status = 200, description = "One page", body = StudyPage))
)]
pub(super) async fn list(
    State(service): State<Service>,
    caller: Caller,
    Query(query): Query<ListQuery>,
) -> Result<Json<StudyPage>> {
    let (after, deleted) = (query.after.unwrap_or(0), query.deleted.unwrap_or(false));
    service.studies(&caller, Listing { deleted, after, limit: page_size(query.limit)? }).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ReadQuery {
    /// Include the definition's `candidates`.
    candidates: Option<bool>,
}

/// Read a study
#[utoipa::path(
    get, path = "/v1/studies/{name}", operation_id = "get_study", tag = "studies", params(StudyPath, ReadQuery),
    responses((status = 200, description = "The study", body = StudyView))
)]
pub(super) async fn read(
    State(service): State<Service>,
    path: StudyPath,
    Query(query): Query<ReadQuery>,
) -> Result<Response> {
    let study = service.study(&path.name).await?;
    if query.candidates != Some(true) {
        return Ok(Json(study).into_response());
    }
    large_json(StudyView { definition: service.version(&study).await?.definition, ..study }).await
}

/// Edit or pause a study
///
/// A given field replaces the old one whole. All results so far keep training the model.
#[utoipa::path(
    patch, path = "/v1/studies/{name}", operation_id = "edit_study", tag = "studies", params(StudyPath),
    request_body = StudyPatch, responses((status = 200, description = "The edited study", body = PatchResponse))
)]
pub(super) async fn edit(
    State(service): State<Service>,
    path: StudyPath,
    caller: Caller,
    Body(fields): Body<serde_json::Map<String, serde_json::Value>>,
) -> Result<Json<PatchResponse>> {
    service.edit(&path.name, &caller, StudyPatch::from_fields(fields)?).await.map(Json)
}

/// Delete a study
///
/// Its name is free at once. It can be restored until it is purged.
#[utoipa::path(
    delete, path = "/v1/studies/{name}", operation_id = "delete_study", tag = "studies", params(StudyPath),
    responses((status = 200, description = "The deleted study", body = StudyView))
)]
pub(super) async fn delete(
    State(service): State<Service>,
    path: StudyPath,
    caller: Caller,
) -> Result<Json<StudyView>> {
    service.delete(&path.name, &caller).await.map(Json)
}

/// Bring back a deleted study
#[utoipa::path(
    post, path = "/v1/studies/{name}/restore", operation_id = "restore_study", tag = "studies", params(StudyPath),
    request_body = Option<RestoreRequest>, responses((status = 200, description = "The study", body = StudyView))
)]
pub(super) async fn restore(
    State(service): State<Service>,
    path: StudyPath,
    caller: Caller,
    Body(request): Body<RestoreRequest>,
) -> Result<Json<StudyView>> {
    service.restore(&path.name, &caller, request.id).await.map(Json)
}

/// Destroy the deleted studies that had this name
///
/// This cannot be undone. A live study with the name is not touched.
#[utoipa::path(
    post, path = "/v1/studies/{name}/purge", operation_id = "purge_study", tag = "studies", params(StudyPath),
    responses((status = 200, description = "How many were destroyed", body = PurgeResponse))
)]
pub(super) async fn purge(
    State(service): State<Service>,
    path: StudyPath,
    caller: Caller,
) -> Result<Json<PurgeResponse>> {
    Ok(Json(PurgeResponse { purged: service.purge(&path.name, &caller).await? }))
}
