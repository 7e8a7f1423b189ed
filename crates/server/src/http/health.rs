use axum::extract::State;

use crate::deadline::answered;
use crate::error::Result;
use crate::service::Service;

/// Check that the process is alive
#[utoipa::path(get, path = "/healthz", operation_id = "health", tag = "service", responses((status = 200, description = "It is", body = String)))]
pub(super) async fn live() -> &'static str {
    "ok\n"
}

/// Check that the database answers
#[utoipa::path(get, path = "/readyz", operation_id = "ready", tag = "service", responses((status = 200, description = "It does", body = String)))]
pub(super) async fn ready(State(service): State<Service>) -> Result<&'static str> {
    answered(service.store.now()).await?;
    Ok("ok\n")
}
