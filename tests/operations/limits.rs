//! Input past a limit is refused with that limit named, and slow clients are let go.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{eventually, metric, run_trial};
use crate::harness::{Database, Reply, Server, plane};

fn head(path: &str, framing: &str) -> String {
    format!("POST {path} HTTP/1.1\r\nHost: localhost\r\n{framing}\r\n\r\n")
}

#[tokio::test]
async fn a_large_body_is_refused_before_it_is_sent() {
    let server = Server::sqlite().await;
    for (path, limit) in [("/v1/studies", 64 << 20), ("/v1/studies/s/tell", 4 << 20), ("/sign-in", 4 << 10)] {
        let reply = server.raw(&head(path, &format!("Content-Length: {}", limit + 1))).await;
        assert!(
            reply.starts_with("HTTP/1.1 413") && reply.contains(&format!("at most {limit} bytes")),
            "{reply}"
        );
    }
    let chunk = "x".repeat(5 << 20);
    let chunked = head("/v1/studies/s/tell", "Transfer-Encoding: chunked");
    let reply = server.raw(&format!("{chunked}{:x}\r\n{chunk}\r\n0\r\n\r\n", chunk.len())).await;
    assert!(reply.contains("body_too_large"), "{reply}");
    // A client that sends it all the same still learns why.
    Reply::to(server.request(Method::POST, "/v1/studies/s/tell").body(chunk)).await.expect(413);
    let reply = server.raw(&head("/v1/studies", &format!("Long: {}", "x".repeat(70_000)))).await;
    assert!(reply.starts_with("HTTP/1.1 431"), "{reply}");
}

#[tokio::test]
async fn each_limit_is_named() {
    let server = Server::sqlite().await;
    server.post("/v1/studies", plane("s", "random")).await.expect(201);
    let study_with = |field: &str, value: Value| {
        let mut study = plane("t", "random");
        study[field] = value;
        study
    };
    let many = |count: usize, item: fn(usize) -> Value| (0..count).map(item).collect::<Value>();
    let float = |index| json!({"name": format!("p{index}"), "type": "float", "min": 0, "max": 1});
    let outcome = |index| json!({"name": format!("o{index}"), "goal": "minimize"});
    let nested = format!("{}x{} <= 1", "(".repeat(500), ")".repeat(500));
    for (path, body, field, limit) in [
        ("", study_with("parameters", many(501, float)), "parameters", "500"),
        ("", study_with("outcomes", many(101, outcome)), "outcomes", "100"),
        ("", study_with("constraints", json!([nested])), "constraints[0]", "32"),
        ("", study_with("name", json!("n".repeat(101))), "name", "100"),
        ("/s/ask", json!({"count": 1001}), "count", "1000"),
        ("/s/ask", json!({"worker": "w".repeat(201)}), "worker", "200"),
        ("/s/predict", json!({"points": many(100_001, |_| json!({}))}), "points", "100000"),
    ] {
        let refusal = server.post(&format!("/v1/studies{path}"), body).await.expect(422);
        assert_eq!(refusal["errors"][0]["path"], field, "{refusal}");
        assert!(refusal["detail"].as_str().unwrap().replace(',', "").contains(limit), "{refusal}");
    }
    let deep = format!(r#"{{"metadata": {}1{}}}"#, r#"{"a":"#.repeat(5000), "}".repeat(5000));
    Reply::to(server.request(Method::POST, "/v1/studies/s/tell").body(deep)).await.expect(422);
    assert_eq!(run_trial(&server, "s").await["number"], 1);
}

#[tokio::test]
async fn slow_and_vanished_clients_are_let_go() {
    let timeouts = ["--client-timeout", "1", "--idle-timeout", "2"];
    let server = Server::start_with(&Database::sqlite(), &timeouts).await;
    server.post("/v1/studies", plane("s", "random")).await.expect(201);
    let tell = head("/v1/studies/s/tell", "Content-Length: 100000");
    let trickle = async |start: &str| {
        let (mut reader, mut writer) = TcpStream::connect(server.address()).await.unwrap().into_split();
        writer.write_all(start.as_bytes()).await.unwrap();
        let dripping = tokio::spawn(async move {
            while writer.write_all(b" ").await.is_ok() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        });
        let mut reply = String::new();
        reader.read_to_string(&mut reply).await.ok();
        dripping.abort();
        reply
    };
    let (silent, half_head, slow_head, no_body, slow_body, idle) = tokio::join!(
        server.raw(""),
        server.raw("GET /healthz HTTP/1.1\r\n"),
        trickle("GET /healthz HTTP/1.1\r\nSlow: "),
        server.raw(&tell),
        trickle(&tell),
        server.raw("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"),
    );
    assert_eq!([silent, half_head, slow_head], ["", "", ""]);
    assert!(no_body.contains("slow_body") && slow_body.contains("slow_body"), "{no_body}\n{slow_body}");
    assert!(idle.starts_with("HTTP/1.1 200"), "{idle}");

    // Waiting for the server is not the client's fault.
    server.get("/v1/studies/s/events?after=1&wait=2.5").await.expect(200);
    let stream = server.request(Method::GET, "/v1/studies/s/events").header("accept", "text/event-stream");
    drop(stream.send().await.unwrap());
    eventually("only this connection is left", async || {
        metric(&server, "asktell_http_connections").await == Some(1.0)
    })
    .await;
    assert_eq!(server.trials("s").await, [] as [Value; 0]);
}
