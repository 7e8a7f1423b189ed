use asktell_model::normal::cdf;

use super::super::ei2::{self, Overlap};
use super::super::{prepare, thompson};
use super::*;

const X: f64 = 0.5;

/// The criterion at `X`, off its log scale, with the belief there and the best mean.
fn rated(strategy: Value) -> (f64, Normal, f64) {
    let mut found = None;
    with_situation(strategy, 0.0, |situation| {
        let value = value_at(prepare(situation, &mut rng()).score.as_mut(), X).exp();
        found = Some((
            value,
            situation.objective().surrogate.predict(&points(&[X]))[0],
            situation.leaders[0].mean,
        ));
    });
    found.unwrap()
}

#[test]
fn ei_is_the_mean_improvement_and_so_are_its_generalizations() {
    let (value, belief, best) = rated(json!({"type": "ei"}));
    assert_close(best, 0.5, 1e-6);
    assert_mean(value, 0.0, |rng| (draw(belief, rng) - best).max(0.0));
    // These two count in units of the results' deviation, which is one here.
    assert_close(rated(json!({"type": "ehvi"})).0 / value, 1.0, 1e-6);
    assert_close(rated(json!({"type": "scalarized"})).0 / value, 1.0, 0.02);
}

#[test]
fn pi_is_the_frequency_of_improvement() {
    let (value, belief, best) = rated(json!({"type": "pi", "xi": 0.2}));
    assert_mean(value, 0.0, |rng| f64::from(draw(belief, rng) > best + 0.2));
}

#[test]
fn ucb_is_a_quantile() {
    let (lead, belief, best) = rated(json!({"type": "ucb", "beta": 1.281_551_6f64.powi(2)}));
    assert_mean(0.9, 0.0, |rng| f64::from(draw(belief, rng) < best + lead));
}

#[test]
fn thompson_prefers_a_point_as_often_as_it_is_the_better() {
    with_situation(json!({"type": "thompson"}), 0.3, |situation| {
        let (pair, mut rng, count) = (points(&[0.3, 0.75]), rng(), 2000);
        let both = situation.process().unwrap().pairs(&pair.select([0]), &pair.select([1]))[0];
        let beliefs = [both.first, both.second];
        let apart = (both.first.sd.powi(2) + both.second.sd.powi(2) - 2.0 * both.covariance).sqrt();
        let first_wins = |_: &u32| {
            let values = thompson::prepare(situation, &mut rng).unwrap().score.values(&pair);
            values[0] > values[1]
        };
        let share = (0..count).filter(first_wins).count() as f64 / f64::from(count);
        assert_close(share, cdf((beliefs[0].mean - beliefs[1].mean) / apart), 0.035);
    });
}

#[test]
fn ei2_matches_the_reference_value() {
    let (x, y) = (normal(0.2 - 0.5, 1.0), normal(0.1 - 0.5, 0.8));
    assert_close(y.log_excess(0.0).0.exp() - Overlap::of(x, y, 0.4).value, 0.075_435, 1e-6);
    for covariance in [-0.79, -0.3, 0.0, 0.6, 0.79] {
        assert!((0.0..y.log_excess(0.0).0.exp()).contains(&Overlap::of(x, y, covariance).value));
    }
    // Measuring `y` itself leaves no improvement there.
    assert_close(Overlap::of(y, y, 0.64).value, y.log_excess(0.0).0.exp(), 1e-5);
}

#[test]
fn ei2_is_the_fall_in_the_improvement_that_is_left() {
    for noise in [0.0, 0.4] {
        with_situation(json!({"type": "ei2"}), noise, |situation| {
            let (process, best) = (situation.process().unwrap(), situation.leaders[0].mean);
            let (others, weights) = ([0.0, 0.28, 0.47, 0.55, 0.8], vec![1.0, 0.5, 2.0, 1.0, 3.0]);
            let mut score = ei2::score(process.joint(&points(&others)), weights.clone(), best, noise * noise);
            let joint = process.joint(&points(&[&[X], &others[..]].concat()));
            let (belief, mut paths) = (joint.beliefs()[0], joint.samples(DRAWS, &mut rng()).into_iter());
            let trust = belief.sd.powi(2) / (belief.sd.powi(2) + noise * noise);
            let mut errors: Rng = rand::SeedableRng::seed_from_u64(9);
            assert_mean(value_at(score.as_mut(), X).exp(), 0.0, |_| {
                let path = paths.next().unwrap();
                let new_best =
                    best.max(belief.mean + trust * (draw(normal(path[0], noise), &mut errors) - belief.mean));
                let fall = |(value, weight): (&f64, &f64)| {
                    weight * ((value - best).max(0.0) - (value - new_best).max(0.0))
                };
                path[1..].iter().zip(&weights).map(fall).sum()
            });
        });
    }
}
