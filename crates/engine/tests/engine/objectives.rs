//! Several objectives, targets, and the choice of strategy and model.

use asktell_api::{Params, Trial};
use serde_json::{Value, json};

use crate::lab::{Lab, noise, number, refusal, rng, with};

/// The best trade-offs are at `b` = 0.3, where `strength` = `a` and `cost` = `a`².
fn alloy(params: &Params) -> Value {
    let (a, b) = (number(params, "a"), number(params, "b"));
    json!({"outcomes": {"strength": a, "cost": a * a + 3.0 * (b - 0.3).powi(2)}})
}

fn trade_off(strength: Value, cost: Value) -> Value {
    let strength = with(json!({"name": "strength", "goal": "maximize"}), strength);
    json!({"outcomes": [strength, with(json!({"name": "cost", "goal": "minimize"}), cost)]})
}

fn referenced() -> Value {
    trade_off(json!({"reference": 0}), json!({"reference": 1}))
}

fn strategy(definition: Value, kind: &str) -> Value {
    with(definition, json!({"strategy": {"type": kind}}))
}

fn closest_pair(trials: &[Trial]) -> f64 {
    let gap = |a: &Trial, b: &Trial, name| number(&a.params, name) - number(&b.params, name);
    let pairs =
        (0..trials.len()).flat_map(|index| trials[..index].iter().map(move |other| (&trials[index], other)));
    pairs.map(|(a, b)| gap(a, b, "a").hypot(gap(a, b, "b"))).fold(f64::INFINITY, f64::min)
}

#[test]
fn best_gives_the_feasible_front_and_its_hypervolume() {
    let mut lab = Lab::new(trade_off(json!({"reference": 0}), json!({"reference": 10, "min": 1})));
    lab.add(json!({"a": 0, "b": 0}), json!({"outcomes": {"strength": 9, "cost": 0.5}}));
    assert!(lab.best().numbers.is_empty() && lab.best().best.reason.contains("No result is feasible"));
    for (a, strength, cost) in [(0.1, 1, 2), (0.2, 2, 6), (0.3, 3, 5), (0.4, 4, 12)] {
        lab.add(json!({"a": a, "b": 0}), json!({"outcomes": {"strength": strength, "cost": cost}}));
    }
    let best = lab.best();
    assert_eq!((best.numbers, best.best.hypervolume), (vec![5, 4, 2], Some(3.0 * 5.0 + 3.0)));
    assert_eq!(json!(best.best.reference), json!({"strength": 0.0, "cost": 10.0}));

    lab.edit(trade_off(json!({}), json!({"min": 1})));
    assert_eq!(json!(lab.best().best.reference), json!({"strength": 0.7, "cost": 13.0}));
    lab.edit(trade_off(json!({"prefer": [2, 3.5]}), json!({"min": 1})));
    assert_eq!(lab.best().numbers, [4]);
    lab.edit(trade_off(json!({"prefer": [5, 6]}), json!({"min": 1})));
    assert!(lab.best().numbers.len() == 3 && lab.best().best.reason.contains("none of it"));
}

#[test]
fn best_names_a_missing_objective_and_predicts_no_optimum_of_the_other() {
    let mut lab = Lab::new(trade_off(json!({}), json!({"max": 1})));
    lab.scatter(10, |a, _| json!({"outcomes": {"strength": a}}));
    assert_eq!(lab.best().best.reason, "There are no results for `cost` yet.");
    lab.scatter(10, |a, _| json!({"outcomes": {"cost": a}}));
    let best = lab.best().best;
    assert!(best.reason.contains("has every objective") && best.predicted.is_none(), "{best:?}");
}

#[test]
fn the_front_keeps_tied_settings_once_each_and_the_users_reference() {
    let mut lab = Lab::new(trade_off(json!({"goal": "target", "value": 7.5, "reference": 6}), json!({})));
    for (a, strength, cost) in [(0.1, 7, 0), (0.2, 8, 0), (0.1, 7, 0), (0.3, 9, 0), (0.4, 7, 1)] {
        lab.add(json!({"a": a, "b": 0}), json!({"outcomes": {"strength": strength, "cost": cost}}));
    }
    let best = lab.best();
    assert_eq!((best.numbers, best.best.reference.unwrap()["strength"]), (vec![1, 2], 6.0));
}

#[test]
fn each_strategy_fills_a_front_in_mixed_directions_and_sobol_does_not() {
    for (kind, succeeds) in [("auto", true), ("ehvi", true), ("scalarized", true), ("sobol", false)] {
        let mut lab = Lab::new(strategy(referenced(), kind));
        lab.run(22, alloy);
        let share = lab.best().best.hypervolume.unwrap() / (2.0 / 3.0);
        assert_eq!(share > 0.92, succeeds, "{kind} found {share}");
    }
}

#[test]
fn a_plateau_that_was_only_a_bound_is_left_once_the_bound_is_widened() {
    let mut lab = Lab::new(trade_off(json!({}), json!({})));
    lab.run(13, alloy);
    for b in [0.1, 0.5, 0.7] {
        let params = json!({"a": 1, "b": b});
        lab.add(params.clone(), alloy(&crate::lab::parse(params)));
    }
    let float = |name: &str, max: f64| json!({"name": name, "type": "float", "min": 0, "max": max});
    lab.edit(json!({"parameters": [float("a", 1.5), float("b", 1.0)]}));
    let trials = lab.run(5, alloy);
    assert!(trials.iter().any(|trial| trial.outcomes["strength"] > 1.1), "{trials:?}");
}

#[test]
fn a_batch_spreads_along_the_front_under_noise() {
    let (mut lab, mut rng) = (Lab::new(referenced()), rng(1));
    lab.scatter(30, |a, b| {
        let cost = a * a + 3.0 * (b - 0.3).powi(2);
        json!({"outcomes": {"strength": a + 0.02 * noise(&mut rng), "cost": cost + 0.02 * noise(&mut rng)}})
    });
    let batch = lab.ask_for(json!({"count": 6}));
    assert!(closest_pair(&batch) > 0.02, "{batch:?}");
    assert!(batch.iter().all(|trial| (number(&trial.params, "b") - 0.3).abs() < 0.12), "{batch:?}");
}

#[test]
fn a_large_batch_leaves_no_wide_gap_in_the_front() {
    let mut lab = Lab::new(referenced());
    lab.run(10, alloy);
    for trial in lab.ask_for(json!({"count": 20})) {
        lab.tell(trial.number, alloy(&trial.params));
    }
    let share = lab.best().best.hypervolume.unwrap() / (2.0 / 3.0);
    assert!(share > 0.95, "found {share}");
}

#[test]
fn suggestions_go_to_the_preferred_part_of_the_front() {
    // A reference says where hypervolume is measured from, and must not widen the preference.
    for (kind, reference) in [("auto", None), ("auto", Some(0)), ("scalarized", None)] {
        let strength = json!({"prefer": [0.6, 0.75], "reference": reference});
        let mut lab = Lab::new(strategy(trade_off(strength, json!({})), kind));
        let is_preferred = |trial: &&Trial| {
            (0.6..=0.75).contains(&trial.outcomes["strength"])
                && (number(&trial.params, "b") - 0.3).abs() < 0.08
        };
        let landed = lab.run(22, alloy)[12..].iter().filter(is_preferred).count();
        assert!(landed >= 7, "{kind} landed {landed} of 10");
    }
}

#[test]
fn a_search_with_nothing_feasible_finds_a_small_region() {
    let outcomes = json!([
        {"name": "strength", "goal": "maximize"}, {"name": "cost", "goal": "minimize"},
        {"name": "stress", "max": 0.002}, {"name": "ph", "min": 0.99, "max": 1.01},
    ]);
    let mut lab = Lab::new(json!({"outcomes": outcomes}));
    let trials = lab.run(20, |params| {
        let (a, b) = (number(params, "a"), number(params, "b"));
        let stress = (a - 0.8).powi(2) + (b - 0.2).powi(2);
        json!({"outcomes": {"strength": a, "cost": a - b, "stress": stress, "ph": a + b}})
    });
    assert!(trials[4].reason.as_ref().unwrap().contains("progress toward the outcomes' limits"));
    assert!(!lab.best().numbers.is_empty());
}

#[test]
fn ten_objectives_are_served_and_eleven_refused() {
    let goals = |count| -> Vec<Value> {
        (0..count).map(|i| json!({"name": format!("y{i}"), "goal": "minimize"})).collect()
    };
    assert!(refusal(json!({"outcomes": goals(11)})).message.contains("at most 10"));
    // Each objective is the distance to a point of a small circle, whose inside is the Pareto set.
    let distances = |a: f64, b: f64| {
        let distance = |i: i32| {
            (a - 0.3 - 0.15 * f64::from(i).cos()).powi(2) + (b - 0.6 - 0.15 * f64::from(i).sin()).powi(2)
        };
        json!({"outcomes": (0..10).map(|i| (format!("y{i}"), json!(distance(i)))).collect::<serde_json::Map<_, _>>()})
    };
    let mut lab = Lab::new(json!({"outcomes": goals(10)}));
    lab.scatter(14, distances);
    let batch = lab.ask_for(json!({"count": 8}));
    let radius = |trial: &Trial| (number(&trial.params, "a") - 0.3).hypot(number(&trial.params, "b") - 0.6);
    assert!(batch.iter().all(|trial| radius(trial) < 0.2), "{batch:?}");
    assert!(lab.best().best.hypervolume.unwrap() > 0.0);
}

#[test]
fn a_target_is_hit_and_a_batch_spreads_over_its_level_set() {
    let height = |a: f64, b: f64| (2.0 * a).exp() + b;
    let at = |params: &Params| height(number(params, "a"), number(params, "b"));
    let definition = json!({"outcomes": [{"name": "y", "goal": "target", "value": 3.3}]});
    let mut lab = Lab::new(definition.clone());
    lab.run(14, |params| json!(at(params)));
    assert!((lab.winner().outcomes["y"] - 3.3).abs() < 2e-3, "{:?}", lab.winner());
    assert!((at(&lab.best().best.predicted.unwrap().params) - 3.3).abs() < 0.01);

    let mut lab = Lab::new(definition);
    lab.scatter(12, |a, b| json!(height(a, b)));
    let batch = lab.ask_for(json!({"count": 4}));
    assert!(closest_pair(&batch) > 0.005, "{batch:?}");
    assert!(batch.iter().all(|trial| (at(&trial.params) - 3.3).abs() < 0.4), "{batch:?}");
}

#[test]
fn a_target_trades_off_against_another_objective() {
    let mut lab = Lab::new(trade_off(json!({"goal": "target", "value": 0.6}), json!({})));
    lab.run(20, alloy);
    let strengths: Vec<f64> = lab
        .best()
        .numbers
        .iter()
        .map(|number| lab.trials[*number as usize - 1].outcomes["strength"])
        .collect();
    assert!(strengths.len() >= 8 && (strengths[0] - 0.6).abs() < 0.02, "{strengths:?}");
    assert!(strengths.iter().all(|strength| *strength < 0.62), "{strengths:?}");
}

#[test]
fn every_classical_strategy_nears_a_limited_minimum_in_batches() {
    let outcomes = json!([{"name": "y", "goal": "minimize"}, {"name": "sum", "min": 1}]);
    for kind in ["ei", "pi", "ucb", "thompson", "ei2", "iago", "mes", "gibbon"] {
        let mut lab = Lab::new(strategy(json!({"outcomes": outcomes}), kind));
        for _ in 0..10 {
            for trial in lab.ask_for(json!({"count": 2})) {
                let (a, b) = (number(&trial.params, "a"), number(&trial.params, "b"));
                let y = (a - 0.2).powi(2) + (b - 0.4).powi(2);
                lab.tell(trial.number, json!({"outcomes": {"y": y, "sum": a + b}}));
            }
        }
        assert!(lab.winner().outcomes["y"] < 0.08 + 0.015, "{kind}: {:?}", lab.winner());
    }
}

#[test]
fn a_fixed_model_predicts_as_the_textbook_does() {
    let correlations = [
        ("squared_exponential", (-0.5f64).exp()),
        ("matern52", (1.0 + 5f64.sqrt() + 5.0 / 3.0) * (-5f64.sqrt()).exp()),
    ];
    for (kernel, correlation) in correlations {
        let model = json!({
            "kernel": kernel, "length_scale": 0.25, "noise": {"y": 3}, "prior_mean": {"y": 50}, "prior_sd": {"y": 4},
        });
        let mut lab = Lab::new(json!({"model": model}));
        lab.add(json!({"a": 0.5, "b": 0.5}), json!(60));
        let (predicted, covariance) = (lab.predict_at(json!({"a": 0.75, "b": 0.5})), 16.0 * correlation);
        assert!((predicted.mean - (50.0 + covariance / 25.0 * 10.0)).abs() < 1e-3, "{predicted:?}");
        assert!((predicted.sd - (16.0 - covariance.powi(2) / 25.0).sqrt()).abs() < 1e-3, "{predicted:?}");
    }
}

#[test]
fn without_a_warp_intervals_are_symmetric() {
    let skew = |model: Value| {
        let mut lab = Lab::new(json!({"model": model}));
        lab.scatter(12, |a, b| json!((8.0 * a + (9.0 * b).sin()).exp()));
        // A suggestion's interval is that of one fit, where `predict` covers a mixture of several.
        let suggestion = lab.try_ask(json!({"fixed": {"a": 0.71, "b": 0.37}})).unwrap().trials.remove(0);
        let predicted = &suggestion.predicted.unwrap()["y"];
        (predicted.high + predicted.low - 2.0 * predicted.mean).abs() / predicted.sd
    };
    let (straight, warped) = (skew(json!({"warp": false})), skew(json!({})));
    assert!(straight < 1e-4 && warped > 0.02, "{straight} and {warped}");
}

#[test]
fn faulty_goals_strategies_and_models_are_refused_by_field() {
    let single =
        |fields: Value| json!({"outcomes": [with(json!({"name": "y", "goal": "minimize"}), fields)]});
    for (definition, path) in [
        (single(json!({"goal": "target"})), "outcomes[0].value"),
        (single(json!({"value": 1})), "outcomes[0].value"),
        (single(json!({"prefer": [0, 1]})), "outcomes[0].prefer"),
        (single(json!({"reference": 1})), "outcomes[0].reference"),
        (trade_off(json!({"prefer": [2, 1]}), json!({})), "outcomes[0].prefer"),
        (trade_off(json!({}), json!({"prefer": [2, 3], "max": 1})), "outcomes[1].prefer"),
        (trade_off(json!({"prefer": [0, 1], "reference": 2}), json!({})), "outcomes[0].reference"),
        (strategy(referenced(), "ucb"), "strategy.type"),
        (strategy(single(json!({"goal": "target", "value": 1})), "mes"), "strategy.type"),
        (json!({"strategy": {"type": "ei", "beta": 2}}), "strategy.beta"),
        (json!({"strategy": {"type": "iago", "samples": 0}}), "strategy.samples"),
        (json!({"model": {"noise": {"z": 1}}}), "model.noise.z"),
        (json!({"model": {"noise": {"y": -1}}}), "model.noise.y"),
        (json!({"model": {"length_scale": 0.3}}), "model.length_scale"),
        (json!({"model": {"warp": true, "prior_mean": {"y": 0}}}), "model.warp"),
    ] {
        assert_eq!(refusal(definition.clone()).path, path, "{definition}");
    }
}
