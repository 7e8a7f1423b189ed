//! Levels of fidelity, costs and budgets.

use asktell_api::{AskStatus, Params, Trial};
use serde_json::{Value, json};

use crate::lab::{Lab, floats, number, parse, refusal, with};

fn with_levels(levels: &[Value], more: Value) -> Value {
    with(json!({"parameters": ([floats(&["a", "b"]).as_array().unwrap(), levels].concat())}), more)
}

fn mesh() -> Value {
    json!({"name": "mesh", "type": "categorical", "values": ["fine", "coarse"], "fidelity": {"target": "fine"}})
}

fn two_levels(more: Value) -> Value {
    with_levels(&[mesh()], with(json!({"cost": {"coarse": 1, "fine": 10}}), more))
}

fn is_fine(params: &Params) -> bool {
    params["mesh"] == "fine".into()
}

fn bowl(params: &Params) -> f64 {
    (number(params, "a") - 0.3).powi(2) + (number(params, "b") - 0.6).powi(2)
}

/// The coarse mesh always looks a little better.
fn flattering(params: &Params) -> Value {
    json!(bowl(params) - if is_fine(params) { 0.0 } else { 0.02 })
}

/// Runs batches until the budget is spent.
fn spend(lab: &mut Lab, count: usize, mut experiment: impl FnMut(&Params) -> Value) -> Vec<Trial> {
    loop {
        let before = lab.trials.len();
        let status = lab.try_ask(json!({"count": count})).unwrap().status;
        for trial in lab.trials.clone().split_off(before) {
            lab.tell(trial.number, experiment(&trial.params));
        }
        if status != AskStatus::Ok {
            assert_eq!(status, AskStatus::BudgetSpent);
            return lab.trials.clone();
        }
    }
}

fn bill(trials: &[Trial]) -> f64 {
    trials.iter().map(|trial| if is_fine(&trial.params) { 10.0 } else { 1.0 }).sum()
}

#[test]
fn every_strategy_leaves_unused_parts_at_zero_on_every_level() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let mut parameters =
        names.map(|name| json!({"name": name, "type": "float", "min": 0, "max": 1})).to_vec();
    parameters.push(mesh());
    for kind in ["auto", "boca", "mf_ucb", "mf_sko", "mf_gibbon", "thompson", "sobol"] {
        let constraints = ["count_nonzero(a, b, c, d, e, f) <= 2", "a + b + c + d + e + f <= 1"];
        let fields = json!({"parameters": parameters, "constraints": constraints, "max_cost": 70, "strategy": {"type": kind}});
        for trial in spend(&mut Lab::new(two_levels(fields)), 2, flattering) {
            let parts = names.map(|name| number(&trial.params, name));
            let used = parts.iter().filter(|part| **part != 0.0).count();
            assert!(used <= 2 && parts.iter().sum::<f64>() <= 1.0 + 1e-12, "{kind}: {parts:?}");
        }
    }
}

#[test]
fn every_strategy_keeps_the_budget_and_the_constraints_and_ends_at_the_target() {
    for kind in ["auto", "boca", "mf_ucb", "mf_sko", "mf_gibbon", "thompson"] {
        let constraints = ["a + b <= 1.2", "mesh == 'fine' or a <= 0.8"];
        let mut lab = Lab::new(two_levels(
            json!({"max_cost": 75, "strategy": {"type": kind}, "constraints": constraints}),
        ));
        let trials = spend(&mut lab, 2, flattering);
        assert!((66.0..=75.0).contains(&bill(&trials)), "{kind}: {}", bill(&trials));
        assert!(
            is_fine(&trials.last().unwrap().params) && !trials.iter().all(|trial| is_fine(&trial.params)),
            "{kind}"
        );
        for params in trials.iter().map(|trial| &trial.params) {
            assert!(
                number(params, "a") + number(params, "b") <= 1.2 + 1e-9
                    && (is_fine(params) || number(params, "a") <= 0.8)
            );
        }
        assert!(
            is_fine(&lab.winner().params) && bowl(&lab.winner().params) < 0.01,
            "{kind}: {:?}",
            lab.winner()
        );
        assert!(is_fine(&lab.best().best.predicted.unwrap().params));
    }
}

#[test]
fn a_cheap_result_is_never_recommended_and_predictions_default_to_the_target() {
    let mut lab = Lab::new(two_levels(json!({})));
    lab.add(json!({"a": 0.3, "b": 0.6, "mesh": "coarse"}), json!(-5));
    assert!(lab.best().numbers.is_empty() && lab.best().best.reason.contains("target fidelity"));
    lab.add(json!({"a": 0.9, "b": 0.6, "mesh": "fine"}), json!(1));
    assert_eq!(lab.best().numbers, [2]);
    assert_eq!(
        lab.predict_at(json!({"a": 0.3, "b": 0.6})),
        lab.predict_at(json!({"a": 0.3, "b": 0.6, "mesh": "fine"}))
    );
}

#[test]
fn the_unit_of_cost_changes_no_decision() {
    let run = |unit: f64| {
        let costs = json!({"cost": {"coarse": unit, "fine": 8.0 * unit}, "strategy": {"type": "mf_gibbon"}});
        Lab::new(two_levels(costs))
            .run(14, flattering)
            .into_iter()
            .map(|trial| trial.params)
            .collect::<Vec<_>>()
    };
    assert_eq!(run(1.0), run(1024.0));
}

#[test]
fn with_only_the_target_the_bounds_are_plain_ucb() {
    let run = |kind: &str| {
        let only = json!({"cost": {"fine": 10}, "strategy": {"type": kind}});
        Lab::new(two_levels(only))
            .run(8, flattering)
            .into_iter()
            .map(|trial| trial.params)
            .collect::<Vec<_>>()
    };
    assert!(run("boca") == run("ucb") && run("mf_ucb") == run("ucb"));
}

#[test]
fn a_useless_level_gets_little_of_the_budget() {
    for kind in ["auto", "boca"] {
        let mut lab = Lab::new(two_levels(json!({"max_cost": 160, "strategy": {"type": kind}})));
        let noise = |params: &Params| (1e4 * bowl(params)).sin().abs() / 2.0;
        let trials =
            spend(&mut lab, 1, |params| json!(if is_fine(params) { bowl(params) } else { noise(params) }));
        assert!(trials.iter().filter(|trial| is_fine(&trial.params)).count() >= 13, "{kind}");
    }
}

#[test]
fn a_level_on_another_scale_still_helps() {
    let mut lab = Lab::new(two_levels(json!({"max_cost": 90})));
    let trials = spend(&mut lab, 1, |params| {
        json!(if is_fine(params) { bowl(params) } else { 500.0 + 30.0 * bowl(params) })
    });
    assert!(trials.len() > 18 && bowl(&lab.winner().params) < 1e-3, "{} {:?}", trials.len(), lab.winner());
}

#[test]
fn each_level_is_predicted_on_its_own_scale_and_a_rescaled_one_informs_the_target() {
    let mut lab = Lab::new(two_levels(json!({})));
    for index in 0..16 {
        let settings = json!({"a": f64::from(index / 4) / 3.0, "b": f64::from(index % 4) / 3.0});
        let value = bowl(&parse(settings.clone()));
        lab.add(with(settings.clone(), json!({"mesh": "coarse"})), json!(500.0 - 30.0 * value));
        if index % 5 == 0 {
            lab.add(with(settings, json!({"mesh": "fine"})), json!(value));
        }
    }
    let at = |mesh: &str| lab.predict_at(json!({"a": 1, "b": 0, "mesh": mesh})).mean;
    assert!(
        (at("fine") - 0.85).abs() < 0.05 && (at("coarse") - 474.5).abs() < 5.0,
        "{} {}",
        at("fine"),
        at("coarse")
    );
    assert!(bowl(&lab.best().best.predicted.unwrap().params) < 0.01);
}

#[test]
fn the_order_of_unordered_levels_changes_no_prediction() {
    let predict = |values: [&str; 3]| {
        let mut lab = Lab::new(with_levels(&[with(mesh(), json!({"values": values}))], json!({})));
        for (index, mesh) in (0..9).zip(["fine", "coarse", "lumped"].into_iter().cycle()) {
            let params =
                json!({"a": f64::from(index) / 8.0, "b": f64::from(index * 4 % 9) / 8.0, "mesh": mesh});
            lab.add(params.clone(), flattering(&parse(params)));
        }
        lab.predict_at(json!({"a": 0.4, "b": 0.4})).mean
    };
    assert!((predict(["fine", "coarse", "lumped"]) - predict(["lumped", "fine", "coarse"])).abs() < 1e-9);
}

#[test]
fn a_large_batch_is_spread_out_within_each_level() {
    let mut lab = Lab::new(two_levels(json!({})));
    lab.run(16, flattering);
    let batch = lab.ask_for(json!({"count": 12}));
    for (index, own) in batch.iter().map(|trial| &trial.params).enumerate() {
        for other in
            batch[..index].iter().map(|trial| &trial.params).filter(|other| other["mesh"] == own["mesh"])
        {
            let [across, up] = ["a", "b"].map(|name| number(own, name) - number(other, name));
            assert!(across.hypot(up) > 2e-3, "{own:?} {other:?}");
        }
    }
}

#[test]
fn pending_trials_count_against_the_budget_and_cancelled_ones_do_not() {
    let mut lab = Lab::new(json!({"cost": "2 + a", "max_cost": 10}));
    let answer = lab.try_ask(json!({"count": 9})).unwrap();
    let spent: f64 = answer.trials.iter().map(|trial| 2.0 + number(&trial.params, "a")).sum();
    assert!(answer.status == AskStatus::BudgetSpent && (7.9..=10.0).contains(&spent), "{spent}");
    lab.tell(1, json!("cancelled"));
    assert_eq!(lab.ask_for(json!({"count": 9})).len(), 1);
}

#[test]
fn the_last_trial_of_max_trials_is_at_the_target() {
    let trials = spend(&mut Lab::new(two_levels(json!({"max_trials": 4}))), 4, flattering);
    assert_eq!(
        trials.iter().map(|trial| is_fine(&trial.params)).collect::<Vec<_>>(),
        [false, false, false, true]
    );
}

#[test]
fn costs_are_learned_from_tells() {
    let fine_share = |coarse: f64| {
        let mut lab = Lab::new(with_levels(&[mesh()], json!({"max_cost": 1200})));
        let cost = |params: &Params| if is_fine(params) { 100.0 } else { coarse };
        let trials =
            spend(&mut lab, 1, |params| json!({"outcomes": {"y": flattering(params)}, "cost": cost(params)}));
        let spent: f64 = trials.iter().map(|trial| cost(&trial.params)).sum();
        assert!((1000.0..1230.0).contains(&spent), "{spent}");
        trials.iter().filter(|trial| is_fine(&trial.params)).count() as f64 / trials.len() as f64
    };
    assert!(fine_share(10.0) < 0.5 && fine_share(110.0) > 0.6);
}

#[test]
fn several_continuous_fidelities_work_together() {
    let levels = [
        json!({"name": "n", "type": "int", "min": 10, "max": 200, "fidelity": {"target": 200}}),
        json!({"name": "tolerance", "type": "float", "min": 1e-4, "max": 0.1, "log": true, "fidelity": {"target": 1e-4}}),
    ];
    let mut lab = Lab::new(with_levels(&levels, json!({"cost": "n / tolerance", "max_cost": 1e7})));
    let trials = spend(&mut lab, 3, |params| {
        json!(bowl(params) + number(params, "tolerance") * number(params, "a") + 0.1 / number(params, "n"))
    });
    let best = &lab.winner().params;
    assert!(
        trials.len() > 10
            && number(best, "n") == 200.0
            && number(best, "tolerance") == 1e-4
            && bowl(best) < 3e-3,
        "{best:?}"
    );
}

#[test]
fn a_pool_offers_each_candidate_at_each_level() {
    let rows: Vec<Value> = (0..49)
        .map(|id| json!({"_id": id, "a": f64::from(id / 7) / 10.0, "b": f64::from(id % 7) / 10.0}))
        .collect();
    let mut lab = Lab::new(two_levels(json!({"candidates": rows, "max_cost": 70})));
    let trials = spend(&mut lab, 1, flattering);
    assert!(
        trials
            .iter()
            .enumerate()
            .all(|(index, trial)| trials[..index].iter().all(|other| other.params != trial.params))
    );
    assert!(is_fine(&lab.winner().params) && bowl(&lab.winner().params) == 0.0);
    lab.edit(json!({"max_cost": 100}));
    let imposed = lab.try_ask(json!({"fixed": {"mesh": "coarse"}})).unwrap().trials.remove(0);
    assert!(imposed.candidate.is_some() && !is_fine(&imposed.params));
}

#[test]
fn other_goals_use_cheap_levels_too() {
    for outcomes in [
        json!([{"name": "y", "goal": "learn"}]),
        json!([{"name": "y", "goal": "threshold", "value": 0.2}]),
        json!([{"name": "y", "goal": "minimize"}, {"name": "z", "goal": "minimize"}]),
    ] {
        let mut lab = Lab::new(two_levels(json!({"outcomes": outcomes, "max_cost": 55})));
        let trials =
            spend(&mut lab, 1, |params| json!({"outcomes": {"y": flattering(params), "z": params["a"]}}));
        let levels: Vec<bool> = trials.iter().map(|trial| is_fine(&trial.params)).collect();
        // The opening takes seven trials, and only a choice by cost puts two cheap ones in a row after it.
        let is_screening = levels[7..].windows(2).any(|pair| pair == [false, false]);
        assert!(bill(&trials) <= 55.0 && is_screening, "{outcomes}: {levels:?}");
    }
}

#[test]
fn faults_name_their_field() {
    let fidelity = |more: Value| with_levels(&[with(mesh(), more)], json!({}));
    for (definition, path) in [
        (fidelity(json!({"fidelity": {"target": "finest"}})), "parameters[2].fidelity.target"),
        (fidelity(json!({"context": true})), "parameters[2].fidelity"),
        (two_levels(json!({"cost": {"coarse": 1}})), "cost"),
        (two_levels(json!({"cost": {"corse": 1, "fine": 2}})), "cost.corse"),
        (two_levels(json!({"cost": {"coarse": 0, "fine": 2}})), "cost.coarse"),
        (json!({"cost": {"coarse": 1}}), "cost"),
        (json!({"cost": "a - 0.5"}), "cost"),
        (json!({"cost": "a * c"}), "cost"),
        (json!({"max_cost": 0}), "max_cost"),
    ] {
        assert_eq!(refusal(definition).path, path);
    }
}
