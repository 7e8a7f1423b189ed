//! Connections: accepting them, TLS, and the limits on clients that are slow, gone or too talkative.

pub(crate) mod body;
mod deadlines;
mod tls;

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use deadlines::Deadlines;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use prometheus_client::metrics::gauge::Gauge;
pub use tls::{Tls, TlsError};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

const LARGEST_HEAD: usize = 64 << 10;
/// How long a shutdown waits for the requests under way.
const GRACE: Duration = Duration::from_secs(20);
/// How long input is still read, and thrown away, after the last reply on a connection.
const LINGER: Duration = Duration::from_secs(5);

/// How the server treats its connections.
#[derive(Clone, Debug)]
pub struct Transport {
    pub tls: Option<Tls>,
    /// For the TLS handshake, for a request's head, and for any pause in a body or in taking a reply.
    pub client_timeout: Duration,
    /// Between the requests on one connection. Long, because many clients fail instead of reconnecting.
    pub idle_timeout: Duration,
}

impl Default for Transport {
    fn default() -> Self {
        Self { tls: None, client_timeout: Duration::from_secs(30), idle_timeout: Duration::from_secs(900) }
    }
}

/// What all the connections of a server share.
pub(crate) struct Front {
    pub(crate) transport: Transport,
    pub(crate) router: Router,
    pub(crate) connections: Gauge,
    pub(crate) stopping: CancellationToken,
}

impl Front {
    /// Serves until `stopping` is cancelled, and then until the requests under way are answered.
    pub(crate) async fn serve(self, mut listener: TcpListener) {
        let (front, tasks) = (Arc::new(self), TaskTracker::new());
        // This `accept` logs an error, such as too many open files, and tries again.
        while let Some((stream, _)) =
            front.stopping.run_until_cancelled(Listener::accept(&mut listener)).await
        {
            let front = front.clone();
            tasks.spawn(async move {
                front.connections.inc();
                front.connection(stream).await;
                front.connections.dec();
            });
        }
        drop(listener);
        tasks.close();
        if timeout(GRACE, tasks.wait()).await.is_err() {
            tracing::warn!("stopping with requests still under way");
        }
    }

    async fn connection(&self, mut stream: TcpStream) {
        // It fails only on a connection that is already closed.
        let _ = stream.set_nodelay(true);
        if let Some(tls) = &self.transport.tls {
            let handshake = timeout(self.transport.client_timeout, tls.acceptor().accept(&mut stream));
            match self.stopping.run_until_cancelled(handshake).await {
                Some(Ok(Ok(secured))) => self.requests(secured).await,
                Some(Ok(Err(error))) => tracing::debug!(%error, "a TLS handshake failed"),
                Some(Err(_)) | None => {}
            }
        } else {
            self.requests(&mut stream).await;
        }
        // Closing with input unread resets the connection, and a client that is still sending a refused
        // body would never see why it was refused.
        let _ = stream.shutdown().await;
        let mut nowhere = tokio::io::sink();
        self.stopping.run_until_cancelled(timeout(LINGER, tokio::io::copy(&mut stream, &mut nowhere))).await;
    }

    async fn requests(&self, stream: impl AsyncRead + AsyncWrite + Unpin) {
        let handling = Arc::new(AtomicBool::new(false));
        let stream = Deadlines::new(stream, self.transport.client_timeout, handling.clone());
        let router = self.router.clone();
        let service = service_fn(move |request| {
            handling.store(true, Ordering::Relaxed);
            let (response, handling) = (router.clone().oneshot(request), handling.clone());
            async move {
                let response = response.await;
                handling.store(false, Ordering::Relaxed);
                response
            }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.transport.idle_timeout)
            .max_header_size(LARGEST_HEAD)
            .serve_connection(TokioIo::new(stream), service);
        let mut connection = pin!(connection);
        let ended = tokio::select! {
            ended = connection.as_mut() => ended,
            () = self.stopping.cancelled() => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        };
        if let Err(error) = ended {
            tracing::debug!(%error, "a connection ended early");
        }
    }
}
