//! What an operator relies on: access control, limits, telemetry, backups and behaviour under load.

mod browser;
mod crowd;
mod format;
mod limits;
mod schema;
mod soak;
mod telemetry;
mod tls;
mod tokens;
mod upkeep;

use std::process::Output;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Database, Http, asktell};

/// Runs a command that works on the database itself.
fn administer(database: &Database, arguments: &[&str]) -> Output {
    asktell().args(arguments).args(["--database", &database.url]).output().unwrap()
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[track_caller]
fn complaint(output: Output) -> String {
    assert!(!output.status.success(), "it succeeded");
    String::from_utf8(output.stderr).unwrap()
}

fn new_token(database: &Database, name: &str, role: &str) -> String {
    printed(administer(database, &["token", "create", name, "--role", role]))
}

async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < Duration::from_secs(300), "still waiting until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// The value of one series on the metrics page.
async fn metric(http: &Http, series: &str) -> Option<f64> {
    let page = http.get("/metrics").await.text;
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

/// A smooth loss with several basins, for a [`plane`](crate::harness::plane).
fn loss(params: &Value) -> f64 {
    let [x, y] = ["x", "y"].map(|name| params[name].as_f64().unwrap());
    (7.0 * x).sin() * (5.0 * y).cos() + (x - 0.6).powi(2) + (y - 0.3).powi(2)
}

/// The `index`th of a sequence of results that cover a plane evenly.
fn result(index: usize) -> Value {
    let [x, y] = [0.754_877_666_2, 0.569_840_291].map(|step| (0.5 + step * index as f64).fract());
    let params = json!({"x": x, "y": y});
    json!({"outcomes": {"loss": loss(&params)}, "params": params})
}

async fn import(http: &Http, study: &str, count: usize) {
    let results: Value = (0..count).map(result).collect();
    http.post(&format!("/v1/studies/{study}/results"), json!({"results": results})).await.expect(200);
}

/// Asks for one trial and tells its loss.
async fn run_trial(http: &Http, study: &str) -> Value {
    let asked = http.post(&format!("/v1/studies/{study}/ask"), json!({})).await.expect(200);
    let trial = &asked["trials"][0];
    let tell = json!({"trial": trial["id"], "outcomes": {"loss": loss(&trial["params"])}});
    http.post(&format!("/v1/studies/{study}/tell"), tell).await.expect(200)
}

fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
