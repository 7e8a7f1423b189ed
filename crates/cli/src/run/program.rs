//! Runs the user's program for one trial.

use std::collections::VecDeque;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::Context;
use asktell_api::Trial;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::arguments::{Argument, environment, params_json};

/// How long a program has to end once asked, and its pipes to close once it has ended.
const GRACE: Duration = Duration::from_secs(3);
const LONGEST_LINE: u64 = 1 << 20;

pub(super) struct Program {
    path: String,
    arguments: Vec<Argument>,
}

impl Program {
    /// The program's own name is never filled in, so a study cannot choose what runs.
    pub(super) fn new(command: &[String], parameters: &[&str]) -> anyhow::Result<Self> {
        let (path, arguments) = command.split_first().context("give the program to run after `--`")?;
        let arguments = arguments.iter().map(|text| Argument::parse(text, parameters));
        Ok(Self { path: path.clone(), arguments: arguments.collect::<Result<_, _>>()? })
    }

    /// Runs until the program ends or `interruption` gives a reason to end it.
    pub(super) async fn run<R>(
        &self,
        study: &str,
        trial: &Trial,
        on_output: impl FnMut(&str),
        on_error_output: impl FnMut(&str),
        interruption: impl Future<Output = R>,
    ) -> anyhow::Result<Result<ExitStatus, R>> {
        let mut command = Command::new(&self.path);
        command
            .args(self.arguments.iter().map(|argument| argument.fill(trial)))
            .envs(environment(study, trial));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        // Its own group, so that ending it also ends what it started.
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn().with_context(|| format!("cannot start `{}`", self.path))?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut input), Some(output), Some(errors)) = pipes else {
            unreachable!("all three are piped")
        };
        let feed = async move {
            // A program need not read its input.
            let _ = input.write_all(format!("{}\n", params_json(trial)).as_bytes()).await;
        };
        let mut talk = std::pin::pin!(async {
            tokio::join!(feed, read_lines(output, on_output), read_lines(errors, on_error_output));
        });
        let mut ending = std::pin::pin!(async {
            tokio::select! {
                biased;
                status = child.wait() => status.map(Ok),
                reason = interruption => end(&mut child).await.map(|()| Err(reason)),
            }
        });
        let ending = tokio::select! {
            () = &mut talk => ending.await,
            ending = &mut ending => {
                // Something that it left in the background may hold the pipes open for ever.
                let _ = timeout(GRACE, talk).await;
                ending
            }
        };
        ending.context("cannot wait for the program")
    }
}

async fn read_lines(pipe: impl AsyncRead + Unpin, mut on_line: impl FnMut(&str)) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while let Ok(1..) = (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).await {
        // A progress bar redraws itself with carriage returns.
        String::from_utf8_lossy(&line).trim_end().split('\r').for_each(&mut on_line);
        line.clear();
    }
}

#[cfg(unix)]
async fn end(child: &mut Child) -> io::Result<()> {
    use nix::sys::signal::{Signal, killpg};
    if let Some(group) = child.id().map(|id| nix::unistd::Pid::from_raw(id.cast_signed())) {
        // Both fail only if the whole group has already ended.
        let _ = killpg(group, Signal::SIGTERM);
        let _ = timeout(GRACE, child.wait()).await;
        let _ = killpg(group, Signal::SIGKILL);
    }
    child.wait().await.map(drop)
}

#[cfg(not(unix))]
async fn end(child: &mut Child) -> io::Result<()> {
    child.kill().await
}

/// The last lines of a stream, to explain a failure.
#[derive(Default)]
pub(super) struct Tail(VecDeque<String>);

impl Tail {
    const LINES: usize = 10;

    pub(super) fn push(&mut self, line: &str) {
        if self.0.len() == Self::LINES {
            self.0.pop_front();
        }
        self.0.push_back(shortened(line));
    }

    /// `cause`, followed by these lines.
    pub(super) fn after(self, cause: &str) -> String {
        std::iter::once(shortened(cause)).chain(self.0).collect::<Vec<_>>().join("\n")
    }
}

fn shortened(line: &str) -> String {
    line.chars().filter(|letter| !letter.is_control()).take(200).collect()
}
