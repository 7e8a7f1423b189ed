//! The loop of each worker: ask, run the program while heartbeating, tell.

use std::path::Path;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, ensure};
use asktell_api::{AskRequest, AskStatus, HeartbeatRequest, StudyDefinition, TellRequest, Trial, TrialState};
use asktell_client::{Error, StudyClient};
use indexmap::IndexMap;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Args;
use super::output::Report;
use super::program::{Program, Tail};
use super::spool::Spool;
use crate::progress::Progress;
use crate::show;

/// Between asks while the study has nothing to hand out, and between rounds of retries.
const PAUSE: Duration = Duration::from_secs(1);

const MOST_QUEUED_STEPS: usize = 100;

/// What the workers of one run share.
pub(super) struct Crew {
    study: StudyClient,
    outcomes: Vec<String>,
    program: Program,
    spool: Spool,
    progress: Progress,
    timeout: Option<Duration>,
    lease: Duration,
    max_failures: usize,
    verbose: bool,
    trials_left: AtomicU64,
    tally: Mutex<Tally>,
    /// No new trial starts.
    closing: CancellationToken,
    /// Running programs are ended too.
    aborted: CancellationToken,
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    pub(super) states: IndexMap<TrialState, u64>,
    pub(super) refused: usize,
    pub(super) interrupted: bool,
    /// Why the study last handed out nothing.
    pub(super) shortfall: Option<&'static str>,
    failures_in_a_row: usize,
    server_is_away: bool,
}

/// Why a program was ended early.
enum Cut {
    Timeout(Duration),
    Unwanted,
    Interrupted,
}

impl Crew {
    pub(super) fn new(
        args: &Args,
        study: StudyClient,
        definition: &StudyDefinition,
        program: Program,
        spool: Spool,
        progress: Progress,
    ) -> Self {
        let aborted = CancellationToken::new();
        Self {
            study,
            outcomes: definition.outcomes.iter().map(|outcome| outcome.name.clone()).collect(),
            program,
            spool,
            progress,
            timeout: args.timeout,
            lease: args.lease,
            max_failures: args.max_failures.get(),
            verbose: args.verbose,
            trials_left: AtomicU64::new(args.trials.unwrap_or(u64::MAX)),
            tally: Mutex::default(),
            closing: aborted.child_token(),
            aborted,
        }
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect("nothing panics while counting")
    }

    pub(super) async fn abort_on(self: Arc<Self>, signal: impl Future<Output = ()>) {
        signal.await;
        self.tally().interrupted = true;
        self.aborted.cancel();
    }

    pub(super) fn finish(&self) -> Tally {
        self.progress.finish();
        self.tally().clone()
    }

    /// Tells what earlier runs could not. It must come before any ask, which would hand those trials out again.
    pub(super) async fn deliver_waiting(&self) -> anyhow::Result<()> {
        for (file, result) in self.spool.waiting()? {
            if let Some(trial) = self.deliver(&result, &file).await? {
                self.progress.say(&format!("trial {}: delivered its result from an earlier run", trial.id));
            }
        }
        Ok(())
    }

    /// After one worker's error, the others finish their trials and start no more.
    pub(super) async fn work(self: Arc<Self>, worker: String) -> anyhow::Result<()> {
        let work = async {
            while let Some(trial) = self.next_trial(&worker).await? {
                let (result, started) = match self.evaluate(&trial).await {
                    Ok(result) => (result, Ok(())),
                    Err(error) => (ended(TrialState::Cancelled, format!("{error:#}")), Err(error)),
                };
                self.report(trial.id, result).await?;
                started?;
            }
            Ok(())
        };
        work.await.inspect_err(|_| self.closing.cancel())
    }

    async fn next_trial(&self, worker: &str) -> anyhow::Result<Option<Trial>> {
        let claim = |left: u64| left.checked_sub(1);
        if self.trials_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim).is_err() {
            return Ok(None);
        }
        let (worker, lease_seconds) = (Some(worker.to_owned()), Some(self.lease.as_secs_f64()));
        // A reply that is lost costs nothing, since the worker's name gets the same trial again.
        let request = AskRequest { worker, lease_seconds, ..Default::default() };
        while !self.closing.is_cancelled() {
            let reply = match self.persist(|| self.study.ask(&request), &self.closing).await {
                Err(error) if error.is_transient() => break,
                reply => reply?,
            };
            if let Some(trial) = reply.trials.into_iter().next() {
                return Ok(Some(trial));
            }
            let why = crate::trials::shortfall(reply.status);
            let is_news = std::mem::replace(&mut self.tally().shortfall, why) != why;
            match reply.status {
                AskStatus::Exhausted | AskStatus::BudgetSpent => break,
                AskStatus::Paused if is_news => self.progress.say("the study is paused; waiting"),
                _ => {}
            }
            self.closing.run_until_cancelled(sleep(PAUSE)).await;
        }
        Ok(None)
    }

    /// Repeats a call for as long as the server is away, or until `give_up`.
    async fn persist<T, F>(&self, call: impl Fn() -> F, give_up: &CancellationToken) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        loop {
            let reply = call().await;
            let is_away = reply.as_ref().is_err_and(Error::is_transient);
            let was_away = std::mem::replace(&mut self.tally().server_is_away, is_away);
            match &reply {
                Err(error) if is_away && !was_away => self.progress.say(&format!("{error}; waiting for it")),
                Ok(_) if was_away => self.progress.say("the server is back"),
                _ => {}
            }
            if !is_away || give_up.run_until_cancelled(sleep(PAUSE)).await.is_none() {
                return reply;
            }
        }
    }

    /// Fails only if the program cannot be run at all.
    async fn evaluate(&self, trial: &Trial) -> anyhow::Result<TellRequest> {
        let (mut report, mut errors) = (Report::new(&self.outcomes), Tail::default());
        let (steps, new_steps) = mpsc::channel(MOST_QUEUED_STEPS);
        let echo = |line: &str| {
            if self.verbose {
                self.progress.say(&format!("[{}] {line}", trial.id));
            }
        };
        let on_output = |line: &str| {
            echo(line);
            if let Some(step) = report.read(line) {
                // Steps that come faster than the server takes them are not worth holding the program up for.
                let _ = steps.try_send(step);
            }
        };
        let on_error_output = |line: &str| {
            echo(line);
            errors.push(line);
        };
        let limit = self.timeout.unwrap_or(Duration::MAX);
        let cut = async {
            tokio::select! {
                () = sleep(limit) => Cut::Timeout(limit),
                () = self.heartbeat_while_wanted(trial.id, new_steps) => Cut::Unwanted,
                () = self.aborted.cancelled() => Cut::Interrupted,
            }
        };
        let ending = self.program.run(self.study.name(), trial, on_output, on_error_output, cut).await?;
        Ok(conclude(ending, report, errors))
    }

    async fn heartbeat_while_wanted(&self, trial: i64, mut steps: mpsc::Receiver<asktell_api::Progress>) {
        loop {
            let step = timeout(self.lease / 4, steps.recv()).await.ok().flatten();
            let (step, outcomes) = step.map(|step| (step.step, step.outcomes)).unzip();
            let beat = HeartbeatRequest { step, outcomes, ..Default::default() };
            // Neither an outage nor the lease that lapsed in it is a reason to throw work away.
            let reply = self.study.heartbeat(trial, &beat).await;
            if reply.is_ok_and(|reply| reply.should_stop && reply.state != TrialState::Expired) {
                return;
            }
        }
    }

    async fn report(&self, id: i64, result: TellRequest) -> anyhow::Result<()> {
        let result = TellRequest { trial: Some(id), ..result };
        let file = match tokio::task::block_in_place(|| self.spool.keep(id, &result)) {
            Ok(file) => file,
            Err(error) => {
                // Without a disk, the server is the only safe place.
                let told = self.persist(|| self.tell(&result), &self.aborted).await;
                let body = serde_json::to_string(&result)?;
                told.with_context(|| format!("this result is saved nowhere: {body}"))?;
                return Err(error).context("cannot write to the spool");
            }
        };
        let told = self.deliver(&result, &file).await?;
        let failed = told.as_ref().is_none_or(|trial| trial.state == TrialState::Failed);
        let mut tally = self.tally();
        if let Some(trial) = told {
            *tally.states.entry(trial.state).or_default() += 1;
            self.progress.trial_ended(&trial);
        }
        tally.failures_in_a_row = if failed { tally.failures_in_a_row + 1 } else { 0 };
        ensure!(
            tally.failures_in_a_row < self.max_failures,
            "{} in a row failed; mend the program, or raise --max-failures",
            show::counted(self.max_failures, "trial")
        );
        Ok(())
    }

    /// The trial as the server now has it, or nothing if it will never take this result.
    async fn deliver(&self, result: &TellRequest, file: &Path) -> anyhow::Result<Option<Trial>> {
        let error = match self.persist(|| self.tell(result), &self.aborted).await {
            Ok(trial) => {
                Spool::forget(file);
                return Ok(Some(trial));
            }
            Err(error) if is_final(&error) => error,
            Err(error) => {
                let kept =
                    format!("a result is kept in {}, and the next run will deliver it", file.display());
                return Err(error).context(kept);
            }
        };
        let id = result.trial.with_context(|| format!("{} names no trial", file.display()))?;
        // Someone else has ended the trial, and no measurement is at stake.
        if result.outcomes.is_none()
            && let Ok(trial) = self.persist(|| self.study.trial(id), &self.aborted).await
            && trial.state != TrialState::Running
        {
            Spool::forget(file);
            return Ok(Some(trial));
        }
        let aside = Spool::set_aside(file);
        self.progress
            .say(&format!("trial {id}: the server refused the result in {}: {error}", aside.display()));
        self.tally().refused += 1;
        // Or this worker would be handed the same trial again.
        let failure = TellRequest { trial: Some(id), ..ended(TrialState::Failed, error.to_string()) };
        let _ = self.tell(&failure).await;
        Ok(None)
    }

    /// That the program came to nothing must not replace what someone else has told meanwhile.
    async fn tell(&self, result: &TellRequest) -> Result<Trial, Error> {
        use TrialState::*;
        if let (Some(id), None, Some(Failed | Stopped | Cancelled)) =
            (result.trial, &result.outcomes, result.state)
        {
            let trial = self.study.trial(id).await?;
            if !matches!(trial.state, Running | Expired) {
                return Ok(trial);
            }
        }
        self.study.tell(result).await
    }
}

/// No later run could deliver the result either. A server that was restored from a backup may not know the trial.
fn is_final(error: &Error) -> bool {
    matches!(error.status(), Some(400 | 409 | 413 | 422))
        || matches!(error, Error::Refused(problem) if problem.code == "trial_not_found")
}

fn ended(state: TrialState, note: String) -> TellRequest {
    TellRequest { state: Some(state), note: Some(note), ..Default::default() }
}

fn conclude(ending: Result<ExitStatus, Cut>, report: Report, errors: Tail) -> TellRequest {
    let cause = match ending {
        Ok(status) if status.success() => match report.finish() {
            Ok(result) => return result,
            Err(cause) => cause,
        },
        Ok(status) => format!("the program ended with {status}"),
        Err(Cut::Timeout(limit)) => format!("the program ran for longer than {limit:?}"),
        Err(Cut::Unwanted) => {
            return ended(TrialState::Stopped, "stopped at the server's request".to_owned());
        }
        Err(Cut::Interrupted) => return ended(TrialState::Cancelled, "the run was interrupted".to_owned()),
    };
    ended(TrialState::Failed, errors.after(&cause))
}
