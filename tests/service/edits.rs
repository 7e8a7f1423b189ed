use futures_util::future::join_all;

use super::*;

on_both_databases!(
    an_edit_names_the_running_trials_that_it_rules_out,
    a_new_parameter_needs_its_past_value,
    outcomes_and_categories_can_come_and_go,
    racing_edits_and_asks_lose_nothing,
);

fn floats(most_x: f64) -> Vec<Value> {
    vec![
        json!({"name": "x", "type": "float", "min": 0, "max": most_x}),
        json!({"name": "y", "type": "float", "min": 0, "max": 1}),
    ]
}

async fn an_edit_names_the_running_trials_that_it_rules_out(database: Database) {
    let (_server, study) = start(&database, json!({"max_trials": 100})).await;
    study.import(bowl_results(20)).await;
    study.ask(json!({"fixed": {"x": 0.1}})).await;
    let (doomed, _) = study.ask(json!({"fixed": {"x": 0.9}})).await;
    let patch = json!({"parameters": floats(0.2), "unset": ["max_trials"], "if_version": 1});
    let edited = study.patch("", patch.clone()).await.expect(200);
    assert_eq!(edited["ruled_out"], json!(doomed));
    assert_eq!(edited["study"], study.view().await);
    assert_eq!(edited["study"]["definition"]["max_trials"], Value::Null);
    refused(study.patch("", patch).await, 409, "version_changed");
    let same = study.patch("", json!({"parameters": floats(0.2)})).await.expect(200);
    assert_eq!(same["study"]["version"], 2, "the same definition makes no new version");

    let told = study.finish(&doomed[0], bowl(&doomed[0]["params"])).await;
    assert!(told["excluded"] == false && warns(&told, "above its maximum"), "{told}");
    let (trials, _) = study.ask(json!({"count": 20})).await;
    assert!(trials.iter().all(|trial| number(&trial["params"]["x"]) <= 0.2));
    assert!(number(&study.get("/best").await.json["trials"][0]["params"]["x"]) <= 0.2);
    let far = study.post("/predict", json!({"points": [{"x": 0.5, "y": 0.5}]})).await.expect(200);
    let mean = number(&far["predictions"][0]["loss"]["mean"]);
    assert!((mean - 0.05).abs() < 0.02, "results beyond the new bound still train the model: {mean}");
}

async fn a_new_parameter_needs_its_past_value(database: Database) {
    let (_server, study) = start(&database, json!({})).await;
    study.import(bowl_results(3)).await;
    let running = study.next().await;
    let mut parameters = floats(1.0);
    parameters.push(json!({"name": "heat", "type": "int", "min": 20, "max": 80}));
    let patch = |past_values| json!({"parameters": parameters, "past_values": past_values});
    invalid(study.patch("", patch(json!({}))).await, "past_values.heat", "the value that it had");
    invalid(study.patch("", patch(json!({"haet": 25}))).await, "past_values.haet", "did you mean `heat`?");
    assert_eq!(study.view().await["version"], 1);

    assert_eq!(study.patch("", patch(json!({"heat": 25}))).await.expect(200)["ruled_out"], json!([]));
    assert!(study.trials().await.iter().all(|trial| trial["params"]["heat"] == 25));
    let history = study.get(&format!("{}/history", route(&running))).await.expect(200);
    assert_eq!(each(list(&history["events"]), "type"), json!(["asked", "corrected"]));
    // The robot knows nothing of the edit, and reports the settings that it was given.
    let told = study
        .tell(json!({"trial": running["id"], "params": running["params"], "outcomes": {"loss": 1}}))
        .await;
    assert_eq!((&told["params"]["heat"], &told["suggested"]), (&json!(25), &Value::Null));
    assert!(study.next().await["params"]["heat"].is_i64());
}

async fn outcomes_and_categories_can_come_and_go(database: Database) {
    let salts = |values| json!([floats(1.0)[0], {"name": "salt", "type": "categorical", "values": values}]);
    let outcomes = json!([{"name": "loss", "goal": "minimize"}, {"name": "wear", "max": 5}]);
    let (_server, study) =
        start(&database, json!({"parameters": salts(["a", "b"]), "outcomes": outcomes})).await;
    let (trials, _) = study.ask(json!({"count": 2, "fixed": {"salt": "a"}})).await;
    assert_eq!(study.finish(&trials[0], json!({"loss": 1})).await["state"], "measuring");

    let patch = json!({"parameters": salts(["b", "c"]), "outcomes": [outcomes[0]]});
    let edited = study.patch("", patch).await.expect(200);
    assert_eq!(each(list(&edited["ruled_out"]), "id"), json!([trials[1]["id"]]));
    assert_eq!(study.get(&route(&trials[0])).await.json["state"], "completed", "nothing is awaited any more");
    let told = json!({"trial": trials[1]["id"], "params": {"x": 0.5}, "outcomes": {"loss": 2, "wear": 3}});
    let told = study.tell(told).await;
    assert_eq!((&told["params"], &told["outcomes"]["wear"]), (&json!({"x": 0.5, "salt": "a"}), &json!(3.0)));
    assert!(study.ask(json!({"count": 10})).await.0.iter().all(|trial| trial["params"]["salt"] != "a"));

    let retyped =
        json!({"parameters": [floats(1.0)[0], {"name": "salt", "type": "int", "min": 0, "max": 9}]});
    invalid(study.patch("", retyped).await, "parameters", "keep the type or use a new name");
    invalid(study.patch("", json!({"name": "other"})).await, "name", "cannot be renamed");
}

async fn racing_edits_and_asks_lose_nothing(database: Database) {
    let (_server, study) = start(&database, json!({})).await;
    let other = Server::start(&database).await;
    let replicas = [study.clone(), study.on(&other)];
    let patches =
        [json!({"parameters": floats(0.01)}), json!({"max_trials": 500}), json!({"metadata": {"a": 1}})];
    let edits = join_all(
        patches.into_iter().zip(replicas.iter().cycle()).map(|(patch, study)| study.patch("", patch)),
    );
    let asks = join_all(replicas.iter().cycle().take(4).map(async |study| {
        for _ in 0..5 {
            study.next().await;
        }
    }));
    let (edits, _) = tokio::join!(edits, asks);

    let view = study.view().await;
    let definition = &view["definition"];
    assert_eq!((&view["version"], &view["trial_count"]), (&json!(4), &json!(20)));
    assert!(definition["max_trials"] == 500 && definition["metadata"]["a"] == 1);
    // Each trial beyond the new bound came before the edit, which therefore named it.
    let mut beyond = study.trials().await;
    beyond.retain(|trial| number(&trial["params"]["x"]) > 0.01);
    assert_eq!(edits[0].json["ruled_out"], json!(beyond));
}

#[tokio::test]
async fn sources_must_exist_and_may_be_deleted_later() {
    let (server, source) = start(&Database::sqlite(), json!({})).await;
    let heir =
        |sources| plane_with(json!({"name": "heir", "learn_from": sources, "strategy": {"type": "auto"}}));
    invalid(server.post("/v1/studies", heir(["plain"])).await, "learn_from[0]", "no study named `plain`");
    invalid(server.post("/v1/studies", heir(["heir"])).await, "learn_from[0]", "leave it out");
    let study = Study::create(&server, heir(["plane"])).await;
    source.import(bowl_results(5)).await;
    source.patch("", json!({"learn_from": ["heir"]})).await.expect(200);
    tokio::join!(study.next(), source.next());
    server.delete(&source.path).await.expect(200);
    study.next().await;
    server.post("/v1/studies", heir(["plane"])).await.expect(200);
}

#[tokio::test]
async fn a_trial_that_an_edit_rules_out_is_not_handed_out_again() {
    let (_server, study) = start(&Database::sqlite(), json!({})).await;
    let (doomed, _) = study.ask(json!({"worker": "robot", "fixed": {"x": 0.9}})).await;
    let (both, _) = study.ask(json!({"worker": "robot", "count": 2, "fixed": {"x": 0.1}})).await;
    study.patch("", json!({"constraints": ["x <= 0.4"]})).await.expect(200);
    assert_eq!(study.get("/plate.csv").await.text.lines().count(), 2, "a header and one trial");
    assert_eq!(study.http.get("/studies/plane/run").await.text.matches("ruled out by an edit").count(), 1);
    let (again, _) = study.ask(json!({"worker": "robot", "count": 2})).await;
    assert_eq!((&again[0]["id"], each(&again, "resumed")), (&both[1]["id"], json!([true, null])));
    assert_eq!(study.get(&route(&doomed[0])).await.json["state"], "running");
    assert_eq!(study.finish(&doomed[0], json!({"loss": 1})).await["state"], "completed");
}

#[tokio::test]
async fn an_unusual_context_reading_alone_rules_no_trial_out() {
    let humidity =
        json!({"name": "humidity", "type": "float", "min": 0, "max": 100, "step": 1, "context": true});
    let changes = json!({"parameters": [floats(1.0)[0], humidity], "fixed": {"humidity": 50}});
    let (_server, study) = start(&Database::sqlite(), changes).await;
    for (count, reading) in (1..).zip([7.0, 41.3, 105.0]) {
        study.ask(json!({"worker": "robot", "count": count, "fixed": {"x": 0.9, "humidity": reading}})).await;
    }
    assert_eq!(study.patch("", json!({"max_trials": 50})).await.expect(200)["ruled_out"], json!([]));
    let (again, _) = study.ask(json!({"worker": "robot", "count": 3})).await;
    assert_eq!(each(&again, "resumed"), json!([true, true, true]));
    let edited = study.patch("", json!({"constraints": ["100 * x + humidity <= 150"]})).await.expect(200);
    assert_eq!(each(list(&edited["ruled_out"]), "id"), json!([again[2]["id"]]));
}
