use std::time::Duration;

use asktell_api::EventPage;
use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;

use super::extract::{Query, StudyPath, page_size};
use crate::error::{Error, Result};
use crate::service::Service;

const LONGEST_WAIT_SECONDS: f64 = 60.0;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct EventQuery {
    /// Only events after this revision; 0 by default.
    after: Option<u64>,
    /// If there are none yet, wait up to this many seconds for one; 0 by default.
    #[param(minimum = 0, maximum = 60)]
    wait: Option<f64>,
    /// At most this many; 100 by default.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
}

/// Follow a study's changes
///
/// A long poll, or with `Accept: text/event-stream` server-sent events, which resume from `Last-Event-ID`.
#[utoipa::path(
    get, path = "/v1/studies/{name}/events", operation_id = "list_events", tag = "studies",
    params(StudyPath, EventQuery),
    responses((
        status = 200, description = "The next events",
        content((EventPage = "application/json"), (String = "text/event-stream")),
    ))
)]
pub(super) async fn follow(
    State(service): State<Service>,
    path: StudyPath,
    Query(query): Query<EventQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let resumed = text("last-event-id").map(str::parse).transpose();
    let resumed = resumed.map_err(|_| Error::invalid("Last-Event-ID", "must be the id of an event"))?;
    let (limit, wait) = (page_size(query.limit)?, query.wait.unwrap_or(0.0));
    if !(0.0..=LONGEST_WAIT_SECONDS).contains(&wait) {
        return Err(Error::invalid("wait", format!("must be from 0 to {LONGEST_WAIT_SECONDS} seconds")));
    }
    let mut follower = service.follow(&path.name, resumed.or(query.after).unwrap_or(0)).await?;
    if !text(header::ACCEPT.as_str()).is_some_and(|accept| accept.contains("text/event-stream")) {
        return Ok(Json(follower.next(limit, Duration::from_secs_f64(wait)).await?).into_response());
    }
    // On any fault the stream just ends: the client reconnects, and resumes where it was.
    let pages = stream::unfold(follower, move |mut follower| async move {
        let wait = Some(Duration::from_secs_f64(LONGEST_WAIT_SECONDS)).filter(|_| !follower.has_ended())?;
        Some((follower.next(limit, wait).await.ok()?, follower))
    });
    let events = pages.flat_map(|page| stream::iter(page.events));
    let events = events.map(|event| sse::Event::default().id(event.revision.to_string()).json_data(&event));
    // The header keeps nginx from holding the events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}
