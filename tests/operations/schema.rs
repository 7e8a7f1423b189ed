//! schemathesis sends requests made from the OpenAPI document, valid and not, and checks the replies against it.

use std::fs;
use std::process::Command;

use asktell_testkit::program;
use serde_json::json;

use super::import;
use crate::harness::{Database, Server, plane};

const CHECKS: &str = "not_a_server_error,status_code_conformance,content_type_conformance,\
                      response_headers_conformance,response_schema_conformance";

/// Most requests go to a study and a trial that exist, or they would all end at a 404. Deletions do not.
const SETTINGS: &str = r#"
[dictionaries.studies]
values = ["s"]
[dictionaries.trials]
values = [1, 13]

[[operations]]
include-path = "/v1/studies/{name}/region"
parameters = { "path.name" = "region" }

[[operations]]
include-path = "/v1/studies/{name}/posterior"
parameters = { "path.name" = "posterior" }

[[operations]]
exclude-method = "DELETE"
exclude-path-regex = "region|posterior"
[operations.parameters]
"path.name" = { dictionary = "studies", probability = 0.9 }
"path.id" = { dictionary = "trials", probability = 0.9 }
"body.trial" = { dictionary = "trials", probability = 0.9 }
"#;

async fn fuzz(database: Database, arguments: &[&str]) {
    let Some(schemathesis) = program("schemathesis") else { return };
    let server = Server::start(&database).await;
    server.post("/v1/studies", plane("s", "auto")).await.expect(201);
    import(&server, "s", 12).await;
    server.post("/v1/studies/s/ask", json!({})).await.expect(200);
    for (name, outcome) in [
        ("region", json!({"name": "loss", "goal": "threshold", "value": 0})),
        ("posterior", json!({"name": "loss", "goal": "log_likelihood"})),
    ] {
        let mut definition = plane(name, "auto");
        definition["outcomes"] = json!([outcome]);
        server.post("/v1/studies", definition).await.expect(201);
        import(&server, name, 12).await;
    }
    fs::write(database.folder().join("schemathesis.toml"), SETTINGS).unwrap();
    let mut run = Command::new(schemathesis);
    run.args(["run", &format!("{}/openapi.json", server.url), "--checks", CHECKS, "--seed=1", "--no-color"]);
    let run =
        run.args(arguments).current_dir(database.folder()).env("NO_PROXY", "127.0.0.1").output().unwrap();
    println!("{}", String::from_utf8_lossy(&[run.stdout, run.stderr].concat()));
    let metrics = server.get("/metrics").await.text;
    metrics.lines().filter(|line| line.contains(r#"status="20"#)).for_each(|line| println!("{line}"));
    assert!(run.status.success());
    assert!(!server.log().contains("panicked"), "{}", server.log());
}

#[tokio::test]
async fn a_few_requests_of_each_kind() {
    fuzz(Database::sqlite(), &["--phases=fuzzing", "--max-examples=5"]).await;
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn long_on_both_databases() {
    for database in [Database::sqlite()].into_iter().chain(Database::postgres()) {
        fuzz(database, &["--max-examples=50"]).await;
    }
}
