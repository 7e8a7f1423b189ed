//! Random studies that combine features. Each keeps the promises, or is refused for an expert's option.
//!
//! `COMBINATIONS=1000` runs more of them than the default.

mod recipe;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Http, Reply, Server, Study};
use recipe::{TARGET_MESH, list, parameter};

const PAGES: [&str; 6] = ["", "/run", "/trials", "/explore", "/model", "/settings"];
const ROUNDS: usize = 8;
const EDIT_ROUND: usize = 5;

struct Campaign {
    study: Study,
    definition: Value,
    rng: ChaCha8Rng,
}

#[tokio::test]
async fn random_studies_keep_the_promises() {
    let server = Server::sqlite().await;
    let document = server.get("/openapi.json").await.expect(200);
    let strategies = &document["components"]["schemas"]["StrategyType"]["enum"];
    let source = json!({
        "name": "source",
        "parameters": [{"name": "x", "type": "float", "min": 1, "max": 9}],
        "outcomes": [{"name": "y", "goal": "minimize"}],
    });
    let result = |x| json!({"params": {"x": x}, "outcomes": recipe::measure(&source, &json!({"x": x}))});
    Study::create(&server, source.clone()).await.import((1..10).map(result)).await;

    let mut broken = Vec::new();
    for seed in 0..std::env::var("COMBINATIONS").map_or(24, |count| count.parse().unwrap()) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let definition = recipe::definition(seed, strategies, &mut rng);
        if tokio::spawn(run(Http::clone(&server), definition.clone(), rng)).await.is_err() {
            eprintln!("in {definition}");
            broken.push(seed);
        }
    }
    assert!(broken.is_empty(), "{broken:?}");
}

async fn run(http: Http, definition: Value, rng: ChaCha8Rng) {
    let reply = http.post("/v1/studies", definition.clone()).await;
    if reply.status == 422 {
        let is_blamed = |option| definition.get(option).is_some() && reply.text.contains(option);
        return assert!(is_blamed("strategy") || is_blamed("model"), "{}", reply.text);
    }
    reply.expect(201);
    let path = format!("/v1/studies/{}", definition["name"].as_str().unwrap());
    let mut campaign = Campaign { study: Study { http, path }, definition, rng };
    for round in 0..ROUNDS {
        if round == EDIT_ROUND {
            campaign.edit().await;
        }
        campaign.ask().await;
        for trial in campaign.study.trials().await {
            campaign.work_on(&trial).await;
        }
    }
    campaign.check_analyses().await;
    campaign.check_copies().await;
}

impl Campaign {
    fn has(&self, name: &str) -> bool {
        parameter(&self.definition, name).is_some()
    }

    async fn ask(&mut self) {
        let (count, is_plate) = (self.rng.random_range(1..5), self.rng.random_bool(0.2));
        let mut request = json!({"count": count, "shared": is_plate.then_some(["salt"])});
        if self.has("humidity") && self.rng.random_bool(0.7) {
            request["fixed"] = json!({"humidity": self.rng.random_range(20..80)});
        }
        let mut known = self.study.trials().await;
        let (trials, status) = self.study.ask(request.clone()).await;
        assert_eq!(status == "ok", trials.len() == count, "{status}");
        let is_bounded = ["max_trials", "max_cost"].iter().any(|field| self.definition.get(field).is_some());
        assert!(status != "budget_spent" || is_bounded);
        let bars = |other: &Value| match other["state"].as_str().unwrap() {
            "running" | "measuring" => true,
            "failed" | "cancelled" => false,
            _ => self.definition["allow_repeats"] != true && other["excluded"] != true,
        };
        for trial in &trials {
            let params = &trial["params"];
            assert_eq!(recipe::fault(&self.definition, params), None, "{trial}");
            assert!(
                !known.iter().any(|other| other["params"] == *params && bars(other)),
                "a repeat: {trial}"
            );
            assert!(!is_plate || params["salt"] == trials[0]["params"]["salt"], "{trial}");
            let humidity = request["fixed"]["humidity"].as_f64();
            assert!(humidity.is_none() || humidity == params["humidity"].as_f64(), "{trial}");
            assert!(!trial["reason"].as_str().unwrap().contains("could not rank"), "{trial}");
            known.push(trial.clone());
        }
        let spent = known.iter().filter(|trial| trial["state"] != "failed" && trial["state"] != "cancelled");
        assert!(spent.count() as u64 <= self.definition["max_trials"].as_u64().unwrap_or(u64::MAX));
    }

    /// Does to a trial one of the things that happen in a lab.
    async fn work_on(&mut self, trial: &Value) {
        let (id, params, route) = (&trial["id"], &trial["params"], format!("/trials/{}", trial["id"]));
        let mut outcomes = recipe::measure(&self.definition, params);
        let y = outcomes["y"].as_f64().unwrap();
        let mut tell = match (trial["state"].as_str().unwrap(), self.rng.random_range(0..20)) {
            ("running", 0) => json!({"state": "failed"}),
            ("running", 1) => json!({"state": "infeasible"}),
            ("running", 2) => json!({"state": "cancelled"}),
            ("running", 3) => json!({"state": "stopped"}),
            ("running", 4..6) => json!({"outcomes": {"y": y}}),
            ("running", 6..8) => {
                let beat = json!({"step": 1, "outcomes": {"y": y + 1.0}});
                self.study.post(&format!("{route}/heartbeat"), beat).await.expect(200);
                return;
            }
            ("running", 8) => {
                outcomes["y"] = json!([y - 0.1, y + 0.2]);
                json!({"outcomes": outcomes})
            }
            ("running", _) => json!({"outcomes": outcomes, "cost": params["mesh"].as_f64().unwrap_or(5.0)}),
            ("measuring", 0..12) => {
                outcomes.as_object_mut().unwrap().remove("y");
                json!({"outcomes": outcomes})
            }
            ("completed", 0) => {
                let correction = json!([{"excluded": true}, {"outcomes": {"y": y + 0.05}}]);
                self.study.patch(&route, recipe::one_of(correction, &mut self.rng)).await.expect(200);
                return;
            }
            _ => return,
        };
        tell["trial"] = id.clone();
        self.study.tell(tell).await;
    }

    async fn edit(&mut self) {
        let is_pool = self.definition.get("candidates").is_some();
        let mut edit = json!({"parameters": self.definition["parameters"]});
        match self.rng.random_range(0..4) {
            0 if !is_pool => edit["parameters"][0]["max"] = json!(5),
            1 if !is_pool => {
                let heat = json!({"name": "heat", "type": "int", "min": 20, "max": 60});
                edit["parameters"].as_array_mut().unwrap().push(heat);
                edit["past_values"] = json!({"heat": 25});
            }
            2 => edit["parameters"][0]["max"] = json!(12),
            _ => return,
        }
        self.definition["parameters"] = edit["parameters"].clone();
        self.study.patch("", edit).await.expect(200);
    }

    async fn check_analyses(&self) {
        let best = self.study.get("/best").await.expect(200);
        for trial in list(&best["trials"]) {
            assert!(trial["outcomes"]["y"].is_number() && trial["excluded"] != true, "{trial}");
            assert!(
                trial["params"]["x"].as_f64()
                    <= self.definition["parameters"][0]["max"].as_f64().map(|max| max + 0.05)
            );
            assert!(trial["outcomes"]["price"].as_f64().is_none_or(|price| price <= 6.0), "{trial}");
            assert!(!self.has("mesh") || trial["params"]["mesh"].as_f64() == Some(TARGET_MESH), "{trial}");
        }
        if let Some(optimum) = best["predicted"].get("params") {
            assert_eq!(recipe::fault(&self.definition, optimum), None, "{best}");
        }
        let trials = self.study.trials().await;
        let points: Vec<&Value> = trials.iter().map(|trial| &trial["params"]).collect();
        let answer = self.study.post("/predict", json!({"points": points})).await.expect(200);
        for belief in list(&answer["predictions"]).iter().flat_map(|all| all.as_object().unwrap().values()) {
            let [low, high, sd] = ["low", "high", "sd"].map(|field| belief[field].as_f64().unwrap());
            assert!(low <= high && sd >= 0.0 && belief["mean"].is_number(), "{belief}");
        }
        self.study.get("/diagnostics").await.expect(200);
        for (route, goal) in [("/posterior", "log_likelihood"), ("/region", "threshold")] {
            let applies = self.definition["outcomes"][0]["goal"] == goal;
            self.study.get(route).await.expect(if applies { 200 } else { 409 });
        }
        for page in PAGES {
            self.study.http.get(&format!("{}{page}", &self.study.path["/v1".len()..])).await.expect(200);
        }
    }

    /// The study's own table adds nothing to it, and its export restores it whole.
    async fn check_copies(&self) {
        let (http, path, trials) = (&self.study.http, &self.study.path, self.study.trials().await);
        let table = self.study.get("/trials.csv").await.text;
        let upload =
            http.request(Method::POST, &format!("{path}/results")).header("content-type", "text/csv");
        let reply = Reply::to(upload.body(table)).await.expect(200);
        assert!(reply["added"] == 0 && reply["updated"] == 0, "{reply}");

        let export = self.study.get("/export").await.expect(200);
        let copy = Study { http: http.clone(), path: format!("{path}-copy") };
        copy.post("/import", export).await.expect(201);
        let essence =
            |trial: Value| ["params", "outcomes", "state", "cost"].map(|field| trial[field].clone());
        assert!(copy.trials().await.into_iter().map(essence).eq(trials.into_iter().map(essence)));
    }
}
