use futures_util::future::join_all;

use super::*;

on_both_databases!(
    a_finite_space_waits_and_is_then_exhausted,
    the_budget_counts_pending_trials_and_holds_in_a_race,
    a_paused_study_takes_results_and_resumes_workers,
);

async fn a_finite_space_waits_and_is_then_exhausted(database: Database) {
    let two = |name| json!({"name": name, "type": "int", "min": 0, "max": 1});
    let changes = json!({"parameters": [two("x"), two("y")], "strategy": {"type": "auto"}});
    let (_server, study) = start(&database, changes).await;
    for (count, given, status) in [(3, 3, "ok"), (3, 1, "waiting"), (1, 0, "waiting")] {
        let (trials, told) = study.ask(json!({"count": count})).await;
        assert_eq!((trials.len(), told.as_str()), (given, status));
    }
    let trials = study.trials().await;
    assert!(all_differ(&trials, "params"));
    study.tell(json!({"trial": trials[0]["id"], "state": "failed"})).await;
    let again = study.next().await;
    assert_eq!(again["params"], trials[0]["params"], "a failure frees its settings");
    for trial in trials[1..].iter().chain([&again]) {
        study.finish(trial, bowl(&trial["params"])).await;
    }
    assert_eq!(study.ask(json!({})).await, (vec![], "exhausted".to_owned()));
}

async fn the_budget_counts_pending_trials_and_holds_in_a_race(database: Database) {
    let (_server, study) = start(&database, json!({"max_trials": 7})).await;
    let answers = join_all((0..10).map(|_| study.ask(json!({"count": 2})))).await;
    for (trials, status) in &answers {
        assert_eq!(status, if trials.len() == 2 { "ok" } else { "budget_spent" });
    }
    let trials: Vec<_> = answers.into_iter().flat_map(|(trials, _)| trials).collect();
    assert!(trials.len() == 7 && all_differ(&trials, "id"));

    study.tell(json!({"trial": trials[0]["id"], "state": "cancelled"})).await;
    assert_eq!(study.ask(json!({"count": 2})).await.0.len(), 1);
    let over = study.finish(&trials[0], json!({"loss": 1})).await;
    assert!(over["state"] == "completed" && warns(&over, "beyond the budget"), "{over}");
}

async fn a_paused_study_takes_results_and_resumes_workers(database: Database) {
    let (_server, study) = start(&database, json!({})).await;
    let (trials, _) = study.ask(json!({"count": 2, "worker": "robot"})).await;
    let paused = study.patch("", json!({"paused": true})).await.expect(200);
    assert_eq!((&paused["study"]["paused"], &paused["study"]["version"]), (&json!(true), &json!(1)));
    assert_eq!(study.ask(json!({})).await, (vec![], "paused".to_owned()));
    assert_eq!(study.finish(&trials[0], json!({"loss": 1})).await["state"], "completed");
    let (resumed, status) = study.ask(json!({"count": 2, "worker": "robot"})).await;
    assert_eq!((each(&resumed, "id"), status.as_str()), (json!([trials[1]["id"]]), "paused"));
    study.patch("", json!({"paused": false})).await.expect(200);
    assert_eq!(study.next().await["number"], 3);
}

#[tokio::test]
async fn a_faulty_ask_does_not_spoil_those_beside_it() {
    let (_server, study) = start(&Database::sqlite(), json!({})).await;
    let asks = [0.25, 7.0, 0.75].map(|x| study.post("/ask", json!({"fixed": {"x": x}})));
    let [low, faulty, high] = <[Reply; 3]>::try_from(join_all(asks).await).unwrap();
    invalid(faulty, "fixed.x", "maximum");
    assert_eq!(low.expect(200)["trials"][0]["params"]["x"], 0.25);
    assert_eq!(high.expect(200)["trials"][0]["params"]["x"], 0.75);
}

#[tokio::test]
async fn new_trials_share_the_values_of_resumed_ones() {
    let (_server, study) = start(&Database::sqlite(), json!({})).await;
    let request = json!({"count": 3, "worker": "robot", "shared": ["y"]});
    let (first, _) = study.ask(request.clone()).await;
    study.finish(&first[0], json!({"loss": 1})).await;
    let (second, _) = study.ask(request).await;
    assert_eq!(each(&second, "resumed"), json!([true, true, null]));
    assert!(second.iter().all(|trial| trial["params"]["y"] == first[0]["params"]["y"]), "{second:?}");
}
