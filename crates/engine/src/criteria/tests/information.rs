use std::f64::consts::{E, LN_2, TAU};

use asktell_model::Surrogate;
use asktell_model::normal::{cdf, pdf};

use super::super::iago::information;
use super::super::max_value::Maxima;
use super::*;

#[test]
fn mes_and_gibbon_match_the_reference_values() {
    let (maxima, belief) = (Maxima(vec![0.3]), normal(0.3, 2.0));
    assert_close(maxima.mes(belief).0.exp(), LN_2, 1e-9);
    assert_close(maxima.gibbon(belief, 1.0).0.exp(), 0.506_153, 1e-6);
    for mean in [-60.0, -8.0, 0.0, 3.0, 30.0] {
        let (lower, higher) = (normal(mean, 1.0), normal(mean + 0.1, 1.0));
        assert!(maxima.mes(lower).0 < maxima.mes(higher).0, "at {mean}");
        assert!(maxima.gibbon(lower, 1.0).0 < maxima.gibbon(higher, 1.0).0, "at {mean}");
    }
}

/// A draw of a belief, given that it is below `maximum`.
fn draw_below(belief: Normal, maximum: f64, rng: &mut Rng) -> f64 {
    std::iter::repeat_with(|| draw(belief, rng)).find(|value| *value < maximum).unwrap()
}

#[test]
fn mes_is_the_entropy_that_knowing_the_maximum_removes() {
    let (belief, maxima) = (normal(0.2, 0.7), [0.1, 0.6, 1.1]);
    let before = 0.5 * (TAU * E * belief.sd.powi(2)).ln();
    assert_mean(Maxima(maxima.to_vec()).mes(belief).0.exp(), 0.0, |rng| {
        let maximum = maxima[rng.random_range(0..3)];
        let [z, top] =
            [draw_below(belief, maximum, rng), maximum].map(|value| (value - belief.mean) / belief.sd);
        before + (pdf(z) / (belief.sd * cdf(top))).ln()
    });
}

#[test]
fn gibbon_is_the_log_of_the_deviation_that_knowing_the_maximum_removes() {
    let (belief, noise, maximum) = (normal(0.2, 0.7), 0.4, 0.5);
    let before = 0.7 * 0.7 + noise * noise;
    let information = Maxima(vec![maximum]).gibbon(belief, 0.7 * 0.7 / before).0.exp();
    let measure = |rng: &mut Rng| draw(normal(draw_below(belief, maximum, rng), noise), rng);
    assert_mean(before * (-2.0 * information).exp(), 0.0, |rng| 0.5 * (measure(rng) - measure(rng)).powi(2));
}

#[test]
fn iago_matches_the_reference_value() {
    with_situation(json!({"type": "iago"}), 0.0, |situation| {
        // So far from the results and from each other, these are independent standard normals.
        let joint = situation.process().unwrap().joint(&points(&[10.0, 20.0]));
        let information = information(joint.draws(DRAWS, &mut rng()));
        assert_close(LN_2 - information(&[1.0, 0.0]), 0.5, 0.005);
        assert_close(information(&[0.0, 0.0]), 0.0, 1e-6);
    });
}

#[test]
fn iago_is_the_entropy_that_refitting_after_a_measurement_removes() {
    with_situation(json!({"type": "iago"}), 0.2, |situation| {
        let (process, mut rng) = (situation.process().unwrap(), rng());
        let (grid, x) = (points(&[0.0, 0.25, 0.33, 0.4, 0.55, 0.8]), points(&[0.5]));
        let mut entropy = |process: &asktell_model::Gp| {
            let mut wins = [0.0f64; 6];
            for path in process.joint(&grid).samples(20_000, &mut rng) {
                wins[(0..6).max_by(|a, b| path[*a].total_cmp(&path[*b])).unwrap()] += 1.0 / 20_000.0;
            }
            wins.iter().filter(|share| **share > 0.0).map(|share| -share * share.ln()).sum::<f64>()
        };
        let (belief, before) = (process.predict(&x)[0], entropy(process));
        let weighted = |z: f64| {
            let outcome = belief.mean + z * belief.sd.hypot(0.2);
            0.5 * pdf(z) * entropy(&process.observing(&x, &[outcome], &[0.04]))
        };
        let expected = before - (-9..=9).map(|step| 0.5 * f64::from(step)).map(weighted).sum::<f64>();

        let joint = process.joint(&grid);
        let information = information(joint.draws(DRAWS, &mut rng));
        assert!(expected > 0.1);
        assert_close(joint.look_ahead(&x, |_, _, shifts| information(shifts))[0], expected, 0.015);
    });
}
