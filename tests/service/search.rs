//! The optimizer, as it is met over HTTP with its defaults.

use std::f64::consts::PI;

use super::*;

fn auto() -> Value {
    json!({"strategy": {"type": "auto"}})
}

/// Vazquez (2023) reports that expected improvement took 31 evaluations.
#[tokio::test]
async fn the_example_of_vazquez_is_solved_within_31_evaluations() {
    const BUDGET: usize = 31;
    let server = Server::sqlite().await;
    let mut needed = Vec::new();
    for seed in 0..9 {
        let definition = json!({
            "name": format!("seed-{seed}"),
            "parameters": (["a", "b"].map(|name| json!({"name": name, "type": "float", "min": -1, "max": 1}))),
            "outcomes": [{"name": "y", "goal": "minimize"}],
            "seed": seed,
        });
        let (study, mut reached) = (Study::create(&server, definition).await, None);
        for evaluation in 1..=BUDGET {
            let trial = study.next().await;
            let (a, b) = (number(&trial["params"]["a"]), number(&trial["params"]["b"]));
            let y = (1.8 * (a + b)).exp() + 5.0 * a + 6.0 * b * b + 3.0 * (4.0 * PI * a).sin();
            study.finish(&trial, json!({"y": y})).await;
            if y <= -5.845 {
                reached = Some(evaluation);
                break;
            }
        }
        needed.push(reached);
    }
    println!("evaluations needed, by seed: {needed:?}");
    assert!(needed.iter().flatten().count() >= 5, "the median is above {BUDGET}: {needed:?}");
}

#[tokio::test]
async fn imported_results_replace_the_design_and_feed_the_recommendation() {
    let (_server, study) = start(&Database::sqlite(), auto()).await;
    assert_eq!(study.get("/best").await.expect(200)["trials"], json!([]));
    study.import(bowl_results(30)).await;
    let trial = study.next().await;
    assert!(
        number(&bowl(&trial["params"])["loss"]) < 0.01 && trial["predicted"]["loss"].is_object(),
        "{trial}"
    );

    let best = study.get("/best").await.expect(200);
    let least = bowl_results(30).map(|result| number(&result["outcomes"]["loss"])).fold(f64::MAX, f64::min);
    assert_eq!(best["trials"][0]["outcomes"]["loss"], least);
    assert!(number(&bowl(&best["predicted"]["params"])["loss"]) < least);
    let reply = study.post("/predict", json!({"points": [{"x": 0.5, "y": 0.5}]})).await.expect(200);
    let [low, mean, high] =
        ["low", "mean", "high"].map(|field| number(&reply["predictions"][0]["loss"][field]));
    assert!(low < mean && mean < high && (mean - 0.05).abs() < 0.01, "{reply}");
}

#[tokio::test]
async fn a_huge_stand_in_value_is_warned_of_and_survived() {
    let (_server, study) = start(&Database::sqlite(), auto()).await;
    for result in bowl_results(15) {
        study.tell(result).await;
    }
    let huge = study.tell(json!({"params": {"x": 1, "y": 1}, "outcomes": {"loss": 1e60}})).await;
    assert!(warns(&huge, "`infeasible`"), "{huge}");
    study.next().await;
}

#[tokio::test]
async fn constant_and_repeated_results_do_not_stop_the_search() {
    let (_server, study) = start(&Database::sqlite(), auto()).await;
    study
        .import(bowl_results(10).map(|result| json!({"params": result["params"], "outcomes": {"loss": 0}})))
        .await;
    let trial = study.next().await;
    assert!(trial["reason"].as_str().unwrap().contains("no signal"), "{trial}");
    let params = json!({"x": 0.5, "y": 0.5});
    study.import((0..30).map(|_| json!({"params": params, "outcomes": {"loss": -1}}))).await;
    let trial = study.next().await;
    assert!(trial["params"] != params && trial["predicted"]["loss"].is_object(), "{trial}");
}

#[tokio::test]
async fn a_large_study_is_read_from_a_cold_cache() {
    let (mut server, study) = start(&Database::sqlite(), auto()).await;
    study.import(bowl_results(5000)).await;
    server.restart().await;
    let best = study.get("/best").await.expect(200);
    assert!(number(&best["trials"][0]["outcomes"]["loss"]) < 0.01, "{best}");
    let page = study.get("/trials?after=4998").await.expect(200);
    assert_eq!(each(list(&page["trials"]), "number"), json!([4999, 5000]));
    let ask = async || study.keyed("key", reqwest::Method::POST, "/ask", json!({})).await.expect(200);
    let (first, retry) = tokio::join!(ask(), ask());
    assert!(first == retry && first["trials"][0]["number"] == 5001);
}

#[tokio::test]
async fn the_best_and_a_page_take_no_more_queries_in_a_large_study() {
    let mut counts = Vec::new();
    for results in [100, 10_000] {
        let options = ["--role", "api", "--log", "info,sqlx::query=debug"];
        let mut server = Server::start_with(&Database::sqlite(), &options).await;
        let study = Study::create(&server, plane_with(auto())).await;
        study.import(bowl_results(results)).await;
        server.restart().await;
        study.get("/best").await.expect(200);
        assert_eq!(list(&study.get("/trials?limit=50").await.expect(200)["trials"]).len(), 50);
        let is_of_study =
            |line: &&str| ["FROM studies", "WHERE study_id"].iter().any(|text| line.contains(text));
        counts.push(server.log().lines().filter(is_of_study).count());
    }
    assert!(counts[0] == counts[1] && (3..10).contains(&counts[0]), "{counts:?}");
}

#[tokio::test]
async fn a_study_learns_from_what_its_source_was_told_on_another_replica() {
    let (server, source) = start(&Database::sqlite(), json!({})).await;
    let other = Server::start(&server.database).await;
    let heir = plane_with(json!({"name": "heir", "learn_from": ["plane"], "strategy": {"type": "auto"}}));
    let heir = Study::create(&server, heir).await;
    heir.import(bowl_results(3)).await;
    let miss = async || {
        let best = heir.get("/best").await.expect(200);
        number(&bowl(&best["predicted"]["params"])["loss"])
    };
    let alone = miss().await;
    source.on(&other).import(bowl_results(30)).await;
    let helped = miss().await;
    assert!(helped < 0.005 && helped < alone / 2.0, "{helped} with the source, {alone} without");
}

#[tokio::test]
async fn a_heartbeat_stops_only_a_hopeless_trial() {
    let (_server, study) = start(&Database::sqlite(), json!({"early_stopping": {}})).await;
    let should_stop = async |trial: &Value, loss: f64| {
        let progress = json!({"step": 1, "outcomes": {"loss": loss}});
        study.post(&format!("{}/heartbeat", route(trial)), progress).await.expect(200)["should_stop"] == true
    };
    for loss in [1.0, 2.0, 3.0, 4.0, 5.0, 6.0] {
        let trial = study.next().await;
        should_stop(&trial, loss + 1.0 + 0.1 * f64::sin(loss)).await;
        study.finish(&trial, json!({"loss": loss})).await;
    }
    assert!(should_stop(&study.next().await, 9.0).await);
    assert!(!should_stop(&study.next().await, 1.5).await);
}
