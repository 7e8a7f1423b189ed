//! What an operator sees: an id and a log line for each request, and Prometheus metrics.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tracing::Instrument;

use crate::service::Service;

const REQUEST_ID: &str = "x-request-id";
const LONGEST_REQUEST_ID: usize = 100;
const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];

/// No label comes from a caller's own text, so the number of series is bounded.
#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Call {
    method: &'static str,
    route: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answer {
    status: u16,
    #[prometheus(flatten)]
    call: Call,
}

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Answer, Counter>,
    seconds: Family<Call, Histogram, fn() -> Histogram>,
    pub(crate) connections: Gauge,
    jobs_running: Gauge,
    jobs_waiting: Gauge,
    cache_bytes: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Arc<Self> {
        let mut registry = Registry::with_prefix("asktell");
        let requests = Family::default();
        registry.register("http_requests", "Requests answered", requests.clone());
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(0.0005, 2.0, 18));
        let seconds = Family::new_with_constructor(buckets);
        registry.register("http_request_duration_seconds", "Time until a reply begins", seconds.clone());
        let mut gauge = |name, help| {
            let gauge = Gauge::default();
            registry.register(name, help, gauge.clone());
            gauge
        };
        Arc::new(Self {
            requests,
            seconds,
            connections: gauge("http_connections", "Open connections"),
            jobs_running: gauge("jobs_running", "Fits and searches that are running"),
            jobs_waiting: gauge("jobs_waiting", "Fits and searches that wait for a core"),
            cache_bytes: gauge("cache_bytes", "Estimated memory of the cached studies"),
            registry,
        })
    }

    pub(crate) fn page(self: Arc<Self>) -> Router<Service> {
        Router::new().route("/metrics", get(async move |State(service)| self.scrape(&service)))
    }

    fn scrape(&self, service: &Service) -> Response {
        let (running, waiting) = service.jobs();
        self.jobs_running.set(running as i64);
        self.jobs_waiting.set(waiting as i64);
        self.cache_bytes.set(service.cache_bytes() as i64);
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("writing to a string cannot fail");
        ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], page)
            .into_response()
    }
}

pub(crate) async fn observe(State(metrics): State<Arc<Metrics>>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let id = request_id(&request);
    let method = METHODS.into_iter().find(|known| request.method() == known).unwrap_or("other");
    let call =
        Call { method, route: request.extensions().get().map_or("other", MatchedPath::as_str).to_owned() };
    // Neither headers nor the query are logged, since either may hold a token.
    let span = tracing::error_span!("request", id, method, path = request.uri().path());
    let mut response = next.run(request).instrument(span.clone()).await;

    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    span.in_scope(|| match status {
        ..400 => tracing::debug!(status, seconds, "answered"),
        400..500 => tracing::info!(status, seconds, "refused"),
        _ => tracing::warn!(status, seconds, "failed"),
    });
    metrics.seconds.get_or_create(&call).observe(seconds);
    metrics.requests.get_or_create(&Answer { status, call }).inc();
    response.headers_mut().insert(REQUEST_ID, HeaderValue::try_from(id).expect("ids are plain ASCII"));
    response
}

/// The caller's or a proxy's own id, if it is fit for a log; otherwise a new one.
fn request_id(request: &Request) -> String {
    let is_plain = |id: &&str| {
        (1..=LONGEST_REQUEST_ID).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic())
    };
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(is_plain);
    given.map_or_else(|| format!("{:016x}", rand::random::<u64>()), str::to_owned)
}
