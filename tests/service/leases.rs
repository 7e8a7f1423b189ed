use futures_util::future::join_all;

use super::*;

on_both_databases!(
    a_lapsed_lease_frees_the_budget_and_a_late_result_counts,
    heartbeats_renew_the_lease_and_keep_progress,
    a_worker_gets_its_running_trials_back,
);

async fn a_lapsed_lease_frees_the_budget_and_a_late_result_counts(database: Database) {
    let (server, study) = start(&database, json!({"max_trials": 3})).await;
    let unleased = study.next().await;
    assert_eq!(unleased["lease_expires_at"], Value::Null);
    let (leased, _) = study.ask(json!({"count": 2, "lease_seconds": 0.05, "worker": "robot"})).await;
    tokio::time::sleep(Duration::from_millis(100)).await;

    // The list does not open the study, so nothing has recorded the expiry yet.
    let states = json!({"expired": 2, "running": 1});
    assert_eq!(server.get("/v1/studies").await.json["studies"][0]["states"], states);
    assert_eq!(study.get(&route(&leased[0])).await.json["state"], "expired");
    let (fresh, status) = study.ask(json!({"count": 3, "worker": "robot"})).await;
    assert_eq!((each(&fresh, "number"), status.as_str()), (json!([4, 5]), "budget_spent"));

    let beat = study.post(&format!("{}/heartbeat", route(&leased[0])), json!({})).await.expect(200);
    assert_eq!(beat, json!({"should_stop": false, "state": "expired"}));
    for (trial, state) in leased.iter().zip([Value::Null, json!("completed")]) {
        let late = study.tell(json!({"trial": trial["id"], "outcomes": {"loss": 1}, "state": state})).await;
        assert!(late["state"] == "completed" && warns(&late, "after the lease had expired"), "{late}");
    }
    let history = study.get(&format!("{}/history", route(&leased[0]))).await.expect(200);
    assert_eq!(each(list(&history["events"]), "type"), json!(["asked", "expired", "told"]));
}

async fn heartbeats_renew_the_lease_and_keep_progress(database: Database) {
    let (_server, study) = start(&database, json!({})).await;
    let trial = study.ask(json!({"lease_seconds": 3600})).await.0.remove(0);
    let heartbeat = format!("{}/heartbeat", route(&trial));
    let beat = async |body| study.post(&heartbeat, body).await.expect(200);
    tokio::time::sleep(Duration::from_millis(1001)).await;
    let renewed = beat(json!({"step": 2, "outcomes": {"loss": 0.5}, "metadata": {"well": "A1"}})).await;
    assert!(renewed["lease_expires_at"].as_str() > trial["lease_expires_at"].as_str());
    assert_eq!(renewed["should_stop"], false);
    beat(json!({"step": 1, "outcomes": {"loss": 0.75}, "lease_seconds": 7200})).await;
    invalid(study.post(&heartbeat, json!({"outcomes": {"loss": 1}})).await, "step", "at which step");

    let stored = study.get(&route(&trial)).await.expect(200);
    assert_eq!(each(list(&stored["progress"]), "outcomes"), json!([{"loss": 0.75}, {"loss": 0.5}]));
    assert_eq!((&stored["metadata"], &stored["outcomes"]), (&json!({"well": "A1"}), &json!({})));
    assert_eq!(stored["lease_seconds"], 7200.0);
    study.tell(json!({"trial": trial["id"], "state": "cancelled"})).await;
    assert_eq!(beat(json!({})).await, json!({"should_stop": true, "state": "cancelled"}));
}

async fn a_worker_gets_its_running_trials_back(database: Database) {
    let outcomes = json!([{"name": "loss", "goal": "minimize"}, {"name": "mass"}]);
    let (mut server, study) = start(&database, json!({"outcomes": outcomes})).await;
    let racers = join_all((0..6).map(|_| study.ask(json!({"worker": "robot"})))).await;
    let first = racers[0].0[0].clone();
    assert!(racers.iter().all(|(trials, _)| each(trials, "id") == json!([first["id"]])));
    assert_eq!(racers.iter().filter(|(trials, _)| trials[0]["resumed"] == true).count(), 5);
    assert_eq!(study.ask(json!({"worker": "other"})).await.0[0]["number"], 2);

    server.restart().await;
    let (trials, _) = study.ask(json!({"worker": "robot", "count": 2})).await;
    assert_eq!((each(&trials, "number"), each(&trials, "resumed")), (json!([1, 3]), json!([true, null])));
    assert_eq!(study.finish(&first, json!({"mass": 2})).await["state"], "measuring");
    assert_eq!(study.ask(json!({"worker": "robot"})).await.0[0]["number"], 3, "measuring frees the worker");
}
