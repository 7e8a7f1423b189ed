use asktell_testkit::Postgres;
use futures_util::future::join_all;
use reqwest::Method;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::*;

on_both_databases!(
    every_write_gives_its_first_answer_again_after_a_crash,
    racing_retries_on_two_replicas_are_applied_once,
    dropped_requests_are_applied_once,
    a_repeated_purge_spares_what_was_deleted_since,
);

async fn every_write_gives_its_first_answer_again_after_a_crash(database: Database) {
    let mut server = Server::start(&database).await;
    let studies = Study { http: server.clone(), path: "/v1/studies".to_owned() };
    let writes = [
        (Method::POST, "", plane("plane", "random")),
        (Method::POST, "/plane/ask", json!({"count": 2})),
        (Method::POST, "/plane/trials/1/heartbeat", json!({"lease_seconds": 1000})),
        (Method::POST, "/plane/tell", json!({"trial": 1, "outcomes": {"loss": 0.1}})),
        (Method::POST, "/plane/tell", bowl_results(1).next().unwrap()),
        (Method::POST, "/plane/results", json!({"results": Vec::from_iter(bowl_results(2))})),
        (Method::PATCH, "/plane/trials/1", json!({"outcomes": {"loss": 0.2}})),
        (Method::PATCH, "/plane/trials/1", json!({"outcomes": {"loss": 0.3}})),
        (Method::PATCH, "/plane", json!({"max_trials": 50, "if_version": 1})),
        (Method::DELETE, "/plane", json!({})),
        (Method::POST, "/plane/restore", json!({})),
    ];
    let send_all = async || {
        let mut answers = Vec::new();
        for (key, (method, path, body)) in writes.iter().enumerate() {
            let reply = studies.keyed(&key.to_string(), method.clone(), path, body.clone()).await;
            assert!(reply.status < 300, "{path}: {}", reply.text);
            answers.push((reply.status, reply.json));
        }
        (answers, studies.get("/plane").await.json, studies.get("/plane/trials").await.json)
    };
    let first = send_all().await;
    server.restart().await;
    assert_eq!(send_all().await, first);
    assert_eq!(first.1["trial_count"], 5);

    for (path, body) in
        [("/plane/ask", json!({"count": 3})), ("/plane/tell", json!({"trial": 2, "state": "failed"}))]
    {
        refused(studies.keyed("1", Method::POST, path, body).await, 409, "idempotency_key_reused");
    }
    let unknown =
        studies.keyed("new", Method::POST, "/plane/tell", json!({"trial": 99, "state": "failed"})).await;
    refused(unknown, 404, "trial_not_found");
    let mended =
        studies.keyed("new", Method::POST, "/plane/tell", json!({"trial": 2, "state": "failed"})).await;
    assert_eq!(mended.status, 200, "a refusal does not use up its key");
}

async fn racing_retries_on_two_replicas_are_applied_once(database: Database) {
    let (_server, study) = start(&database, json!({"max_trials": 3})).await;
    let other = Server::start(&database).await;
    let replicas = [study.clone(), study.on(&other)];
    let racers = || replicas.iter().cycle().take(10);
    for (path, body) in [("/ask", json!({"count": 2})), ("/tell", bowl_results(1).next().unwrap())] {
        let replies =
            join_all(racers().map(|study| study.keyed(path, Method::POST, path, body.clone()))).await;
        assert!(
            replies.iter().all(|reply| reply.status == 200 && reply.json == replies[0].json),
            "{replies:?}"
        );
    }
    let trials = study.trials().await;
    assert_eq!(trials.len(), 3);

    let tell = |(loss, study): (usize, &Study)| {
        let (study, body) = (study.clone(), json!({"trial": trials[0]["id"], "outcomes": {"loss": loss}}));
        async move { study.post("/tell", body).await }
    };
    let (won, lost): (Vec<_>, Vec<_>) =
        join_all(racers().enumerate().map(tell)).await.into_iter().partition(|reply| reply.status == 200);
    assert!(won.len() == 1 && lost.iter().all(|reply| reply.status == 409));
    assert_eq!(study.trials().await[0], won[0].json);
}

async fn a_repeated_purge_spares_what_was_deleted_since(database: Database) {
    let (server, study) = start(&database, json!({})).await;
    let other = Server::start(&database).await;
    let replicas = [study.clone(), study.on(&other)];
    let purge = async |key: &str| {
        let racers = replicas.iter().cycle().take(6);
        let replies = join_all(racers.map(|study| study.keyed(key, Method::POST, "/purge", json!({})))).await;
        replies.into_iter().map(|reply| reply.expect(200)["purged"].take()).collect::<Vec<_>>()
    };
    assert_eq!(purge("too early").await, [0; 6]);
    server.delete(&study.path).await.expect(200);
    assert_eq!(purge("in time").await, [1; 6]);

    Study::create(&server, plane("plane", "random")).await.next().await;
    server.delete(&study.path).await.expect(200);
    assert_eq!([purge("too early").await, purge("in time").await], [[0; 6], [1; 6]]);
    assert_eq!(study.post("/restore", json!({})).await.expect(200)["trial_count"], 1);
}

/// The connection closes at a different moment of each request's life.
async fn dropped_requests_are_applied_once(database: Database) {
    let (server, study) = start(&database, json!({})).await;
    let mut answered = Vec::new();
    for (index, result) in bowl_results(12).enumerate() {
        let (path, body) = if index % 2 == 0 { ("/ask", json!({})) } else { ("/tell", result) };
        let (host, text) = (server.address(), body.to_string());
        let request = format!(
            "POST {}{path} HTTP/1.1\r\nhost: {host}\r\nidempotency-key: {index}\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{text}",
            study.path,
            text.len(),
        );
        let mut stream = TcpStream::connect(host).await.unwrap();
        let sent = if index < 2 { request.len() - 1 } else { request.len() };
        stream.write_all(&request.as_bytes()[..sent]).await.unwrap();
        std::thread::sleep(Duration::from_micros(25) * (index * index * 2) as u32);
        drop(stream);
        let reply = study.keyed(&index.to_string(), Method::POST, path, body).await.expect(200);
        answered.push(reply.get("trials").map_or(&reply, |trials| &trials[0]).clone());
    }
    assert_eq!(study.trials().await, answered);
}

/// Only PostgreSQL counts the rows that it reads.
#[tokio::test]
async fn a_write_reads_a_few_rows_however_many_came_before() {
    const TRIALS: usize = 60;
    let Some(cluster) = Postgres::shared() else { return };
    let database = Database::in_cluster(cluster);
    let (mut server, study) = start(&database, json!({})).await;
    for index in 0..TRIALS {
        if index == 2 {
            // As autovacuum may: statistics of small tables invite plans that scan them.
            cluster.sql(&database.url, "ANALYZE");
        }
        let asked = study.keyed(&format!("ask {index}"), Method::POST, "/ask", json!({})).await.expect(200);
        let result = json!({"trial": asked["trials"][0]["id"], "outcomes": {"loss": 1}});
        study.keyed(&format!("tell {index}"), Method::POST, "/tell", result).await.expect(200);
    }
    server.stop().await;
    let total = |counters: &str| -> usize {
        let tables = "pg_stat_user_tables WHERE relname IN ('trials', 'events', 'replies')";
        cluster.sql(&database.url, &format!("SELECT sum({counters}) FROM {tables}")).parse().unwrap()
    };
    eventually("the counters are written", async || total("n_tup_ins") > 5 * TRIALS).await;
    let read = total("seq_tup_read + idx_tup_fetch");
    assert!(read <= 5 * TRIALS, "{read} rows were read");
}

#[tokio::test]
async fn the_answer_to_an_import_is_kept_without_a_copy_of_its_trials() {
    let Some(cluster) = Postgres::shared() else { return };
    let database = Database::in_cluster(cluster);
    let (_server, study) = start(&database, json!({})).await;
    let (asked, _) = study.ask(json!({"lease_seconds": 1000})).await;
    let beat = json!({"step": 1, "outcomes": {"loss": 2}});
    study.post(&format!("{}/heartbeat", route(&asked[0])), beat).await.expect(200);
    let mut results = Vec::from_iter(bowl_results(100));
    results.insert(50, json!({"trial": asked[0]["id"], "outcomes": {"loss": 1}}));
    let send =
        async || study.keyed("key", Method::POST, "/results", json!({"results": results})).await.expect(200);
    let first = send().await;
    study.patch(&route(&first["trials"][0]), json!({"excluded": true})).await.expect(200);
    assert_eq!(send().await, first);
    let kept: usize =
        cluster.sql(&database.url, "SELECT sum(length(document)) FROM replies").parse().unwrap();
    assert!(kept < first.to_string().len() / 10, "{kept} bytes");
}
