use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::unistd::{Uid, User};

use crate::tools::on_path;
use crate::{Process, Scratch, free_port, skip};

const PATIENCE: Duration = Duration::from_secs(300);

/// A PostgreSQL cluster on loopback, with full durability, in a scratch folder.
pub struct Postgres {
    server: Mutex<Option<Process>>,
    folder: Scratch,
    programs: PathBuf,
    /// PostgreSQL refuses to run as root.
    other_user: Option<User>,
    port: u16,
    password: String,
    databases: AtomicUsize,
}

impl Postgres {
    /// The cluster that the tests of one binary share. `None` means that the test is [skipped](skip).
    pub fn shared() -> Option<&'static Self> {
        static SHARED: OnceLock<Postgres> = OnceLock::new();
        let programs = programs()?;
        Some(SHARED.get_or_init(|| Self::create(programs)))
    }

    /// A cluster for one test, which may stop it. `None` means that the test is [skipped](skip).
    pub fn private() -> Option<Self> {
        programs().map(Self::create)
    }

    /// The URL of a new, empty database.
    pub fn new_database(&self) -> String {
        let name = format!("test_{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.sql(&self.url("postgres"), &format!("CREATE DATABASE {name}"));
        self.url(&name)
    }

    /// Runs SQL in the database at `url`, and gives the rows as lines of `a|b`.
    pub fn sql(&self, url: &str, sql: &str) -> String {
        run(self.command("psql").args(["--no-psqlrc", "--no-align", "--tuples-only", "--command", sql, url]))
    }

    /// Starts a stopped cluster on the same port, and waits until it has recovered.
    pub fn start(&self) {
        let log_path = self.folder.path().join("log");
        let log = File::create(&log_path).expect("a log file");
        let mut command = self.command("postgres");
        command.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        // Mapped files go with the folder; POSIX shared memory would stay behind after a kill.
        command.args(["-c", "max_connections=400", "-c", "dynamic_shared_memory_type=mmap"]);
        let mut server = Process::spawn(command.stderr(log));
        let started = Instant::now();
        loop {
            let log = fs::read_to_string(&log_path).expect("the log is text");
            if log.contains("ready to accept connections") {
                break;
            }
            assert!(server.status().is_none() && started.elapsed() < PATIENCE, "PostgreSQL failed:\n{log}");
            std::thread::sleep(Duration::from_millis(20));
        }
        *self.server.lock().expect("no panic holds the lock") = Some(server);
    }

    /// Stops the cluster as a crash would: with no checkpoint, and in the middle of any transaction.
    pub fn stop(&self) {
        if let Some(mut server) = self.server.lock().expect("no panic holds the lock").take() {
            server.signal(Signal::SIGQUIT);
            server.wait();
        }
    }

    fn create(programs: PathBuf) -> Self {
        let nobody = || User::from_name("nobody").ok().flatten().expect("the user `nobody` exists");
        let cluster = Self {
            server: Mutex::default(),
            folder: Scratch::create(),
            programs,
            other_user: Uid::effective().is_root().then(nobody),
            port: free_port(),
            password: format!("{:032x}", rand::random::<u128>()),
            databases: AtomicUsize::new(0),
        };
        let password_file = cluster.folder.path().join("password");
        fs::write(&password_file, &cluster.password).expect("the folder is ours");
        if let Some(user) = &cluster.other_user {
            for path in [cluster.folder.path(), &password_file] {
                nix::unistd::chown(path, Some(user.uid), Some(user.gid)).expect("root gives files away");
            }
        }
        let mut initdb = cluster.command("initdb");
        initdb.args(["--pgdata=data", "--username=asktell", "--auth=password", "--pwfile=password"]);
        run(initdb.args(["--encoding=UTF8", "--no-locale", "--no-sync"]));
        cluster.start();
        cluster
    }

    fn url(&self, database: &str) -> String {
        format!("postgres://asktell:{}@127.0.0.1:{}/{database}", self.password, self.port)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.current_dir(self.folder.path());
        if let Some(user) = &self.other_user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

fn run(command: &mut Command) -> String {
    let output = command.output().expect("PostgreSQL's programs start");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{:?} failed:\n{errors}", command.get_program());
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// The folder of the server's programs, which Debian keeps off `PATH`.
fn programs() -> Option<PathBuf> {
    let from_path = on_path("initdb").and_then(|path| Some(path.canonicalize().ok()?.parent()?.to_owned()));
    let from_pg_config = Command::new("pg_config").arg("--bindir").output().ok();
    let from_pg_config = from_pg_config.map(|output| String::from_utf8_lossy(&output.stdout).trim().into());
    let from_debian = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten();
    from_path
        .into_iter()
        .chain(from_pg_config)
        .chain(from_debian.map(|version| version.path().join("bin")))
        .find(|folder| folder.join("initdb").is_file())
        .or_else(|| skip("PostgreSQL (`initdb` on PATH, or Debian's package `postgresql`)"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_survives_a_crash_and_the_folder_goes_with_the_cluster() {
        let Some(postgres) = Postgres::private() else { return };
        let url = postgres.new_database();
        postgres.sql(&url, "CREATE TABLE kept AS SELECT 42");
        postgres.stop();
        postgres.start();
        assert_eq!(postgres.sql(&url, "SELECT * FROM kept"), "42");
        let folder = postgres.folder.path().to_owned();
        drop(postgres);
        assert!(!folder.exists());
    }
}
