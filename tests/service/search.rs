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
