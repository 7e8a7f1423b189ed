//! Many workers at once.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::{eventually, import, loss, metric, quantile, run_trial};
use crate::harness::{Database, Http, Reply, Server, plane};

async fn replicas(database: &Database, count: usize) -> Vec<Server> {
    let mut servers = Vec::new();
    for _ in 0..count {
        servers.push(Server::start(database).await);
    }
    servers
}

/// Runs all the workers at once, dealt over the replicas. Nothing is retried, so any lock error fails the test.
async fn at_once<T, Work>(servers: &[Server], workers: usize, work: impl Fn(usize, Http) -> Work) -> Vec<T>
where
    T: Send + 'static,
    Work: Future<Output = T> + Send + 'static,
{
    let start = |worker: usize| work(worker, servers[worker % servers.len()].clone());
    (0..workers).map(start).collect::<JoinSet<_>>().join_all().await
}

/// The distance from each trial to the nearest other.
fn gaps(trials: &[Value]) -> Vec<f64> {
    let point = |trial: &Value| ["x", "y"].map(|name| trial["params"][name].as_f64().unwrap());
    let points: Vec<_> = trials.iter().map(point).collect();
    let gap = |(index, [x, y]): (usize, &[f64; 2])| {
        let others = points.iter().enumerate().filter(|(other, _)| *other != index);
        others.map(|(_, other)| (x - other[0]).hypot(y - other[1])).fold(f64::INFINITY, f64::min)
    };
    points.iter().enumerate().map(gap).collect()
}

/// All the workers ask together and hold their trials; then each runs `rounds` more at its own pace.
async fn share_one_model(database: Database, workers: usize, rounds: usize) {
    let servers = replicas(&database, 3).await;
    servers[0].post("/v1/studies", plane("s", "auto")).await.expect(201);
    import(&servers[0], "s", 20).await;
    let started = Instant::now();
    let ask = |worker: usize, http: Http| async move {
        let request = json!({"worker": worker.to_string()});
        let trial = http.post("/v1/studies/s/ask", request).await.expect(200)["trials"][0].take();
        (trial, started.elapsed().as_secs_f64())
    };
    let (held, waits): (Vec<_>, Vec<_>) = at_once(&servers, workers, ask).await.into_iter().unzip();
    assert!(held.iter().all(|trial| trial["predicted"].is_object()), "the model chose them all");
    let gaps = gaps(&held);
    let [least, median] = [0.0, 0.5].map(|share| quantile(&gaps, share));
    println!("{workers} at once: gap to the nearest is {least:.4} at least, {median:.4} at the median");
    println!("waits: median {:.2} s, longest {:.2} s", quantile(&waits, 0.5), quantile(&waits, 1.0));
    // The median gap of uniform points is 0.47 / sqrt(n). A search is denser, but must not pile up.
    assert!(least > 1e-4 && median > 0.047 / (workers as f64).sqrt(), "{gaps:.5?}");

    let work = |worker: usize, http: Http| {
        let tell = json!({"trial": held[worker]["id"], "outcomes": {"loss": loss(&held[worker]["params"])}});
        async move {
            http.post("/v1/studies/s/tell", tell).await.expect(200);
            let mut numbers = Vec::new();
            for _ in 0..rounds {
                numbers.push(run_trial(&http, "s").await["number"].as_u64().unwrap() as f64);
            }
            numbers
        }
    };
    let numbers = at_once(&servers, workers, work).await;
    let trials = servers[1].trials("s").await;
    let settings: BTreeSet<_> = trials.iter().map(|trial| trial["params"].to_string()).collect();
    assert_eq!([trials.len(), settings.len()], [20 + workers * (1 + rounds); 2]);
    // With perfectly fair turns, each of the others gets one trial between two of a worker's own.
    let between =
        numbers.iter().flat_map(|own| own.windows(2).map(|pair| (pair[1] - pair[0]) / workers as f64));
    let longest = between.fold(0.0, f64::max);
    println!(
        "{} trials in {:.1?}; the longest wait was {longest:.2} rounds",
        trials.len(),
        started.elapsed()
    );
    assert!(rounds < 5 || longest < 3.0, "a worker was starved");
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_workers_over_three_replicas() {
    let Some(database) = Database::postgres() else { return };
    share_one_model(database, 50, 1).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes minutes"]
async fn long_two_hundred_workers_over_three_replicas() {
    let Some(database) = Database::postgres() else { return };
    share_one_model(database, 200, 5).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn two_servers_share_a_sqlite_file_with_a_reader_and_no_lock_errors() {
    let database = Database::sqlite();
    let (first, second) = tokio::join!(Server::start(&database), Server::start(&database));
    let servers = [first, second];
    let work = |worker: usize, http: Http| async move {
        assert!(http.post("/v1/studies", plane("s", "random")).await.status < 300);
        for _ in 0..4 {
            if worker == 32 {
                http.get("/v1/studies/s/export").await.expect(200);
            } else {
                run_trial(&http, "s").await;
            }
        }
    };
    at_once(&servers, 33, work).await;
    for server in &servers {
        assert!(server.trials("s").await.iter().map(|trial| trial["number"].as_u64().unwrap()).eq(1..=128));
    }
}

#[tokio::test]
async fn an_ask_whose_connection_dropped_is_answered_once_on_retry() {
    let server = Server::sqlite().await;
    for size in [100, 1000, 5000] {
        let study = format!("s{size}");
        server.post("/v1/studies", plane(&study, "auto")).await.expect(201);
        import(&server, &study, size).await;
        let ask = || {
            server.request(Method::POST, &format!("/v1/studies/{study}/ask")).header("idempotency-key", "k")
        };
        Reply::try_to(ask().timeout(Duration::from_millis(10))).await.ok();
        let answer = Reply::to(ask()).await.expect(200);
        assert_eq!(answer["trials"][0]["number"], size + 1);
        assert_eq!(Reply::to(ask()).await.expect(200), answer);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_heavy_study_does_not_hold_up_a_light_one() {
    let server = Server::start_with(&Database::sqlite(), &["--threads", "1"]).await;
    for (study, results) in [("heavy", 300), ("light", 10)] {
        server.post("/v1/studies", plane(study, "auto")).await.expect(201);
        import(&server, study, results).await;
    }
    let ask = |_| {
        let http = server.clone();
        async move { http.post("/v1/studies/heavy/ask", json!({"count": 1000})).await.status }
    };
    let mut heavy: JoinSet<_> = (0..20).map(ask).collect();
    eventually("it computes", async || metric(&server, "asktell_jobs_running").await > Some(0.0)).await;
    for _ in 0..3 {
        assert!(run_trial(&server, "light").await["predicted"].is_object());
    }
    assert!(std::iter::from_fn(|| heavy.try_join_next()).count() < 10, "the light study went last");
}
