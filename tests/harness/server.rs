use std::fs::{self, File};
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use asktell_testkit::Process;
use nix::sys::signal::Signal;

use super::{Database, Http};

/// The executable under test, untouched by the developer's own `ASKTELL_…` variables.
///
/// `TEST_EXECUTABLE` names another, such as a release build.
pub fn asktell() -> Command {
    let executable = std::env::var_os("TEST_EXECUTABLE");
    let mut command = Command::new(executable.unwrap_or(env!("CARGO_BIN_EXE_asktell").into()));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("ASKTELL_")) {
        command.env_remove(name);
    }
    command.env_remove("RUST_LOG").stdin(Stdio::null());
    command
}

/// A running `asktell serve`. It dereferences to its [`Http`] client.
pub struct Server {
    process: Option<Process>,
    http: Http,
    arguments: Vec<String>,
    log: PathBuf,
    pub database: Database,
}

impl Server {
    /// A server on a new SQLite database.
    pub async fn sqlite() -> Self {
        Self::start(&Database::sqlite()).await
    }

    pub async fn start(database: &Database) -> Self {
        Self::start_with(database, &[]).await
    }

    pub async fn start_with(database: &Database, arguments: &[&str]) -> Self {
        Self::try_start(database, arguments).await.unwrap_or_else(|log| panic!("the server ended:\n{log}"))
    }

    /// The error is what a server that refused to start printed.
    pub async fn try_start(database: &Database, arguments: &[&str]) -> Result<Self, String> {
        let mut server = Self {
            process: None,
            http: Http::new(String::new()),
            arguments: arguments.iter().map(ToString::to_string).collect(),
            log: tempfile::NamedTempFile::new_in(database.folder()).unwrap().keep().unwrap().1,
            database: database.clone(),
        };
        server.launch("127.0.0.1:0").await?;
        Ok(server)
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Asks for a graceful shutdown, and waits for it.
    pub async fn stop(&mut self) -> ExitStatus {
        let mut process = self.process.take().expect("the server runs");
        process.signal(Signal::SIGTERM);
        tokio::task::spawn_blocking(move || process.wait()).await.unwrap()
    }

    /// Kills the server if it runs, and starts it again on the same port.
    pub async fn restart(&mut self) {
        self.kill();
        let address = self.address().to_owned();
        self.launch(&address).await.unwrap_or_else(|log| panic!("the server ended:\n{log}"));
    }

    pub fn process(&self) -> &Process {
        self.process.as_ref().expect("the server runs")
    }

    /// All that the server has printed since its latest start.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    async fn launch(&mut self, listen: &str) -> Result<(), String> {
        let log = File::create(&self.log).unwrap();
        let mut command = asktell();
        command.args(["serve", "--listen", listen, "--database", &self.database.url]).args(&self.arguments);
        let mut process = Process::spawn(command.stdout(log.try_clone().unwrap()).stderr(log));
        let started = Instant::now();
        loop {
            if let Some(url) = announced_url(&self.log()) {
                self.http.url = url;
                self.process = Some(process);
                return Ok(());
            }
            if process.status().is_some() || started.elapsed() > Duration::from_secs(300) {
                return Err(self.log());
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}

impl Deref for Server {
    type Target = Http;

    fn deref(&self) -> &Http {
        &self.http
    }
}

fn announced_url(log: &str) -> Option<String> {
    ["http://127.0.0.1:", "https://127.0.0.1:"].into_iter().find_map(|prefix| {
        let rest = log.split_once(prefix)?.1;
        let port = &rest[..rest.find(|character: char| !character.is_ascii_digit())?];
        Some(format!("{prefix}{port}"))
    })
}
