//! Pools of candidates: the values that their rows give, and edits.

use serde_json::{Value, json};

use crate::combinations::with_fidelity;
use crate::lab::{Lab, floats, number, refusal};

/// Rows whose price rises with `a`.
fn rows(steps: u32) -> Vec<Value> {
    let row = |step| json!({"a": f64::from(step) / f64::from(steps), "b": 0, "price": 100 + step});
    (0..=steps).map(row).collect()
}

#[test]
fn rows_cannot_give_an_outcome_that_is_to_be_mapped() {
    for outcome in [
        json!({"name": "price", "goal": "learn"}),
        json!({"name": "price", "goal": "threshold", "value": 101}),
        json!({"name": "price", "goal": "log_likelihood"}),
    ] {
        let fault = refusal(json!({"candidates": rows(2), "outcomes": [outcome]}));
        assert!(fault.path == "candidates[0].price" && fault.message.contains("as results"), "{fault:?}");
    }
}

#[test]
fn a_map_is_learned_beside_an_objective_that_the_rows_give() {
    let outcomes = json!([{"name": "y", "goal": "learn"}, {"name": "price", "goal": "minimize"}]);
    for strategy in ["auto", "mps"] {
        let mut lab =
            Lab::new(json!({"candidates": rows(40), "outcomes": outcomes, "strategy": {"type": strategy}}));
        let trials = lab.run(9, |params| json!((5.0 * number(params, "a")).sin()));
        assert!(trials[5..].iter().any(|trial| number(&trial.params, "a") > 0.3), "{strategy}: {trials:?}");
        assert!(!trials[8].reason.as_ref().unwrap().contains("limits"));
        assert!(number(&lab.winner().params, "a") < 0.1, "{strategy}: {trials:?}");
    }
}

#[test]
fn a_rows_values_hold_at_every_level_of_fidelity() {
    let outcomes = json!([{"name": "y", "goal": "minimize"}, {"name": "price", "max": 200}]);
    let lab = Lab::new(with_fidelity(json!({"candidates": rows(4), "outcomes": outcomes})));
    for n in [1, 2, 10] {
        let price = &lab.predict(json!([{"a": 0.25, "b": 0, "n": n}])).predictions[0]["price"];
        assert!((price.mean - 101.0).abs() < 1e-6 && price.sd < 1e-6, "{n}: {price:?}");
    }
}

#[test]
fn a_removed_row_is_not_recommended_but_a_trial_run_off_its_row_is() {
    let pool = |values: &[f64]| values.iter().map(|a| json!({"a": a})).collect::<Value>();
    let mut lab = Lab::new(json!({"parameters": floats(&["a"]), "candidates": pool(&[0.1, 0.5, 0.9])}));
    lab.add(json!({"a": 0.5}), json!(1));
    lab.add(json!({"a": 0.1}), json!({"params": {"a": 0.13}, "outcomes": {"y": 2}}));
    lab.add(json!({"a": 0.9}), json!(3));
    assert!(lab.best().numbers == [1] && !lab.best().best.reason.contains("candidates"));
    lab.edit(json!({"candidates": pool(&[0.1, 0.9])}));
    assert!(lab.best().numbers == [2] && lab.best().best.reason.contains("not among the `candidates`"));
    lab.edit(json!({"candidates": pool(&[0.9])}));
    assert_eq!(lab.best().numbers, [3]);
}
