//! The page where a person trades a token for a cookie, which scripts on a page cannot read.

use asktell_store::Digest;
use axum::Router;
use axum::extract::{Form, Query, Request, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Deserialize;

use super::Access;
use super::browser::text;
use crate::error::{Error, Result};

pub(super) const SIGN_IN: &str = "/sign-in";
pub(super) const SIGN_OUT: &str = "/sign-out";
const COOKIE: &str = "asktell_token";
const COOKIE_SECONDS: u32 = 30 * 24 * 3600;

/// Inline, because every other file needs a token.
const STYLE: &str = "
    :root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif; }
    main { max-width: 24rem; margin: 18vh auto; padding: 0 1rem; }
    input, button { box-sizing: border-box; width: 100%; margin: .4rem 0; padding: .6rem; font: inherit; }
    input { border: 1px solid GrayText; border-radius: .4rem; }
    button { border: 0; border-radius: .4rem; background: #2563eb; color: white; cursor: pointer; }
    [role=alert] { padding-left: .7rem; border-left: .25rem solid #dc2626; }
";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    token: String,
    /// Where the person was going.
    next: String,
}

impl Access {
    pub(crate) fn pages<S: Clone + Send + Sync + 'static>(&self) -> Router<S> {
        Router::new()
            .route(SIGN_IN, get(async |Query(fields): Query<Fields>| page(&fields.next, false)).post(sign_in))
            .route(SIGN_OUT, post(async |headers: HeaderMap| set_cookie(&headers, "", 0, SIGN_IN)))
            .with_state(self.clone())
    }
}

pub(super) fn cookie(headers: &HeaderMap) -> Option<&str> {
    // Other programs on this host share the header, and their cookies need not be text.
    let cookies =
        headers.get_all(header::COOKIE).iter().flat_map(|value| value.as_bytes().split(|&byte| byte == b';'));
    cookies
        .filter_map(|cookie| str::from_utf8(cookie).ok())
        .find_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='))
}

pub(super) fn wants_page(request: &Request) -> bool {
    // Java's HTTP client accepts HTML by default, and should get a 401 from the API all the same.
    let is_api = request.uri().path().starts_with("/v1/") || request.uri().path() == "/metrics";
    !is_api
        && text(request.headers(), header::ACCEPT).is_some_and(|accept| accept.contains("text/html"))
        && request.method().is_safe()
}

pub(super) fn redirect(from: &Uri) -> Response {
    let next = from.path_and_query().map_or("/", |path| path.as_str());
    let next: String = form_urlencoded::byte_serialize(next.as_bytes()).collect();
    Redirect::to(&format!("{SIGN_IN}?next={next}")).into_response()
}

async fn sign_in(
    State(access): State<Access>,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Result<Response> {
    let token = fields.token.trim();
    match access.0.grant(Some(&Digest::of(token))).await {
        Ok(grant) if grant.actor().is_none() => Ok(Redirect::to(local(&fields.next)).into_response()),
        Ok(_) => Ok(set_cookie(&headers, token, COOKIE_SECONDS, local(&fields.next))),
        Err(Error::Refused(_)) => Ok((StatusCode::FORBIDDEN, page(&fields.next, true)).into_response()),
        Err(error) => Err(error),
    }
}

/// A link to the sign-in page must not be able to send the person on to another site.
fn local(next: &str) -> &str {
    let is_plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

fn set_cookie(request: &HeaderMap, value: &str, seconds: u32, next: &str) -> Response {
    // The browser knows whether it used HTTPS, even where a proxy ends it.
    let is_https = text(request, header::ORIGIN).is_some_and(|origin| origin.starts_with("https:"));
    let secure = if is_https { "; Secure" } else { "" };
    let cookie = format!("{COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(header::SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}

fn page(next: &str, refused: bool) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "Sign in · asktell" }
                style { (PreEscaped(STYLE)) }
            }
            body { main {
                h1 { "Sign in to asktell" }
                @if refused { p role="alert" { "That token is unknown or revoked." } }
                form method="post" action=(SIGN_IN) {
                    label for="token" { "Token" }
                    input #token name="token" type="password" autocomplete="current-password" required autofocus;
                    input name="next" type="hidden" value=(local(next));
                    button { "Sign in" }
                }
                p { "Whoever runs this service makes one with " code { "asktell token create" } "." }
            } }
        }
    }
}
