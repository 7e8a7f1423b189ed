//! Learning from related studies and tasks.

use asktell_api::{Params, Trial};
use serde_json::{Value, json};

use crate::lab::{Lab, floats, number, refusal};

/// Its deepest dip, of -1, is narrow and lies at (0.8, 0.2).
fn dips(a: f64, b: f64) -> f64 {
    let dip = |x: f64, y: f64, width: f64| (-((a - x).hypot(b - y) / width).powi(2)).exp();
    -dip(0.8, 0.2, 0.15).max(0.6 * dip(0.35, 0.6, 0.4))
}

fn experiment(params: &Params) -> Value {
    json!(dips(number(params, "a"), number(params, "b")))
}

fn learner(definition: Value, source: &Lab) -> Lab {
    let mut lab = Lab::new(definition);
    lab.optimizer.learn_from(source.optimizer.study(), &source.trials);
    lab
}

fn source(function: impl Fn(f64, f64) -> f64) -> Lab {
    let mut source = Lab::new(json!({"name": "earlier"}));
    source.scatter(80, |a, b| json!(function(a, b)));
    source
}

fn borrows(trial: &Trial) -> bool {
    trial.reason.as_ref().unwrap().contains("also learns from")
}

#[test]
fn a_related_study_in_other_units_leads_every_strategy_to_the_optimum() {
    let source = source(|a, b| 500.0 + 40.0 * dips(a + 0.02, b - 0.02));
    for strategy in ["auto", "thompson", "gibbon", "ei2"] {
        let mut lab = learner(json!({"strategy": {"type": strategy}}), &source);
        let trials = lab.run(9, experiment);
        assert!(trials[0].reason.as_ref().unwrap().contains("the study `earlier`"));
        assert!(trials.iter().any(borrows) && lab.winner().outcomes["y"] < -0.9, "{strategy}: {trials:?}");
        assert!((lab.predict_at(json!({"a": 0.35, "b": 0.6})).mean + 0.6).abs() < 0.15, "{strategy}");
    }
}

#[test]
fn an_inverted_study_is_turned_over_and_diagnostics_see_only_own_results() {
    let mut lab = learner(json!({}), &source(|a, b| -dips(a, b)));
    lab.scatter(12, |a, b| json!(dips(a, b)));
    assert_eq!(lab.optimizer.diagnostics(&lab.fit()).outcomes[0].leave_one_out.len(), 12);
    assert!(borrows(&lab.run(2, experiment)[0]) && lab.winner().outcomes["y"] < -0.9, "{:?}", lab.trials);
}

#[test]
fn an_unrelated_study_is_dropped() {
    let mut lab = learner(json!({}), &source(|a, b| (11.0 * a).sin() * (9.0 * b).cos()));
    let trials = lab.run(16, |params| json!(crate::faults::bowl_at(params)));
    assert!(!trials[10..].iter().any(borrows) && lab.winner().outcomes["y"] < 1e-3, "{trials:?}");
}

#[test]
fn a_source_may_lack_a_parameter_and_call_its_objective_otherwise() {
    let mut source = Lab::new(json!({"outcomes": [{"name": "score", "goal": "maximize"}]}));
    source.scatter(80, |a, b| json!({"outcomes": {"score": -dips(a, b)}}));
    let mut lab = learner(json!({"parameters": floats(&["c", "b", "a"])}), &source);
    assert!(experiment(&lab.ask().params).as_f64() < Some(-0.7));
}

#[test]
fn a_new_result_in_a_source_calls_for_a_new_fit() {
    let mut source = source(dips);
    let before = learner(json!({}), &source).fit();
    source.scatter(1, |a, b| json!(dips(a, b)));
    assert_ne!(learner(json!({}), &source).fit().key(), before.key());
}

fn with_task() -> Value {
    let mut parameters = floats(&["a", "b"]);
    let task = json!({"name": "cell", "type": "categorical", "values": ["coin", "pouch"], "task": true});
    parameters.as_array_mut().unwrap().push(task);
    parameters
}

#[test]
fn another_task_teaches_but_is_neither_recommended_nor_counted() {
    let mut lab = Lab::new(json!({"parameters": with_task(), "fixed": {"cell": "pouch"}, "max_trials": 9}));
    for trial in source(|a, b| 3.0 * dips(a, b + 0.02) - 10.0).trials {
        lab.add(crate::lab::with(json!(trial.params), json!({"cell": "coin"})), json!(trial.outcomes["y"]));
    }
    assert!(lab.best().numbers.is_empty());
    assert_eq!(lab.try_ask(json!({"fixed": {"cell": "coin"}})).unwrap_err()[0].path, "fixed.cell");
    assert!(lab.run(9, experiment).iter().any(borrows));
    assert!((-1.0..-0.9).contains(&lab.winner().outcomes["y"]), "{:?}", lab.winner());
    lab.edit(json!({"fixed": {"cell": "coin"}}));
    assert_eq!(lab.winner().params["cell"], "coin".into());
}

#[test]
fn a_task_must_be_fixed() {
    assert_eq!(refusal(json!({"parameters": with_task()})).path, "parameters[2].task");
}
