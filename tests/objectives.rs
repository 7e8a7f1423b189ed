//! Several objectives and a target, over HTTP.

use serde_json::json;

use crate::harness::{Database, Server, Study, plane};

#[tokio::test]
async fn best_gives_the_front_and_its_hypervolume_from_the_users_reference() {
    let database = Database::sqlite();
    let server = Server::start(&database).await;
    let outcomes = |reference: f64| {
        json!([
            {"name": "yield", "goal": "maximize", "reference": reference},
            {"name": "ph", "goal": "target", "value": 7, "reference": 9},
        ])
    };
    let mut definition = plane("front", "auto");
    definition["outcomes"] = outcomes(0.0);
    let study = Study::create(&server, definition).await;
    let results = [(0.1, 40, 7.0), (0.3, 30, 7.5), (0.6, 80, 6.0), (0.9, 70, 8.5)];
    let result = |(x, own, ph)| json!({"params": {"x": x, "y": x * x}, "outcomes": {"yield": own, "ph": ph}});
    study.import(results.map(result)).await;

    let best = study.get("/best").await.expect(200);
    let settings: Vec<_> =
        best["trials"].as_array().unwrap().iter().map(|trial| &trial["params"]["x"]).collect();
    assert_eq!(settings, [0.6, 0.1]);
    assert_eq!(
        (&best["hypervolume"], &best["reference"]),
        (&json!(120.0), &json!({"yield": 0.0, "ph": 9.0}))
    );
    assert!(study.next().await["reason"].as_str().unwrap().contains("hypervolume"));

    study.patch("", json!({"outcomes": outcomes(50.0)})).await.expect(200);
    assert_eq!(study.get("/best").await.expect(200)["hypervolume"], 30.0);
}
