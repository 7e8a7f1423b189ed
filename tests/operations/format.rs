//! Databases of format 1 are committed, with what the service said about them. Every later version must agree.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use asktell_testkit::{Postgres, program};
use reqwest::Method;
use serde_json::{Map, Value, json};

use super::{administer, eventually, new_token, printed};
use crate::harness::{Database, Http, Server, Study, plane};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/format-1").join(name)
}

fn read_json(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(name)).unwrap()).unwrap()
}

/// A later version may add fields, but must keep each one that was there.
#[track_caller]
fn check_keeps(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(name, then)| check_keeps(&now[name], then, &format!("{path}.{name}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            (0..now.len())
                .for_each(|index| check_keeps(&now[index], &then[index], &format!("{path}[{index}]")));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

async fn keyed_ask(http: &Http) -> Value {
    let study = Study { http: http.clone(), path: "/v1/studies/electrolyte".to_owned() };
    study.keyed("kept", Method::POST, "/ask", json!({"worker": "robot"})).await.expect(200)
}

async fn opens_whole(database: &Database, record: &str) {
    let record = read_json(record);
    let server = Server::start(database).await;
    server.get("/v1/studies").await.expect(401);
    server.with_token(record["revoked_token"].as_str().unwrap()).get("/v1/studies").await.expect(401);
    let http = server.with_token(record["token"].as_str().unwrap());
    for (path, then) in record["replies"].as_object().unwrap() {
        check_keeps(&http.get(path).await.expect(200), then, path);
    }
    check_keeps(&keyed_ask(&http).await, &record["keyed_ask"], "the keyed ask");
    http.post("/v1/studies/deleted/restore", json!({})).await.expect(200);
    assert_eq!(http.trials("deleted").await.len(), 1);
    for definition in read_json("studies.json").as_array().unwrap() {
        // A worker that begins by creating its study still finds it the same.
        http.post("/v1/studies", definition.clone()).await.expect(200);
        let path = format!("/v1/studies/{}/ask", definition["name"].as_str().unwrap());
        let asked = http.post(&path, json!({})).await.expect(200);
        assert!(
            asked["trials"][0]["id"].as_i64() > record["keyed_ask"]["trials"][0]["id"].as_i64(),
            "{asked}"
        );
    }
}

#[tokio::test]
async fn the_sqlite_file_opens_whole() {
    let database = Database::sqlite();
    fs::copy(fixture("sqlite.bin"), database.folder().join("asktell.db")).unwrap();
    opens_whole(&database, "sqlite.json").await;
}

#[tokio::test]
async fn the_postgres_dump_opens_whole() {
    let Some(postgres) = Postgres::shared() else { return };
    let database = Database::in_cluster(postgres);
    postgres.sql(&database.url, &format!("\\include '{}'", fixture("postgres.sql").display()));
    opens_whole(&database, "postgres.json").await;
}

/// Gives a study a trial in each state, a correction and an edit.
async fn give_history(study: &Study) {
    let measured = json!({"conductivity": [9.5, 10.5], "viscosity": 3});
    for mut tell in [
        json!({"state": "failed", "note": "pump jammed, 5 µL short"}),
        json!({"state": "infeasible"}),
        json!({"state": "stopped"}),
        json!({"state": "cancelled"}),
        json!({"state": "measuring", "outcomes": {"viscosity": 4}, "std_errors": {"viscosity": 0.1}}),
        json!({"outcomes": measured, "params": {"rinses": 7}, "cost": 2.5, "metadata": {"plate": ["A", 1]}}),
    ] {
        tell["trial"] = study.next().await["id"].take();
        let progress = json!({"step": 1, "outcomes": {"conductivity": 2}});
        study.post(&format!("/trials/{}/heartbeat", tell["trial"]), progress).await.expect(200);
        study.tell(tell).await;
    }
    let first = format!("/trials/{}", study.trials().await[0]["id"]);
    study
        .patch(&first, json!({"outcomes": {"conductivity": 0.3}, "excluded": true, "reason": "typo"}))
        .await
        .expect(200);
    study.ask(json!({"lease_seconds": 1})).await;
    eventually("the lease lapses", async || study.view().await["states"]["expired"] == 1).await;
    study.patch("", json!({"max_trials": 500})).await.expect(200);
}

/// Fills a database with made-up results, and gives the record of it.
async fn fill(database: &Database) -> String {
    let [token, revoked_token] = ["ada", "gone"].map(|name| new_token(database, name, "admin"));
    printed(administer(database, &["token", "revoke", "gone"]));
    let mut server = Server::start(database).await;
    let http = server.with_token(&token);
    let mut paths = vec!["/v1/studies".to_owned(), "/v1/studies?deleted=true".to_owned()];
    for definition in read_json("studies.json").as_array().unwrap() {
        let study = Study::create(&http, definition.clone()).await;
        for round in 0..5 {
            let names = definition["outcomes"].as_array().unwrap().iter().map(|outcome| &outcome["name"]);
            let value = |(name, index): (&Value, i32)| {
                (name.as_str().unwrap().to_owned(), json!(f64::from(round * index % 7) / 3.0))
            };
            study.finish(&study.next().await, names.zip(2..).map(value).collect::<Map<_, _>>().into()).await;
        }
        if definition["name"] == "electrolyte" {
            give_history(&study).await;
        }
        paths.push(format!("{}/export", study.path));
    }
    Study::create(&http, plane("deleted", "random")).await.next().await;
    http.delete("/v1/studies/deleted").await.expect(200);
    let mut record =
        json!({"token": token, "revoked_token": revoked_token, "keyed_ask": keyed_ask(&http).await});
    for path in paths {
        record["replies"][&path] = http.get(&path).await.expect(200);
    }
    server.stop().await;
    format!("{record}\n")
}

#[tokio::test]
#[ignore = "rewrites the fixtures, which must never change once format 1 is released"]
async fn write_the_fixtures() {
    let database = Database::sqlite();
    fs::write(fixture("sqlite.json"), fill(&database).await).unwrap();
    let copy = database.folder().join("copy");
    printed(administer(&database, &["backup", copy.to_str().unwrap()]));
    fs::write(fixture("sqlite.bin"), fs::read(copy).unwrap()).unwrap();

    let database = Database::postgres().unwrap();
    fs::write(fixture("postgres.json"), fill(&database).await).unwrap();
    let dump = Command::new(program("pg_dump").unwrap()).args(["--no-owner", &database.url]).output();
    // Older versions of psql do not know these commands.
    let is_portable = |line: &&str| !line.starts_with("\\restrict") && !line.starts_with("\\unrestrict");
    let dump: String =
        printed(dump.unwrap()).lines().filter(is_portable).flat_map(|line| [line, "\n"]).collect();
    fs::write(fixture("postgres.sql"), dump).unwrap();
}
