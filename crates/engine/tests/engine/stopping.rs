//! Early stopping, on simulated learning curves.

use asktell_api::Trial;
use serde_json::{Value, json};

use crate::faults::{bowl, bowl_at};
use crate::lab::{Lab, noise, refusal, rng};

const STEPS: u32 = 20;

fn progress(curve: impl Fn(f64) -> f64, steps: u32) -> Value {
    (1..=steps).map(|step| json!({"step": step, "outcomes": {"y": curve(f64::from(step))}})).collect()
}

/// A loss that falls towards `end`.
fn falling(end: f64) -> impl Fn(f64) -> f64 {
    move |step| end + (1.0 + 0.3 * end) * ((-0.3 * step).exp() - (-0.3 * f64::from(STEPS)).exp())
}

fn finished(curve: impl Fn(f64) -> f64) -> Value {
    json!({"outcomes": {"y": curve(f64::from(STEPS))}, "progress": progress(curve, STEPS)})
}

fn stops(lab: &mut Lab, curve: impl Fn(f64) -> f64, steps: u32) -> bool {
    let trial =
        lab.add(json!({"a": 0, "b": 0}), json!({"state": "running", "progress": progress(curve, steps)}));
    lab.optimizer.should_stop(trial.number)
}

#[test]
fn only_a_hopeless_trial_is_stopped_and_only_on_request() {
    let mut lab = Lab::new(json!({"early_stopping": {"min_step": 2}}));
    lab.scatter(3, |a, b| finished(falling(bowl(a, b))));
    assert!(!stops(&mut lab, falling(3.0), 5), "three trials are too few to judge by");
    lab.scatter(3, |a, b| finished(falling(bowl(a, b))));
    assert!(stops(&mut lab, falling(3.0), 2));
    assert!(!stops(&mut lab, falling(3.0), 1));
    assert!(!stops(&mut lab, falling(0.0), 5));
    lab.edit(json!({"early_stopping": null}));
    assert!(!stops(&mut lab, falling(3.0), 5));
}

#[test]
fn slow_starters_are_spared_where_they_have_won_before() {
    let crossing = |end: f64| move |step: f64| end + (3.0 - 3.0 * end) * (1.0 - step / f64::from(STEPS));
    let mut lab = Lab::new(json!({"early_stopping": {}}));
    lab.scatter(10, |a, b| finished(crossing(bowl(a, b))));
    assert!(!stops(&mut lab, crossing(-0.1), 3));
    assert!(stops(&mut lab, crossing(1.0), 18));
}

#[test]
fn a_trial_that_is_bound_to_break_a_limit_is_stopped() {
    let mut lab = Lab::new(
        json!({"early_stopping": {}, "outcomes": [{"name": "z", "goal": "maximize"}, {"name": "y", "max": 0.5}]}),
    );
    lab.scatter(6, |a, b| finished(falling(bowl(a, b))));
    assert!(stops(&mut lab, falling(0.7), 3) && !stops(&mut lab, falling(0.4), 3));
}

#[test]
fn stopped_trials_save_steps_and_still_teach_the_model() {
    let (mut lab, mut rng, mut spent) = (Lab::new(json!({"early_stopping": {}})), rng(0), 0);
    let rugged =
        |trial: &Trial| bowl_at(&trial.params) + 0.1 * (25.0 * crate::lab::number(&trial.params, "a")).sin();
    for _ in 0..25 {
        let trial = lab.ask();
        let jitter: Vec<f64> = (0..=STEPS).map(|_| 0.003 * noise(&mut rng)).collect();
        let curve = |step: f64| falling(rugged(&trial))(step) + jitter[step as usize];
        let is_stopped = (1..STEPS).any(|steps| {
            spent += 1;
            lab.tell(trial.number, json!({"state": "running", "progress": progress(curve, steps)}));
            lab.optimizer.should_stop(trial.number)
        });
        lab.tell(trial.number, if is_stopped { json!("stopped") } else { finished(curve) });
    }
    assert!(spent < 25 * (STEPS - 1) * 4 / 5 && rugged(lab.winner()) < -0.04, "{spent} {:?}", lab.winner());
    for trial in lab.trials.iter().filter(|trial| trial.outcomes.is_empty()) {
        assert!((lab.predict_at(json!(trial.params)).mean - rugged(trial)).abs() < 0.1, "{trial:?}");
    }
}

#[test]
fn options_that_cannot_work_are_refused() {
    assert_eq!(refusal(json!({"early_stopping": {"risk": 0}})).path, "early_stopping.risk");
    assert_eq!(refusal(json!({"early_stopping": {"min_trials": 1}})).path, "early_stopping.min_trials");
    let outcomes = json!([{"name": "y", "goal": "minimize"}, {"name": "z", "goal": "minimize"}]);
    assert_eq!(refusal(json!({"early_stopping": {}, "outcomes": outcomes})).path, "early_stopping");
}
