use std::fmt;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, Url};
use serde::de::DeserializeOwned;

use crate::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// How a [`Client`] identifies itself and how long it keeps trying.
#[derive(Clone)]
pub struct Options {
    /// Sent as a bearer token.
    pub token: Option<String>,
    /// The limit on one attempt; five minutes by default.
    pub timeout: Duration,
    /// No retry starts later than this after the first failure; a minute by default.
    pub retry_for: Duration,
    /// Accept any certificate, which leaves the connection open to impostors.
    pub skip_certificate_check: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            token: None,
            timeout: Duration::from_secs(300),
            retry_for: Duration::from_secs(60),
            skip_certificate_check: false,
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct("Options");
        fields.field("timeout", &self.timeout).field("retry_for", &self.retry_for).finish_non_exhaustive()
    }
}

/// A handle on one service. Clones are cheap and share their connections.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    /// It may hold a password for a proxy, so only `shown` is ever printed.
    server: Url,
    shown: String,
    retry_for: Duration,
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct("Client");
        fields.field("server", &self.shown).field("retry_for", &self.retry_for).finish_non_exhaustive()
    }
}

impl Client {
    /// A client with the default options. It connects at the first call.
    pub fn new(server: &str) -> Result<Self, Error> {
        Self::with_options(server, Options::default())
    }

    pub fn with_options(server: &str, options: Options) -> Result<Self, Error> {
        // An unescaped `/`, `?` or `#` in a password puts the rest of it, and its `@`, after the host.
        let spills_password = |url: &Url| {
            [Some(url.path()), url.query(), url.fragment()]
                .into_iter()
                .flatten()
                .any(|part| part.contains('@'))
        };
        let server = Url::parse(server)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && !spills_password(url))
            .ok_or_else(|| {
                if server.contains('@') { Error::Password } else { Error::Address(server.to_owned()) }
            })?;
        let shown = server.origin().ascii_serialization() + server.path().trim_end_matches('/');
        let mut headers = HeaderMap::new();
        if let Some(token) = options.token {
            let mut bearer =
                HeaderValue::try_from(format!("Bearer {}", token.trim())).map_err(|_| Error::Token)?;
            bearer.set_sensitive(true);
            headers.insert(AUTHORIZATION, bearer);
        }
        // This fails only if the program has already chosen a provider, which serves as well.
        #[allow(deprecated, reason = "the other provider is a large C library")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("asktell/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers)
            // Following a redirect can turn a POST into a GET, and a result would be lost unnoticed.
            .redirect(reqwest::redirect::Policy::none())
            .tls_danger_accept_invalid_certs(options.skip_certificate_check)
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(options.timeout);
        if server.scheme() == "http" {
            // Loading the system's certificates fails on machines that have none.
            http = http.tls_certs_only([]);
        }
        let is_local = |host: &str| {
            host == "localhost"
                || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        };
        if server.host_str().is_some_and(is_local) {
            // Clusters often set a proxy for everything, and its loopback is not ours.
            http = http.no_proxy();
        }
        Ok(Self { http: http.build().map_err(Error::Setup)?, server, shown, retry_for: options.retry_for })
    }

    /// The address that the client talks to, without any password.
    pub fn server(&self) -> &str {
        &self.shown
    }

    /// A request for the path made of `segments`, each of which is escaped.
    pub(crate) fn request(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        let mut url = self.server.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(segments);
        let is_write = method != Method::GET;
        let request = self.http.request(method, url);
        if is_write {
            request.header("Idempotency-Key", format!("{:032x}", rand::random::<u128>()))
        } else {
            request
        }
    }

    pub(crate) async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Error> {
        let body = self.bytes(request).await?;
        serde_json::from_slice(&body).map_err(|error| Error::Unexpected {
            status: 200,
            detail: format!("{error}; is {} an asktell server?", self.server()),
        })
    }

    /// Sends the request until it succeeds, fails for good or has been retried for long enough.
    pub(crate) async fn bytes(&self, request: RequestBuilder) -> Result<Vec<u8>, Error> {
        let mut first_failure = None;
        let mut backoff = FIRST_PAUSE;
        loop {
            let copy = request.try_clone().expect("bodies are held in memory");
            let (error, retry_after) = match self.attempt(copy).await {
                Ok(body) => return Ok(body),
                Err(failure) => failure,
            };
            // Jitter keeps workers that failed together from coming back together.
            let pause = backoff.mul_f64(rand::random_range(0.5..1.0)).max(retry_after);
            let failing_for = first_failure.get_or_insert_with(Instant::now).elapsed();
            if !error.is_transient() || failing_for.saturating_add(pause) > self.retry_for {
                return Err(error);
            }
            tokio::time::sleep(pause).await;
            backoff = (backoff * 2).min(LONGEST_PAUSE);
        }
    }

    /// The body of a successful reply, or the error with the pause that the server asked for.
    async fn attempt(&self, request: RequestBuilder) -> Result<Vec<u8>, (Error, Duration)> {
        let unreachable = |source: reqwest::Error| {
            let server = self.server().to_owned();
            (Error::Unreachable { server, source: source.without_url() }, Duration::ZERO)
        };
        let reply = request.send().await.map_err(unreachable)?;
        let status = reply.status();
        let seconds = reply.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let body = reply.bytes().await.map_err(unreachable)?;
        if status.is_success() {
            return Ok(body.into());
        }
        let error = serde_json::from_slice(&body).map_or_else(
            |_| {
                let detail = String::from_utf8_lossy(&body).trim().chars().take(200).collect();
                Error::Unexpected { status: status.as_u16(), detail }
            },
            Error::Refused,
        );
        Err((error, Duration::from_secs(seconds.unwrap_or(0))))
    }
}
