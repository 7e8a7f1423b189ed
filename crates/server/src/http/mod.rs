//! The routes. A handler decodes its request, makes one call to the service and encodes the answer.

mod analysis;
mod events;
pub(crate) mod extract;
mod health;
mod openapi;
mod openapi_3_0;
mod studies;
mod tables;
mod trials;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::IntoResponse;
use tower_http::catch_panic::CatchPanicLayer;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::openapi::document as openapi;
use crate::access::{self, Access};
use crate::error::Error;
use crate::net::body;
use crate::service::Service;
use crate::telemetry::{self, Metrics};
use crate::{Config, Role, dashboard};

fn probes() -> OpenApiRouter<Service> {
    OpenApiRouter::new().routes(routes!(health::live)).routes(routes!(health::ready))
}

fn api() -> OpenApiRouter<Service> {
    probes()
        .routes(routes!(studies::create, studies::list))
        .routes(routes!(studies::read, studies::edit, studies::delete))
        .routes(routes!(studies::restore))
        .routes(routes!(studies::purge))
        .routes(routes!(trials::ask))
        .routes(routes!(trials::tell))
        .routes(routes!(tables::results))
        .routes(routes!(tables::candidates))
        .routes(routes!(tables::ask))
        .routes(routes!(tables::plate))
        .routes(routes!(tables::trials))
        .routes(routes!(tables::export))
        .routes(routes!(tables::import))
        .routes(routes!(trials::list))
        .routes(routes!(trials::read, trials::correct))
        .routes(routes!(trials::heartbeat))
        .routes(routes!(trials::history))
        .routes(routes!(events::follow))
        .routes(routes!(analysis::best))
        .routes(routes!(analysis::diagnostics))
        .routes(routes!(analysis::predict))
        .routes(routes!(analysis::posterior))
        .routes(routes!(analysis::region))
}

pub(crate) fn router(service: Service, config: &Config, access: Access, metrics: Arc<Metrics>) -> Router {
    let routes = match config.role {
        Role::Fit => Router::from(probes()),
        Role::Api | Role::All => {
            Router::from(api()).merge(openapi::pages()).merge(access.pages()).merge(dashboard::pages())
        }
    };
    // A request passes the layers from the last to the first.
    routes
        .merge(metrics.clone().page())
        .fallback(async || Error::NoRoute)
        .method_not_allowed_fallback(async || Error::WrongMethod)
        .layer(DefaultBodyLimit::disable())
        .layer(from_fn_with_state(body::Receiver::new(config.transport.client_timeout), body::receive))
        .layer(from_fn_with_state(access, access::guard))
        .layer(CatchPanicLayer::custom(|_| Error::Internal.into_response()))
        .layer(map_response(access::protect))
        .layer(from_fn_with_state(metrics, telemetry::observe))
        .with_state(service)
}
