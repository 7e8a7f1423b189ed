use std::process::Command;

use asktell_testkit::{Postgres, python};
use reqwest::Method;
use serde_json::{Value, json};

use super::{complaint, eventually, metric, printed, run_trial};
use crate::harness::{Database, Reply, Server, asktell, plane};

#[tokio::test]
async fn metrics_count_by_route_and_hold_no_text_of_a_caller() {
    let server = Server::sqlite().await;
    server.post("/v1/studies", plane("private", "random")).await.expect(201);
    for _ in 0..3 {
        run_trial(&server, "private").await;
    }
    server.get("/private").await.expect(404);
    Reply::to(server.request("private".parse().unwrap(), "/v1/studies")).await.expect(405);
    let tells = r#"method="POST",route="/v1/studies/{name}/tell""#;
    assert_eq!(
        metric(&server, &format!(r#"asktell_http_requests_total{{status="200",{tells}}}"#)).await,
        Some(3.0)
    );
    assert_eq!(
        metric(&server, &format!("asktell_http_request_duration_seconds_count{{{tells}}}")).await,
        Some(3.0)
    );
    assert!(metric(&server, "asktell_cache_bytes").await > Some(0.0));
    let page = server.get("/metrics").await.text;
    assert!(!page.contains("private"), "{page}");

    let Some(python) = python(&["prometheus_client"]) else { return };
    let parse = "import sys; from prometheus_client.openmetrics.parser import text_string_to_metric_families as read; \
                 print(*(family.name for family in read(sys.argv[1])))";
    let families = printed(Command::new(python).args(["-c", parse, &page]).output().unwrap());
    assert!(families.contains("asktell_jobs_waiting"), "{families}");
}

#[tokio::test]
async fn a_request_is_found_in_the_json_log_by_its_id() {
    let server = Server::start_with(&Database::sqlite(), &["--log-format", "json"]).await;
    let get = async |id| {
        Reply::to(server.request(Method::GET, "/v1/studies/absent").header("x-request-id", id)).await
    };
    assert_eq!(get("robot-7").await.header("x-request-id"), "robot-7");
    let replaced = get("not plain").await.header("x-request-id").to_owned();
    assert_eq!(replaced.len(), 16);
    let lines: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for id in ["robot-7", &replaced] {
        let line = lines.iter().find(|line| line["span"]["id"] == id).unwrap();
        assert_eq!((&line["status"], &line["span"]["path"]), (&json!(404), &json!("/v1/studies/absent")));
    }
}

#[tokio::test]
async fn the_probes_tell_a_dead_server_from_a_lost_database() {
    let Some(postgres) = Postgres::private() else { return };
    let server = Server::start(&Database::in_cluster(&postgres)).await;
    let health = || asktell().args(["health", "--listen", server.address()]).output().unwrap();
    server.post("/v1/studies", plane("s", "random")).await.expect(201);
    assert_eq!(printed(health()), "ok");

    postgres.stop();
    let (ready, ask, metrics) = tokio::join!(
        server.get("/readyz"),
        server.post("/v1/studies/s/ask", json!({})),
        server.get("/metrics")
    );
    assert_eq!((ready.status, metrics.status, ask.header("retry-after")), (503, 200, "1"));
    assert_eq!(ask.expect(503)["code"], "database_unavailable");
    server.get("/healthz").await.expect(200);
    assert!(complaint(health()).contains("error"));

    postgres.start();
    eventually("it is ready again", async || server.get("/readyz").await.status == 200).await;
    assert_eq!(run_trial(&server, "s").await["number"], 1);
}
