//! Starting and stopping a replica.

use std::net::SocketAddr;
use std::num::NonZero;
use std::time::Duration;

use asktell_store::{DatabaseUrl, Secret, Store, StoreError};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::access::{Access, is_exposed};
use crate::deadline::{LONG_SILENCE, answered_within};
use crate::http;
use crate::net::{Front, Transport};
use crate::service::Service;
use crate::telemetry::Metrics;

/// How long the answer to a keyed write is kept.
const REPLY_LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);
const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);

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
    pub transport: Transport,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8080".to_owned(),
            database: "sqlite://asktell.db".to_owned(),
            role: Role::All,
            threads: std::thread::available_parallelism().map_or(1, NonZero::get),
            cache_bytes: 512 << 20,
            transport: Transport::default(),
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
    first_token: Option<Secret>,
}

impl Server {
    pub async fn bind(config: Config) -> Result<Self, StartError> {
        let url: DatabaseUrl = config.database.parse().map_err(StartError::BadUrl)?;
        let cannot_listen = |error| StartError::Listen(config.listen.clone(), error);
        let listener = TcpListener::bind(&config.listen).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let cannot_open = |error| StartError::Database(url.clone(), error);
        let store = Store::open(&config.database).await.map_err(cannot_open)?;
        tracing::info!("studies are kept in {url}");
        let service = Service::new(store, &config).map_err(StartError::Threads)?;
        // A fitting replica leaves it to one that people will call, and whose output they will read.
        let first_token = match is_exposed(address) && config.role != Role::Fit {
            true => service.store.create_first_token().await.map_err(cannot_open)?,
            false => None,
        };
        Ok(Self { listener, address, service, config, first_token })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The admin token that this start made, because other machines can connect and there had been none.
    /// It cannot be read again later.
    pub fn first_token(&self) -> Option<&Secret> {
        self.first_token.as_ref()
    }

    /// Serves until `shutdown` resolves, then finishes the requests under way.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> std::io::Result<()> {
        let Self { listener, address, service, config, .. } = self;
        let mut chores = JoinSet::new();
        chores.spawn(sweep(service.store.clone()));
        for _ in 0..if config.role == Role::Fit { config.threads } else { 0 } {
            chores.spawn(service.clone().fit_for_others());
        }
        let (access, metrics) = (Access::new(service.store.clone(), address), Metrics::new());
        let front = Front {
            connections: metrics.connections.clone(),
            router: http::router(service.clone(), &config, access, metrics),
            transport: config.transport,
            stopping: service.stopping.clone(),
        };
        tokio::join!(front.serve(listener), async {
            shutdown.await;
            tracing::info!("stopping");
            service.stopping.cancel();
        });
        chores.shutdown().await;
        service.close().await;
        Ok(())
    }
}

async fn sweep(store: Store) {
    loop {
        if let Err(error) = answered_within(LONG_SILENCE, store.forget_replies(REPLY_LIFETIME)).await {
            tracing::warn!("cannot drop old idempotency records: {error}");
        }
        tokio::time::sleep(SWEEP_INTERVAL).await;
    }
}
