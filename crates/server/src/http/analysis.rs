use asktell_api::{Best, PredictRequest, PredictResponse};
use axum::Json;
use axum::extract::State;

use super::extract::{Body, StudyPath};
use crate::error::{Error, Result};
use crate::service::Service;

const MOST_POINTS: usize = 100_000;

/// Get the recommendation
#[utoipa::path(
    get, path = "/v1/studies/{name}/best", operation_id = "best", tag = "analysis", params(StudyPath),
    responses((status = 200, description = "The best measured trials, and the model's optimum", body = Best))
)]
pub(super) async fn best(State(service): State<Service>, path: StudyPath) -> Result<Json<Best>> {
    service.best(&path.name).await.map(Json)
}

/// Predict the outcomes of settings
#[utoipa::path(
    post, path = "/v1/studies/{name}/predict", operation_id = "predict", tag = "analysis", params(StudyPath),
    request_body = PredictRequest,
    responses((status = 200, description = "One prediction per point", body = PredictResponse))
)]
pub(super) async fn predict(
    State(service): State<Service>,
    path: StudyPath,
    Body(request): Body<PredictRequest>,
) -> Result<Json<PredictResponse>> {
    if request.points.len() > MOST_POINTS {
        return Err(Error::invalid("points", format!("give at most {MOST_POINTS} at a time")));
    }
    let response = service.analyze(&path.name, move |optimizer, fit| optimizer.predict(fit, &request.points));
    Ok(Json(response.await??))
}
