//! `asktell serve`.

use std::io::{self, IsTerminal};

use asktell_server::{Config, Role, Server};
use clap::ValueEnum;
use tracing_subscriber::EnvFilter;

#[derive(clap::Args)]
pub struct Args {
    /// The address and port to listen on
    #[arg(long, env = "ASKTELL_LISTEN", value_name = "ADDRESS", default_value_t = Config::default().listen)]
    listen: String,
    /// sqlite://PATH or postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, env = "ASKTELL_DATABASE", hide_env_values = true, value_name = "URL", default_value_t = Config::default().database)]
    database: String,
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
    let logs =
        tracing_subscriber::fmt().with_env_filter(EnvFilter::try_new(&args.log)?).with_writer(io::stderr);
    logs.with_ansi(io::stderr().is_terminal()).with_target(false).init();
    let defaults = Config::default();
    let config = Config {
        listen: args.listen,
        database: args.database,
        role: match args.role {
            RoleName::Api => Role::Api,
            RoleName::Fit => Role::Fit,
            RoleName::All => Role::All,
        },
        threads: args.threads.map_or(defaults.threads, usize::from),
        cache_bytes: args.cache_mb.saturating_mul(1 << 20),
    };
    let stop = stop_signal()?;
    let server = Server::bind(config).await?;
    tracing::info!("listening on http://{}", server.address());
    Ok(server.run(stop).await?)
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
