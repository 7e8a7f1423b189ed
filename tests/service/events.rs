use std::collections::BTreeMap;

use futures_util::future::join_all;
use reqwest::Method;

use super::*;

on_both_databases!(a_follower_misses_nothing_while_replicas_write, a_stream_resumes_from_its_last_event);

/// Server-sent events.
struct Stream {
    response: reqwest::Response,
    unread: String,
}

impl Stream {
    async fn open(study: &Study, last: &Value) -> Self {
        let request = study.http.request(Method::GET, &format!("{}/events", study.path));
        let request = request.header("accept", "text/event-stream").header("last-event-id", last.to_string());
        let response = request.send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self { response, unread: String::new() }
    }

    /// Nothing once the server has ended the stream.
    async fn next(&mut self) -> Option<Value> {
        loop {
            let Some(end) = self.unread.find("\n\n") else {
                self.unread += str::from_utf8(&self.response.chunk().await.unwrap()?).unwrap();
                continue;
            };
            let message: String = self.unread.drain(..end + 2).collect();
            let field = |name| message.lines().find_map(|line| line.strip_prefix(name));
            if let Some(data) = field("data: ") {
                let event: Value = serde_json::from_str(data).unwrap();
                assert_eq!(field("id: ").unwrap(), event["revision"].to_string());
                return Some(event);
            }
        }
    }
}

async fn a_follower_misses_nothing_while_replicas_write(database: Database) {
    let (_server, study) = start(&database, json!({})).await;
    let other = Server::start(&database).await;
    let replicas = [study.clone(), study.on(&other)];
    let write = async {
        let work = async |worker: usize| {
            for _ in 0..5 {
                let trial = replicas[worker % 2].next().await;
                replicas[1 - worker % 2].finish(&trial, bowl(&trial["params"])).await;
            }
        };
        join_all((0..4).map(work)).await;
        study.patch("", json!({"paused": true})).await.expect(200);
    };
    let follow = async {
        let (mut events, mut after) = (Vec::<Value>::new(), json!(0));
        for replica in replicas.iter().cycle() {
            let page = replica.get(&format!("/events?wait=60&limit=7&after={after}")).await.expect(200);
            events.extend_from_slice(list(&page["events"]));
            after = page["next"].clone();
            if events.last().is_some_and(|event| event["type"] == "paused") {
                break;
            }
        }
        events
    };
    let ((), events) = tokio::join!(write, follow);

    assert_eq!(each(&events, "revision"), Value::from_iter(1..=42));
    let trials = events.iter().filter_map(|event| event.get("trial"));
    let replayed: BTreeMap<_, _> = trials.map(|trial| (trial["number"].as_u64(), trial.clone())).collect();
    assert_eq!(Vec::from_iter(replayed.into_values()), study.trials().await);
    assert_eq!(study.get("/events?after=42&wait=0.01").await.json, json!({"events": [], "next": 42}));
    invalid(study.get("/events?after=43").await, "after", "only at revision 42");
}

async fn a_stream_resumes_from_its_last_event(database: Database) {
    let (server, study) = start(&database, json!({})).await;
    let mut other = Server::start(&database).await;
    let mut stream = Stream::open(&study.on(&other), &json!(0)).await;
    assert_eq!(stream.next().await.unwrap()["type"], "created");
    study.ask(json!({"lease_seconds": 0.05})).await;
    assert_eq!(stream.next().await.unwrap()["type"], "asked");
    let last = stream.next().await.unwrap();
    assert_eq!(last["type"], "expired", "a lease lapses with no request to notice it");

    assert!(other.stop().await.success());
    assert_eq!(stream.next().await, None, "a shutdown ends the stream cleanly");
    let told = study.finish(&last["trial"], json!({"loss": 1})).await;
    let mut stream = Stream::open(&study, &last["revision"]).await;
    assert_eq!(stream.next().await.unwrap()["trial"], told);
    server.delete(&study.path).await.expect(200);
    assert_eq!(stream.next().await.unwrap()["type"], "deleted");
    assert_eq!(stream.next().await, None);
}
