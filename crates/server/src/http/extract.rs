//! Extractors whose refusals are problem documents.

use asktell_api::{explain, from_json};
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::access::{Grant, Refusal};
use crate::error::{Error, Result};
use crate::pool::{blocking, blocking_if};
use crate::service::Caller;

const LONGEST_KEY: usize = 200;
const LARGEST_PAGE: usize = 1000;
const DEFAULT_PAGE: usize = 100;

/// The body's bytes.
pub(crate) struct Raw(pub(crate) Bytes);

impl<S: Send + Sync> FromRequest<S> for Raw {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        Bytes::from_request(request, state).await.map(Self).map_err(|_| Error::BrokenBody)
    }
}

impl Raw {
    /// An empty body is an empty object.
    pub(crate) async fn json<T: DeserializeOwned + Send + 'static>(self) -> Result<T> {
        let text = if self.0.trim_ascii().is_empty() { Bytes::from_static(b"{}") } else { self.0 };
        Ok(blocking_if(text.len() > 32 << 10, move || from_json(&text)).await??)
    }
}

/// A JSON body, whatever its content type says: `curl -d` calls everything a form.
pub(crate) struct Body<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned + Send + 'static> FromRequest<S> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        Raw::from_request(request, state).await?.json().await.map(Self)
    }
}

/// A JSON reply that may be too large to encode on the async runtime.
pub(crate) async fn large_json(reply: impl Serialize + Send + 'static) -> Result<Response> {
    blocking(move || axum::Json(reply).into_response()).await
}

pub(crate) struct Query<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let query = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        query.map(Self).map_err(|error| explain(error.path(), &error.inner().to_string()).into())
    }
}

pub(crate) fn page_size(limit: Option<usize>) -> Result<usize> {
    let limit = Some(limit.unwrap_or(DEFAULT_PAGE)).filter(|limit| (1..=LARGEST_PAGE).contains(limit));
    limit.ok_or_else(|| Error::invalid("limit", format!("must be from 1 to {LARGEST_PAGE}")))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct StudyPath {
    /// The study's name.
    pub(crate) name: String,
}

impl<S: Send + Sync> FromRequestParts<S> for StudyPath {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = axum::extract::Path::<Self>::from_request_parts(parts, state).await;
        let path = path.ok().map(|path| path.0).filter(|path| !path.name.contains('\0'));
        path.ok_or_else(|| {
            Error::invalid("name", "is not a study's name; write it in UTF-8, percent-encoded")
        })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct TrialPath {
    /// The study's name.
    pub(crate) name: String,
    /// The trial's `id`.
    pub(crate) id: i64,
}

impl<S: Send + Sync> FromRequestParts<S> for TrialPath {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        StudyPath::from_request_parts(parts, state).await?;
        let path = axum::extract::Path::<Self>::from_request_parts(parts, state).await;
        path.map(|path| path.0)
            .map_err(|_| Error::invalid("id", "must be the whole number that the ask gave"))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let read = |value: &header::HeaderValue| {
            let key = value.to_str().ok().filter(|key| (1..=LONGEST_KEY).contains(&key.len()));
            let fault = || {
                Error::invalid("Idempotency-Key", format!("must have 1 to {LONGEST_KEY} ASCII characters"))
            };
            key.map(str::to_owned).ok_or_else(fault)
        };
        let key = parts.headers.get("idempotency-key").map(read).transpose()?;
        let grant = parts.extensions.get::<Grant>().cloned().ok_or(Refusal::NoToken)?;
        Ok(Self { key, actor: grant.actor().map(str::to_owned), grant })
    }
}
