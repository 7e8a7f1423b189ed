//! Several objectives, followed by any outcomes that must not exceed zero.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

use super::Axis::Float;
use super::classic::{UNIT, branin};
use super::{Problem, sq, sum};

/// The usual DTLZ2 has its front at the centre of the box, where many optimizers begin.
const DTLZ2_OPTIMUM: f64 = 0.3;

pub(super) fn problems() -> Vec<Problem> {
    let (to_five, to_ten) = (Float(1.0, 5.0), Float(0.0, 10.0));
    let osy_box = [to_ten, to_ten, to_five, Float(0.0, 6.0), to_five, to_ten];
    let beam_box = [Float(0.125, 5.0), Float(0.1, 10.0), Float(0.1, 10.0), Float(0.125, 5.0)];
    let vehicle_reference = [1864.72022, 11.81993945, 0.2903999384];
    vec![
        Problem::front("branin-currin-2", branin_currin, &[UNIT; 2], &[18.0, 6.0], 59.41),
        Problem::front("zdt1-5", zdt1, &[UNIT; 5], &[1.1, 2.5], 2.75 - 1.0 / 3.0),
        Problem::front("zdt3-4", zdt3, &[UNIT; 4], &[1.1, 2.5], 2.872),
        Problem::front("dtlz2-6", |x| dtlz2(x, 2), &[UNIT; 6], &[1.1; 2], 1.21 - PI / 4.0),
        Problem::front("dtlz2-three-goals-4", |x| dtlz2(x, 3), &[UNIT; 4], &[1.1; 3], 1.331 - PI / 6.0),
        Problem::front("vehicle-safety-5", vehicle_safety, &[Float(1.0, 3.0); 5], &vehicle_reference, 246.9),
        Problem::front("bnh-2", bnh, &[Float(0.0, 5.0), Float(0.0, 3.0)], &[140.0, 55.0], 5986.0),
        Problem::front("osy-6", osy, &osy_box, &[0.0, 100.0], 22_290.0),
        Problem::front("welded-beam-4", welded_beam, &beam_box, &[40.0, 0.015], 0.5125),
    ]
}

fn branin_currin(x: &[f64]) -> Vec<f64> {
    let (a, b) = (x[0], x[1]);
    let ratio =
        (((2300.0 * a + 1900.0) * a + 2092.0) * a + 60.0) / (((100.0 * a + 500.0) * a + 4.0) * a + 20.0);
    vec![branin(&[15.0 * a - 5.0, 15.0 * b]), (1.0 - (-0.5 / b).exp()) * ratio]
}

/// What the ZDT problems share: one on the front, and more away from it.
pub(super) fn zdt_distance(x: &[f64]) -> f64 {
    1.0 + 9.0 * sum(&x[1..], |_, v| v) / (x.len() - 1) as f64
}

fn zdt1(x: &[f64]) -> Vec<f64> {
    let distance = zdt_distance(x);
    vec![x[0], distance - (x[0] * distance).sqrt()]
}

/// Its front comes in five pieces.
fn zdt3(x: &[f64]) -> Vec<f64> {
    vec![x[0], zdt1(x)[1] - x[0] * (10.0 * PI * x[0]).sin()]
}

fn dtlz2(x: &[f64], objectives: usize) -> Vec<f64> {
    let (angles, rest) = x.split_at(objectives - 1);
    let mut radius = 1.0 + sum(rest, |_, v| sq(v - DTLZ2_OPTIMUM));
    let mut outcomes = Vec::new();
    for angle in angles {
        outcomes.push(radius * (FRAC_PI_2 * angle).sin());
        radius *= (FRAC_PI_2 * angle).cos();
    }
    outcomes.push(radius);
    outcomes
}

/// A car's mass, and the acceleration and intrusion in a crash, by the thickness of five members.
fn vehicle_safety(x: &[f64]) -> Vec<f64> {
    let [a, b, c, d, e] = std::array::from_fn(|i| x[i]);
    let mass = 1640.2823 + 2.3573285 * a + 2.3220035 * b + 4.5688768 * c + 7.7213633 * d + 4.4559504 * e;
    let acceleration = 6.5856
        + a * (1.15 - 0.3695 * d + 0.0861 * e - 0.1106 * a)
        + b * (-1.0427 + 0.3628 * d)
        + c * (0.9738 - 0.3437 * c)
        + d * (0.8364 + 0.1764 * d);
    let intrusion = -0.0551
        + a * (0.0181 - 0.0073 * b)
        + b * (0.1024 + 0.024 * c - 0.0118 * d - 0.0241 * b)
        + c * (0.0421 - 0.0204 * d - 0.008 * e)
        + 0.0109 * sq(d);
    vec![mass, acceleration, intrusion]
}

fn bnh(x: &[f64]) -> Vec<f64> {
    let (a, b) = (x[0], x[1]);
    vec![
        4.0 * (sq(a) + sq(b)),
        sq(a - 5.0) + sq(b - 5.0),
        sq(a - 5.0) + sq(b) - 25.0,
        7.7 - sq(a - 8.0) - sq(b + 3.0),
    ]
}

fn osy(x: &[f64]) -> Vec<f64> {
    let [a, b, c, d, e, f] = std::array::from_fn(|i| x[i]);
    vec![
        -(25.0 * sq(a - 2.0) + sq(b - 2.0) + sq(c - 1.0) + sq(d - 4.0) + sq(e - 1.0)),
        sum(x, |_, v| sq(v)),
        2.0 - a - b,
        a + b - 6.0,
        b - a - 2.0,
        a - 3.0 * b - 2.0,
        sq(c - 3.0) + d - 4.0,
        4.0 - sq(e - 3.0) - f,
    ]
}

/// Cost and deflection; then shear stress, bending stress, a weld thicker than the beam, and buckling.
fn welded_beam(x: &[f64]) -> Vec<f64> {
    const LOAD: f64 = 6000.0;
    const SPAN: f64 = 14.0;
    let [weld, length, height, width] = std::array::from_fn(|i| x[i]);
    let radius = length.hypot(weld + height) / 2.0;
    let inertia = SQRT_2 * weld * length * (sq(length) / 12.0 + sq(weld + height) / 4.0);
    let (direct, twisting) =
        (LOAD / (SQRT_2 * weld * length), LOAD * (SPAN + length / 2.0) * radius / inertia);
    let shear = (sq(direct) + sq(twisting) + direct * twisting * length / radius).sqrt();
    vec![
        1.10471 * sq(weld) * length + 0.04811 * height * width * (SPAN + length),
        2.1952 / (width * height.powi(3)),
        shear / 13_600.0 - 1.0,
        6.0 * LOAD * SPAN / (width * sq(height)) / 30_000.0 - 1.0,
        (weld - width) / 4.875,
        1.0 - 64_746.022 * (1.0 - 0.028_234_6 * height) * height * width.powi(3) / LOAD,
    ]
}
