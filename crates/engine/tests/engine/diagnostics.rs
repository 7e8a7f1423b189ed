//! What the diagnostics say, and the sections that charts are drawn from.

use asktell_api::{Bound, Diagnostics, FindingType, Params};
use serde_json::json;

use crate::lab::{Lab, floats, noise, parse, rng, with};

fn minimizing() -> Lab {
    Lab::new(json!({}))
}

fn diagnose(lab: &Lab) -> Diagnostics {
    lab.optimizer.diagnostics(&lab.fit())
}

fn kinds(lab: &Lab) -> Vec<FindingType> {
    diagnose(lab).findings.iter().map(|finding| finding.kind).collect()
}

#[test]
fn few_or_equal_results_are_not_judged() {
    let mut lab = minimizing();
    assert_eq!(kinds(&lab), [FindingType::TooFewResults]);
    lab.scatter(5, |_, _| json!(3.0));
    assert_eq!(kinds(&lab), [FindingType::NoSignal]);
    lab.scatter(2, |a, _| json!(a));
    assert_eq!(kinds(&lab), [FindingType::TooFewResults]);
}

#[test]
fn replicates_do_not_vouch_for_each_other() {
    let (mut lab, mut rng) = (minimizing(), rng(1));
    for cell in 0..25 {
        let (params, value) =
            (json!({"a": f64::from(cell % 5) / 4.0, "b": f64::from(cell / 5) / 4.0}), noise(&mut rng));
        for _ in 0..3 {
            lab.add(params.clone(), json!(value + 0.01 * noise(&mut rng)));
        }
    }
    let report = diagnose(&lab);
    assert!(kinds(&lab).contains(&FindingType::NoBetterThanGuessing), "{:?}", report.findings);
    assert!(report.outlook.is_none() && report.pressed_bounds.is_empty());
}

#[test]
fn noise_and_importance_match_their_true_values() {
    let (mut lab, mut rng) = (minimizing(), rng(2));
    lab.scatter(80, |a, b| json!(1000.0 + 30.0 * a + 10.0 * b + noise(&mut rng)));
    let checks = diagnose(&lab).outcomes.remove(0);
    assert!((0.75..1.3).contains(&checks.noise), "{}", checks.noise);
    assert!((checks.importance["a"] - 0.9).abs() < 0.04, "{:?}", checks.importance);
    assert!(checks.leave_one_out.iter().all(|own| (own.residual > 0.0) == (own.measured > own.predicted)));
    assert!(checks.calibration.iter().all(|level| (level.observed - level.nominal).abs() < 0.2));
}

#[test]
fn only_a_bound_that_holds_the_optimum_back_is_named() {
    let mut lab = minimizing();
    lab.scatter(25, |a, b| json!((a - 1.6).powi(2) + 3.0 * (b - 0.5).powi(2)));
    let pressed = diagnose(&lab).pressed_bounds;
    assert_eq!(
        pressed.iter().map(|own| (own.parameter.as_str(), own.bound)).collect::<Vec<_>>(),
        [("a", Bound::Max)]
    );
}

#[test]
fn more_experiments_pay_until_the_optimum_is_found() {
    let (mut lab, bowl) = (minimizing(), |a: f64, b: f64| json!((a - 0.8).powi(2) + (b - 0.8).powi(2)));
    for step in 0..20 {
        let (a, b) = (f64::from(step % 4) / 6.0, f64::from(step / 4) / 4.0);
        lab.add(json!({"a": a, "b": b}), bowl(a, b));
    }
    let slope = diagnose(&lab).outlook.map(|outlook| outlook.chance);
    let mut lab = minimizing();
    lab.scatter(40, bowl);
    lab.add(json!({"a": 0.8, "b": 0.8}), json!(0.0));
    let done = diagnose(&lab).outlook.unwrap();
    assert!(slope > Some(0.5) && done.chance < 0.2, "{slope:?} then {done:?}");
}

#[test]
fn a_large_study_names_the_wrong_one_of_its_replicates() {
    let (mut lab, mut rng) = (minimizing(), rng(3));
    for index in 0..900 {
        let (a, b) = (f64::from(index % 6) / 5.0, f64::from(index / 6 % 6) / 5.0);
        lab.add(
            json!({"a": a, "b": b}),
            json!(if index == 500 { 200.0 } else { a + b + 0.01 * noise(&mut rng) }),
        );
    }
    let named = diagnose(&lab).outcomes.remove(0).outliers;
    assert_eq!(named.iter().map(|own| (own.number, own.measured)).collect::<Vec<_>>(), [(501, 200.0)]);
}

#[test]
fn neither_a_fidelity_nor_a_context_promises_a_gain() {
    for (role, setting) in [(json!({"fidelity": {"target": 1}}), 1.0), (json!({"context": true}), 0.9)] {
        let mut parameters = floats(&["a", "b"]);
        parameters[1] = with(parameters[1].clone(), role);
        let mut lab = Lab::new(json!({"parameters": parameters}));
        let truth = |a: f64, b: f64| json!((a - 0.4).powi(2) + 0.3 * b);
        lab.scatter(30, truth);
        for a in [0.0, 0.2, 0.4, 0.7, 1.0] {
            lab.add(json!({"a": a, "b": setting}), truth(a, setting));
        }
        let report = diagnose(&lab);
        assert!(
            report.pressed_bounds.is_empty() && report.outlook.as_ref().unwrap().chance < 0.3,
            "{:?}",
            report.findings
        );
    }
}

#[test]
fn a_section_of_a_mixture_stays_a_mixture() {
    let mut lab =
        Lab::new(json!({"parameters": floats(&["a", "b", "c"]), "constraints": ["a + b + c == 1"]}));
    for (a, b) in (0..6).flat_map(|a| (0..6 - a).map(move |b| (f64::from(a) / 5.0, f64::from(b) / 5.0))) {
        let c = (1.0 - a - b).max(0.0);
        lab.add(json!({"a": a, "b": b, "c": c}), json!(c));
    }
    let centre: Params = parse(json!({"a": 0.2, "b": 0.4, "c": 0.4}));
    let plane = lab.optimizer.section(&lab.fit(), 0, &centre, &[0, 1], 6).unwrap();
    for (cell, prediction) in plane.predictions.iter().enumerate() {
        let rest = 1.0 - (cell % 6 + cell / 6) as f64 / 5.0;
        match prediction {
            Some(prediction) => assert!((prediction.mean - rest).abs() < 0.05, "{cell}: {prediction:?}"),
            None => assert!(rest < 0.0, "{cell} can be run"),
        }
    }
}

#[test]
fn only_trials_that_could_be_recommended_set_records() {
    let mut lab = Lab::new(json!({"outcomes": [{"name": "y", "goal": "minimize"}, {"name": "c", "max": 1}]}));
    for (a, y, c) in [(0.1, 5.0, 0.0), (0.2, 6.0, 0.0), (0.3, 1.0, 2.0), (1.5, 2.0, 0.0), (0.5, 4.0, 0.0)] {
        lab.add(json!({"a": a, "b": 0}), json!({"outcomes": {"y": y, "c": c}}));
    }
    assert_eq!(lab.optimizer.improvements(0), [1, 5]);
}
