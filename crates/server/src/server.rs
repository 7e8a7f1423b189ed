//! Starting and stopping a replica.

use std::net::SocketAddr;
use std::num::NonZero;
use std::time::Duration;

use asktell_store::{DatabaseUrl, Store, StoreError};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::http;
use crate::service::Service;

/// How long the answer to a keyed write is kept.
const REPLY_LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);
const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);
/// How long a shutdown waits for the requests under way.
const GRACE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Config {
    /// An address and port. Port 0 takes any that is free.
    pub listen: String,
    /// `sqlite://PATH` or `postgres://USER:PASSWORD@HOST/DATABASE`.
    pub database: String,
    pub role: Role,
    /// How many cores fitting and searching may use.
    pub threads: usize,
    /// About how much memory the cached studies may take. Those in use stay even beyond it.
    pub cache_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8080".to_owned(),
            database: "sqlite://asktell.db".to_owned(),
            role: Role::All,
            threads: std::thread::available_parallelism().map_or(1, NonZero::get),
            cache_bytes: 512 << 20,
        }
    }
}

/// What a replica does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Serves requests, and fits only when an ask finds no stored fit.
    Api,
    /// Prepares fits for the other replicas, and serves no studies.
    Fit,
    /// Serves requests, and prepares the fits that they will need.
    All,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot listen on {0}: {1}; choose another address with --listen")]
    Listen(String, std::io::Error),
    #[error(transparent)]
    BadUrl(StoreError),
    #[error("cannot open {0}: {1}")]
    Database(DatabaseUrl, StoreError),
    #[error("cannot start the threads for fitting: {0}")]
    Threads(std::io::Error),
}

/// A replica that has its port and its database, and is ready to run.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    service: Service,
    config: Config,
}

impl Server {
    pub async fn bind(config: Config) -> Result<Self, StartError> {
        let url: DatabaseUrl = config.database.parse().map_err(StartError::BadUrl)?;
        let cannot_listen = |error| StartError::Listen(config.listen.clone(), error);
        let listener = TcpListener::bind(&config.listen).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let store =
            Store::open(&config.database).await.map_err(|error| StartError::Database(url.clone(), error))?;
        tracing::info!("studies are kept in {url}");
        let service = Service::new(store, &config).map_err(StartError::Threads)?;
        Ok(Self { listener, address, service, config })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `shutdown` resolves, then finishes the requests under way.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> std::io::Result<()> {
        let Self { listener, service, config, .. } = self;
        let mut chores = JoinSet::new();
        chores.spawn(sweep(service.store.clone()));
        for _ in 0..if config.role == Role::Fit { config.threads } else { 0 } {
            chores.spawn(service.clone().fit_for_others());
        }
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let serving = axum::serve(listener, http::router(service.clone(), config.role))
            .with_graceful_shutdown(service.stopping.clone().cancelled_owned());
        let overdue = async {
            shutdown.await;
            tracing::info!("stopping");
            service.stopping.cancel();
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            served = serving.into_future() => served?,
            () = overdue => tracing::warn!("stopping with requests still under way"),
        }
        chores.shutdown().await;
        service.close().await;
        Ok(())
    }
}

async fn sweep(store: Store) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        if let Err(error) = store.forget_replies(REPLY_LIFETIME).await {
            tracing::warn!("cannot drop old idempotency records: {error}");
        }
    }
}
