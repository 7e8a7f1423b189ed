//! What docs/campaigns.md promises, with everything in one study.

use super::*;

/// Whether a recipe dissolves, and then its outcomes. The oven should run hotter on humid days.
fn bake(params: &Value) -> Option<Value> {
    let [a, b, oven, humidity] = ["a", "b", "oven", "humidity"].map(|name| number(&params[name]));
    let strength = -(a - 0.4).powi(2) - (b - 0.3).powi(2) - ((oven - 100.0 - humidity) / 100.0).powi(2);
    (b <= 0.6).then(|| json!({"strength": strength, "price": 10.0 * a}))
}

#[tokio::test]
async fn plates_of_a_mixture_follow_context_limits_and_infeasible_recipes() {
    let part = |name| json!({"name": name, "type": "float", "min": 0, "max": 1, "step": 0.02});
    let definition = json!({
        "strategy": {"type": "auto"},
        "parameters": [
            part("a"), part("b"), part("c"),
            {"name": "oven", "type": "int", "min": 100, "max": 200, "step": 10},
            {"name": "humidity", "type": "float", "min": 0, "max": 100, "context": true},
        ],
        "constraints": ["a + b + c == 1"],
        "outcomes": [{"name": "strength", "goal": "maximize"}, {"name": "price", "max": 3}],
        "max_trials": 46,
    });
    let (_server, study) = start(&Database::sqlite(), definition).await;
    study.tell(json!({"params": {"a": 0.1, "b": 0.9, "c": 0, "oven": 150, "humidity": 50}, "state": "infeasible"})).await;
    for humidity in [20, 80, 50].repeat(3) {
        let (plate, _) =
            study.ask(json!({"count": 5, "shared": ["oven"], "fixed": {"humidity": humidity}})).await;
        assert!(plate.len() == 5 && all_differ(&plate, "params"));
        for trial in &plate {
            let params = &trial["params"];
            assert!(params["oven"] == plate[0]["params"]["oven"] && params["humidity"] == humidity);
            assert_eq!(
                ["a", "b", "c"].map(|name| (100.0 * number(&params[name])).round()).iter().sum::<f64>(),
                100.0
            );
            match bake(params) {
                Some(outcomes) => study.finish(trial, outcomes).await,
                None => study.tell(json!({"trial": trial["id"], "state": "infeasible"})).await,
            };
        }
    }
    assert_eq!(study.ask(json!({})).await.1, "budget_spent");

    let mut ovens = Vec::new();
    for humidity in [20, 80] {
        let best = study.get(&format!(r#"/best?fixed={{"humidity":{humidity}}}"#)).await.expect(200);
        assert!(number(&best["trials"][0]["outcomes"]["price"]) <= 3.0, "{best}");
        ovens.push(number(&best["predicted"]["params"]["oven"]));
    }
    assert!(ovens[0] + 20.0 <= ovens[1], "{ovens:?}");
    let points = [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1], [0.1, 0.9, 0.0]]
        .map(|[a, b, c]| json!({"a": a, "b": b, "c": c, "oven": 150}));
    let reply = study.post("/predict", json!({"points": points})).await.expect(200);
    let is_likely: Vec<_> = list(&reply["feasible"]).iter().map(|chance| number(chance) > 0.5).collect();
    assert_eq!(is_likely, [true, false, false], "{reply}");
}

#[tokio::test]
async fn a_study_turns_to_another_task_and_keeps_what_it_learned() {
    let mut definition = plane_with(json!({"strategy": {"type": "auto"}, "fixed": {"cell": "coin"}}));
    let task = json!({"name": "cell", "type": "categorical", "values": ["coin", "pouch"], "task": true});
    definition["parameters"].as_array_mut().unwrap().push(task);
    let (_server, study) = start(&Database::sqlite(), definition).await;
    let of_coins = |mut result: Value| {
        result["params"]["cell"] = json!("coin");
        result
    };
    study.import(bowl_results(30).map(of_coins)).await;
    study.patch("", json!({"fixed": {"cell": "pouch"}, "max_trials": 2})).await.expect(200);
    assert_eq!(study.get("/best").await.expect(200)["trials"], json!([]));
    let (trials, status) = study.ask(json!({"count": 3})).await;
    assert_eq!((trials.len(), status.as_str()), (2, "budget_spent"), "only this task's trials count");
    let first = &trials[0]["params"];
    assert!(first["cell"] == "pouch" && number(&bowl(first)["loss"]) < 0.01, "{first}");
    assert!(study.finish(&trials[0], bowl(first)).await["warnings"].is_null());
}
