use asktell_api::{Best, Diagnostics, Params, Posterior, PredictRequest, PredictResponse, ThresholdRegion};
use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;

use super::extract::{Body, Query, StudyPath};
use crate::error::{Error, Result};
use crate::service::Service;

const MOST_POINTS: usize = 100_000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct BestQuery {
    /// Readings of context parameters as a JSON object, such as `{"humidity": 40}`. By default, the latest.
    fixed: Option<String>,
}

/// Get the recommendation
#[utoipa::path(
    get, path = "/v1/studies/{name}/best", operation_id = "best", tag = "analysis",
    params(StudyPath, BestQuery),
    responses((status = 200, description = "The best measured trials, and the model's optimum", body = Best))
)]
pub(super) async fn best(
    State(service): State<Service>,
    path: StudyPath,
    Query(query): Query<BestQuery>,
) -> Result<Json<Best>> {
    let context = query.fixed.as_deref().map(serde_json::from_str::<Params>).transpose();
    let context =
        context.map_err(|_| Error::invalid("fixed", r#"give a JSON object, such as {"humidity": 40}"#))?;
    service.best(&path.name, context).await.map(Json)
}

/// Check the models
///
/// Leave-one-out predictions, calibration, suspected outliers, parameter importance, bounds that hold the
/// optimum back and whether more experiments are likely to pay, as figures and as plain sentences.
#[utoipa::path(
    get, path = "/v1/studies/{name}/diagnostics", operation_id = "diagnostics", tag = "analysis", params(StudyPath),
    responses((status = 200, description = "The findings, and the figures behind them", body = Diagnostics))
)]
pub(super) async fn diagnostics(
    State(service): State<Service>,
    path: StudyPath,
) -> Result<Json<Diagnostics>> {
    service.analyze(&path.name, |optimizer, fit| optimizer.diagnostics(fit)).await.map(Json)
}

/// Get the posterior of a study whose goal is `log_likelihood`
#[utoipa::path(
    get, path = "/v1/studies/{name}/posterior", operation_id = "posterior", tag = "analysis", params(StudyPath),
    responses((status = 200, description = "Samples, marginals and the evidence", body = Posterior))
)]
pub(super) async fn posterior(State(service): State<Service>, path: StudyPath) -> Result<Json<Posterior>> {
    let posterior = service.analyze(&path.name, |optimizer, fit| optimizer.posterior(fit));
    posterior.await?.map(Json).ok_or(Error::OtherGoal("log_likelihood"))
}

/// Get the region above the value of a study whose goal is `threshold`
#[utoipa::path(
    get, path = "/v1/studies/{name}/region", operation_id = "region", tag = "analysis", params(StudyPath),
    responses((status = 200, description = "The region's probability, and samples of it", body = ThresholdRegion))
)]
pub(super) async fn region(State(service): State<Service>, path: StudyPath) -> Result<Json<ThresholdRegion>> {
    let region = service.analyze(&path.name, |optimizer, fit| optimizer.region(fit));
    region.await?.map(Json).ok_or(Error::OtherGoal("threshold"))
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
