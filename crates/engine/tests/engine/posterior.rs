//! The goal `log_likelihood`, against posteriors that are known exactly.

use std::f64::consts::TAU;

use asktell_api::{Params, Posterior};
use serde_json::{Value, json};

use crate::lab::{Lab, floats, number, refusal, with};

fn study(more: Value) -> Lab {
    Lab::new(with(json!({"outcomes": [{"name": "y", "goal": "log_likelihood"}]}), more))
}

fn posterior(lab: &Lab) -> Posterior {
    lab.optimizer.posterior(&lab.fit()).unwrap()
}

fn bell(params: &Params, sd: f64) -> f64 {
    -0.5 * ((number(params, "a") - 0.35).powi(2) + (number(params, "b") - 0.6).powi(2)) / (sd * sd)
}

#[track_caller]
fn assert_marginal(posterior: &Posterior, name: &str, mean: f64, sd: f64) {
    let marginal = &posterior.marginals[name];
    assert!(
        (marginal.mean.unwrap() - mean).abs() < 0.2 * sd && (marginal.sd.unwrap() / sd - 1.0).abs() < 0.15,
        "{marginal:?}"
    );
}

#[test]
fn each_strategy_finds_a_gaussian_and_its_evidence() {
    for kind in ["auto", "ev", "ned"] {
        let mut lab = study(json!({"strategy": {"type": kind}}));
        lab.run(5, |params| json!(bell(params, 0.08) - 700.0));
        assert!(!posterior(&lab).converged);
        lab.run(15, |params| json!(bell(params, 0.08) - 700.0));
        let found = posterior(&lab);
        assert_marginal(&found, "a", 0.35, 0.08);
        assert!(
            (found.log_evidence.unwrap() + 700.0 - (TAU * 0.0064).ln()).abs() < 0.1,
            "{kind}: {:?}",
            found.log_evidence
        );
        assert!(found.converged && found.samples.len() >= 1000, "{kind}: {}", found.reason);
        let marginal = &found.marginals["b"];
        assert!(
            (marginal.low.unwrap() - 0.443).abs() < 0.03
                && (marginal.probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9
        );
    }
}

#[test]
fn a_peak_is_found_above_a_plain_that_is_a_hundred_thousand_nats_deep() {
    let mut lab = study(json!({}));
    lab.run(35, |params| json!(bell(params, 0.002)));
    let found = posterior(&lab);
    assert_marginal(&found, "b", 0.6, 0.002);
    assert!((found.log_evidence.unwrap() - (TAU * 4e-6).ln()).abs() < 0.4, "{:?}", found.log_evidence);
}

#[test]
fn a_second_mode_gets_its_share_of_the_mass() {
    let mut lab = study(json!({}));
    let other = |params: &Params| {
        -((number(params, "a") - 0.8).powi(2) + (number(params, "b") - 0.2).powi(2)) / 0.0072
    };
    lab.run(50, |params| json!((bell(params, 0.06).exp() + 0.5 * other(params).exp()).ln()));
    let samples = posterior(&lab).samples;
    let share =
        samples.iter().filter(|params| number(params, "a") > 0.58).count() as f64 / samples.len() as f64;
    assert!((share - 1.0 / 3.0).abs() < 0.06, "{share}");
}

#[test]
fn a_cheap_likelihood_helps_and_the_posterior_is_the_targets() {
    let rows = json!({"name": "rows", "type": "ordinal", "values": [10, 100], "fidelity": {"target": 100}});
    let parameters = [floats(&["a", "b"]).as_array().unwrap().clone(), vec![rows]].concat();
    let mut lab = study(json!({"parameters": parameters, "cost": "rows"}));
    let trials = lab.run(30, |params| json!(bell(params, 0.08) * number(params, "rows") / 100.0));
    assert!(trials.iter().filter(|trial| number(&trial.params, "rows") == 10.0).count() >= 10);
    assert_marginal(&posterior(&lab), "a", 0.35, 0.08);
}

#[test]
fn impossible_points_get_no_mass_whether_told_by_state_or_by_a_stand_in() {
    for impossible in [json!("infeasible"), json!(-1e300)] {
        let mut lab = study(json!({}));
        let is_possible = |params: &Params| number(params, "a") < 0.48;
        lab.run(
            30,
            |params| if is_possible(params) { json!(bell(params, 0.05)) } else { impossible.clone() },
        );
        let found = posterior(&lab);
        assert_marginal(&found, "a", 0.35, 0.05);
        assert!(found.samples.iter().filter(|params| !is_possible(params)).count() < 20);
    }
}

#[test]
fn a_normal_prior_and_a_normal_likelihood_combine() {
    let prior = json!({"name": "a", "type": "float", "min": 0, "max": 1, "prior": {"type": "normal", "mean": 0.55, "sd": 0.05}});
    let mut lab = study(json!({"parameters": [prior, floats(&["b"])[0]]}));
    lab.run(20, |params| json!(bell(params, 0.05)));
    assert_marginal(&posterior(&lab), "a", 0.45, 0.05 / 2f64.sqrt());
}

#[test]
fn without_results_the_posterior_is_the_prior() {
    let found = posterior(&study(json!({"parameters": [
        {"name": "rate", "type": "float", "min": 1e-3, "max": 1e3, "log": true, "prior": {"type": "log_normal", "mean": 1, "sd": 0.2}},
        {"name": "flat", "type": "float", "min": 1, "max": 100, "log": true, "prior": {"type": "uniform"}},
        {"name": "decades", "type": "float", "min": 1, "max": 100, "prior": {"type": "log_uniform"}},
        {"name": "kind", "type": "categorical", "values": ["x", "y", "z"], "prior": {"type": "weights", "weights": [3, 0, 1]}},
        {"name": "extra", "type": "int", "min": 1, "max": 3, "when": {"kind": ["z"]}},
    ]})));
    assert_marginal(&found, "rate", 1.02f64.exp(), 0.56);
    assert_marginal(&found, "flat", 50.5, 28.6);
    assert!((found.marginals["decades"].median.unwrap() - 10.0).abs() < 1.5);
    let kinds = &found.marginals["kind"].probabilities;
    assert!((kinds[0] - 0.75).abs() < 0.04 && kinds[1] == 0.0);
    assert!((found.marginals["extra"].probabilities.iter().sum::<f64>() - kinds[2]).abs() < 1e-9);
    assert!(!found.converged && found.log_evidence.is_none());
}

#[test]
fn samples_keep_to_an_equality() {
    let mut lab = study(json!({"parameters": floats(&["a", "b", "c"]), "constraints": ["a + b + c == 1"]}));
    let log_likelihood = |params: &Params| {
        -0.5 * ((number(params, "a") - 0.3).powi(2) + (number(params, "b") - 0.4).powi(2)) / 1e-4
    };
    lab.run(22, |params| json!(log_likelihood(params)));
    let found = posterior(&lab);
    assert_marginal(&found, "c", 0.3, 0.01 * 2f64.sqrt());
    assert!(found.samples.iter().all(|own| (["a", "b", "c"].map(|name| number(own, name)).iter().sum::<f64>() - 1.0).abs() < 1e-6));
}

#[test]
fn faults_in_priors_name_their_field() {
    for (prior, field) in [
        (json!({"type": "normal", "mean": 0}), "sd"),
        (json!({"type": "normal", "mean": 0, "sd": 0}), "sd"),
        (json!({"type": "normal", "mean": 70, "sd": 1}), "mean"),
        (json!({"type": "uniform", "mean": 0}), "mean"),
        (json!({"type": "log_uniform"}), "type"),
        (json!({"type": "weights", "weights": [1]}), "weights"),
    ] {
        let parameter = with(floats(&["a"])[0].clone(), json!({"prior": prior}));
        assert_eq!(refusal(json!({"parameters": [parameter]})).path, format!("parameters[0].prior.{field}"));
    }
}
