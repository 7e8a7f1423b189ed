//! Constrained spaces and pools, as docs/spaces.md shows them.

use serde_json::{Value, json};

use crate::harness::{Server, Study};

const PAGE: &str = include_str!("../docs/spaces.md");

fn example(index: usize) -> Value {
    let block = PAGE.split("```json").nth(index + 1).unwrap();
    serde_json::from_str(block.split("```").next().unwrap()).unwrap()
}

#[tokio::test]
async fn every_recipe_can_be_made_as_it_is_printed() {
    let server = Server::sqlite().await;
    let study = Study::create(&server, example(0)).await;
    for round in 0..4 {
        let fixed = if round == 3 { json!({"ec": 0.3, "inhibitor": 1}) } else { json!({}) };
        let (trials, _) = study.ask(json!({"count": 5, "fixed": fixed})).await;
        assert_eq!(trials.len(), 5);
        for trial in &trials {
            let params = &trial["params"];
            let number = |name: &str| params[name].as_f64().unwrap();
            let percents = ["ec", "emc", "dmc"].map(|name| {
                assert!(params[name].to_string().len() <= "0.01".len(), "{params}");
                (100.0 * number(name)).round() as u32
            });
            assert!(percents.iter().sum::<u32>() == 100 && percents.contains(&0), "{params}");
            assert!(params["salt"] != "LiPF6" || number("T [C]") <= 40.0, "{params}");
            assert_eq!(params.get("inhibitor").is_some(), params["salt"] == "LiFSI", "{params}");
            assert!(round < 3 || (number("ec"), number("inhibitor")) == (0.3, 1.0), "{params}");
            study.finish(trial, json!({"conductivity": number("molality") * (number("dmc") + 1.0)})).await;
        }
    }
}

#[tokio::test]
async fn a_pool_runs_out() {
    let server = Server::sqlite().await;
    let study = Study::create(&server, example(1)).await;
    let (trials, status) = study.ask(json!({"count": 4})).await;
    let mut ids: Vec<&str> = trials.iter().map(|trial| trial["candidate"].as_str().unwrap()).collect();
    ids.sort_unstable();
    assert_eq!((ids, status.as_str()), (vec!["A1", "A2", "B1"], "waiting"));
    for trial in &trials {
        study.finish(trial, json!({"yield": trial["number"]})).await;
    }
    assert_eq!(study.ask(json!({})).await, (Vec::new(), "exhausted".to_owned()));
}

#[tokio::test]
async fn faulty_constraints_are_refused_in_the_words_of_the_manual() {
    let server = Server::sqlite().await;
    for constraints in [json!(["a + b = 1"]), json!(["a + b >= 1.5", "c <= 0.9", "a + b + c <= 1"])] {
        let mut definition = example(0);
        definition["parameters"] =
            json!(["a", "b", "c"].map(|name| json!({"name": name, "type": "float", "min": 0, "max": 1})));
        definition["constraints"] = constraints;
        let reply = server.post("/v1/studies", definition).await;
        assert!((400..500).contains(&reply.status), "{}", reply.text);
        let last = reply.json["errors"].as_array().unwrap().last().unwrap();
        let line = format!("{}: {}", last["path"].as_str().unwrap(), last["message"].as_str().unwrap());
        assert!(PAGE.lines().any(|own| own == line), "{line}");
    }
}
