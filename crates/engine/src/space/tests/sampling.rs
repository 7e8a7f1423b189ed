//! Samples are feasible, and spread as the uniform distribution is.

use std::collections::HashMap;

use super::*;

fn samples(parameters: impl Into<Value>, constraints: &[&str], count: usize) -> Vec<Vec<f64>> {
    let space = space(parameters, constraints);
    let (region, rng) = (space.region(&Params::new()).unwrap(), &mut rng());
    (0..count).map(|_| numbers(&space.params(&region.sample(rng)))).collect()
}

/// The Kolmogorov-Smirnov distance from a distribution function.
fn distance(samples: &[Vec<f64>], statistic: impl Fn(&[f64]) -> f64, below: impl Fn(f64) -> f64) -> f64 {
    let mut shares: Vec<f64> = samples.iter().map(|own| below(statistic(own))).collect();
    shares.sort_by(f64::total_cmp);
    let gap = |(rank, share): (usize, &f64)| (share - (rank as f64 + 0.5) / samples.len() as f64).abs();
    shares.iter().enumerate().map(gap).fold(0.0, f64::max)
}

#[test]
fn parts_of_a_simplex_have_their_beta_distribution() {
    for (relation, others) in [("==", 11), ("<=", 12)] {
        let samples = samples(floats(12, json!({})), &[&format!("{} {relation} 1", joined(12, " + "))], 1000);
        for part in [0, 11] {
            assert!(distance(&samples, |own| own[part], |x| 1.0 - (1.0 - x).powi(others)) < 0.06);
        }
    }
}

#[test]
fn a_thin_slab_is_covered_along_its_length() {
    let samples = samples(floats(2, json!({})), &["-0.0001 <= x0 - x1 <= 0.0001"], 500);
    assert!(samples.iter().all(|own| (own[0] - own[1]).abs() <= 0.000_100_000_001));
    assert!(distance(&samples, |own| own[0], |x| x) < 0.1);
}

#[test]
fn ordered_parameters_are_order_statistics() {
    let samples = samples(floats(8, json!({})), &[&joined(8, " <= ")], 500);
    assert!(samples.iter().all(|own| own.is_sorted()));
    assert!(distance(&samples, |own| own[7], |x| x.powi(8)) < 0.25);
}

#[test]
fn a_small_ball_is_filled_and_a_circle_is_followed() {
    let squares = |own: &[f64]| own.iter().map(|x| (x - 0.5).powi(2)).sum::<f64>();
    let sum = |count| format!("({} - 0.5)**2", joined(count, " - 0.5)**2 + ("));
    let ball = samples(floats(6, json!({})), &[&format!("{} <= 0.01", sum(6))], 300);
    assert!(ball.iter().all(|own| squares(own) <= 0.010_000_000_1));
    assert!(distance(&ball, squares, |square| (square / 0.01).powi(3)) < 0.15);
    let circle = samples(floats(2, json!({})), &[&format!("{} == 0.09", sum(2))], 300);
    assert!(circle.iter().all(|own| (squares(own) - 0.09).abs() < 1e-11));
    let turn = |own: &[f64]| (own[1] - 0.5).atan2(own[0] - 0.5) / std::f64::consts::TAU + 0.5;
    assert!(distance(&circle, turn, |share| share) < 0.12);
}

#[test]
fn every_choice_of_parts_comes_up() {
    let rules = [format!("count_nonzero({}) <= 2", joined(6, ", ")), format!("{} == 1", joined(6, " + "))];
    let mut counts: HashMap<Vec<bool>, usize> = HashMap::new();
    for own in samples(floats(6, json!({})), &[&rules[0], &rules[1]], 900) {
        *counts.entry(own.iter().map(|part| *part != 0.0).collect()).or_default() += 1;
    }
    counts.retain(|used, _| used.iter().filter(|own| **own).count() == 2);
    assert!(counts.len() == 15 && counts.values().all(|count| (15..=100).contains(count)), "{counts:?}");
}

#[test]
fn a_listing_holds_exactly_the_feasible_points() {
    let space =
        space(floats(3, json!({"type": "int", "max": 12})), &["x0**2 + x1**2 == x2**2", "0 < x0 < x1"]);
    let listing = space.region(&Params::new()).unwrap().listing().unwrap();
    let mut triples: Vec<Vec<f64>> = listing.points().iter().map(|own| numbers(&space.params(own))).collect();
    triples.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert_eq!(triples, [[3.0, 4.0, 5.0], [6.0, 8.0, 10.0]]);
}

#[test]
fn awkward_regions_are_accepted_and_give_varied_points() {
    let mixed = json!([
        {"name": "x0", "type": "float", "min": 0, "max": 1, "step": 0.03},
        {"name": "x1", "type": "float", "min": 0, "max": 1, "step": 0.07},
        {"name": "x2", "type": "float", "min": 0.001, "max": 1, "log": true},
    ]);
    let wide = floats(50, json!({"step": 0.001, "max": 0.1}));
    let sparse =
        [format!("count_nonzero({}) <= 12", joined(50, ", ")), format!("{} == 1", joined(50, " + "))];
    let cases: [(Value, &[&str]); 8] = [
        (mixed.clone(), &["x0 + x1 + x2 == 1"]),
        (mixed, &["x0 * x2 + x1 == 0.5"]),
        (floats(4, json!({"step": 0.001})).into(), &["3 * x0 + 7 * x1 + 11 * x2 + 13 * x3 == 10"]),
        (floats(6, json!({"step": 0.01})).into(), &["x0 + x1 + x2 + x3 == 1", "x2 + x3 + x4 + x5 == 1.5"]),
        (floats(3, json!({"min": 1e-6, "max": 1e3, "log": true})).into(), &["x0 * x1 * x2 == 1"]),
        (floats(3, json!({})).into(), &["x0 / x1 == 3", "x0 + x1 + x2 == 1"]),
        (floats(4, json!({"type": "int", "min": 1, "max": 512})).into(), &["x0 % x1 == 0", "x1 >= 8"]),
        (wide.into(), &[&sparse[0], &sparse[1]]),
    ];
    for (parameters, constraints) in cases {
        let mut samples = samples(parameters, constraints, 40);
        samples.sort_by(|a, b| a.partial_cmp(b).unwrap());
        samples.dedup();
        assert!(samples.len() >= 24, "{constraints:?} gave {} different points", samples.len());
    }
}
