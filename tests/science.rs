//! Fidelities, maps, thresholds and posteriors over HTTP, and their examples.

use asktell_testkit::python;
use serde_json::{Value, json};

use crate::docs::run_script;
use crate::harness::{Server, Study, plane};

/// Runs an example against a new server, and gives what it printed.
async fn example(name: &str) -> Option<(Server, String)> {
    python(&[])?;
    let server = Server::sqlite().await;
    let printed = run_script(&format!("python3 examples/{name}.py"), &[("ASKTELL_SERVER", &server.url)]);
    Some((server, printed))
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < tolerance, "{value} against {expected}");
}

#[tokio::test]
async fn the_fidelity_example_confirms_its_best_within_the_budget() {
    let Some((server, _)) = example("fidelity").await else { return };
    let cells: Vec<f64> =
        server.trials("fin").await.iter().map(|trial| trial["params"]["cells"].as_f64().unwrap()).collect();
    assert!(cells.len() > 15 && cells.iter().sum::<f64>() <= 6000.0, "{cells:?}");
    assert_eq!(server.get("/v1/studies/fin/best").await.expect(200)["trials"][0]["params"]["cells"], 800);
}

#[tokio::test]
async fn the_learning_example_maps_the_viscosity() {
    let Some((server, _)) = example("learn").await else { return };
    let points = json!({"points": [{"ec": 0.5, "molarity": 2}]});
    let reply = server.post("/v1/studies/map/predict", points).await.expect(200);
    assert_near(&reply["predictions"][0]["viscosity"]["mean"], 0.6 * 2.55f64.exp(), 0.3);
}

#[tokio::test]
async fn the_threshold_example_finds_the_failure_probability() {
    let Some((server, _)) = example("threshold").await else { return };
    assert_near(&server.get("/v1/studies/failure/region").await.expect(200)["probability"], 4.457e-3, 3e-4);
    let reply =
        server.post("/v1/studies/failure/predict", json!({"points": [{"a": 3, "b": 3}]})).await.expect(200);
    assert_near(&reply["predictions"][0]["overload"]["probability"], 1.0, 0.05);
    server.get("/studies/failure").await.expect(200);
}

#[tokio::test]
async fn the_supernova_example_says_that_it_simulates_and_recovers_the_truth() {
    let Some((server, printed)) = example("supernova").await else { return };
    assert!(printed.contains("simulated"), "{printed}");
    let posterior = server.get("/v1/studies/supernova/posterior").await.expect(200);
    assert_eq!(posterior["converged"], true, "{}", posterior["reason"]);
    assert!(posterior["samples"].as_array().unwrap().len() >= 1000);
    assert_near(&posterior["marginals"]["hubble"]["median"], 70.0, 2.5);
}

#[tokio::test]
async fn a_pool_is_screened_cheaply_within_a_budget_of_told_costs() {
    let server = Server::sqlite().await;
    let definition = json!({
        "name": "screen",
        "parameters": [
            {"name": "x", "type": "float", "min": 0, "max": 1},
            {"name": "theory", "type": "categorical", "values": ["quick", "exact"], "fidelity": {"target": "exact"}},
        ],
        "candidates": (0..=40).map(|id| json!({"_id": id, "x": f64::from(id) / 40.0})).collect::<Vec<_>>(),
        "outcomes": [{"name": "energy", "goal": "minimize"}],
        "max_cost": 130,
        "seed": 1,
    });
    let (study, mut spent) = (Study::create(&server, definition).await, 0);
    while let Some(trial) = study.ask(json!({})).await.0.pop() {
        let (cost, bias) = if trial["params"]["theory"] == "exact" { (20, 0.0) } else { (1, -0.01) };
        let energy = (trial["params"]["x"].as_f64().unwrap() - 0.7).powi(2) + bias;
        study.tell(json!({"trial": trial["id"], "outcomes": {"energy": energy}, "cost": cost})).await;
        spent += cost;
    }
    assert_eq!(study.ask(json!({})).await.1, "budget_spent");
    assert!((105..=135).contains(&spent), "{spent}");
    let best = &study.get("/best").await.expect(200)["trials"][0];
    assert!(best["candidate"] == 28 && best["params"]["theory"] == "exact", "{best}");
}

#[tokio::test]
async fn another_goal_has_no_posterior_and_no_region() {
    let server = Server::sqlite().await;
    let study = Study::create(&server, plane("plane", "auto")).await;
    for (route, goal) in [("/posterior", "log_likelihood"), ("/region", "threshold")] {
        let problem = study.get(route).await.expect(409);
        assert!(
            problem["code"] == "other_goal" && problem["detail"].as_str().unwrap().contains(goal),
            "{problem}"
        );
    }
}
