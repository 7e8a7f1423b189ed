//! Features that meet in one study.

use asktell_api::{AskStatus, Params};
use serde_json::{Value, json};

use crate::faults::{bowl, bowl_at};
use crate::lab::{Lab, floats, number, parse, with};

/// `a` and `b`, and the fidelity `n`, whose target is 10.
pub fn with_fidelity(more: Value) -> Value {
    let mut parameters = floats(&["a", "b"]);
    let level = json!({"name": "n", "type": "ordinal", "values": [1, 2, 10], "fidelity": {"target": 10}});
    parameters.as_array_mut().unwrap().push(level);
    with(json!({"parameters": parameters, "cost": "n"}), more)
}

/// Well spread values of `a` and `b`.
fn spread(count: u32) -> impl Iterator<Item = (f64, f64)> {
    (1..=count).map(f64::from).map(|index| ((0.7549 * index).fract(), (0.5698 * index).fract()))
}

fn waves(a: f64, b: f64) -> f64 {
    (6.0 * a).sin() + (5.0 * b).cos()
}

fn one_step(value: f64) -> Value {
    json!([{"step": 1, "outcomes": {"y": value}}])
}

#[test]
fn a_study_with_a_fidelity_learns_from_another_and_says_so() {
    let mut source = Lab::new(with_fidelity(json!({"name": "earlier"})));
    for (a, b) in spread(16) {
        source.add(json!({"a": a, "b": b, "n": 10}), json!(bowl(a, b)));
    }
    for strategy in ["auto", "boca", "mf_ucb"] {
        let mut lab = Lab::new(with_fidelity(json!({"strategy": {"type": strategy}})));
        lab.optimizer.learn_from(source.optimizer.study(), &source.trials);
        for ((a, b), n) in spread(5).flat_map(|point| [(point, 1), (point, 10)]) {
            lab.add(json!({"a": b, "b": a, "n": n}), json!(bowl(b, a)));
        }
        let trial = lab.ask();
        assert!(trial.reason.as_ref().unwrap().contains("also learns from"), "{strategy}: {trial:?}");
    }
}

#[test]
fn a_stopped_trial_that_gains_a_forecast_moves_no_other_result() {
    let mut lab = Lab::new(json!({"parameters": floats(&["a"])}));
    let truth = |a: f64| (6.0 * a).sin();
    let completed = |a: f64| json!({"outcomes": {"y": truth(a)}, "progress": one_step(truth(a))});
    lab.add(json!({"a": 0.5}), json!({"state": "stopped", "progress": one_step(truth(0.5))}));
    for (a, _) in spread(95) {
        lab.add(json!({"a": a}), json!(truth(a)));
    }
    lab.add(json!({"a": 0.2}), completed(0.2));
    let mean = lab.predict_at(json!({"a": 0.3})).mean;
    assert!((mean - truth(0.3)).abs() < 0.01, "{mean}");
    let trial = lab.ask();
    assert!(truth(number(&trial.params, "a")) < -0.99, "{trial:?}");
}

#[test]
fn thousands_of_cheap_results_do_not_crowd_out_those_at_the_target() {
    let model = json!({"kernel": "matern52", "length_scale": 0.3, "noise": {"y": 0}, "prior_sd": {"y": 2}});
    let mut lab = Lab::new(with_fidelity(json!({"model": model})));
    let truth = |a: f64, b: f64| waves(a, b) + 1.0 + 2.0 * a;
    for (a, b) in spread(8) {
        lab.add(json!({"a": b, "b": a, "n": 10}), json!(truth(b, a)));
    }
    for (a, b) in spread(2000) {
        lab.add(json!({"a": a, "b": b, "n": 1}), json!(waves(a, b)));
    }
    let points = spread(8).map(|(a, b)| json!({"a": b, "b": a})).collect();
    for ((a, b), predicted) in spread(8).zip(lab.predict(points).predictions) {
        assert!((predicted["y"].mean - truth(b, a)).abs() < 0.01, "{predicted:?}");
    }
}

#[test]
fn every_answer_about_the_target_uses_a_level_on_another_scale_alike() {
    let mut lab = Lab::new(with_fidelity(json!({})));
    for (index, (a, b)) in spread(24).enumerate() {
        lab.add(json!({"a": a, "b": b, "n": 1}), json!(1000.0 * bowl(a, b) + 5000.0));
        if index < 5 {
            lab.add(json!({"a": a, "b": b, "n": 10}), json!(bowl(a, b)));
        }
    }
    let centre: Params = parse(json!({"a": 0.3, "b": 0.7, "n": 10}));
    let predicted = lab.predict_at(json!(centre));
    assert!(predicted.low > -0.1 && predicted.high < 0.1, "{predicted:?}");
    let section = lab.optimizer.section(&lab.fit(), 0, &centre, &[0], 3).unwrap();
    assert!(section.predictions.iter().flatten().all(|own| own.low > -0.2 && own.high < 1.0));
    assert!(bowl_at(&lab.best().best.predicted.unwrap().params) < 0.01);
    assert!(lab.predict_at(json!({"a": 0.3, "b": 0.7, "n": 1})).mean > 4000.0);

    lab.add(json!({"a": 0.3, "b": 0.7, "n": 10}), json!(-1.0));
    assert!(lab.predict_at(json!(centre)).mean < predicted.low, "a new result replaces what was remembered");
}

#[test]
fn a_cheap_trial_is_stopped_or_spared_by_the_trials_at_its_own_level() {
    let mut lab = Lab::new(with_fidelity(json!({"early_stopping": {}})));
    let finish = |lab: &mut Lab, n: u32, offset: f64| {
        for a in [0.3, 0.4, 0.5, 0.6, 0.7] {
            let result = json!({"outcomes": {"y": a + offset}, "progress": one_step(a + offset + 0.1)});
            lab.add(json!({"a": a, "b": 0, "n": n}), result);
        }
    };
    let stops = |lab: &mut Lab, a: f64| {
        let running = json!({"state": "running", "progress": one_step(a + 5.1)});
        let trial = lab.add(json!({"a": a, "b": 0, "n": 1}), running);
        lab.optimizer.should_stop(trial.number)
    };
    finish(&mut lab, 10, 0.0);
    assert!(!stops(&mut lab, 1.0), "no trial at its level has ended");
    finish(&mut lab, 1, 5.0);
    assert!(!stops(&mut lab, 0.0) && stops(&mut lab, 0.9));
}

#[test]
fn a_trial_that_lacks_a_fixed_parameter_is_not_recommended() {
    let mut lab = Lab::new(json!({"fixed": {"oven": 0.5}, "parameters": [
        {"name": "a", "type": "float", "min": 0, "max": 1},
        {"name": "bake", "type": "categorical", "values": ["no", "yes"]},
        {"name": "oven", "type": "float", "min": 0, "max": 1, "when": {"bake": ["yes"]}},
    ]}));
    lab.add(json!({"a": 0.1, "bake": "no"}), json!(1));
    lab.add(json!({"a": 0.1, "bake": "yes", "oven": 0.5}), json!(5));
    assert_eq!(lab.best().numbers, [2]);
}

#[test]
fn a_budget_is_spent_only_when_even_the_cheapest_untried_settings_are_too_dear() {
    let parameters = json!([{"name": "k", "type": "int", "min": 1, "max": 1_000_000}]);
    let mut lab = Lab::new(json!({"parameters": parameters, "cost": "k", "max_cost": 1_000_040}));
    lab.add(json!({"k": 1_000_000}), json!(1));
    while lab.try_ask(json!({})).unwrap().status == AskStatus::Ok {
        let trial = lab.trials.last().unwrap().clone();
        lab.tell(trial.number, json!(number(&trial.params, "k").sqrt()));
    }
    assert_eq!(lab.try_ask(json!({})).unwrap().status, AskStatus::BudgetSpent);
    let tried: Vec<f64> = lab.trials[1..].iter().map(|trial| number(&trial.params, "k")).collect();
    let left = 40.0 - tried.iter().sum::<f64>();
    assert!(left >= 0.0 && (1..=left as u32).all(|k| tried.contains(&f64::from(k))), "{tried:?}");
}

#[test]
fn the_reason_says_when_the_model_leaves_out_pending_trials() {
    let rows: Vec<Value> = spread(530).map(|(a, b)| json!({"a": a, "b": b})).collect();
    let mut lab = Lab::new(json!({"candidates": rows}));
    for (index, row) in rows.into_iter().take(519).enumerate() {
        let result = if index < 6 { json!(bowl_at(&parse(row.clone()))) } else { json!("running") };
        lab.add(row, result);
    }
    assert!(lab.ask().reason.unwrap().contains("Of 513 pending trials"));
}
