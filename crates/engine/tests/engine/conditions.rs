//! Values that are measured, imposed or shared, and not freely chosen.

use asktell_api::AskStatus;
use serde_json::{Value, json};

use crate::faults::{bowl, bowl_at};
use crate::lab::{Lab, number, parse};

/// `b` is context.
fn weather() -> Lab {
    Lab::new(json!({"parameters": [
        {"name": "a", "type": "float", "min": 0, "max": 1},
        {"name": "b", "type": "float", "min": 0, "max": 1, "context": true},
    ]}))
}

#[test]
fn an_ask_uses_the_latest_reading() {
    let mut lab = weather();
    let first = lab.ask();
    assert!(first.reason.unwrap().contains("`b` = 0.5 is assumed"));
    assert_eq!(number(&lab.ask_for(json!({"fixed": {"b": 0.2}}))[0].params, "b"), 0.2);
    lab.tell(1, json!(1.0));
    assert_eq!(number(&lab.ask().params, "b"), 0.2, "a tell without a reading brings none");
    lab.tell(2, json!({"params": {"b": 1.1}, "outcomes": {"y": 2.0}}));
    assert_eq!(number(&lab.ask().params, "b"), 1.1, "a reading beyond the bounds is still the reading");
}

#[test]
fn suggestions_predictions_and_the_recommendation_follow_the_context() {
    // The best `a` equals `b`, and a low `b` flatters every setting.
    let truth = |a: f64, b: f64| (a - b).powi(2) + b;
    let mut lab = weather();
    lab.scatter(30, |a, b| json!(truth(a, b)));
    lab.add(json!({"a": 0.1, "b": 0.8}), json!(truth(0.1, 0.8)));
    assert!((lab.predict_at(json!({"a": 0.5})).mean - truth(0.5, 0.8)).abs() < 0.02);
    assert!((number(&lab.winner().params, "a") - 0.8).abs() < 0.1);
    let optimum = lab.best().best.predicted.unwrap().params;
    assert!(number(&optimum, "b") == 0.8 && (number(&optimum, "a") - 0.8).abs() < 0.05);

    let under = |context: Value| lab.optimizer.best_under(&lab.fit(), &parse(context));
    assert!(
        (number(&under(json!({"b": 0.3})).unwrap().best.predicted.unwrap().params, "a") - 0.3).abs() < 0.05
    );
    assert!(under(json!({"a": 0.3})).is_err());
    assert!((number(&lab.ask().params, "a") - 0.8).abs() < 0.1);
}

#[test]
fn a_studys_fixed_value_binds_suggestions_and_the_recommendation() {
    let mut lab = Lab::new(json!({"fixed": {"b": 0.2}}));
    lab.scatter(15, |a, b| json!(bowl(a, b)));
    assert!(lab.best().numbers.is_empty());
    let trial = lab.run(1, |params| json!(bowl_at(params))).remove(0);
    assert!(number(&trial.params, "b") == 0.2 && (number(&trial.params, "a") - 0.3).abs() < 0.1);
    assert_eq!(lab.best().numbers, [trial.number]);
    assert_eq!(lab.predict_at(json!({"a": 0.5})), lab.predict_at(json!({"a": 0.5, "b": 0.2})));
}

#[test]
fn each_plate_shares_one_value_and_the_plates_find_the_best() {
    let mut lab = Lab::new(json!({}));
    for _ in 0..7 {
        let plate = lab.ask_for(json!({"count": 4, "shared": ["b"]}));
        assert!(plate.len() == 4 && plate.iter().all(|trial| trial.params["b"] == plate[0].params["b"]));
        for trial in plate {
            lab.tell(trial.number, json!(bowl_at(&trial.params)));
        }
    }
    assert!(bowl_at(&lab.winner().params) < 0.005, "{:?}", lab.winner());
    let fault = lab.try_ask(json!({"shared": ["a", "bb"]})).unwrap_err().remove(0);
    assert_eq!(fault.path, "shared[1]");
}

#[test]
fn a_plate_takes_a_value_that_has_enough_rows_left() {
    let rows =
        [(0.5, 0.5), (0.4, 0.5), (0.0, 0.9), (0.1, 0.9), (0.2, 0.9)].map(|(a, b)| json!({"a": a, "b": b}));
    let mut lab = Lab::new(json!({"candidates": rows}));
    let plate = lab.ask_for(json!({"count": 3, "shared": ["b"]}));
    assert_eq!(plate.iter().map(|trial| number(&trial.params, "b")).collect::<Vec<_>>(), [0.9; 3]);
    let rest = lab.try_ask(json!({"count": 3, "shared": ["b"]})).unwrap();
    assert_eq!((rest.trials.len(), rest.status), (2, AskStatus::Waiting));
}

#[test]
fn a_conditional_parameter_is_shared_by_the_trials_that_have_it() {
    let mut lab = Lab::new(json!({"parameters": [
        {"name": "a", "type": "float", "min": 0, "max": 1},
        {"name": "bake", "type": "categorical", "values": ["no", "yes"]},
        {"name": "oven", "type": "float", "min": 50, "max": 200, "when": {"bake": ["yes"]}},
    ]}));
    let plate = lab.ask_for(json!({"count": 10, "shared": ["oven"]}));
    let ovens: Vec<_> = plate.iter().filter_map(|trial| trial.params.get("oven")).collect();
    assert!(plate.len() == 10 && ovens.len() > 1 && ovens.iter().all(|oven| *oven == ovens[0]), "{plate:?}");
}
