use std::fs::{self, File};

use asktell_testkit::{Process, free_port};
use reqwest::Method;
use serde_json::{Value, json};

use super::{administer, complaint, eventually, new_token, printed, result, run_trial};
use crate::harness::{Database, Http, Reply, Server, asktell, plane};

on_both_databases!(roles_and_study_limits_hold, a_revoked_token_is_dead_on_every_replica);

/// The method and a path of each operation in the OpenAPI document, on the study `study`.
async fn operations(http: &Http, study: &str) -> Vec<(Method, String)> {
    let document = http.get("/openapi.json").await.expect(200);
    let paths = document["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1/"));
    let of_path = |(path, item): (&String, &Value)| -> Vec<_> {
        let path = path.replace("{name}", study).replace("{id}", "1");
        let methods = item.as_object().unwrap().keys();
        methods.map(|method| (method.to_uppercase().parse().unwrap(), path.clone())).collect()
    };
    paths.flat_map(of_path).collect()
}

async fn status(http: &Http, method: &Method, path: &str) -> u16 {
    Reply::to(http.request(method.clone(), path)).await.status
}

#[tokio::test]
async fn the_first_token_closes_everything_but_the_probes_and_the_sign_in_page() {
    let server = Server::sqlite().await;
    let mut calls = operations(&server, "s").await;
    calls.extend(
        ["/", "/docs/", "/openapi.json", "/metrics", "/nowhere"].map(|path| (Method::GET, path.into())),
    );
    new_token(&server.database, "ada", "admin");
    for (method, path) in &calls {
        assert_eq!(status(&server, method, path).await, 401, "{method} {path}");
        assert_eq!(status(&server.with_token("asktell_0"), method, path).await, 401, "{method} {path}");
    }
    assert_eq!(server.get("/v1/studies").await.header("www-authenticate"), "Bearer");
    for path in ["/healthz", "/readyz", "/sign-in"] {
        server.get(path).await.expect(200);
    }
    printed(administer(&server.database, &["token", "revoke", "ada"]));
    assert_eq!(server.get("/v1/studies").await.expect(401)["code"], "token_required");
}

async fn roles_and_study_limits_hold(database: Database) {
    let tokens = ["admin", "worker", "reader"].map(|role| new_token(&database, role, role));
    let guest = printed(administer(&database, &["token", "create", "guest", "--role=admin", "--study=mine"]));
    let server = Server::start(&database).await;
    let [admin, worker, reader] = tokens.map(|token| server.with_token(&token));
    let guest = server.with_token(&guest);

    admin.post("/v1/studies", plane("s", "random")).await.expect(201);
    let trial = run_trial(&worker, "s").await;
    let history = reader.get(&format!("/v1/studies/s/trials/{}/history", trial["id"])).await.expect(200);
    assert_eq!(history["events"][0]["actor"], "worker");
    worker.post("/v1/studies", plane("t", "random")).await.expect(403);
    worker.patch("/v1/studies/s", json!({"paused": true})).await.expect(403);
    worker.delete("/v1/studies/s").await.expect(403);
    worker.post("/v1/studies/s/purge", json!({})).await.expect(403);

    for (method, path) in operations(&admin, "s").await {
        let only_reads = method.is_safe() || path.ends_with("/predict");
        assert_eq!(status(&reader, &method, &path).await != 403, only_reads, "{method} {path}");
        if path.starts_with("/v1/studies/s") {
            assert_eq!(status(&guest, &method, &path).await, 403, "{method} {path}");
        }
    }
    guest.get("/v1/studies/absent").await.expect(403);
    guest.get("/metrics").await.expect(403);
    guest.post("/v1/studies", plane("other", "random")).await.expect(403);
    let mut prying = plane("mine", "auto");
    prying["learn_from"] = json!(["s"]);
    guest.post("/v1/studies", prying).await.expect(403);
    guest.post("/v1/studies", plane("mine", "auto")).await.expect(201);
    guest.patch("/v1/studies/mine", json!({"learn_from": ["s"]})).await.expect(403);
    guest.post("/v1/studies/mine/tell", json!({"trial": trial["id"], "note": "hello"})).await.expect(404);
    let listed = guest.get("/v1/studies").await.expect(200);
    assert!(listed["studies"].as_array().unwrap().iter().map(|study| &study["name"]).eq([&json!("mine")]));
    assert_eq!(admin.trials("s").await, [trial]);
}

async fn a_revoked_token_is_dead_on_every_replica(database: Database) {
    let servers = [Server::start(&database).await, Server::start(&database).await];
    let token = new_token(&database, "robot", "admin");
    let clients = servers.each_ref().map(|server| server.with_token(&token));
    clients[0].post("/v1/studies", plane("s", "random")).await.expect(201);
    let stream =
        clients[1].request(Method::GET, "/v1/studies/s/events").header("accept", "text/event-stream");
    let stream = stream.send().await.unwrap();
    assert!(complaint(administer(&database, &["token", "create", "robot"])).contains("a token is named"));

    printed(administer(&database, &["token", "revoke", "robot"]));
    for client in &clients {
        assert_eq!(client.post("/v1/studies/s/tell", result(0)).await.expect(401)["code"], "invalid_token");
    }
    assert!(stream.text().await.unwrap().contains("data:"), "the stream ends");
    let listed = printed(administer(&database, &["token", "list", "--json"]));
    assert!(serde_json::from_str::<Value>(&listed).unwrap()[0]["revoked_at"].is_string());
    assert!(complaint(administer(&database, &["token", "revoke", "robot"])).contains("no live token"));
    // The name is free again, and a new token works at once.
    servers[0].with_token(&new_token(&database, "robot", "reader")).get("/v1/studies/s").await.expect(200);
}

#[tokio::test]
async fn an_exposed_server_makes_an_admin_token_and_shows_it_once() {
    let database = Database::sqlite();
    let (output, log) = (database.folder().join("output"), database.folder().join("log"));
    let mut shown = Vec::new();
    for _ in 0..2 {
        let port = free_port();
        let mut serve = asktell();
        serve.args(["serve", "--listen", &format!("0.0.0.0:{port}"), "--database", &database.url]);
        let _server =
            Process::spawn(serve.stdout(File::create(&output).unwrap()).stderr(File::create(&log).unwrap()));
        eventually("it listens", async || fs::read_to_string(&log).unwrap().contains("listening")).await;
        let output = fs::read_to_string(&output).unwrap();
        shown
            .extend(output.split_whitespace().filter(|word| word.starts_with("asktell_")).map(str::to_owned));
        let http = Http::new(format!("http://127.0.0.1:{port}"));
        http.get("/v1/studies").await.expect(401);
        assert!(http.with_token(&shown[0]).post("/v1/studies", plane("s", "random")).await.status < 300);
        assert!(!fs::read_to_string(&log).unwrap().contains(&shown[0]));
    }
    assert_eq!(shown.len(), 1);
}

#[tokio::test]
async fn secrets_reach_neither_the_log_nor_the_database() {
    let postgres = Database::postgres();
    for database in [Database::sqlite()].into_iter().chain(postgres.clone()) {
        let token = new_token(&database, "ada", "admin");
        let server = Server::start_with(&database, &["--log", "trace"]).await;
        server.with_token(&token).post("/v1/studies", plane("s", "random")).await.expect(201);
        server.get(&format!("/v1/studies?token={token}")).await.expect(401);
        let form = server.request(Method::POST, "/sign-in").body(format!("token={token}"));
        Reply::to(form.header("content-type", "application/x-www-form-urlencoded")).await.expect(303);
        assert!(!printed(administer(&database, &["token", "list"])).contains(&token));
        // The log is among these files.
        for file in database.folder().read_dir().unwrap() {
            let text = String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned();
            assert!(
                !text.contains(&token) && password(&database).is_none_or(|secret| !text.contains(&secret))
            );
        }
    }
    let Some(mut database) = postgres else { return };
    let secret = password(&database).unwrap();
    let wrong = database.url.replace(&secret, &format!("{secret}0"));
    let misspelt = database.url.replace("postgres:", "postgress:");
    let in_query = format!("{}_absent?password={secret}&pasword={secret}", database.url);
    for url in [wrong, misspelt, in_query] {
        database.url = url;
        let said = Server::try_start(&database, &["--log", "trace"]).await.err().unwrap();
        assert!(said.contains("error:") && !said.contains(&secret), "{said}");
        assert!(
            !printed(
                asktell().args(["serve", "--help"]).env("ASKTELL_DATABASE", &database.url).output().unwrap()
            )
            .contains(&secret)
        );
    }
}

fn password(database: &Database) -> Option<String> {
    reqwest::Url::parse(&database.url).ok()?.password().map(str::to_owned)
}
