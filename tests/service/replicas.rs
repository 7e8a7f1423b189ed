use asktell_testkit::Postgres;
use futures_util::future::join_all;
use reqwest::Method;

use super::*;

on_both_databases!(
    concurrent_asks_get_their_own_numbers,
    concurrent_asks_are_spread_out,
    a_seeded_run_repeats_whatever_the_timing,
    a_fitting_replica_spares_the_others_the_fit,
);

/// Asks all at once, half of the time through another replica.
async fn race(study: &Study, database: &Database, count: usize) -> Vec<Value> {
    let other = Server::start(database).await;
    let replicas = [study.clone(), study.on(&other)];
    join_all(replicas.iter().cycle().take(count).map(Study::next)).await
}

async fn concurrent_asks_get_their_own_numbers(database: Database) {
    let (_server, study) = start(&database, json!({"strategy": {"type": "sobol"}})).await;
    let mut trials = race(&study, &database, 50).await;
    assert!(all_differ(&trials, "id") && all_differ(&trials, "params"));
    trials.sort_by_key(|trial| trial["number"].as_u64());
    assert_eq!(each(&trials, "number"), Value::from_iter(1..=50));
}

async fn concurrent_asks_are_spread_out(database: Database) {
    let parameters = json!([{"name": "x", "type": "float", "min": 0, "max": 1}]);
    let (_server, line) =
        start(&database, json!({"parameters": parameters, "strategy": {"type": "auto"}})).await;
    let wave = |x: f64| json!({"params": {"x": x}, "outcomes": {"loss": (14.0 * x).sin() + x}});
    line.import((0..10).map(|index| wave(f64::from(index) / 9.0))).await;
    let mut xs: Vec<_> =
        race(&line, &database, 8).await.iter().map(|trial| number(&trial["params"]["x"])).collect();
    xs.sort_by(f64::total_cmp);
    assert!(xs.windows(2).all(|pair| pair[1] - pair[0] > 1e-4) && xs[7] - xs[0] > 0.05, "{xs:?}");
}

/// One run is left alone. The other hops between replicas that cache nothing or prefetch nothing, meets
/// reads, pauses and a crash, and crosses from a refit per result to checkpoints.
async fn a_seeded_run_repeats_whatever_the_timing(database: Database) {
    let (mut server, forgetful) = tokio::join!(
        Server::start(&database),
        Server::start_with(&database, &["--role", "api", "--cache-mb", "0", "--threads", "1"]),
    );
    let step = async |asker: &Study, teller: &Study, round: usize| {
        if round == 8 {
            teller.import(bowl_results(85)).await;
        }
        let (trials, _) = asker.ask(json!({"count": 1 + usize::from(round == 6)})).await;
        for trial in trials.iter().rev() {
            teller.finish(trial, bowl(&trial["params"])).await;
        }
        (each(&trials, "params"), each(&trials, "predicted"))
    };
    let calm = Study::create(&server, plane("calm", "auto")).await;
    let stormy = Study::create(&server, plane("stormy", "auto")).await;
    let replicas = [stormy.clone(), stormy.on(&forgetful)];
    for round in 0..14 {
        let expected = step(&calm, &calm, round).await;
        match round {
            5 | 9 => drop(replicas[round / 9].get("/best").await.expect(200)),
            7 => tokio::time::sleep(Duration::from_millis(100)).await,
            11 => server.restart().await,
            // The cache keeps the study used last, until another takes its place.
            _ => drop(calm.on(&forgetful).view().await),
        }
        assert_eq!(
            step(&replicas[round % 2], &replicas[round / 3 % 2], round).await,
            expected,
            "round {round}"
        );
        assert!(round < 6 || !expected.1[0].is_null(), "the model is in use");
    }
    let reseeded = plane_with(json!({"seed": 2, "strategy": {"type": "auto"}}));
    let (trials, _) = Study::create(&server, reseeded).await.ask(json!({"count": 2})).await;
    assert_ne!(trials[1]["params"], calm.trials().await[1]["params"]);
}

async fn a_fitting_replica_spares_the_others_the_fit(database: Database) {
    let role = |role| ["--role", role, "--log", "info,asktell_server::service=debug"];
    let (api, fit) = (role("api"), role("fit"));
    let (api, fitter) =
        tokio::join!(Server::start_with(&database, &api), Server::start_with(&database, &fit));
    let study = Study::create(&api, plane("plane", "auto")).await;
    assert_eq!(fitter.get("/readyz").await.status, 200);
    refused(study.on(&fitter).get("").await, 404, "route_not_found");

    let revision = number(&study.import(bowl_results(20)).await["trials"][19]["revision"]);
    let shared = format!("shared a fit study=\"plane\" revision={revision}");
    eventually("the fit is shared", async || fitter.log().contains(&shared)).await;
    let helped = study.next().await;
    assert!(!api.log().contains("computed a fit"), "{}", api.log());

    drop(fitter);
    let alone = Study::create(&api, plane("alone", "auto")).await;
    alone.import(bowl_results(20)).await;
    assert_eq!(alone.next().await["params"], helped["params"]);
    assert!(api.log().contains("computed a fit"));
}

#[tokio::test]
async fn a_dead_replicas_turn_lapses_and_a_lost_database_is_a_503() {
    let Some(cluster) = Postgres::private() else { return };
    let database = Database::in_cluster(&cluster);
    let (_server, study) = start(&database, json!({})).await;
    let dead =
        "UPDATE studies SET turn_holder = 7, turn_until = (SELECT now FROM clock) + 500 RETURNING turn_until";
    let until = cluster.sql(&database.url, dead).lines().next().unwrap().to_owned();
    let trial = study.next().await;
    assert_eq!(cluster.sql(&database.url, &format!("SELECT updated_at >= {until} FROM studies")), "t");

    cluster.stop();
    let result = json!({"trial": trial["id"], "outcomes": {"loss": 1}});
    let tell = || study.keyed("key", Method::POST, "/tell", result.clone());
    for reply in <[Reply; 3]>::from(tokio::join!(tell(), study.post("/ask", json!({})), study.get("/trials")))
    {
        assert_eq!(reply.header("retry-after"), "1");
        refused(reply, 503, "database_unavailable");
    }
    cluster.start();
    eventually("the tell is taken", async || tell().await.status == 200).await;
    assert_eq!(each(&study.trials().await, "state"), json!(["completed"]));
}

/// As a failover to a lagging standby does, whichever kind of request is the first to meet it.
#[tokio::test]
async fn a_database_that_goes_back_in_time_is_read_afresh() {
    let Some(cluster) = Postgres::shared() else { return };
    for reads_first in [false, true] {
        let database = Database::in_cluster(cluster);
        let (mut server, study) = start(&database, json!({})).await;
        study.next().await;
        cluster.sql(&database.url, "CREATE TABLE standby AS SELECT * FROM studies");
        let (lost, _) = study.ask(json!({"count": 2})).await;
        study.view().await;
        let go_back = "DELETE FROM trials WHERE number > 1; DELETE FROM events WHERE trial_id > 1;
            UPDATE studies SET (revision, asks, updated_at) = (SELECT revision, asks, updated_at FROM standby);
            SELECT setval(pg_get_serial_sequence('trials', 'id'), 1)";
        cluster.sql(&database.url, go_back);

        if reads_first {
            assert_eq!(study.trials().await.len(), 1);
        }
        assert_eq!(study.tell(bowl_results(1).next().unwrap()).await["number"], 2);
        assert_eq!(study.next().await["number"], 3);
        let late = json!({"trial": lost[1]["id"], "outcomes": {"loss": 1}});
        refused(study.post("/tell", late).await, 404, "trial_not_found");
        let trials = study.trials().await;
        server.restart().await;
        assert_eq!(study.trials().await, trials);
    }
}
