//! The dashboard. Pages are rendered here, with their charts' data in them, and only read.
//!
//! The scripts in `assets/` draw the charts, write through the public API, and keep a page live by
//! fetching it again when its study changes.

mod assets;
mod costs;
mod create;
mod definition;
mod explore;
mod figures;
mod format;
mod inference;
mod inputs;
mod layout;
mod list;
mod maps;
mod model;
mod network;
mod overview;
mod parts;
mod run;
mod settings;
mod study;
mod trial;
mod trials;

use axum::Router;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use maud::{Markup, html};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

use self::format::prose;
use crate::error::Error;
use crate::service::{Caller, Service};

pub(crate) fn pages() -> Router<Service> {
    Router::new()
        .route("/", get(list::page))
        .route("/new", get(create::page).post(create::propose))
        .route("/studies/{name}", get(overview::page))
        .route("/studies/{name}/run", get(run::page))
        .route("/studies/{name}/trials", get(trials::page))
        .route("/studies/{name}/trials/{id}", get(trial::page))
        .route("/studies/{name}/explore", get(explore::page))
        .route("/studies/{name}/model", get(model::page))
        .route("/studies/{name}/settings", get(settings::page))
        .route("/assets/{version}/{*file}", get(assets::file))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}

type Page = Result<Markup, Failure>;

/// An error, shown as a page.
struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let explanation = match &self.0 {
            Error::NoStudy(name) => Some(html! { "There is no study named " strong { (name) } "." }),
            Error::NoTrial(_) => Some(html! { "This study has no such trial." }),
            _ => None,
        };
        let problem = self.0.problem();
        let body = html! {
            main #main { .card.empty {
                h1 { (problem.title) }
                p { (explanation.unwrap_or_else(|| prose(&problem.detail))) }
                a.button href="/" { "All studies" }
            } }
        };
        let status = StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        (status, layout::document(&problem.title, &Caller::default(), body)).into_response()
    }
}
