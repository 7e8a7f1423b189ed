//! `asktell serve`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use asktell_server::{Config, Role, Server, Tls, Transport};
use clap::ValueEnum;
use tracing_subscriber::EnvFilter;

const DAY: u64 = 24 * 3600;

#[derive(clap::Args)]
pub struct Address {
    /// The address and port to listen on. Any but loopback requires tokens
    #[arg(long, env = "ASKTELL_LISTEN", value_name = "ADDRESS", default_value_t = Config::default().listen)]
    pub listen: String,
    /// The PEM certificate chain that makes the server speak HTTPS
    #[arg(long, env = "ASKTELL_TLS_CERT", value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Database {
    /// sqlite://PATH or postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long = "database", env = "ASKTELL_DATABASE", hide_env_values = true, global = true)]
    #[arg(value_name = "URL", default_value_t = Config::default().database)]
    pub url: String,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    address: Address,
    /// The PEM private key of --tls-cert
    #[arg(long, env = "ASKTELL_TLS_KEY", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    #[command(flatten)]
    database: Database,
    /// What this replica does
    #[arg(long, env = "ASKTELL_ROLE", default_value = "all")]
    role: RoleName,
    /// How many cores fitting and searching may use [default: all]
    #[arg(long, env = "ASKTELL_THREADS", value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// About how much memory to spend on cached studies
    #[arg(long, env = "ASKTELL_CACHE_MB", value_name = "MEGABYTES", default_value_t = Config::default().cache_bytes >> 20)]
    cache_mb: usize,
    /// What to log, such as `debug` or `warn,asktell_server=info`
    #[arg(long, env = "ASKTELL_LOG", value_name = "FILTER", default_value = "info,sqlx=error")]
    log: String,
    /// How to write the log, which goes to standard error
    #[arg(long, env = "ASKTELL_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// How long a client may take over a request's headers, or pause in a body or a reply
    #[arg(long, env = "ASKTELL_CLIENT_TIMEOUT", value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=DAY))]
    #[arg(default_value_t = Transport::default().client_timeout.as_secs())]
    client_timeout: u64,
    /// How long a connection is kept with no request on it
    #[arg(long, env = "ASKTELL_IDLE_TIMEOUT", value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=DAY))]
    #[arg(default_value_t = Transport::default().idle_timeout.as_secs())]
    idle_timeout: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    /// One object a line
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum RoleName {
    /// Serve requests, and fit only when an ask finds no stored fit
    Api,
    /// Prepare fits for the other replicas
    Fit,
    /// Both
    All,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    start_log(&args.log, args.log_format)?;
    // The usual allowance of 1,024 open files is less than a cluster's workers take.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::debug!("cannot raise the limit on open files: {error}");
    }
    let tls = match (&args.address.tls_cert, &args.tls_key) {
        (Some(certificate), Some(key)) => Some(Tls::from_pem_files(certificate, key)?),
        (None, None) => None,
        _ => anyhow::bail!("HTTPS needs both --tls-cert and --tls-key"),
    };
    let scheme = if tls.is_some() { "https" } else { "http" };
    let defaults = Config::default();
    let config = Config {
        listen: args.address.listen,
        database: args.database.url,
        role: match args.role {
            RoleName::Api => Role::Api,
            RoleName::Fit => Role::Fit,
            RoleName::All => Role::All,
        },
        threads: args.threads.map_or(defaults.threads, usize::from),
        cache_bytes: args.cache_mb.saturating_mul(1 << 20),
        transport: Transport {
            tls,
            client_timeout: Duration::from_secs(args.client_timeout),
            idle_timeout: Duration::from_secs(args.idle_timeout),
        },
    };
    let stop = stop_signal()?;
    let server = Server::bind(config).await?;
    if let Some(token) = server.first_token() {
        // Not through the log, which goes to standard error.
        println!("Requests need a token. This admin token is shown only once:\n\n    {}\n", token.reveal());
    }
    tracing::info!("listening on {scheme}://{}", server.address());
    Ok(server.run(stop).await?)
}

fn start_log(filter: &str, format: LogFormat) -> anyhow::Result<()> {
    // This module prints what it cannot parse, such as a misspelt `password=`.
    let filter = EnvFilter::try_new(filter)?.add_directive("sqlx_postgres::options=off".parse()?);
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr);
    // Otherwise a line that cannot be written, as on a full disk, panics the request that it is about.
    let log = log.log_internal_errors(false);
    match format {
        LogFormat::Text => log.with_ansi(io::stderr().is_terminal()).with_target(false).init(),
        LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
    }
    Ok(())
}

/// Resolves on Ctrl-C or a service manager's request to stop. It listens from the moment it is made.
#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
