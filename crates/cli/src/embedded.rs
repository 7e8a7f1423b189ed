//! A server inside the command that uses it.

use std::net::SocketAddr;

use asktell_server::{Config, Server};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

pub(crate) struct Embedded {
    pub(crate) url: String,
    /// Dropping it stops the server.
    keep_serving: oneshot::Sender<()>,
    serving: JoinHandle<std::io::Result<()>>,
}

impl Embedded {
    /// Serves on loopback: at `port`, or at any that is free if that is 0.
    pub(crate) async fn start(database: &str, port: u16) -> anyhow::Result<Self> {
        let listen = SocketAddr::from(([127, 0, 0, 1], port)).to_string();
        let server =
            Server::bind(Config { listen, database: database.to_owned(), ..Config::default() }).await?;
        let url = format!("http://{}", server.address());
        let (keep_serving, dropped) = oneshot::channel();
        let serving = tokio::spawn(server.run(async { dropped.await.unwrap_or(()) }));
        Ok(Self { url, keep_serving, serving })
    }

    pub(crate) async fn stop(self) -> anyhow::Result<()> {
        drop(self.keep_serving);
        Ok(self.serving.await??)
    }
}
