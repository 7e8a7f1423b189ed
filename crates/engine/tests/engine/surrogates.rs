//! Forests and neural models.

use asktell_api::Params;
use serde_json::{Value, json};

use crate::lab::{Lab, number, refusal, with};

const MODELS: [&str; 2] = ["forest", "neural"];

fn bowl(params: &Params) -> f64 {
    (number(params, "a") - 0.3).powi(2) + (number(params, "b") - 0.8).powi(2)
}

/// The mean over seeds of the best result.
fn reached(study: Value, rounds: usize, experiment: impl Fn(&Params) -> f64) -> f64 {
    let best = |seed| {
        let mut lab = Lab::new(with(study.clone(), json!({"seed": seed})));
        lab.run(rounds, |params| json!(experiment(params)));
        lab.winner().outcomes["y"] / 3.0
    };
    (0..3).map(best).sum()
}

#[test]
fn a_forest_beats_random_search_among_categories() {
    let category = |name| json!({"name": name, "type": "categorical", "values": [0, 1, 2, 3]});
    let study = json!({"parameters": (["a", "b", "c", "d", "e", "f", "g"].map(category))});
    let total = |params: &Params| params.keys().map(|name| number(params, name)).sum();
    let [forest, random] = [json!({"model": {"type": "forest"}}), json!({"strategy": {"type": "random"}})]
        .map(|method| reached(with(study.clone(), method), 40, total));
    assert!(forest < 0.5 * random, "{forest} against {random}");
}

#[test]
fn a_network_beats_random_search_in_a_bowl() {
    let [neural, random] = [json!({"model": {"type": "neural"}}), json!({"strategy": {"type": "random"}})]
        .map(|method| reached(method, 18, bowl));
    assert!(neural < 0.2 * random, "{neural} against {random}");
}

#[test]
fn both_spread_a_batch_predict_and_outlast_a_constant_or_absurd_result() {
    for model in MODELS {
        let mut lab = Lab::new(json!({"model": {"type": model}}));
        lab.run(5, |_| json!(0.5));
        lab.scatter(60, |a, b| json!(a + b));
        lab.add(json!({"a": 1, "b": 1}), json!(1e60));
        let prediction = lab.predict_at(json!({"a": 0.2, "b": 0.2}));
        assert!((prediction.mean - 0.4).abs() < 0.2 && prediction.sd > 0.0, "{model}: {prediction:?}");
        let batch = lab.ask_for(json!({"count": 6}));
        for (index, trial) in batch.iter().enumerate() {
            let gap = |other: &Params, name| number(other, name) - number(&trial.params, name);
            assert!(
                batch[..index]
                    .iter()
                    .all(|other| gap(&other.params, "a").hypot(gap(&other.params, "b")) > 5e-3)
            );
        }
    }
}

#[test]
fn both_serve_every_criterion_that_needs_only_marginals() {
    let two = json!([{"name": "y", "goal": "minimize"}, {"name": "z", "goal": "maximize"}]);
    let mut studies = Vec::from(["ei", "pi", "ucb"].map(|kind| json!({"strategy": {"type": kind}})));
    studies.extend(
        ["auto", "ehvi", "scalarized"].map(|kind| json!({"strategy": {"type": kind}, "outcomes": two})),
    );
    studies.push(
        json!({"outcomes": [{"name": "y", "goal": "target", "value": 0.3}, {"name": "z", "max": 0.5}]}),
    );
    for (model, study) in MODELS.into_iter().flat_map(|model| studies.iter().map(move |study| (model, study)))
    {
        let mut lab = Lab::new(with(study.clone(), json!({"model": {"type": model}})));
        lab.scatter(12, |a, b| json!({"outcomes": {"y": a + b, "z": a}}));
        let reason = lab.ask().reason.unwrap();
        assert!(!reason.contains("Filling") && !reason.contains("no result"), "{model} {study}: {reason}");
    }
}

#[test]
fn what_needs_a_process_is_refused() {
    let fidelity = json!({"name": "a", "type": "float", "min": 0, "max": 1, "fidelity": {"target": 1}});
    for (study, path) in [
        (json!({"strategy": {"type": "thompson"}}), "strategy.type"),
        (json!({"learn_from": ["other"]}), "learn_from"),
        (json!({"parameters": [fidelity]}), "parameters[0].fidelity"),
        (json!({"outcomes": [{"name": "y", "goal": "learn"}]}), "outcomes[0].goal"),
        (json!({"model": {"type": "neural", "kernel": "matern52"}}), "model.kernel"),
    ] {
        assert_eq!(refusal(with(json!({"model": {"type": "forest"}}), study)).path, path);
    }
}
