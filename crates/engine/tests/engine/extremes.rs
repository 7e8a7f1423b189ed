//! Results and options at the ends of the range of numbers.

use asktell_api::Predictions;
use serde_json::{Value, json};

use crate::lab::{Lab, floats};

/// Tells `values` along one parameter, and checks everything that is then predicted.
fn check_finite(model: &Value, values: &[f64]) {
    let mut lab = Lab::new(json!({"parameters": floats(&["a"]), "model": model}));
    for (index, value) in values.iter().enumerate() {
        lab.add(json!({"a": 0.2 + 0.1 * index as f64}), json!(value));
    }
    let mut all: Vec<Predictions> =
        lab.predict(json!([{"a": 0}, {"a": 0.2}, {"a": 0.25}, {"a": 1}])).predictions;
    all.extend(lab.best().best.predicted.map(|optimum| optimum.outcomes));
    all.extend(lab.try_ask(json!({})).unwrap().trials.remove(0).predicted);
    for own in all.iter().map(|predictions| &predictions["y"]) {
        let is_finite = [own.mean, own.sd, own.low, own.high].iter().all(|number| number.is_finite());
        assert!(is_finite && own.low <= own.high && own.sd >= 0.0, "{model} {values:?}: {own:?}");
    }
}

#[test]
fn predictions_are_finite_whatever_the_size_of_the_results() {
    for model in [json!({}), json!({"warp": false}), json!({"type": "forest"})] {
        for values in [
            [1.7e308, -1.7e308, 1e308, -1e308],
            [f64::MAX, f64::MIN, f64::MAX, f64::MIN],
            [1.0e308, 1.3e308, 1.6e308, 1.79e308],
            [1.0, 2.0, -1e308, 1e308],
            [f64::MAX; 4],
            [5e-324; 4],
            [0.0, 1e-323, 2e-323, 1e-320],
        ] {
            check_finite(&model, &values);
        }
    }
}

#[test]
fn a_prior_of_quite_another_size_than_the_results_breaks_nothing() {
    for (sd, mean, size) in [(1e-100, 0.0, 1e300), (1e-100, 1e100, 1e-300), (1e100, -1e100, 1e-300)] {
        let model = json!({"kernel": "matern52", "prior_sd": {"y": sd}, "prior_mean": {"y": mean}});
        check_finite(&model, &[0.1, 0.4, 0.7, 0.9].map(|share| share * size));
    }
}
