//! Keeps other sites' pages, open in the user's browser, from reading or writing.
//!
//! Only browsers send `Origin` and `Sec-Fetch-Site`, and pages cannot forge them, so other clients pass.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::header::{self, AsHeaderName, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;

use super::Refusal;

/// Charts and the API page set styles inline; nothing runs a script that is not a file of ours.
const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/// What a page may send anywhere without the browser asking the server first.
const FORM_TYPES: [&str; 3] = ["application/x-www-form-urlencoded", "multipart/form-data", "text/plain"];

pub(super) fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// A proxy brings anybody to loopback. And a site can point its own name at 127.0.0.1, which makes this server
/// part of that site.
pub(super) fn check_host_is_local(headers: &HeaderMap) -> Result<(), Refusal> {
    let is_from_proxy =
        |name: &str| matches!(name, "forwarded" | "via" | "x-real-ip") || name.starts_with("x-forwarded-");
    if headers.keys().map(HeaderName::as_str).any(is_from_proxy) {
        return Err(Refusal::ForeignHost);
    }
    let Some(host) = text(headers, header::HOST) else { return Ok(()) };
    let is_local = host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
        let is_loopback = name.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback());
        is_loopback || name == "localhost" || name.ends_with(".localhost")
    });
    if is_local { Ok(()) } else { Err(Refusal::ForeignHost) }
}

pub(super) fn check_origin(request: &Request) -> Result<(), Refusal> {
    let header = |name| text(request.headers(), name);
    let is_ours = match (header("sec-fetch-site"), header("origin")) {
        (None, None) => return Ok(()),
        // This holds behind a proxy that rewrites `Host`, too.
        (Some("same-origin" | "none"), _) => true,
        // A link from elsewhere opens a page that the linking site cannot read.
        (Some(_), _) => {
            request.method().is_safe()
                && header("sec-fetch-mode") == Some("navigate")
                && header("sec-fetch-dest") == Some("document")
        }
        // Browsers send no `Sec-Fetch-Site` over plain HTTP, except to loopback.
        (None, Some(origin)) => origin
            .split_once("://")
            .zip(header("host"))
            .is_some_and(|((_, authority), host)| authority.eq_ignore_ascii_case(host)),
    };
    if !is_ours {
        return Err(Refusal::ForeignOrigin);
    }
    let content_type = header("content-type").unwrap_or_default().to_ascii_lowercase();
    if request.uri().path().starts_with("/v1/")
        && FORM_TYPES.iter().any(|form| content_type.starts_with(form))
    {
        return Err(Refusal::FormBody);
    }
    Ok(())
}

/// Adds each protective header that the handler did not set itself.
pub(crate) async fn protect(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
