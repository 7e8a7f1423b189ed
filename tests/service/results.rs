use super::*;

on_both_databases!(
    outcomes_merge_as_they_arrive,
    no_measurement_is_thrown_away,
    corrections_keep_the_history,
    an_import_is_all_or_nothing_and_pages,
    an_import_of_many_megabytes_is_stored_whole,
);

async fn outcomes_merge_as_they_arrive(database: Database) {
    let outcomes =
        json!([{"name": "loss", "goal": "minimize"}, {"name": "wear", "max": 5}, {"name": "colour"}]);
    let (mut server, study) = start(&database, json!({"outcomes": outcomes})).await;
    let trial = study.next().await;
    let partial = study.finish(&trial, json!({"loss": [1, 2, 6], "wear": null})).await;
    assert_eq!((&partial["state"], &partial["outcomes"]), (&json!("measuring"), &json!({"loss": 3.0})));
    assert_eq!(partial["replicates"], json!({"loss": [1.0, 2.0, 6.0]}));
    assert!((number(&partial["std_errors"]["loss"]) - (7.0_f64 / 3.0).sqrt()).abs() < 1e-12);
    assert_eq!(study.finish(&trial, json!({"loss": [1, 2, 6]})).await, partial, "a repeat changes nothing");

    let other = json!({"trial": trial["id"], "outcomes": {"wear": 1, "loss": 4}});
    let conflict = refused(study.post("/tell", other).await, 409, "conflicting_result");
    assert_eq!(conflict["errors"][0]["path"], "outcomes.loss");
    assert!(conflict["detail"].as_str().unwrap().contains(&route(&trial)), "it points to the correction");
    assert_eq!(study.get(&route(&trial)).await.json, partial);

    let metadata = json!({"text": "a\u{0}\"'\\ 🧪", "none": null, "nested": [{"float": 3.0}]});
    let rest = json!({
        "trial": trial["id"], "outcomes": {"wear": 0.1 + 0.2}, "std_errors": {"wear": 5e-324},
        "cost": 2.5, "note": "cloudy", "metadata": metadata,
    });
    assert_eq!(study.tell(rest.clone()).await["state"], "completed");
    let done = study.finish(&trial, json!({"colour": 1.797e308})).await;
    assert_eq!(done["outcomes"], json!({"loss": 3.0, "wear": 0.1 + 0.2, "colour": 1.797e308}));
    assert!(["cost", "note", "metadata"].iter().all(|field| done[field] == rest[field]), "{done}");
    let undo = json!({"trial": trial["id"], "state": "failed"});
    refused(study.post("/tell", undo).await, 409, "conflicting_result");

    server.restart().await;
    assert_eq!(study.get(&route(&trial)).await.json, done, "it is on disk, to the last bit");
}

async fn no_measurement_is_thrown_away(database: Database) {
    let parameters = json!([
        {"name": "x", "type": "float", "min": 0, "max": 1, "step": 0.1},
        {"name": "y", "type": "float", "min": 0, "max": 1},
    ]);
    let (_server, study) = start(&database, json!({"parameters": parameters})).await;
    let run = async |params: Value, loss: f64| {
        let trial = study.next().await;
        let told =
            study.tell(json!({"trial": trial["id"], "params": params, "outcomes": {"loss": loss}})).await;
        assert_eq!((&told["state"], &told["suggested"]), (&json!("completed"), &trial["params"]));
        assert_eq!((&told["params"]["x"], &told["params"]["y"]), (&params["x"], &trial["params"]["y"]));
        told
    };
    let off_step = run(json!({"x": 0.33}), 5.0).await;
    assert!(warns(&off_step, "off its step") && off_step["excluded"] == false, "{off_step}");
    let outside = run(json!({"x": 1.3}), 1.0).await;
    assert!(warns(&outside, "above its maximum") && outside["excluded"] == false, "{outside}");
    let slip = run(json!({"x": 30}), 0.0).await;
    assert!(warns(&slip, "held as excluded") && slip["excluded"] == true, "{slip}");
    let best = async || each(list(&study.get("/best").await.expect(200)["trials"]), "id");
    assert_eq!(best().await, json!([off_step["id"]]), "what lies outside is never recommended");

    let still_held = study.patch(&route(&slip), json!({"outcomes": {"loss": -50}})).await.expect(200);
    assert!(warns(&still_held, "held as excluded") && still_held["excluded"] == true, "{still_held}");
    let mended = study.patch(&route(&slip), json!({"params": {"x": 0.3}})).await.expect(200);
    assert!(mended["warnings"].is_null() && mended["excluded"] == false, "{mended}");
    let meant = run(json!({"x": 40}), 9.0).await;
    let admitted = study.patch(&route(&meant), json!({"excluded": false})).await.expect(200);
    assert!(warns(&admitted, "above its maximum") && !warns(&admitted, "held"), "{admitted}");

    for state in ["stopped", "cancelled", "failed"] {
        let trial = study.next().await;
        assert_eq!(study.tell(json!({"trial": trial["id"], "state": state})).await["state"], state);
        let late = study.finish(&trial, json!({"loss": 7})).await;
        assert!(late["state"] == "completed" && warns(&late, state), "{late}");
    }
}

async fn corrections_keep_the_history(database: Database) {
    let (_server, study) = start(&database, json!({"strategy": {"type": "auto"}})).await;
    study.import(bowl_results(12)).await;
    let params = json!({"x": 0.95, "y": 0.05});
    let wrong = study.tell(json!({"params": params, "outcomes": {"loss": -0.725}})).await;
    let predicted = async || {
        let reply = study.post("/predict", json!({"points": [params]})).await.expect(200);
        number(&reply["predictions"][0]["loss"]["mean"])
    };
    let is_best = async || study.get("/best").await.json["trials"][0]["id"] == wrong["id"];
    let misled = predicted().await;
    let correct = async |body| study.patch(&route(&wrong), body).await.expect(200);

    correct(json!({"excluded": true, "reason": "a bubble?"})).await;
    assert!(!is_best().await && predicted().await > misled + 0.1);
    correct(json!({"excluded": false, "outcomes": {"loss": 0.725}, "reason": "the sign"})).await;
    assert!((predicted().await - 0.725).abs() < 0.05);
    assert_eq!(correct(json!({"remove_outcomes": ["loss"]})).await["state"], "measuring");
    invalid(study.patch(&route(&wrong), json!({"state": "completed"})).await, "outcomes", "needs an outcome");

    let history = study.get(&format!("{}/history", route(&wrong))).await.expect(200);
    let events = list(&history["events"]);
    assert_eq!(each(events, "type"), json!(["told", "corrected", "corrected", "corrected"]));
    assert_eq!(each(events, "reason"), json!([null, "a bubble?", "the sign", null]));
    let losses = json!([{"loss": -0.725}, {"loss": -0.725}, {"loss": 0.725}, {}]);
    assert_eq!(each(list(&each(events, "trial")), "outcomes"), losses);
}

async fn an_import_is_all_or_nothing_and_pages(database: Database) {
    let (_server, study) = start(&database, json!({})).await;
    let asked = study.next().await;
    let mut results = vec![json!({"trial": asked["id"], "outcomes": {"loss": 9}})];
    results.extend(bowl_results(250));
    let before = study.view().await;

    let mut faulty = results.clone();
    (faulty[3]["outcomes"], faulty[200]["params"]["y"]) = (json!({"los": 1}), json!("high"));
    let problem = refused(study.post("/results", json!({"results": faulty})).await, 422, "invalid_request");
    assert_eq!(
        each(list(&problem["errors"]), "path"),
        json!(["results[3].outcomes.los", "results[200].params.y"])
    );
    results[5]["params"]["x"] = json!(1.25);
    let dry = study.post("/results", json!({"results": results, "dry_run": true})).await.expect(200);
    assert_eq!(dry["warnings"], json!(["results[5]: `x` = 1.25 is above its maximum of 1"]));
    assert_eq!(study.view().await, before);

    let imported = study.import(results).await;
    study.next().await;
    let first = study.get("/trials?state=completed&limit=200").await.expect(200);
    let second = study.get(&format!("/trials?state=completed&after={}", first["next"])).await.expect(200);
    assert_eq!([list(&first["trials"]), list(&second["trials"])].concat(), list(&imported["trials"]));
    assert_eq!((list(&first["trials"]).len(), &second["next"]), (200, &Value::Null));
}

#[tokio::test]
async fn a_result_that_echoes_its_trials_state_completes_it() {
    let (_server, study) = start(&Database::sqlite(), json!({})).await;
    let (trials, _) = study.ask(json!({"count": 2})).await;
    let echo = json!({"trial": trials[0]["id"], "state": "running", "outcomes": {"loss": 1}});
    let told = study.tell(echo.clone()).await;
    assert_eq!((&told["state"], &study.tell(echo).await), (&json!("completed"), &told));
    let correction = json!({"state": "running", "outcomes": {"loss": 2}});
    assert_eq!(study.patch(&route(&trials[1]), correction).await.expect(200)["state"], "completed");
}

#[tokio::test]
async fn whatever_is_stored_reads_back() {
    let changes = json!({"outcomes": [{"name": "loss", "goal": "maximize"}], "strategy": {"type": "auto"}});
    let (mut server, study) = start(&Database::sqlite(), changes).await;
    let nested = |levels| (0..levels).fold(json!(1), |inner, _| json!({"a": inner}));
    let noted =
        |levels| json!({"params": {"x": 0.5, "y": 0.5}, "outcomes": {"loss": 1}, "metadata": nested(levels)});
    invalid(study.post("/tell", noted(65)).await, "metadata", "64 levels");
    invalid(study.patch("", json!({"metadata": nested(65)})).await, "metadata", "64 levels");
    study.tell(noted(64)).await;

    let huge = [1.7e308, -1.7e308, 1e308, 0.0, 5.0, -1e308, 1.0, 2.0, 3.0, 4.0, 1.7e308, 7.0];
    let results = bowl_results(huge.len()).zip(huge);
    study
        .import(results.map(|(result, loss)| json!({"params": result["params"], "outcomes": {"loss": loss}})))
        .await;
    study.ask(json!({"count": 3})).await;
    let trials = study.trials().await;
    server.restart().await;
    assert_eq!(study.trials().await, trials);
    let mut export = study.get("/export").await.expect(200);
    export["trials"][0]["metadata"] = nested(65);
    invalid(server.post("/v1/studies/copy/import", export).await, "metadata", "64 levels");
}

/// It takes more than one statement.
async fn an_import_of_many_megabytes_is_stored_whole(database: Database) {
    let (mut server, study) = start(&database, json!({})).await;
    let noted = bowl_results(4).map(|mut result| {
        result["note"] = "n".repeat(1500 << 10).into();
        result
    });
    let stored = study.import(noted).await;
    server.restart().await;
    assert!(json!(study.trials().await) == stored["trials"]);
    let last = study.get("/events?after=4").await.expect(200);
    assert!(last["events"][0]["trial"] == stored["trials"][3]);
}
