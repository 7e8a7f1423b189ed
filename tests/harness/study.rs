use reqwest::Method;
use serde_json::{Value, json};

use super::{Http, Reply};

/// One study on one server. Methods that return JSON demand success.
#[derive(Clone)]
pub struct Study {
    pub http: Http,
    /// Such as `/v1/studies/plane`.
    pub path: String,
}

impl Study {
    pub async fn create(http: &Http, definition: Value) -> Self {
        let path = format!("/v1/studies/{}", definition["name"].as_str().unwrap());
        http.post("/v1/studies", definition).await.expect(201);
        Self { http: http.clone(), path }
    }

    /// The same study, through another replica.
    pub fn on(&self, http: &Http) -> Self {
        Self { http: http.clone(), path: self.path.clone() }
    }

    /// `route` follows the study's path, as in `/best`.
    pub async fn get(&self, route: &str) -> Reply {
        self.http.get(&format!("{}{route}", self.path)).await
    }

    pub async fn post(&self, route: &str, body: Value) -> Reply {
        self.http.post(&format!("{}{route}", self.path), body).await
    }

    pub async fn patch(&self, route: &str, body: Value) -> Reply {
        self.http.patch(&format!("{}{route}", self.path), body).await
    }

    /// Sends a request with an `Idempotency-Key`.
    pub async fn keyed(&self, key: &str, method: Method, route: &str, body: Value) -> Reply {
        let request = self.http.request(method, &format!("{}{route}", self.path));
        Reply::to(request.header("idempotency-key", key).json(&body)).await
    }

    pub async fn view(&self) -> Value {
        self.get("").await.expect(200)
    }

    /// The trials that an ask gives, and its status.
    pub async fn ask(&self, request: Value) -> (Vec<Value>, String) {
        let reply = self.post("/ask", request).await.expect(200);
        (reply["trials"].as_array().unwrap().clone(), reply["status"].as_str().unwrap().to_owned())
    }

    /// Asks for one trial, which there must be.
    pub async fn next(&self) -> Value {
        let (mut trials, status) = self.ask(json!({})).await;
        trials.pop().unwrap_or_else(|| panic!("the ask gave only the status {status}"))
    }

    pub async fn tell(&self, request: Value) -> Value {
        self.post("/tell", request).await.expect(200)
    }

    /// Tells the outcomes of a trial that was asked for.
    pub async fn finish(&self, trial: &Value, outcomes: Value) -> Value {
        self.tell(json!({"trial": trial["id"], "outcomes": outcomes})).await
    }

    pub async fn import(&self, results: impl IntoIterator<Item = Value>) -> Value {
        self.post("/results", json!({"results": Vec::from_iter(results)})).await.expect(200)
    }

    pub async fn trials(&self) -> Vec<Value> {
        self.http.trials(self.path.rsplit_once('/').unwrap().1).await
    }
}
