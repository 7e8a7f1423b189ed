//! Routes that take or give files.

use asktell_api::{
    AskRequest, CandidatesResponse, ImportResponse, ResultsRequest, ResultsResponse, StudyExport, TrialState,
    explain,
};
use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::openapi::{KnownFormat, ObjectBuilder, RefOr, Schema, SchemaFormat, Type};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::extract::{Body, Query, Raw, StudyPath, large_json};
use crate::error::{Error, Result};
use crate::pool::blocking;
use crate::service::{Caller, Service, Upload};
use crate::tables::plate_csv;

const CSV: [(header::HeaderName, &str); 2] =
    [(header::CONTENT_TYPE, "text/csv; charset=utf-8"), (header::CONTENT_DISPOSITION, "attachment")];

/// A CSV, TSV or xlsx file.
struct Table;

impl PartialSchema for Table {
    fn schema() -> RefOr<Schema> {
        let binary = SchemaFormat::KnownFormat(KnownFormat::Binary);
        ObjectBuilder::new().schema_type(Type::String).format(Some(binary)).into()
    }
}

impl ToSchema for Table {}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ResultsQuery {
    /// Check the results and store nothing.
    dry_run: Option<bool>,
    /// The sheet of a workbook; by default, the one that holds the study's columns.
    sheet: Option<String>,
    /// The encoding of a text table; by default that of its content type, or UTF-8.
    charset: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct TableQuery {
    /// The sheet of a workbook; by default, the one that holds the study's columns.
    sheet: Option<String>,
    /// The encoding of a text table; by default that of its content type, or UTF-8.
    charset: Option<String>,
}

fn content_type(headers: &HeaderMap) -> Option<mime::Mime> {
    headers.get(header::CONTENT_TYPE)?.to_str().ok()?.parse().ok()
}

fn upload(headers: &HeaderMap, Raw(bytes): Raw, TableQuery { sheet, charset }: TableQuery) -> Result<Upload> {
    let kind = content_type(headers);
    if kind.as_ref().is_some_and(|kind| kind.type_() == mime::MULTIPART) {
        let remedy = "send the file itself as the body, as `curl --data-binary @FILE` does, and not a form";
        return Err(Error::invalid("Content-Type", remedy));
    }
    let charset = charset.or_else(|| Some(kind?.get_param(mime::CHARSET)?.to_string()));
    Ok(Upload { bytes, charset, sheet })
}

/// Unless the content type settles it, the first letter does: `curl -d` calls everything a form.
fn is_json(headers: &HeaderMap, body: &[u8]) -> bool {
    match content_type(headers).as_ref().map(|kind| kind.subtype().as_str()) {
        Some("json") => true,
        Some("csv" | "tab-separated-values") => false,
        _ => body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii().starts_with(b"{"),
    }
}

/// Tell many results, all or none
///
/// The body is JSON, or a CSV, TSV or xlsx table with a row for each result. Uploading a table again adds
/// nothing twice, while identical rows within one are replicates.
#[utoipa::path(
    post, path = "/v1/studies/{name}/results", operation_id = "import_results", tag = "tables",
    params(StudyPath, ResultsQuery),
    request_body(content((ResultsRequest = "application/json"), (inline(Table) = "application/octet-stream"))),
    responses((status = 200, description = "The trial of each result", body = ResultsResponse))
)]
pub(super) async fn results(
    State(service): State<Service>,
    path: StudyPath,
    Query(ResultsQuery { dry_run, sheet, charset }): Query<ResultsQuery>,
    caller: Caller,
    headers: HeaderMap,
    body: Raw,
) -> Result<Response> {
    let reply = if is_json(&headers, &body.0) {
        let mut request: ResultsRequest = body.json().await?;
        request.dry_run = request.dry_run.max(dry_run);
        service.import(&path.name, &caller, request).await?
    } else {
        let table = upload(&headers, body, TableQuery { sheet, charset })?;
        service.upload_results(&path.name, &caller, table, dry_run.unwrap_or(false)).await?
    };
    large_json(reply).await
}

/// Replace the candidates with the rows of a table
#[utoipa::path(
    post, path = "/v1/studies/{name}/candidates", operation_id = "import_candidates", tag = "tables",
    params(StudyPath, TableQuery), request_body(content = inline(Table), content_type = "application/octet-stream"),
    responses((status = 200, description = "The edited study", body = CandidatesResponse))
)]
pub(super) async fn candidates(
    State(service): State<Service>,
    path: StudyPath,
    Query(query): Query<TableQuery>,
    caller: Caller,
    headers: HeaderMap,
    body: Raw,
) -> Result<Json<CandidatesResponse>> {
    service.upload_candidates(&path.name, &caller, upload(&headers, body, query)?).await.map(Json)
}

/// Ask for experiments, as a plate to fill in and upload
#[utoipa::path(
    post, path = "/v1/studies/{name}/ask.csv", operation_id = "ask_csv", tag = "tables", params(StudyPath),
    request_body = Option<AskRequest>,
    responses((
        status = 200, description = "A row for each trial", body = String, content_type = "text/csv",
        headers(("Asktell-Status" = String, description = "The `status` that /ask would give"))
    ))
)]
pub(super) async fn ask(
    State(service): State<Service>,
    path: StudyPath,
    caller: Caller,
    Body(request): Body<AskRequest>,
) -> Result<Response> {
    let definition = service.study(&path.name).await?.definition;
    let reply = service.ask(&path.name, &caller, request).await?;
    let status = serde_json::json!(reply.status);
    let status = [("asktell-status", status.as_str().unwrap_or_default())];
    Ok((CSV, status, plate_csv(&definition, &reply.trials)).into_response())
}

/// Download the trials that await results, as a plate to fill in and upload
#[utoipa::path(
    get, path = "/v1/studies/{name}/plate.csv", operation_id = "get_plate_csv", tag = "tables", params(StudyPath),
    responses((status = 200, description = "A row for each trial", body = String, content_type = "text/csv"))
)]
pub(super) async fn plate(State(service): State<Service>, path: StudyPath) -> Result<Response> {
    Ok((CSV, service.plate_csv(&path.name).await?).into_response())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct TrialsQuery {
    /// Only trials in this state.
    state: Option<TrialState>,
}

/// Download every trial as CSV
///
/// The file uploads again exactly, into this study or another, and no text in it can run as a formula.
#[utoipa::path(
    get, path = "/v1/studies/{name}/trials.csv", operation_id = "get_trials_csv", tag = "tables",
    params(StudyPath, TrialsQuery),
    responses((status = 200, description = "A row for each trial", body = String, content_type = "text/csv"))
)]
pub(super) async fn trials(
    State(service): State<Service>,
    path: StudyPath,
    Query(query): Query<TrialsQuery>,
) -> Result<Response> {
    Ok((CSV, service.trials_csv(&path.name, query.state).await?).into_response())
}

/// Export a whole study
#[utoipa::path(
    get, path = "/v1/studies/{name}/export", operation_id = "export_study", tag = "studies", params(StudyPath),
    responses((status = 200, description = "Its definitions, trials and history", body = StudyExport))
)]
pub(super) async fn export(State(service): State<Service>, path: StudyPath) -> Result<Response> {
    large_json(service.export(&path.name).await?).await
}

/// Recreate an exported study under this name
#[utoipa::path(
    post, path = "/v1/studies/{name}/import", operation_id = "import_study", tag = "studies", params(StudyPath),
    request_body = StudyExport, responses((status = 201, description = "Created", body = ImportResponse))
)]
pub(super) async fn import(
    State(service): State<Service>,
    path: StudyPath,
    caller: Caller,
    Raw(bytes): Raw,
) -> Result<(StatusCode, Json<ImportResponse>)> {
    // An export needs no leniency, and reading it by way of a JSON tree would take many times its size.
    let read = move || {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(&bytes))
            .map_err(|error| explain(error.path(), &error.inner().to_string()))
    };
    let reply = service.import_study(&path.name, &caller, blocking(read).await??).await?;
    Ok((StatusCode::CREATED, Json(reply)))
}
