//! One objective, followed by outcomes that must not exceed zero.

use std::f64::consts::{PI, SQRT_2, TAU};

use super::Axis::Float;
use super::classic::{HARTMANN_6_MINIMIZER, UNIT, hartmann_6};
use super::{Problem, sq, sum};

pub(super) fn problems() -> Vec<Problem> {
    let spring_box = [Float(0.05, 0.15), Float(0.25, 1.3), Float(2.0, 15.0)];
    let vessel_box = [Float(0.1, 3.0), Float(0.1, 3.0), Float(10.0, 100.0), Float(10.0, 200.0)];
    let g09_minimizer = [2.33049935, 1.95137237, -0.4775414, 4.36572625, -0.62448696, 1.03813099, 1.59422668];
    vec![
        Problem::limited("gramacy-2", 40, gramacy, &[UNIT; 2], &[0.19512269, 0.40466537]),
        Problem::limited("gardner-2", 40, gardner, &[Float(0.0, 6.0); 2], &[1.5 * PI, 0.95f64.asin()]),
        Problem::limited("g24-2", 40, g24, &[Float(0.0, 3.0), Float(0.0, 4.0)], &[2.3295202, 3.17849307]),
        Problem::limited("truss-2", 40, three_bar_truss, &[Float(0.1, 1.0); 2], &[0.78867513, 0.40824829]),
        Problem::limited("spring-3", 50, spring, &spring_box, &[0.051689061, 0.356717736, 11.28896595]),
        Problem::limited(
            "vessel-4",
            50,
            pressure_vessel,
            &vessel_box,
            &[0.778168641, 0.384649163, 40.31961872, 200.0],
        ),
        Problem::limited("hartmann-6-in-ball", 50, hartmann_in_ball, &[UNIT; 6], &HARTMANN_6_MINIMIZER),
        Problem::limited("g09-7", 50, g09, &[Float(-3.0, 5.0); 7], &g09_minimizer),
    ]
}

fn gramacy(x: &[f64]) -> Vec<f64> {
    let wave = 1.5 - x[0] - 2.0 * x[1] - 0.5 * (TAU * (sq(x[0]) - 2.0 * x[1])).sin();
    vec![x[0] + x[1], wave, sq(x[0]) + sq(x[1]) - 1.5]
}

/// Only two small islands are feasible.
fn gardner(x: &[f64]) -> Vec<f64> {
    vec![x[0].sin() + x[1], x[0].sin() * x[1].sin() + 0.95]
}

fn g24(x: &[f64]) -> Vec<f64> {
    let (a, b) = (x[0], x[1]);
    vec![-a - b, b - 2.0 - 2.0 * sq(a * (a - 2.0)), b - 4.0 * sq((a - 1.0) * (a - 3.0))]
}

/// Volume, and the stress in each bar.
fn three_bar_truss(x: &[f64]) -> Vec<f64> {
    let (outer, middle) = (x[0], x[1]);
    let stiffness = SQRT_2 * sq(outer) + 2.0 * outer * middle;
    vec![
        100.0 * (2.0 * SQRT_2 * outer + middle),
        2.0 * (SQRT_2 * outer + middle) / stiffness - 2.0,
        2.0 * middle / stiffness - 2.0,
        2.0 / (outer + SQRT_2 * middle) - 2.0,
    ]
}

/// Weight, deflection, shear stress and surge frequency.
fn spring(x: &[f64]) -> Vec<f64> {
    let (wire, coil, turns) = (x[0], x[1], x[2]);
    vec![
        (turns + 2.0) * coil * sq(wire),
        1.0 - coil.powi(3) * turns / (71785.0 * wire.powi(4)),
        coil * (4.0 * coil - wire) / (12566.0 * wire.powi(3) * (coil - wire)) + 1.0 / (5108.0 * sq(wire))
            - 1.0,
        1.0 - 140.45 * wire / (sq(coil) * turns),
    ]
}

/// Cost, the thickness of shell and head, and the volume held.
fn pressure_vessel(x: &[f64]) -> Vec<f64> {
    let (shell, head, radius, length) = (x[0], x[1], x[2], x[3]);
    vec![
        0.6224 * shell * radius * length
            + 1.7781 * head * sq(radius)
            + sq(shell) * (3.1661 * length + 19.84 * radius),
        0.0193 * radius - shell,
        0.00954 * radius - head,
        1.0 - PI * sq(radius) * (length + 4.0 * radius / 3.0) / 1_296_000.0,
    ]
}

fn hartmann_in_ball(x: &[f64]) -> Vec<f64> {
    vec![hartmann_6(x), sum(x, |_, v| sq(v)).sqrt() - 1.0]
}

fn g09(x: &[f64]) -> Vec<f64> {
    let [a, b, c, d, e, f, g] = std::array::from_fn(|i| x[i]);
    let separable = sq(a - 10.0) + 5.0 * sq(b - 12.0) + c.powi(4) + 3.0 * sq(d - 11.0) + 10.0 * e.powi(6);
    vec![
        separable + 7.0 * sq(f) + g.powi(4) - 4.0 * f * g - 10.0 * f - 8.0 * g,
        2.0 * sq(a) + 3.0 * b.powi(4) + c + 4.0 * sq(d) + 5.0 * e - 127.0,
        7.0 * a + 3.0 * b + 10.0 * sq(c) + d - e - 282.0,
        23.0 * a + sq(b) + 6.0 * sq(f) - 8.0 * g - 196.0,
        4.0 * sq(a) + sq(b) - 3.0 * a * b + 2.0 * sq(c) + 5.0 * f - 11.0 * g,
    ]
}
