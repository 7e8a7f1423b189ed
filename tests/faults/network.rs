//! A relay on loopback that cuts connections: before a request arrives, or after it was carried out.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

#[derive(Clone, Copy)]
pub struct Loss {
    /// The share of packets at which the connection is cut.
    pub share: f64,
    /// How many packets of each connection get through before any is at risk.
    pub spared: usize,
}

#[derive(Default)]
struct Counts {
    cuts: AtomicUsize,
    failovers: AtomicUsize,
}

pub struct Relay {
    pub address: String,
    pub servers: Vec<String>,
    counts: Arc<Counts>,
    task: JoinHandle<()>,
}

impl Relay {
    /// Each connection goes to one of `servers`, drawn at random.
    pub async fn start(servers: Vec<String>, loss: Loss, seed: u64) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let counts = Arc::new(Counts::default());
        let (counter, targets) = (counts.clone(), servers.clone());
        let task = tokio::spawn(async move {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            while let Ok((client, _)) = listener.accept().await {
                let server = targets[random.random_range(..targets.len())].clone();
                tokio::spawn(relay(client, server, loss, ChaCha8Rng::from_rng(&mut random), counter.clone()));
            }
        });
        Self { address, servers, counts, task }
    }

    pub fn cuts(&self) -> usize {
        self.counts.cuts.load(Ordering::Relaxed)
    }

    /// As if another machine took over the address: each open connection goes silent, and stays open.
    pub fn fail_over(&self) {
        self.counts.failovers.fetch_add(1, Ordering::Relaxed);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn relay(
    mut client: TcpStream,
    server: String,
    mut loss: Loss,
    mut random: ChaCha8Rng,
    counts: Arc<Counts>,
) -> std::io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut request, mut reply) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    let failovers = counts.failovers.load(Ordering::Relaxed);
    loop {
        let (packet, receiver) = tokio::select! {
            length = client.read(&mut request) => (&request[..length?], &mut server),
            length = server.read(&mut reply) => (&reply[..length?], &mut client),
        };
        if packet.is_empty() {
            return Ok(());
        }
        if counts.failovers.load(Ordering::Relaxed) > failovers {
            drop(server);
            return tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop);
        }
        loss.spared = loss.spared.saturating_sub(1);
        if loss.spared > 0 || !random.random_bool(loss.share) {
            receiver.write_all(packet).await?;
            continue;
        }
        counts.cuts.fetch_add(1, Ordering::Relaxed);
        // A whole request makes the server work for a client that has gone.
        let whole = random.random_bool(0.5);
        let length = if whole { packet.len() } else { random.random_range(..packet.len()) };
        receiver.write_all(&packet[..length]).await?;
        tokio::time::sleep(std::time::Duration::from_millis(random.random_range(0..4))).await;
        return Ok(());
    }
}
