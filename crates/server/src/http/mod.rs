//! The routes. A handler decodes its request, makes one call to the service and encodes the answer.

mod analysis;
mod events;
mod extract;
mod health;
mod openapi;
mod studies;
mod trials;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::response::IntoResponse;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::trace::TraceLayer;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::openapi::document as openapi;
use crate::Role;
use crate::error::Error;
use crate::service::Service;

const LARGEST_BODY: usize = 64 << 20;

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
        .routes(routes!(trials::import))
        .routes(routes!(trials::list))
        .routes(routes!(trials::read, trials::correct))
        .routes(routes!(trials::heartbeat))
        .routes(routes!(trials::history))
        .routes(routes!(events::follow))
        .routes(routes!(analysis::best))
        .routes(routes!(analysis::predict))
}

pub(crate) fn router(service: Service, role: Role) -> Router {
    let routes = match role {
        Role::Fit => Router::from(probes()),
        Role::Api | Role::All => Router::from(api()).merge(openapi::pages()),
    };
    routes
        .fallback(async || Error::NoRoute)
        .method_not_allowed_fallback(async || Error::WrongMethod)
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(CatchPanicLayer::custom(|_| Error::Internal.into_response()))
        .layer(TraceLayer::new_for_http())
        .with_state(service)
}
