//! Faults that users of other optimizers report, and promises about seeds, offsets and units.

use std::collections::HashSet;

use asktell_api::{AskStatus, Params, Trial};
use serde_json::{Value, json};

use crate::lab::{Lab, floats, number, with};

pub fn bowl(a: f64, b: f64) -> f64 {
    (a - 0.3).powi(2) + 2.0 * (b - 0.7).powi(2)
}

pub fn bowl_at(params: &Params) -> f64 {
    bowl(number(params, "a"), number(params, "b"))
}

fn distinct(trials: &[Trial]) -> usize {
    trials.iter().map(|trial| json!(trial.params).to_string()).collect::<HashSet<_>>().len()
}

fn grid(levels: u32) -> Value {
    ["a", "b"].iter().map(|name| json!({"name": name, "type": "int", "min": 0, "max": levels - 1})).collect()
}

#[test]
fn a_small_discrete_space_sees_no_repeat() {
    let mut parameters = grid(6);
    parameters
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "c", "type": "categorical", "values": ["p", "q"]}));
    let mut lab = Lab::new(json!({"parameters": parameters}));
    let trials = lab.run(60, |p| {
        json!(bowl(number(p, "a") / 5.0, number(p, "b") / 5.0) + f64::from(p["c"] == "q".into()))
    });
    assert_eq!(distinct(&trials), 60);
}

#[test]
fn a_used_up_space_says_whether_trials_are_pending() {
    let mut lab = Lab::new(json!({"parameters": grid(2)}));
    let ask = |lab: &mut Lab, count: usize| {
        let answer = lab.try_ask(json!({"count": count})).unwrap();
        (answer.trials.len(), answer.status)
    };
    assert_eq!(
        [3, 3, 1].map(|n| ask(&mut lab, n)),
        [(3, AskStatus::Ok), (1, AskStatus::Waiting), (0, AskStatus::Waiting)]
    );
    for (number, result) in
        [json!(1), json!("infeasible"), json!("stopped"), json!("failed")].into_iter().enumerate()
    {
        lab.tell(number as u64 + 1, result);
    }
    assert_eq!(lab.ask().params, lab.trials[3].params, "only the failed trial's settings are free");
    lab.tell(5, json!(2));
    assert_eq!(ask(&mut lab, 1), (0, AskStatus::Exhausted));
    lab.edit(json!({"allow_repeats": true}));
    assert_eq!(ask(&mut lab, 2), (2, AskStatus::Ok));
}

#[test]
fn the_budget_counts_pending_trials_and_not_lost_ones() {
    let mut lab = Lab::new(json!({"max_trials": 3}));
    let answer = lab.try_ask(json!({"count": 5})).unwrap();
    assert_eq!((answer.trials.len(), answer.status), (3, AskStatus::BudgetSpent));
    for (number, state) in [(1, "expired"), (2, "infeasible"), (3, "failed")] {
        lab.tell(number, json!(state));
    }
    assert_eq!(lab.ask_for(json!({"count": 5})).len(), 2);
}

#[test]
fn a_monotone_problem_survives_long_after_it_is_solved() {
    let mut lab = Lab::new(json!({"parameters": floats(&["a"])}));
    assert_eq!(distinct(&lab.run(120, |params| json!(number(params, "a")))), 120);
    assert_eq!(number(&lab.winner().params, "a"), 0.0);
}

#[test]
fn a_fixed_value_is_honoured_without_a_flight_to_the_corners() {
    let mut corners = 0;
    for seed in 0..4 {
        let mut lab = Lab::new(json!({"parameters": floats(&["a", "b", "c", "d"]), "seed": seed}));
        lab.run(10, |params| json!(bowl_at(params) + bowl(number(params, "c"), number(params, "d"))));
        for trial in lab.ask_for(json!({"count": 6, "fixed": {"d": 0.25}})) {
            assert_eq!(number(&trial.params, "d"), 0.25);
            corners += usize::from(
                ["a", "b", "c"].iter().all(|name| (number(&trial.params, name) - 0.5).abs() > 0.49),
            );
        }
    }
    assert!(corners <= 4, "{corners} of 24");
}

#[test]
fn imported_results_take_the_place_of_the_design() {
    let mut lab = Lab::new(json!({}));
    lab.scatter(30, |a, b| json!(bowl(a, b)));
    let trial = lab.ask();
    assert!(bowl_at(&trial.params) < 0.01, "{trial:?}");
}

#[test]
fn a_tiny_logarithmic_range_is_searched_like_any_other() {
    let mut lab = Lab::new(
        json!({"parameters": [{"name": "k", "type": "float", "min": 1e-18, "max": 1e-13, "log": true}]}),
    );
    lab.run(12, |params| json!((number(params, "k") / 3e-17).ln().powi(2)));
    assert!((number(&lab.winner().params, "k") / 3e-17 - 1.0).abs() < 0.1);
}

#[test]
fn a_seed_repeats_its_run_whatever_is_read_meanwhile() {
    let run = |definition: Value, is_watched: bool| {
        let mut lab = Lab::new(with(json!({"seed": 5}), definition));
        for _ in 0..6 {
            for trial in lab.ask_for(json!({"count": 2})) {
                let is_out = number(&trial.params, "a") > 0.8;
                lab.tell(
                    trial.number,
                    if is_out { json!("infeasible") } else { json!(bowl_at(&trial.params)) },
                );
                if is_watched {
                    lab.best();
                    lab.edit(json!({}));
                }
            }
        }
        lab.trials.into_iter().map(|trial| trial.params).collect::<Vec<_>>()
    };
    assert_eq!(run(json!({}), false), run(json!({"name": "other"}), true));
    assert_ne!(run(json!({}), false), run(json!({"seed": 6}), false));
}

#[test]
fn offset_and_unit_do_not_change_the_quality_of_the_search() {
    for (scale, offset) in [(1.0, 0.0), (1e-18, 0.0), (1e18, 0.0), (1.0, 1e6), (1e-9, -1e-3), (-1e18, 1e20)] {
        let goal = if scale > 0.0 { "minimize" } else { "maximize" };
        let mut lab = Lab::new(json!({"outcomes": [{"name": "y", "goal": goal}]}));
        lab.run(16, |params| json!(offset + scale * bowl_at(params)));
        assert!(bowl_at(&lab.winner().params) < 1e-3, "{scale} {offset}: {:?}", lab.winner());
        let (belief, truth) = (lab.predict_at(json!({"a": 0.4, "b": 0.6})), offset + scale * bowl(0.4, 0.6));
        assert!((belief.low..=belief.high).contains(&truth), "{scale} {offset}: {belief:?}");
    }
}
