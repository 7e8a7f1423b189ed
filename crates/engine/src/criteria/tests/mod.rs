//! Each criterion against an oracle that samples its definition, and against published values.

mod classical;
mod information;
mod science;
mod volumes;

use std::sync::Arc;

use asktell_api::{Trial, TrialState};
use asktell_model::{Features, Normal};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::{Value, from_value, json};

use super::Situation;
use crate::search::Score;
use crate::space::Rng;
use crate::space::tests::{floats, rng};
use crate::{Horizon, Optimizer, Study};

const DRAWS: usize = 100_000;

fn normal(mean: f64, sd: f64) -> Normal {
    Normal { mean, sd }
}

fn draw(belief: Normal, rng: &mut Rng) -> f64 {
    belief.mean + belief.sd * rng.sample::<f64, _>(StandardNormal)
}

/// Asserts that `value` is the mean of `sample`, within four standard errors and a relative `slack`.
#[track_caller]
fn assert_mean(value: f64, slack: f64, mut sample: impl FnMut(&mut Rng) -> f64) {
    let mut rng = rng();
    let samples: Vec<f64> = (0..DRAWS).map(|_| sample(&mut rng)).collect();
    let mean = samples.iter().sum::<f64>() / DRAWS as f64;
    let error = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>().sqrt() / DRAWS as f64;
    assert!(error < 0.03 * mean.abs(), "the oracle is too vague: {mean} ± {error}");
    assert!((value - mean).abs() < 4.0 * error + slack * mean.abs(), "{value} against {mean} ± {error}");
}

#[track_caller]
fn assert_close(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance * expected.abs().max(1.0), "{value} against {expected}");
}

/// Checks a utility's derivatives in each belief by central differences.
#[track_caller]
fn assert_slopes(beliefs: &[Normal], mut utility: impl FnMut(&[Normal], &mut [Normal]) -> f64) {
    const STEP: f64 = 1e-6;
    let (mut slopes, mut unused) = (beliefs.to_vec(), beliefs.to_vec());
    assert!(utility(beliefs, &mut slopes).is_finite());
    for (index, slope) in slopes.iter().enumerate() {
        let mut moved = |mean: f64, sd: f64| {
            let mut beliefs = beliefs.to_vec();
            beliefs[index] = normal(beliefs[index].mean + mean, beliefs[index].sd + sd);
            utility(&beliefs, &mut unused)
        };
        assert_close(slope.mean, (moved(STEP, 0.0) - moved(-STEP, 0.0)) / (2.0 * STEP), 1e-4);
        assert_close(slope.sd, (moved(0.0, STEP) - moved(0.0, -STEP)) / (2.0 * STEP), 1e-4);
    }
}

fn points(xs: &[f64]) -> Features {
    Features::from_rows(1, xs.iter().map(|x| [*x]))
}

fn value_at(score: &mut dyn Score, x: f64) -> f64 {
    score.values(&points(&[x]))[0]
}

/// Shows `visit` a study of one float with four results, whose model is fixed and needs no scaling.
fn with_situation(strategy: Value, noise: f64, visit: impl FnOnce(&Situation)) {
    let definition = json!({
        "name": "oracle",
        "parameters": floats(1, json!({})),
        "outcomes": [{"name": "y", "goal": "maximize"}],
        "strategy": strategy,
        "model": {
            "kernel": "matern52", "length_scale": 0.15,
            "noise": {"y": noise}, "prior_mean": {"y": 0}, "prior_sd": {"y": 1},
        },
    });
    let results = [(0.1, -0.4), (0.4, 0.5), (0.65, 0.1), (0.95, -1.0)];
    with_results(definition, results.map(|(x, y)| (json!({"x0": x}), json!({"y": y}))), visit);
}

/// Shows `visit` the situation after completed trials with these `params` and `outcomes`.
fn with_results(
    definition: Value,
    results: impl IntoIterator<Item = (Value, Value)>,
    visit: impl FnOnce(&Situation),
) {
    let study = Arc::new(Study::new(from_value(definition).unwrap()).unwrap());
    let mut optimizer = Optimizer::new(study.clone());
    for (number, (params, outcomes)) in (1..).zip(results) {
        let (params, outcomes) = (from_value(params).unwrap(), from_value(outcomes).unwrap());
        optimizer.record(&Trial {
            number,
            params,
            outcomes,
            state: TrialState::Completed,
            ..Trial::default()
        });
    }
    let models = &optimizer.steering_models(&optimizer.fit(None, Horizon::Now));
    let (region, history) = (&study.whole_region(), &optimizer.history);
    let situation = Situation {
        study: &study,
        history,
        region,
        pending: &[],
        settled: models,
        models,
        leaders: Vec::new(),
    };
    visit(&situation.ranked(&crate::criteria::Shortlist::new(&study, history), &mut rng()));
}

#[track_caller]
fn assert_gradient(situation: &Situation) {
    let mut score = super::prepare(situation, &mut rng()).score;
    for x in [0.02, 0.3, 0.52, 0.8] {
        let mut gradient = [0.0];
        let value = score.add_gradient(&[x], &mut gradient);
        assert_close(value, value_at(score.as_mut(), x), 1e-4);
        let rise = value_at(score.as_mut(), x + 1e-6) - value_at(score.as_mut(), x - 1e-6);
        assert_close(gradient[0], rise / 2e-6, 1e-3);
    }
}

#[test]
fn every_gradient_agrees_with_finite_differences() {
    for kind in ["auto", "ei", "pi", "ucb", "thompson", "mes", "gibbon", "ei2", "ehvi", "scalarized"] {
        for noise in [0.0, 0.3] {
            with_situation(json!({"type": kind}), noise, assert_gradient);
        }
    }
}
