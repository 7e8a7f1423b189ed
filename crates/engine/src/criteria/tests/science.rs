//! The criteria for fidelities, maps, thresholds and posteriors.

use asktell_model::normal::cdf;
use asktell_model::{Pair, Surrogate};

use super::*;
use crate::criteria::Worth;
use crate::criteria::learn::{ErrorFall, variance_fall};
use crate::criteria::max_value::Maxima;
use crate::criteria::posterior::{Masses, divergence, expected_divergence, log_variance};
use crate::criteria::sur::{fall, log_doubt};

#[track_caller]
fn assert_gradient(score: &mut dyn Score, x: &[f64]) {
    let mut gradient = vec![0.0; x.len()];
    let value = score.add_gradient(x, &mut gradient);
    let mut moved =
        |step: f64| score.values(&Features::from_rows(x.len(), [[&[x[0] + step], &x[1..]].concat()]))[0];
    assert_close(value, moved(0.0), 1e-6);
    assert_close(gradient[0], (moved(1e-6) - moved(-1e-6)) / 2e-6, 5e-3);
}

/// Shows `visit` a study of one float with five results, whose outcomes all have the same values.
fn with_study(fields: Value, visit: impl FnOnce(&Situation)) {
    let mut definition = json!({"name": "oracle", "parameters": floats(1, json!({})), "outcomes": [{"name": "y", "goal": "maximize"}]});
    definition.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let results = [(0.1, -0.4), (0.4, 0.5), (0.45, 0.6), (0.65, 0.1), (0.95, -1.0)];
    let result = |(number, (x, y)): (u64, (f64, f64))| {
        (json!({"x0": x, "level": 1 + number % 2}), json!({"y": y, "z": y}))
    };
    with_results(definition, (1..).zip(results).map(result), visit);
}

#[test]
fn gradients_agree_with_finite_differences() {
    let mixed = json!([{"name": "y", "goal": "maximize"}, {"name": "z", "goal": "learn", "weight": 3}]);
    let likelihood = json!([{"name": "y", "goal": "log_likelihood"}]);
    let parameters = floats(1, json!({"prior": {"type": "normal", "mean": 0.4, "sd": 0.3}}));
    for (outcomes, kind) in [
        (&mixed, "auto"),
        (&mixed, "mps"),
        (&json!([{"name": "y", "goal": "threshold", "value": 0.2}]), "sur"),
        (&likelihood, "auto"),
        (&likelihood, "ev"),
    ] {
        with_study(
            json!({"parameters": parameters, "outcomes": outcomes, "strategy": {"type": kind}}),
            |situation| {
                let mut score = crate::criteria::prepare(situation, &mut rng()).score;
                [0.02, 0.25, 0.55, 0.8].into_iter().for_each(|x| assert_gradient(score.as_mut(), &[x]));
            },
        );
    }
    let level = json!({"name": "level", "type": "int", "min": 1, "max": 2, "fidelity": {"target": 2}});
    for kind in ["auto", "mf_sko", "mf_gibbon"] {
        with_study(
            json!({"parameters": [floats(1, json!({}))[0], level], "strategy": {"type": kind}}),
            |situation| {
                let (worth, cheap) =
                    (Worth::new(situation, &mut rng()).unwrap(), &situation.study.tariff().levels[1]);
                for x in [0.02, 0.25, 0.55, 0.8] {
                    assert_gradient(
                        worth.level_score(situation.process().unwrap(), cheap).as_mut(),
                        &[x, 1.0],
                    );
                    assert_gradient(worth.target_score(situation).as_mut(), &[x, 1.0]);
                }
            },
        );
    }
}

#[test]
fn sur_matches_published_values_and_sampled_doubt() {
    let left = |margin: f64, resolved: f64| {
        log_doubt(margin).exp() * (1.0 - fall(margin, log_doubt(margin), resolved).0)
    };
    assert_close(left(0.375, 0.25), 0.193159, 1e-6);
    assert_close(left(0.375, 1.0), 0.0, 1e-5);
    assert_mean(left(-1.3, 0.6), 0.0, |rng| {
        let chance = cdf(draw(normal(-1.3, 0.6f64.sqrt()), rng) / 0.4f64.sqrt());
        chance * (1.0 - chance)
    });
}

#[test]
fn ev_is_the_variance_of_a_log_normal() {
    let (belief, mean) = (normal(-0.7, 0.5), (-0.7f64 + 0.125).exp());
    assert_mean(log_variance(belief).exp(), 0.0, |rng| (draw(belief, rng).exp() - mean).powi(2));
}

#[test]
fn ned_matches_nested_sampling() {
    with_situation(json!({"type": "auto"}), 0.3, |situation| {
        let (process, grid) = (situation.process().unwrap(), points(&[0.0, 0.25, 0.5, 0.8]));
        let mean_divergence = |process: &asktell_model::Gp, count: usize, rng: &mut Rng| {
            let (draws, means) = (process.joint(&grid).samples(count, rng), process.means(&grid));
            draws.iter().map(|draw| divergence(&Masses::from_logs(draw), means.iter().copied())).sum::<f64>()
                / count as f64
        };
        let (rng, x) = (&mut rng(), points(&[0.25]));
        let belief = process.predict(&x)[0];
        let after = (0..1000).map(|_| {
            let measured = draw(normal(belief.mean, belief.sd.hypot(0.3)), rng);
            mean_divergence(&process.observing(&x, &[measured], &[0.09]), 20, rng) / 1000.0
        });
        let nested = 1.0 - after.sum::<f64>() / mean_divergence(process, 20_000, rng);
        let mut score = expected_divergence(situation.objective(), &grid, &[0.0; 4], 2000, rng).unwrap();
        assert!(nested > 0.2);
        assert_close(value_at(score.as_mut(), 0.25).exp(), nested, 0.04);
    });
    assert_close(
        divergence(&Masses::from_logs(&[0.0, 0.0]), [5.0, 5.0 + 3f64.ln()].into_iter()),
        0.5 * (4.0f64 / 3.0).ln(),
        1e-12,
    );
}

#[test]
fn an_estimation_term_averages_to_the_variance_that_a_refit_removes() {
    with_situation(json!({"type": "auto"}), 0.3, |situation| {
        let (process, grid) = (situation.process().unwrap(), points(&[0.0, 0.2, 0.3, 0.8]));
        let variance =
            |beliefs: Vec<Normal>| beliefs.iter().map(|belief| belief.sd.powi(2) / 4.0).sum::<f64>();
        let refitted = process.observing(&points(&[0.25]), &[0.0], &[0.09]);
        let removed = variance(process.predict(&grid)) - variance(refitted.predict(&grid));
        assert_close(
            value_at(variance_fall(process.joint(&grid), vec![0.25; 4]).as_mut(), 0.25),
            removed,
            1e-6,
        );
        let mut drawn = ErrorFall::new(process.joint(&grid), vec![0.25; 4], 3000, &mut rng());
        assert_close(value_at(&mut drawn, 0.25) / removed, 1.0, 0.1);
    });
}

#[test]
fn mps_without_an_estimation_term_is_thompson_sampling() {
    with_situation(json!({"type": "auto"}), 0.3, |situation| {
        let grid = points(&(0..=50).map(|step| f64::from(step) / 50.0).collect::<Vec<_>>());
        let top = |values: Vec<f64>| (0..values.len()).max_by(|a, b| values[*a].total_cmp(&values[*b]));
        for seed in 0..10 {
            let [same, rng] = &mut [seed; 2].map(rand::SeedableRng::seed_from_u64);
            let drawn = situation.process().unwrap().path(same).values(&grid);
            assert_eq!(
                top(crate::criteria::learn::regret_terms(situation, 0, 1.0, Some(1), rng).values(&grid)),
                top(drawn)
            );
        }
    });
}

#[test]
fn worths_reduce_to_their_single_fidelity_forms_and_vanish_without_correlation() {
    let belief = normal(0.2, 0.7);
    let pair = |correlation: f64| Pair { first: belief, second: belief, covariance: correlation * 0.49 };
    let (kriging, information) = (Worth::Kriging { incumbent: 0.5 }, Worth::Information(Maxima(vec![0.2])));
    assert_close(kriging.at_level(pair(1.0), 0.0), belief.log_excess(0.5).0, 1e-12);
    assert_close(information.at_level(pair(1.0), 0.0).exp(), 0.506153, 1e-6);
    for worth in [kriging, information, Worth::Improvement { confirmed: 0.5, believed: 0.5 }] {
        assert_eq!(worth.at_level(pair(0.0), 0.01).exp(), 0.0);
    }
}
