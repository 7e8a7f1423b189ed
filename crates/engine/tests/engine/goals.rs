//! The goals `learn` and `threshold`, and penalties of the user's own.

use std::sync::Arc;

use asktell_api::Params;
use asktell_engine::{Optimizer, Outlook, Study};
use asktell_model::normal::cdf;
use serde_json::{Value, json};

use crate::lab::{Lab, number, refusal, with};

fn wave(a: f64, b: f64) -> f64 {
    (5.0 * a).sin() + (3.0 * b).cos() * a
}

fn readings(params: &Params) -> Value {
    let (a, b) = (number(params, "a"), number(params, "b"));
    json!({"outcomes": {"y": wave(a, b), "z": -(a - 0.3).powi(2) - (b - 0.4).powi(2)}})
}

fn map_error(lab: &Lab) -> f64 {
    let grid = || (0..64).map(|index| (f64::from(index / 8) / 7.0, f64::from(index % 8) / 7.0));
    let predictions = lab.predict(grid().map(|(a, b)| json!({"a": a, "b": b})).collect()).predictions;
    grid().zip(predictions).map(|((a, b), own)| (own["y"].mean - wave(a, b)).powi(2) / 64.0).sum()
}

fn after(rounds: usize, definition: Value) -> Lab {
    let mut lab = Lab::new(definition);
    lab.run(rounds, readings);
    lab
}

#[test]
fn learning_maps_better_than_random_points_and_recommends_nothing() {
    let learn = |kind: &str, seed: u64| {
        let outcomes = json!([{"name": "y", "goal": "learn"}]);
        after(16, json!({"outcomes": outcomes, "strategy": {"type": kind}, "seed": seed}))
    };
    let [own, random] =
        ["auto", "random"].map(|kind| [1, 2, 3, 4, 5, 6].map(|seed| map_error(&learn(kind, seed))));
    assert!(own.iter().sum::<f64>() < 0.5 * random.iter().sum::<f64>(), "{own:?} against {random:?}");
    assert!(learn("auto", 1).best().numbers.is_empty());
}

#[test]
fn mixed_goals_serve_both_and_follow_their_weights() {
    let mixed = |weight: f64, kind: &str| {
        let outcomes =
            json!([{"name": "y", "goal": "learn", "weight": weight}, {"name": "z", "goal": "maximize"}]);
        after(22, json!({"outcomes": outcomes, "strategy": {"type": kind}}))
    };
    for kind in ["auto", "mps"] {
        let lab = mixed(1.0, kind);
        assert!(
            map_error(&lab) < 0.03 && lab.winner().outcomes["z"] > -2e-3,
            "{kind}: {} {:?}",
            map_error(&lab),
            lab.winner()
        );
    }
    assert!(map_error(&mixed(1e3, "auto")) < map_error(&mixed(1e-9, "auto")));
}

#[test]
fn a_batch_for_a_map_is_spread_out_and_feasible() {
    let mut lab =
        after(6, json!({"outcomes": [{"name": "y", "goal": "learn"}], "constraints": ["a + b <= 1"]}));
    let batch: Vec<[f64; 2]> = lab
        .ask_for(json!({"count": 5}))
        .iter()
        .map(|trial| ["a", "b"].map(|name| number(&trial.params, name)))
        .collect();
    for (index, [a, b]) in batch.iter().enumerate() {
        assert!(
            a + b <= 1.0 + 1e-9
                && batch[..index].iter().all(|other| (other[0] - a).hypot(other[1] - b) > 0.05),
            "{batch:?}"
        );
    }
}

#[test]
fn a_penalty_of_ones_own_steers_the_study() {
    let mut lab = Lab::new(json!({"outcomes": [{"name": "y", "goal": "learn"}]}));
    let error_on_the_right = |outlook: &Outlook| {
        let errors =
            outlook.outcomes[0].truth.iter().zip(&outlook.outcomes[0].estimate).map(|(a, b)| (a - b).powi(2));
        errors
            .zip(&outlook.points)
            .filter(|(_, point)| number(point, "a") > 0.75)
            .map(|(error, _)| error)
            .sum::<f64>()
    };
    let study =
        Study::new(lab.optimizer.study().definition().clone()).unwrap().with_penalty(error_on_the_right);
    lab.optimizer = Optimizer::new(Arc::new(study));
    let trials = lab.run(14, readings);
    assert!(trials[6..].iter().filter(|trial| number(&trial.params, "a") > 0.65).count() >= 6);
}

#[test]
fn the_probability_above_a_plane_is_the_normal_tail_however_rare() {
    let load = |name| json!({"name": name, "type": "float", "min": -8, "max": 8, "prior": {"type": "normal", "mean": 0, "sd": 1}});
    for value in [1.0, 7.0] {
        let outcomes = json!([{"name": "y", "goal": "threshold", "value": value}]);
        let mut lab = Lab::new(json!({"parameters": [load("a"), load("b")], "outcomes": outcomes}));
        assert_eq!(lab.optimizer.region(&lab.fit()).unwrap().probability, None);
        lab.run(18, |params| json!(number(params, "a") + number(params, "b")));
        let (region, exact) = (lab.optimizer.region(&lab.fit()).unwrap(), cdf(-value / 2f64.sqrt()));
        assert!(
            (region.probability.unwrap() / exact - 1.0).abs() < 0.05,
            "{:?} against {exact}",
            region.probability
        );
        assert!(region.low.unwrap() < exact && exact < region.high.unwrap());
        assert!(region.samples.iter().all(|own| number(own, "a") + number(own, "b") > value - 0.2));
        let chance = |a: f64| lab.predict_at(json!({"a": a, "b": value / 2.0})).probability.unwrap();
        assert!(chance(value / 2.0 - 0.5) < 0.01 && chance(value / 2.0 + 0.5) > 0.99);
    }
}

#[test]
fn faults_name_their_field() {
    let outcomes = |goals: &[Value]| {
        let named =
            goals.iter().zip(["y", "z", "w"]).map(|(own, name)| with(json!({"name": name}), own.clone()));
        json!({"outcomes": named.collect::<Vec<_>>()})
    };
    let [learn, maximize, likelihood] =
        ["learn", "maximize", "log_likelihood"].map(|goal| json!({"goal": goal}));
    for (definition, path) in [
        (outcomes(&[json!({"goal": "threshold"})]), "outcomes[0].value"),
        (outcomes(&[likelihood, maximize.clone()]), "outcomes[1].goal"),
        (outcomes(&[learn.clone(), maximize.clone(), maximize]), "outcomes[2].goal"),
        (outcomes(&[json!({"goal": "maximize", "weight": 2})]), "outcomes[0].weight"),
        (outcomes(&[json!({"goal": "learn", "weight": 0})]), "outcomes[0].weight"),
        (with(outcomes(&[learn]), json!({"strategy": {"type": "ei"}})), "strategy.type"),
        (json!({"strategy": {"type": "sur"}}), "strategy.type"),
    ] {
        assert_eq!(refusal(definition).path, path);
    }
}
