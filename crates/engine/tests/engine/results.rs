//! Results as laboratories give them: few, flat, noisy, absurd, partial, or from before an edit.

use rand::RngExt;
use serde_json::json;

use crate::faults::{bowl, bowl_at};
use crate::lab::{Lab, noise, number, rng};

#[test]
fn a_constant_outcome_keeps_the_space_filling() {
    let mut lab = Lab::new(json!({}));
    let trials = lab.run(16, |_| json!(0.0));
    assert!(trials[15].reason.as_ref().unwrap().contains("no signal"));
    let quarter = |params| (number(params, "a") > 0.5, number(params, "b") > 0.5);
    let quarters: std::collections::HashSet<_> =
        trials[8..].iter().map(|trial| quarter(&trial.params)).collect();
    assert_eq!(quarters.len(), 4);
    assert_eq!(lab.predict_at(json!({"a": 0.2, "b": 0.2})).mean.round(), 0.0);
}

#[test]
fn one_result_is_enough_to_ask_predict_and_recommend() {
    let mut lab = Lab::new(json!({}));
    let only = lab.add(json!({"a": 0.2, "b": 0.2}), json!(7.0));
    assert_ne!(lab.ask().params, only.params);
    assert_eq!(lab.best().numbers, [1]);
    let (near, far) = (lab.predict_at(json!(only.params)), lab.predict_at(json!({"a": 0.9, "b": 0.9})));
    assert!((near.mean - 7.0).abs() < 0.1 && near.sd < far.sd, "{near:?} {far:?}");
}

#[test]
fn replicates_of_one_point_narrow_its_prediction() {
    for sd in [0.0, 0.05] {
        let (mut lab, mut rng) = (Lab::new(json!({})), rng(1));
        for _ in 0..30 {
            lab.add(json!({"a": 0.8, "b": 0.4}), json!(bowl(0.8, 0.4) + sd * noise(&mut rng)));
        }
        let later = lab.run(16, |params| json!(bowl_at(params) + sd * noise(&mut rng)));
        assert!(later.iter().any(|trial| bowl_at(&trial.params) < 0.03), "{sd}");
        let belief = lab.predict_at(json!({"a": 0.8, "b": 0.4}));
        assert!(belief.sd < 0.02 && (belief.mean - bowl(0.8, 0.4)).abs() < 0.03, "{belief:?}");
    }
}

#[test]
fn an_imprecise_value_weighs_less() {
    let mut lab = Lab::new(json!({}));
    lab.scatter(20, |a, b| json!(bowl(a, b)));
    let lucky =
        lab.add(json!({"a": 0.8, "b": 0.3}), json!({"outcomes": {"y": -0.5}, "std_errors": {"y": 1.0}}));
    assert_ne!(lab.best().numbers, [lucky.number]);
    assert!((lab.predict_at(json!(lucky.params)).mean - bowl(0.8, 0.3)).abs() < 0.1);
    lab.tell(lucky.number, json!({"std_errors": {"y": 0.001}}));
    assert!(lab.predict_at(json!(lucky.params)).mean < 0.3);
}

#[test]
fn a_huge_stand_in_is_warned_of_and_does_not_derail_the_search() {
    let mut lab = Lab::new(json!({}));
    lab.scatter(15, |a, b| json!(1.0 + bowl(a, b)));
    assert!(lab.optimizer.outlier_warning("y", 1e60).unwrap().contains("infeasible"));
    assert_eq!(lab.optimizer.outlier_warning("y", 50.0), None);
    lab.add(json!({"a": 0.9, "b": 0.1}), json!(1e60));
    lab.run(10, |params| json!(1.0 + bowl_at(params)));
    assert!(bowl_at(&lab.winner().params) < 2e-3);
    assert!(lab.predict_at(json!({"a": 0.5, "b": 0.5})).high < 2.0);
}

#[test]
fn results_that_are_zero_but_for_rounding_leave_the_others_their_meaning() {
    let impurity = |a: f64, b: f64| (1.0 + b) * (std::f64::consts::FRAC_PI_2 * a).cos();
    for stand_ins in [&[][..], &[1e12, 1e15, 1e20]] {
        let mut lab = Lab::new(json!({}));
        lab.scatter(12, |a, b| json!(impurity(a, b)));
        for step in 0..16 {
            let b = f64::from(step) / 15.0;
            lab.add(json!({"a": 1, "b": b}), json!(impurity(1.0, b)));
        }
        for value in stand_ins {
            lab.add(json!({"a": 0, "b": 0.1 / f64::log10(*value)}), json!(value));
        }
        let belief = lab.predict_at(json!({"a": 0.6, "b": 0.5}));
        assert!((belief.mean - impurity(0.6, 0.5)).abs() < 0.1, "{belief:?}");
    }
}

#[test]
fn runs_that_diverge_by_degrees_leave_the_others_their_meaning() {
    let mut lab = Lab::new(json!({}));
    lab.scatter(25, |a, b| json!(0.1 + bowl(a, b)));
    for (b, loss) in [(0.9, 1e4), (0.95, 1e9), (1.0, 1e14)] {
        lab.add(json!({"a": 1, "b": b}), json!(loss));
    }
    let [low, high] = [[0.3, 0.6], [0.8, 0.2]].map(|[a, b]| lab.predict_at(json!({"a": a, "b": b})));
    assert!(low.high < high.low, "{low:?} {high:?}");
}

#[test]
fn intervals_cover_a_skewed_outcome_in_the_users_units() {
    let truth = |a: f64, b: f64| 1e3 * (2.0 * (5.0 * a).sin() + 3.0 * b).exp();
    for (goal, sd) in [("minimize", 0.0), ("maximize", 0.0), ("minimize", 0.1), ("maximize", 0.1)] {
        let (mut covered, mut width, mut rng) = (0, 0.0, rng(2));
        for size in [20, 25, 30, 35] {
            let mut lab = Lab::new(json!({"outcomes": [{"name": "y", "goal": goal}]}));
            for _ in 0..size {
                let (a, b) = (rng.random(), rng.random());
                lab.add(json!({"a": a, "b": b}), json!(truth(a, b) * (sd * noise(&mut rng)).exp()));
            }
            let probes: Vec<(f64, f64)> = (0..100).map(|_| (rng.random(), rng.random())).collect();
            let answer = lab.predict(probes.iter().map(|(a, b)| json!({"a": a, "b": b})).collect());
            for ((a, b), beliefs) in probes.into_iter().zip(answer.predictions) {
                covered += usize::from((beliefs["y"].low..=beliefs["y"].high).contains(&truth(a, b)));
                width += (beliefs["y"].high - beliefs["y"].low) / truth(a, b) / 400.0;
            }
        }
        assert!(covered >= 340 && width < 1.0, "{goal} {sd}: {covered} of 400, relative width {width}");
    }
}

#[test]
fn under_noise_the_recommendation_beats_the_best_observation() {
    let (mut recommended, mut observed) = (0.0, 0.0);
    for seed in 0..8 {
        let (mut lab, mut rng) = (Lab::new(json!({})), rng(seed));
        for _ in 0..50 {
            let (a, b) = (rng.random(), rng.random());
            lab.add(json!({"a": a, "b": b}), json!(bowl(a, b) + 0.15 * noise(&mut rng)));
        }
        recommended += bowl_at(&lab.winner().params);
        observed += bowl_at(
            &lab.trials.iter().min_by(|a, b| a.outcomes["y"].total_cmp(&b.outcomes["y"])).unwrap().params,
        );
    }
    assert!(recommended < 0.6 * observed, "{recommended} against {observed}");
}

#[test]
fn an_early_outcome_teaches_while_its_trial_waits_for_the_rest() {
    let mut lab =
        Lab::new(json!({"outcomes": [{"name": "y", "goal": "minimize"}, {"name": "wear", "max": 1}]}));
    lab.scatter(15, |a, b| json!({"state": "measuring", "outcomes": {"y": bowl(a, b)}}));
    assert!((lab.predict_at(json!({"a": 0.5, "b": 0.5})).mean - bowl(0.5, 0.5)).abs() < 0.02);
    assert!(bowl_at(&lab.ask().params) < 0.02);
    assert!(lab.best().numbers.is_empty(), "none is known to meet the limit");
    lab.tell(4, json!({"outcomes": {"y": lab.trials[3].outcomes["y"], "wear": 0.5}}));
    assert_eq!(lab.best().numbers, [4]);
}

#[test]
fn the_model_learns_from_what_was_run_and_forgets_what_is_excluded() {
    let mut lab = Lab::new(json!({}));
    lab.scatter(15, |a, b| json!(bowl(a, b)));
    let (asked, elsewhere) = (lab.ask(), json!({"a": 0.95, "b": 0.05}));
    lab.tell(asked.number, json!({"params": elsewhere, "outcomes": {"y": -3.0}}));
    assert!(lab.predict_at(elsewhere.clone()).mean < lab.predict_at(json!(asked.params)).mean);
    lab.tell(asked.number, json!({"excluded": true}));
    assert!(lab.predict_at(elsewhere).mean > 0.8);
    assert_ne!(lab.best().numbers, [asked.number]);
}

#[test]
fn results_outside_new_bounds_still_teach_but_are_not_recommended() {
    for (low, high) in [(0.6, 1.0), (0.6, 0.61)] {
        let mut lab = Lab::new(json!({}));
        lab.scatter(25, |a, b| json!(bowl(0.58 * a, b)));
        for number in 1..=25 {
            let a = 0.58 * crate::lab::number(&lab.trials[number - 1].params, "a");
            lab.tell(number as u64, json!({"params": {"a": a}}));
        }
        let range = |name, min, max| json!({"name": name, "type": "float", "min": min, "max": max});
        lab.edit(json!({"parameters": [range("a", low, high), range("b", 0.0, 1.0)]}));
        assert!(lab.best().numbers.is_empty());
        let belief = lab.predict_at(json!({"a": 0.605, "b": 0.5}));
        assert!((belief.mean - bowl(0.605, 0.5)).abs() < 0.04, "{high}: {belief:?}");
        let later = lab.run(3, |params| json!(bowl_at(params)));
        assert!(later.iter().all(|trial| (low..=high).contains(&number(&trial.params, "a"))));
        assert!(bowl_at(&lab.winner().params) < bowl(0.6, 0.7) + 0.02, "{high}: {later:?}");
    }
}

#[test]
fn a_removed_category_still_teaches_the_other_parameters() {
    let parameters = |values| json!([{"name": "a", "type": "float", "min": 0, "max": 1}, {"name": "salt", "type": "categorical", "values": values}]);
    let mut lab = Lab::new(json!({"parameters": parameters(json!(["old", "new"]))}));
    for step in 0..12 {
        let a = f64::from(step) / 11.0;
        lab.add(json!({"a": a, "salt": "old"}), json!(bowl(a, 0.7) - 0.05));
    }
    lab.add(json!({"a": 0.9, "salt": "new"}), json!(bowl(0.9, 0.7)));
    lab.edit(json!({"parameters": parameters(json!(["new", "newer"]))}));
    assert_eq!(lab.best().numbers, [13]);
    assert!((number(&lab.ask().params, "a") - 0.3).abs() < 0.15);
}
