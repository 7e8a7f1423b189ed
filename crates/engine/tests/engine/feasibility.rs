//! Limits on outcomes, settings that cannot work, and equipment that fails.

use asktell_api::{AskStatus, Params, Trial, TrialState};
use rand::RngExt;
use serde_json::{Value, json};

use crate::faults::{bowl, bowl_at};
use crate::lab::{Lab, noise, number, rng};

fn limited(limit: Value) -> Lab {
    Lab::new(
        json!({"outcomes": [{"name": "y", "goal": "minimize"}, crate::lab::with(json!({"name": "c"}), limit)]}),
    )
}

fn count(trials: &[Trial], state: TrialState) -> usize {
    trials.iter().filter(|trial| trial.state == state).count()
}

fn sum(params: &Params) -> f64 {
    number(params, "a") + number(params, "b")
}

#[test]
fn the_recommendation_meets_the_limits_or_there_is_none() {
    let mut lab = limited(json!({"max": 1}));
    lab.add(json!({"a": 0.1, "b": 0.1}), json!({"outcomes": {"y": -9, "c": 5}}));
    assert!(lab.best().numbers.is_empty() && lab.best().best.reason.contains("No result is feasible"));
    lab.add(json!({"a": 0.9, "b": 0.9}), json!({"outcomes": {"y": -4, "c": 0.5}}));
    assert_eq!(lab.best().numbers, [2]);
}

#[test]
fn a_small_acceptable_island_is_found_and_searched() {
    // It covers under 1% of the space, and the limited outcome spans eight orders of magnitude.
    let distance = |params: &Params| (number(params, "a") - 0.8).hypot(number(params, "b") - 0.15);
    let mut lab = limited(json!({"max": 1f64.exp()}));
    lab.run(30, |params| json!({"outcomes": {"y": sum(params), "c": (20.0 * distance(params)).exp()}}));
    assert!(sum(&lab.winner().params) < 0.95 - 0.05, "{:?}", lab.winner());
    let chances = lab.predict(json!([{"a": 0.79, "b": 0.14}, {"a": 0.6, "b": 0.3}])).feasible.unwrap();
    assert!(chances[0] > 0.9 && chances[1] < 0.1, "{chances:?}");
}

#[test]
fn a_band_between_two_limits_is_kept() {
    let mut lab = limited(json!({"min": 0.45, "max": 0.5}));
    lab.run(20, |params| json!({"outcomes": {"y": bowl_at(params), "c": number(params, "a")}}));
    assert!(bowl_at(&lab.winner().params) < bowl(0.46, 0.7), "{:?}", lab.winner());
}

#[test]
fn a_trial_that_met_a_noisy_limit_by_luck_is_passed_over() {
    let (mut lab, mut rng) = (limited(json!({"max": 0.5})), rng(0));
    lab.scatter(60, |a, _| json!({"outcomes": {"y": -a, "c": a + 0.1 * noise(&mut rng)}}));
    lab.add(json!({"a": 0.72, "b": 0.5}), json!({"outcomes": {"y": -0.72, "c": 0.49}}));
    assert!((0.35..0.56).contains(&number(&lab.winner().params, "a")), "{:?}", lab.winner());
}

#[test]
fn an_infeasible_region_is_learned_although_the_objective_leads_into_it() {
    let mut late = 0;
    for seed in 0..2 {
        let mut lab = Lab::new(json!({"seed": seed}));
        let promise = |params: &Params| (number(params, "a") - 0.8).hypot(number(params, "b") - 0.8);
        let trials = lab
            .run(50, |params| if sum(params) > 1.1 { json!("infeasible") } else { json!(promise(params)) });
        late += count(&trials[25..], TrialState::Infeasible);
        assert!(promise(&lab.winner().params) < 0.25 * 2f64.sqrt() + 0.03, "{:?}", lab.winner());
        let chances = lab.predict(json!([{"a": 0.4, "b": 0.4}, {"a": 0.8, "b": 0.8}])).feasible.unwrap();
        assert!(chances[0] > 0.9 && chances[1] < 0.1, "{chances:?}");
        assert!(sum(&lab.best().best.predicted.unwrap().params) < 1.12);
    }
    assert!(late <= 10, "{late} of 50");
}

#[test]
fn a_search_that_starts_with_nothing_but_infeasible_trials_gets_out() {
    let mut lab = Lab::new(json!({}));
    let trials =
        lab.run(30, |params| if sum(params) > 0.45 { json!("infeasible") } else { json!(bowl_at(params)) });
    assert!(count(&trials[15..], TrialState::Completed) >= 9, "{trials:?}");
}

#[test]
fn failures_at_random_teach_nothing() {
    let (mut lab, mut rng) = (Lab::new(json!({})), rng(3));
    lab.scatter(60, |a, b| if rng.random_bool(0.2) { json!("failed") } else { json!(bowl(a, b)) });
    lab.add(json!({"a": 0.3, "b": 0.7}), json!({"state": "failed", "outcomes": {"y": 999}}));
    assert_eq!(lab.predict(json!([{"a": 0.3, "b": 0.7}])).feasible, None);
    assert!(bowl_at(&lab.ask().params) < 1e-3);
}

#[test]
fn an_outage_is_reported_and_forgotten_once_it_ends() {
    let mut lab = Lab::new(json!({}));
    lab.scatter(12, |a, b| json!(bowl(a, b)));
    let during = lab.run(7, |_| json!("failed"));
    assert!(during[6].reason.as_ref().unwrap().contains("The last 6 trials failed"));
    lab.run(1, |params| json!(bowl_at(params)));
    assert_eq!(lab.predict(json!([during[0].params])).feasible, None);
}

#[test]
fn failures_that_cluster_are_avoided_and_reported() {
    let mut lab = Lab::new(json!({}));
    let trials =
        lab.run(44, |params| if bowl_at(params) < 0.04 { json!("failed") } else { json!(bowl_at(params)) });
    assert!(
        count(&trials[24..], TrialState::Failed) <= 6,
        "{:?}",
        trials.iter().map(|t| t.state).collect::<Vec<_>>()
    );
    assert!(trials[43].reason.as_ref().unwrap().contains("Failures cluster"));
    assert!(lab.best().best.reason.contains("Failures cluster"));
}

/// Sixty rows whose prices follow no pattern, so that no model could guess them.
fn priced_rows() -> Vec<Value> {
    let mut rng = rng(4);
    (0..60)
        .map(|_| json!({"a": rng.random::<f64>(), "b": rng.random::<f64>(), "price": rng.random::<f64>()}))
        .collect()
}

#[test]
fn rows_known_to_break_a_limit_are_never_suggested() {
    let (rows, outcomes) =
        (priced_rows(), json!([{"name": "y", "goal": "minimize"}, {"name": "price", "max": 0.3}]));
    let cheap: Vec<_> = rows.iter().filter(|row| row["price"].as_f64() <= Some(0.3)).collect();
    let mut lab = Lab::new(json!({"candidates": rows, "outcomes": outcomes}));
    for trial in lab.run(cheap.len(), |params| json!(bowl_at(params))) {
        let row = cheap.iter().find(|row| row["a"] == number(&trial.params, "a")).unwrap();
        let price = &lab.predict(json!([trial.params])).predictions[0]["price"];
        assert!((price.mean - row["price"].as_f64().unwrap()).abs() < 1e-9 && price.sd < 1e-9);
    }
    assert_eq!(lab.try_ask(json!({})).unwrap().status, AskStatus::Exhausted);
    assert_eq!(lab.best().numbers.len(), 1);
}

#[test]
fn a_known_objective_is_looked_up_and_only_its_limit_is_learned() {
    let (rows, outcomes) =
        (priced_rows(), json!([{"name": "price", "goal": "minimize"}, {"name": "y", "max": 0.15}]));
    let field = |row: &Value, name: &str| row[name].as_f64().unwrap();
    let acceptable = rows.iter().filter(|row| bowl(field(row, "a"), field(row, "b")) <= 0.15);
    let cheapest = acceptable.min_by(|a, b| field(a, "price").total_cmp(&field(b, "price"))).unwrap();
    for strategy in ["auto", "thompson"] {
        let mut lab =
            Lab::new(json!({"candidates": rows, "outcomes": outcomes, "strategy": {"type": strategy}}));
        lab.run(14, |params| json!(bowl_at(params)));
        assert_eq!(number(&lab.winner().params, "a"), field(cheapest, "a"), "{strategy}");
    }
}
