//! `asktell run`, with shell scripts for programs.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use asktell_testkit::Process;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

use crate::cli::{check_fails, command, printed};
use crate::harness::{Database, Server, plane};

on_both_databases!(eight_workers_lose_nothing_when_the_server_is_killed);

async fn serve(database: &Database, max_trials: u64) -> Server {
    let server = Server::start(database).await;
    let mut study = plane("s", "random");
    study["max_trials"] = max_trials.into();
    server.post("/v1/studies", study).await.expect(201);
    server
}

/// Runs `script` for each trial of the study `s`, with `x` as `$1` and the trial's id as `$2`.
fn run(server: &Server, options: &[&str], script: &str) -> Command {
    let mut command = command(server, &["run", "s"]);
    command.args(options).args(["--", "sh", "-c", script, "script", "{x}", "{_trial}"]);
    command
}

fn start(mut command: Command) -> Process {
    Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()))
}

fn lines(server: &Server, file: &str) -> Vec<String> {
    fs::read_to_string(server.database.folder().join(file))
        .unwrap_or_default()
        .lines()
        .map(Into::into)
        .collect()
}

fn touch(server: &Server, file: &str) {
    fs::write(server.database.folder().join(file), "").unwrap();
}

fn spooled(server: &Server) -> usize {
    let files = fs::read_dir(server.database.folder().join(".asktell-spool")).into_iter().flatten().flatten();
    files.filter(|file| file.file_name().to_string_lossy().starts_with("study-")).count()
}

async fn until(mut condition: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(300), wait).await.expect("it happens in the end");
}

async fn states(server: &Server) -> Vec<Value> {
    server.trials("s").await.into_iter().map(|trial| trial["state"].clone()).collect()
}

async fn eight_workers_lose_nothing_when_the_server_is_killed(database: Database) {
    let mut server = serve(&database, 120).await;
    let script = r#"sleep 0.05; echo "$2 $1" >> evaluated; echo "loss=$1""#;
    let mut workers = start(run(&server, &["--workers", "8", "--lease", "3600"], script));
    for evaluated in [10, 40, 70] {
        until(async || lines(&server, "evaluated").len() >= evaluated).await;
        server.kill();
        tokio::time::sleep(Duration::from_millis(300)).await;
        server.restart().await;
    }
    assert!(workers.wait().success());

    let evaluated = lines(&server, "evaluated");
    let parse = |(id, x): (&str, &str)| (id.parse().unwrap(), x.parse().unwrap());
    let expected: BTreeMap<i64, Option<f64>> = evaluated
        .iter()
        .map(|line| parse(line.split_once(' ').unwrap()))
        .map(|(id, x)| (id, Some(x)))
        .collect();
    let trials = server.trials("s").await;
    let stored =
        trials.iter().map(|trial| (trial["id"].as_i64().unwrap(), trial["outcomes"]["loss"].as_f64()));
    assert_eq!(stored.collect::<BTreeMap<_, _>>(), expected);
    assert_eq!((evaluated.len(), expected.len(), spooled(&server)), (120, 120, 0));
}

#[tokio::test]
async fn a_result_outlives_both_the_run_and_the_server() {
    let mut server = serve(&Database::sqlite(), 2).await;
    let script = "echo $2 >> started; until [ -e go ]; do sleep 0.02; done; echo 7";
    let workers = start(run(&server, &["--workers", "2", "--name", "n"], script));
    until(async || lines(&server, "started").len() == 2).await;
    server.kill();
    touch(&server, "go");
    until(async || spooled(&server) == 2).await;
    drop(workers);

    server.restart().await;
    printed(&mut run(&server, &["--workers", "2", "--name", "n"], script));
    assert_eq!(states(&server).await, ["completed"; 2]);
    assert_eq!((lines(&server, "started").len(), spooled(&server)), (2, 0));
}

#[tokio::test]
async fn crashes_timeouts_and_silence_are_reported() {
    let server = serve(&Database::sqlite(), 9).await;
    let script = r#"case $2 in
        1) echo loss=1; echo out of memory >&2; exit 3 ;;
        2) kill -9 $$ ;;
        3) echo hello ;;
        4) echo '{"state": "infeasible"}' ;;
        *) echo '{"loss": 2, "cost": 5}' ;;
    esac"#;
    printed(&mut run(&server, &["--trials", "5"], script));
    let hangs = "(sleep 600; echo) & echo $! > helper; wait";
    check_fails(
        &mut run(&server, &["--timeout", "0.5", "--max-failures", "1"], hangs),
        "1 trial in a row failed",
    );

    assert_eq!(states(&server).await, ["failed", "failed", "failed", "infeasible", "completed", "failed"]);
    let trials = server.trials("s").await;
    for (index, words) in
        [(0, "3\nout of memory"), (1, "SIGKILL"), (2, "no result"), (5, "longer than 500ms")]
    {
        assert!(trials[index]["note"].as_str().unwrap().contains(words), "{}", trials[index]);
    }
    assert_eq!((&trials[0]["outcomes"], &trials[4]["cost"]), (&json!({}), &json!(5.0)));
    for helper in lines(&server, "helper") {
        let status = || fs::read_to_string(format!("/proc/{helper}/status"));
        until(async || !status().is_ok_and(|status| !status.contains("zombie"))).await;
    }
}

#[tokio::test]
async fn a_program_that_cannot_start_costs_no_trials() {
    let server = serve(&Database::sqlite(), 9).await;
    check_fails(&mut command(&server, &["run", "s", "--", "echo", "{z}"]), "no parameter `z`");
    check_fails(&mut command(&server, &["run", "s", "--", "./absent"]), "cannot start `./absent`");
    assert_eq!(states(&server).await, ["cancelled"]);
}

#[tokio::test]
async fn a_refused_result_is_kept_for_a_person() {
    let server = serve(&Database::sqlite(), 9).await;
    let script = r#"echo '{"loss": 1, "params": {"z": 1}}'"#;
    check_fails(&mut run(&server, &["--trials", "1"], script), "the server refused 1 result");
    assert_eq!((states(&server).await, spooled(&server)), (vec![json!("failed")], 1));
}

#[tokio::test]
async fn heartbeats_carry_steps_and_bring_back_the_order_to_stop() {
    let server = serve(&Database::sqlite(), 9).await;
    let script = r#"echo '{"step": 1, "loss": 9}'; sleep 600"#;
    let mut workers = start(run(&server, &["--trials", "1", "--lease", "2"], script));
    let trial = async || server.trials("s").await.pop().unwrap_or_default();
    until(async || trial().await["progress"] == json!([{"step": 1.0, "outcomes": {"loss": 9.0}}])).await;
    let lease = trial().await["lease_expires_at"].clone();
    until(async || trial().await["lease_expires_at"] != lease).await;
    server.post("/v1/studies/s/tell", json!({"trial": 1, "state": "cancelled"})).await.expect(200);
    assert!(workers.wait().success());
}

#[tokio::test]
async fn an_interrupt_or_a_closed_terminal_cancels_the_running_trials() {
    // Were the tests themselves to ignore it, so would the run.
    let _caught = signal(SignalKind::hangup()).unwrap();
    let server = serve(&Database::sqlite(), 9).await;
    for (round, signal) in (1..).zip([Signal::SIGINT, Signal::SIGHUP, Signal::SIGQUIT]) {
        let mut workers = start(run(&server, &["--workers", "2"], "echo $2 >> started; sleep 600"));
        until(async || lines(&server, "started").len() == 2 * round).await;
        workers.signal(signal);
        assert!(!workers.wait().success());
        assert_eq!(states(&server).await, vec!["cancelled"; 2 * round]);
    }
}

#[tokio::test]
async fn a_run_under_nohup_outlives_its_terminal() {
    let server = serve(&Database::sqlite(), 2).await;
    let script = "echo $2 >> started; until [ -e go ]; do sleep 0.02; done; echo 7";
    let plain = run(&server, &["--server", &server.url], script);
    let mut nohup = Command::new("nohup");
    nohup.arg(plain.get_program()).args(plain.get_args()).current_dir(server.database.folder());
    let mut workers = start(nohup);
    until(async || lines(&server, "started").len() == 1).await;
    workers.signal(Signal::SIGHUP);
    touch(&server, "go");
    assert!(workers.wait().success());
    assert_eq!(states(&server).await, ["completed"; 2]);
}

#[tokio::test]
async fn what_others_told_meanwhile_stands() {
    let server = serve(&Database::sqlite(), 9).await;
    let script = "echo $2 >> started; until [ -e go-$2 ]; do sleep 0.02; done; [ $2 = 2 ] && echo loss=2";
    let mut workers = start(run(&server, &["--trials", "3", "--lease", "2"], script));
    let mut told = Vec::new();
    // The first program is stopped, the second has its result refused, and the third crashes.
    for (id, result) in (1..).zip([
        json!({"trial": 1, "state": "failed", "note": "pump blocked"}),
        json!({"trial": 2, "state": "measuring", "outcomes": {"loss": 1}}),
        json!({"trial": 3, "state": "measuring", "outcomes": {"loss": 1}}),
    ]) {
        until(async || lines(&server, "started").len() == id).await;
        told.push(server.post("/v1/studies/s/tell", result).await.expect(200));
        if id > 1 {
            touch(&server, &format!("go-{id}"));
        }
    }
    assert!(!workers.wait().success(), "a result was refused");
    assert_eq!(server.trials("s").await, told);
}

#[tokio::test]
async fn a_last_number_replaces_an_intermediate_value() {
    let server = serve(&Database::sqlite(), 1).await;
    printed(&mut run(&server, &[], r#"echo '{"step": 1, "loss": 0.6}'; echo 0.42"#));
    assert_eq!(server.trials("s").await[0]["outcomes"]["loss"], 0.42);
}

#[tokio::test]
async fn a_result_for_a_trial_that_the_server_has_lost_is_set_aside() {
    let server = serve(&Database::sqlite(), 9).await;
    let script = r#"echo '{"loss": 1, "params": {"z": 1}}'"#;
    check_fails(&mut run(&server, &["--trials", "1"], script), "the server refused 1 result");
    let spool = server.database.folder().join(".asktell-spool");
    let refused = fs::read_dir(spool).unwrap().next().unwrap().unwrap().path();
    fs::write(refused.with_extension("json"), r#"{"trial": 99, "outcomes": {"loss": 1}}"#).unwrap();
    check_fails(&mut run(&server, &["--trials", "1"], "echo 7"), "no trial with id 99");
    assert_eq!(states(&server).await, ["failed", "completed"]);
}

#[tokio::test]
async fn a_study_file_runs_on_an_embedded_server_and_values_stay_text() {
    let mut server = Server::sqlite().await;
    server.stop().await;
    let text = "$(touch ran); 'a b'";
    let study = json!({
        "name": "s",
        "parameters": [{"name": "the salt", "type": "categorical", "values": [text, "plain"]}],
        "outcomes": [{"name": "y", "goal": "maximize"}],
    });
    fs::write(server.database.folder().join("s.json"), study.to_string()).unwrap();
    let script = r#"printf '%s|%s|%s\n' "$1" "$ASKTELL_PARAM_the_salt" "$(cat)" >> seen; echo ${#1}"#;
    let arguments = ["run", "s.json", "--json", "--", "sh", "-c", script, "script", "{the salt}"];
    let summary: Value =
        serde_json::from_str(&printed(command(&server, &arguments).env_remove("ASKTELL_SERVER"))).unwrap();

    assert_eq!(summary["states"], json!({"completed": 2}));
    assert_eq!(summary["best"]["trials"][0]["params"]["the salt"], text);
    assert!(lines(&server, "seen").contains(&format!("{text}|{text}|{}", json!({"the salt": text}))));
    server.restart().await;
    assert_eq!(states(&server).await, ["completed"; 2]);
}
