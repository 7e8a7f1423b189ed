//! Who may call what. Every request passes [`guard`], which leaves a [`Grant`] among its extensions.

mod browser;
mod grant;
mod keyring;
mod sign_in;

use std::net::SocketAddr;
use std::sync::Arc;

use asktell_store::{Digest, Store, TokenRole};
use axum::RequestExt;
use axum::body::Body;
use axum::extract::{MatchedPath, Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;

pub(crate) use self::browser::protect;
use self::browser::text;
pub(crate) use self::grant::Grant;
use self::keyring::Keyring;
pub use self::keyring::TOKEN_DELAY;
use crate::error::{Error, Result};

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(
        "this service needs a token; send `Authorization: Bearer TOKEN`, with one from `asktell token create`"
    )]
    NoToken,
    #[error("this token is unknown or revoked; make a new one with `asktell token create`")]
    UnknownToken,
    #[error("this token has the role {has}, and the call needs the role {needed}")]
    Role { has: TokenRole, needed: TokenRole },
    #[error("this token is limited to other studies than `{0}`")]
    Study(String),
    #[error("this covers the whole service, so it needs a token that is not limited to studies")]
    WholeService,
    #[error(
        "without tokens, this service answers only to localhost; \
         to reach it by another name or through a proxy, run `asktell token create`"
    )]
    ForeignHost,
    #[error("a page of another site cannot call this service")]
    ForeignOrigin,
    #[error("a browser must send this body with its real content type, such as application/json")]
    FormBody,
}

impl Refusal {
    pub(crate) fn kind(&self) -> (StatusCode, &'static str) {
        match self {
            Self::NoToken => (StatusCode::UNAUTHORIZED, "token_required"),
            Self::UnknownToken => (StatusCode::UNAUTHORIZED, "invalid_token"),
            Self::Role { .. } | Self::Study(_) | Self::WholeService => (StatusCode::FORBIDDEN, "forbidden"),
            Self::ForeignHost => (StatusCode::FORBIDDEN, "foreign_host"),
            Self::ForeignOrigin => (StatusCode::FORBIDDEN, "foreign_origin"),
            Self::FormBody => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "unsupported_media_type"),
        }
    }
}

/// Whether other machines can reach a server that listens here.
pub(crate) fn is_exposed(address: SocketAddr) -> bool {
    !address.ip().to_canonical().is_loopback()
}

/// Whether a route needs no token.
pub(crate) fn is_public(route: &str) -> bool {
    matches!(route, "/healthz" | "/readyz" | sign_in::SIGN_IN)
}

#[derive(Clone)]
pub(crate) struct Access(Arc<Keyring>);

pub(crate) async fn guard(State(access): State<Access>, mut request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("", MatchedPath::as_str);
    if let Err(refusal) = browser::check_origin(&request) {
        return Error::from(refusal).into_response();
    }
    if is_public(route) {
        return next.run(request).await;
    }
    let secret = secret(request.headers());
    match access.admit(&mut request, route, secret.as_ref()).await {
        Ok(grant) => request.extensions_mut().insert(grant),
        Err(Error::Refused(Refusal::NoToken | Refusal::UnknownToken)) if sign_in::wants_page(&request) => {
            return sign_in::redirect(request.uri());
        }
        Err(error) => return error.into_response(),
    };
    if route.ends_with("/events") {
        access.while_valid(secret, next.run(request)).await
    } else {
        next.run(request).await
    }
}

fn secret(headers: &HeaderMap) -> Option<Digest> {
    // A proxy in front may use another scheme for a password of its own.
    let bearer = text(headers, header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    bearer.map(|(_, token)| token.trim()).or_else(|| sign_in::cookie(headers)).map(Digest::of)
}

impl Access {
    pub(crate) fn new(store: Store, address: SocketAddr) -> Self {
        Self(Arc::new(Keyring::new(store, !is_exposed(address))))
    }

    async fn admit(&self, request: &mut Request, route: &str, secret: Option<&Digest>) -> Result<Grant> {
        let grant = match self.0.grant(secret).await {
            // Metrics matter most while the database is away, and hold nothing of any study.
            Err(error @ Error::DatabaseAway) if route == "/metrics" => {
                self.0.last_grant(secret).ok_or(error)?
            }
            grant => grant?,
        };
        if grant.actor().is_none() {
            browser::check_host_is_local(request.headers())?;
        }
        // A name that cannot be decoded is empty here, and no token is limited to that.
        let captures = request.extract_parts::<Path<Vec<(String, String)>>>().await;
        let name = captures.into_iter().flat_map(|path| path.0).find(|(capture, _)| capture == "name");
        let study = route.contains("{name}").then(|| name.as_ref().map_or("", |(_, name)| name.as_str()));
        grant.check_route(request.method(), route, study)?;
        Ok(grant)
    }

    /// Ends a long poll or a stream of events when its token stops being good.
    async fn while_valid(self, secret: Option<Digest>, response: impl Future<Output = Response>) -> Response {
        let mut lapse = Box::pin(async move {
            loop {
                tokio::time::sleep(TOKEN_DELAY).await;
                if let Err(error) = self.0.grant(secret.as_ref()).await {
                    return error;
                }
            }
        });
        let response = tokio::select! {
            response = response => response,
            error = &mut lapse => return error.into_response(),
        };
        if text(response.headers(), header::CONTENT_TYPE) != Some("text/event-stream") {
            return response;
        }
        response.map(|body| Body::from_stream(body.into_data_stream().take_until(lapse)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_private() {
        for address in ["127.0.0.1:80", "127.8.9.1:80", "[::1]:80", "[::ffff:127.0.0.1]:80"] {
            assert!(!is_exposed(address.parse().unwrap()), "{address}");
        }
        for address in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "[::ffff:192.0.2.1]:80", "[2001:db8::1]:80"]
        {
            assert!(is_exposed(address.parse().unwrap()), "{address}");
        }
    }
}
