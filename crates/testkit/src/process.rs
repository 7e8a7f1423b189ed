use std::ffi::OsStr;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

/// A shell that runs a script once its pipe closes, which happens even when the tests are killed.
struct Undertaker(Child);

impl Undertaker {
    fn new(script: &str, argument: impl AsRef<OsStr>) -> Self {
        let shell = Command::new("sh")
            .args(["-c", &format!("read -r _; {script}"), "undertaker"])
            .arg(argument)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Ctrl-C goes to the whole group of the tests, and must miss this shell.
            .process_group(0)
            .spawn();
        Self(shell.expect("sh starts"))
    }

    fn call_off(&mut self) {
        self.0.kill().expect("the shell is our child");
    }
}

impl Drop for Undertaker {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}

/// A temporary folder that is removed when dropped, or when the test process ends in any way.
pub struct Scratch {
    path: PathBuf,
    _undertaker: Undertaker,
}

impl Scratch {
    pub fn create() -> Self {
        let path = tempfile::tempdir().expect("a temporary folder").keep();
        // A dying program may still be writing there at the first attempt.
        let undertaker = Undertaker::new(r#"rm -rf "$1" || { sleep 2; rm -rf "$1"; }"#, &path);
        Self { path, _undertaker: undertaker }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// A program that is killed, with its children, when dropped or when the test process ends in any way.
pub struct Process {
    child: Child,
    undertaker: Undertaker,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let child = command.process_group(0).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        let undertaker = Undertaker::new(r#"kill -s KILL -- "-$1""#, child.id().to_string());
        Self { child, undertaker }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.pid(), signal).expect("the process is our child");
    }

    /// How the program ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("the process is our child")
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.child.wait().expect("the process is our child")
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.id().cast_signed())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.undertaker.call_off();
        if self.status().is_none() {
            let _ = killpg(self.pid(), Signal::SIGKILL);
            self.wait();
        }
    }
}

/// A free port on loopback, below those that the system hands out, so it stays free across a restart.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| rand::random_range(12_000..32_000))
        .take(100)
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .expect("a free port")
}
