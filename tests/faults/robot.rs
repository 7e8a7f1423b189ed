//! A client that retries every write until it is answered, and records the answers.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use asktell_api::{AskResponse, AskStatus, Trial};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};

use super::history::{History, Kind, Write};
use crate::harness::{Http, Reply, plane};

/// Small, so that the robots often race for a study's last trials.
pub const BUDGET: usize = 25;
/// The study for experiments that were never asked for, which would use up a budget.
const NOTEBOOK: &str = "notebook";
const PATIENCE: Duration = Duration::from_secs(500);
const TIMEOUT: Duration = Duration::from_secs(20);

/// What the robots share with each other and with the test.
#[derive(Default)]
pub struct Lab {
    pub history: Mutex<History>,
    pub closing: AtomicBool,
    pub retries: AtomicUsize,
    pub unavailable: AtomicUsize,
    /// A planted fault: each retry looks like a new request.
    pub forget_keys: bool,
    current_study: AtomicUsize,
}

impl Lab {
    pub fn forgetting_keys() -> Self {
        Self { forget_keys: true, ..Self::default() }
    }

    pub fn writes(&self) -> usize {
        self.history.lock().unwrap().writes.len()
    }
}

pub struct Robot {
    name: String,
    http: Http,
    lab: Arc<Lab>,
    random: ChaCha8Rng,
    requests: usize,
}

impl Robot {
    pub fn new(index: u64, seed: u64, http: Http, lab: Arc<Lab>) -> Self {
        let random = ChaCha8Rng::seed_from_u64(seed * 1000 + index);
        Self { name: format!("robot-{index}"), http, lab, random, requests: 0 }
    }

    pub async fn run(mut self) {
        self.create(plane(NOTEBOOK, "random")).await;
        let mut created = None;
        while !self.lab.closing.load(Ordering::Relaxed) {
            let index = self.lab.current_study.load(Ordering::Relaxed);
            let study = format!("study-{index}");
            if created.replace(index) != Some(index) {
                let mut definition = plane(&study, if index % 4 == 1 { "auto" } else { "random" });
                definition["max_trials"] = json!(BUDGET);
                self.create(definition).await;
            }
            if self.run_batch(&study).await != Some(AskStatus::Ok) {
                self.lab.current_study.fetch_max(index + 1, Ordering::Relaxed);
            }
            if self.random.random_bool(0.3) {
                self.add_results().await;
            }
        }
    }

    async fn create(&mut self, definition: Value) {
        self.requests += 1;
        self.send(&Method::POST, "", &definition).await;
    }

    async fn run_batch(&mut self, study: &str) -> Option<AskStatus> {
        let count = self.random.random_range(1..=3);
        // Without a name, only the key keeps a retry from making more trials.
        let worker = self.random.random_bool(0.5).then_some(&self.name);
        let request = json!({"count": count, "worker": worker});
        let answers = self.write(Method::POST, &format!("/{study}/ask"), request).await?;
        let AskResponse { trials, status, .. } = serde_json::from_value(answers.0.clone()).unwrap();
        self.record(study, Kind::Ask { count, status }, answers);
        for trial in trials {
            let loss = self.random.random();
            let tell = json!({"trial": trial.id, "outcomes": {"loss": loss}});
            let answers = self.write(Method::POST, &format!("/{study}/tell"), tell).await?;
            self.record(study, Kind::Report { loss }, answers);
            if self.random.random_bool(0.1) {
                let path = format!("/{study}/trials/{}", trial.id);
                let answers = self.write(Method::PATCH, &path, json!({"outcomes": {"loss": -loss}})).await?;
                self.record(study, Kind::Report { loss: -loss }, answers);
            }
        }
        Some(status)
    }

    async fn add_results(&mut self) {
        let losses: Vec<f64> = (0..self.random.random_range(1..=3)).map(|_| self.random.random()).collect();
        let tell = |loss: &f64| json!({"params": {"x": loss, "y": 0.5}, "outcomes": {"loss": loss}});
        let (call, request) = match &losses[..] {
            [loss] => ("tell", tell(loss)),
            _ => ("results", json!({"results": losses.iter().map(tell).collect::<Value>()})),
        };
        if let Some(answers) = self.write(Method::POST, &format!("/{NOTEBOOK}/{call}"), request).await {
            self.record(NOTEBOOK, Kind::Add { losses }, answers);
        }
    }

    /// The answer, and now and then the answer to the same request once more.
    async fn write(&mut self, method: Method, path: &str, body: Value) -> Option<(Value, Option<Value>)> {
        self.requests += 1;
        let answer = self.send(&method, path, &body).await?;
        // An ask that handed out nothing wrote nothing, so it has no first answer to keep.
        let repeat = self.random.random_bool(0.1) && answer["trials"] != json!([]);
        Some((answer, if repeat { self.send(&method, path, &body).await } else { None }))
    }

    async fn send(&self, method: &Method, path: &str, body: &Value) -> Option<Value> {
        let started = Instant::now();
        let mut pause = Duration::from_millis(5);
        let refusal = loop {
            let mut request = self.http.request(method.clone(), &format!("/v1/studies{path}")).json(body);
            if !self.lab.forget_keys {
                request = request.header("idempotency-key", format!("{}-{}", self.name, self.requests));
            }
            match Reply::try_to(request.timeout(TIMEOUT)).await {
                Ok(reply) if reply.status < 300 => return Some(reply.json),
                Ok(reply) if reply.status == 503 && !reply.header("retry-after").is_empty() => {
                    self.lab.unavailable.fetch_add(1, Ordering::Relaxed);
                }
                Ok(reply) => break format!("{} {}", reply.status, reply.text),
                Err(_) => {}
            }
            if started.elapsed() > PATIENCE {
                break "no answer".to_owned();
            }
            self.lab.retries.fetch_add(1, Ordering::Relaxed);
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(100));
        };
        self.lab.history.lock().unwrap().refusals.push(format!("{method} {path} {body}: {refusal}"));
        None
    }

    fn record(&self, study: &str, kind: Kind, (answer, repeated): (Value, Option<Value>)) {
        let trials = |answer: Value| -> Vec<Trial> {
            serde_json::from_value(answer.get("trials").cloned().unwrap_or(json!([answer]))).unwrap()
        };
        self.lab.history.lock().unwrap().writes.push(Write {
            study: study.to_owned(),
            worker: self.name.clone(),
            kind,
            trials: trials(answer),
            repeated: repeated.map(trials),
        });
    }
}
