//! The contract of the service. Whatever touches storage runs on both databases, with no exemptions.

mod asks;
mod campaigns;
mod edits;
mod events;
mod input;
mod leases;
mod replicas;
mod results;
mod retries;
mod search;
mod studies;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Database, Reply, Server, Study, plane};

/// A server with the study `plane`, whose definition has these fields replaced.
async fn start(database: &Database, changes: Value) -> (Server, Study) {
    let server = Server::start(database).await;
    let study = Study::create(&server, plane_with(changes)).await;
    (server, study)
}

fn plane_with(changes: Value) -> Value {
    let mut definition = plane("plane", "random");
    definition.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    definition
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

/// One field of each item, as a JSON list.
fn each(items: &[Value], field: &str) -> Value {
    items.iter().map(|item| item[field].clone()).collect()
}

fn all_differ(items: &[Value], field: &str) -> bool {
    let distinct: std::collections::HashSet<_> = items.iter().map(|item| item[field].to_string()).collect();
    distinct.len() == items.len()
}

fn route(trial: &Value) -> String {
    format!("/trials/{}", trial["id"])
}

/// A smooth loss over the plane, least at (0.3, 0.6).
fn bowl(params: &Value) -> Value {
    json!({"loss": (number(&params["x"]) - 0.3).powi(2) + (number(&params["y"]) - 0.6).powi(2)})
}

/// Results of the bowl that nobody asked for, spread over the plane.
fn bowl_results(count: usize) -> impl Iterator<Item = Value> {
    (1..=count).map(|index| {
        let params =
            json!({"x": (index as f64 * 0.754_877_666).fract(), "y": (index as f64 * 0.569_840_291).fract()});
        json!({"outcomes": bowl(&params), "params": params})
    })
}

/// Demands a problem document with this status and code, and gives it.
#[track_caller]
fn refused(reply: Reply, status: u16, code: &str) -> Value {
    assert_eq!(reply.header("content-type"), "application/problem+json", "{}", reply.text);
    let problem = reply.expect(status);
    assert_eq!((&problem["code"], &problem["status"]), (&json!(code), &json!(status)), "{problem}");
    problem
}

/// Demands that the field at `path` is refused with these words.
#[track_caller]
fn invalid(reply: Reply, path: &str, words: &str) {
    let problem = refused(reply, 422, "invalid_request");
    let names_it =
        |error: &Value| error["path"] == path && error["message"].as_str().unwrap().contains(words);
    assert!(list(&problem["errors"]).iter().any(names_it), "no `{words}` at `{path}` in {problem}");
}

fn warns(trial: &Value, words: &str) -> bool {
    trial["warnings"].to_string().contains(words)
}

async fn eventually(what: &str, condition: impl AsyncFn() -> bool) {
    let started = Instant::now();
    while !condition().await {
        assert!(started.elapsed() < Duration::from_secs(300), "waited in vain until {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
