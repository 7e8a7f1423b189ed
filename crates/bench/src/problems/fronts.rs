//! A wider choice of fronts, in a half for choosing defaults and a half that is only reported. Each reference point
//! lies a tenth of the true front's range beyond its worst values.

use std::f64::consts::{PI, SQRT_2};

use super::Axis::Float;
use super::classic::UNIT;
use super::multi_objective::zdt_distance;
use super::{Noise, Problem, scatter, sq, sum, sum_pairs};

pub(super) fn tune() -> Vec<Problem> {
    let fonseca_box = [Float(-2.0, 1.2), Float(-1.2, 2.0), Float(-1.5, 2.5)];
    let bars = [Float(1e-4, 0.01), Float(1e-4, 0.01), Float(1.0, 3.0)];
    let two_bowls = Problem::front("two-bowls-8", |x| bowls(x, 2), &[UNIT; 8], &[9.06, 5.43], 43.68);
    let peaks = Problem::front("peaks-and-cost-5", peaks_and_cost, &[UNIT; 5], &[0.0999, 8.63], 6.262);
    vec![
        Problem::front("fonseca-3", fonseca, &fonseca_box, &[1.08; 2], 0.5086),
        Problem::front("poloni-2", poloni, &[Float(-PI, PI); 2], &[18.3, 27.5], 441.9),
        Problem::front("tanaka-2", tanaka, &[Float(0.0, PI); 2], &[1.14; 2], 0.5196),
        Problem::front("two-bar-truss-3", two_bar_truss, &bars, &[0.0561, 109_000.0], 4616.0),
        two_bowls.clone(),
        Problem::front("three-bowls-5", |x| bowls(x, 3), &[UNIT; 5], &[8.83, 4.6, 2.95], 99.8),
        Problem::front("dtlz7-three-goals-4", dtlz7, &[UNIT; 4], &[0.966, 0.981, 6.34], 1.655),
        peaks.clone(),
        Problem { name: "noisy-two-bowls-8", ..two_bowls }.noisy(Noise::Constant(0.25)),
        Problem { name: "noisy-peaks-and-cost-5", ..peaks }.noisy(Noise::Proportional(0.05)),
    ]
}

pub(super) fn held_out() -> Vec<Problem> {
    let bars = [Float(1.0, 3.0), Float(SQRT_2, 3.0), Float(SQRT_2, 3.0), Float(1.0, 3.0)];
    let brake = [Float(55.0, 80.0), Float(81.0, 110.0), Float(1000.0, 3000.0), Float(11.0, 20.0)];
    let conditions = [Float(310.0, 410.0), Float(1.0, 30.0), Float(0.2, 2.0), Float(0.2, 2.0)];
    vec![
        Problem::front("zdt2-6", zdt2, &[UNIT; 6], &[1.1; 2], 0.21 + 1.0 / 3.0),
        Problem::front("kursawe-3", kursawe, &[Float(-2.5, 1.5); 3], &[-13.9, 1.19], 39.71),
        Problem::front("four-bar-truss-4", four_bar_truss, &bars, &[3050.0, 0.0437], 54.5),
        Problem::front("disc-brake-4", disc_brake, &brake, &[5.7, 2.94], 6.457),
        Problem::front("srinivas-2", srinivas, &[Float(-20.0, 20.0); 2], &[241.0, 22.3], 33_870.0),
        Problem::front("viennet-three-goals-2", viennet, &[Float(-3.0, 3.0); 2], &[9.02, 17.1, 0.204], 4.947),
        Problem::front("noisy-reactor-4", reactor, &conditions, &[-0.637, 0.0163], 0.04179)
            .noisy(Noise::Proportional(0.02)),
        Problem::front("valley-and-bowl-5", valley_and_bowl, &[Float(-2.0, 2.0); 5], &[12.4, 5.52], 59.01),
    ]
}

fn fonseca(x: &[f64]) -> Vec<f64> {
    [1.0, -1.0].map(|side| 1.0 - (-sum(x, |_, v| sq(v - side / 3f64.sqrt()))).exp()).into()
}

fn poloni(x: &[f64]) -> Vec<f64> {
    let first = |a: f64, b: f64| 0.5 * a.sin() - 2.0 * a.cos() + b.sin() - 1.5 * b.cos();
    let second = |a: f64, b: f64| 1.5 * a.sin() - a.cos() + 2.0 * b.sin() - 0.5 * b.cos();
    let (a, b) = (x[0], x[1]);
    vec![
        1.0 + sq(first(1.0, 2.0) - first(a, b)) + sq(second(1.0, 2.0) - second(a, b)),
        sq(a + 3.0) + sq(b + 1.0),
    ]
}

/// The front is the wavy edge of the first limit.
fn tanaka(x: &[f64]) -> Vec<f64> {
    let (a, b) = (x[0], x[1]);
    vec![a, b, 1.0 + 0.1 * (16.0 * a.atan2(b)).cos() - sq(a) - sq(b), sq(a - 0.5) + sq(b - 0.5) - 0.5]
}

/// Volume and stress, which also has a limit.
fn two_bar_truss(x: &[f64]) -> Vec<f64> {
    let (height, long, short) = (x[2], x[2].hypot(4.0), x[2].hypot(1.0));
    let stress = (20.0 * long / x[0]).max(80.0 * short / x[1]) / height;
    vec![x[0] * long + x[1] * short, stress, stress / 1e5 - 1.0]
}

fn off_centre(axis: f64, which: f64) -> f64 {
    0.1 + 0.8 * scatter(axis, which)
}

fn bowls(x: &[f64], count: u8) -> Vec<f64> {
    let bowl = |k: f64| sum(x, |i, v| 10f64.powf(scatter(i, k + 5.0)) * sq(v - off_centre(i, k)));
    (0..count).map(f64::from).map(bowl).collect()
}

/// Its front comes in four pieces.
fn dtlz7(x: &[f64]) -> Vec<f64> {
    let distance = 2.0 + 9.0 * sum(&x[2..], |_, v| v) / (x.len() - 2) as f64;
    vec![x[0], x[1], 3.0 * distance - sum(&x[..2], |_, v| v * (1.0 + (3.0 * PI * v).sin()))]
}

fn peaks_and_cost(x: &[f64]) -> Vec<f64> {
    let peak = |k: f64, sharpness: f64| (-sharpness * sum(x, |i, v| sq(v - off_centre(i, k)))).exp();
    vec![-peak(1.0, 3.0) - 0.6 * peak(2.0, 5.0), sum(x, |i, v| (i + 1.0) * v)]
}

/// Its front is concave.
fn zdt2(x: &[f64]) -> Vec<f64> {
    let distance = zdt_distance(x);
    vec![x[0], distance - sq(x[0]) / distance]
}

fn kursawe(x: &[f64]) -> Vec<f64> {
    vec![
        sum_pairs(x, |a, b| -10.0 * (-0.2 * a.hypot(b)).exp()),
        sum(x, |_, v| v.abs().powf(0.8) + 5.0 * v.powi(3).sin()),
    ]
}

/// Volume and displacement.
fn four_bar_truss(x: &[f64]) -> Vec<f64> {
    let [a, b, c, d] = std::array::from_fn(|i| x[i]);
    vec![200.0 * (2.0 * a + SQRT_2 * b + c.sqrt() + d), 0.02 * (1.0 / a + SQRT_2 / b - SQRT_2 / c + 1.0 / d)]
}

/// Mass and stopping time; then the gap between the radii, pressure, temperature and torque.
fn disc_brake(x: &[f64]) -> Vec<f64> {
    let [inner, outer, force, surfaces] = std::array::from_fn(|i| x[i]);
    let (squares, cubes) = (sq(outer) - sq(inner), outer.powi(3) - inner.powi(3));
    let torque = force * surfaces * cubes / squares;
    vec![
        4.9e-5 * squares * (surfaces - 1.0),
        9.82e6 / torque,
        20.0 - (outer - inner),
        force / (PI * squares) - 0.4,
        2.22e-3 * force * cubes / sq(squares) - 1.0,
        900.0 - 2.66e-2 * torque,
    ]
}

fn srinivas(x: &[f64]) -> Vec<f64> {
    let (a, b) = (x[0], x[1]);
    vec![2.0 + sq(a - 2.0) + sq(b - 1.0), 9.0 * a - sq(b - 1.0), sq(a) + sq(b) - 225.0, a - 3.0 * b + 10.0]
}

fn viennet(x: &[f64]) -> Vec<f64> {
    let (a, b, r) = (x[0], x[1], sq(x[0]) + sq(x[1]));
    vec![
        0.5 * r + r.sin(),
        sq(3.0 * a - 2.0 * b + 4.0) / 8.0 + sq(a - b + 1.0) / 27.0 + 15.0,
        1.0 / (r + 1.0) - 1.1 * (-r).exp(),
    ]
}

/// The yield and the hourly output of a product that decays as it forms, both negated.
fn reactor(x: &[f64]) -> Vec<f64> {
    let [kelvin, time, concentration, catalyst] = std::array::from_fn(|i| x[i]);
    let warmth = 1.0 / 350.0 - 1.0 / kelvin;
    let forming = 0.3 * catalyst * concentration * (6000.0 * warmth).exp();
    let decaying = 0.01 * (1.0 + sq(catalyst)) * sq(concentration) * (9000.0 * warmth).exp();
    let share = forming * ((-decaying * time).exp() - (-forming * time).exp()) / (forming - decaying);
    vec![-share, -share * concentration / (time + 5.0)]
}

fn valley_and_bowl(x: &[f64]) -> Vec<f64> {
    vec![sum_pairs(x, |a, b| 10.0 * sq(b - sq(a)) + sq(1.0 - a)), sum(x, |i, v| sq(v + 0.5 - 0.3 * i))]
}
