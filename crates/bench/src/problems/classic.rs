//! The textbook functions by which optimizers are usually compared.

use std::f64::consts::{PI, TAU};

use super::Axis::{self, Float};
use super::{Noise, Problem, sq, sum, sum_pairs};

pub(super) const UNIT: Axis = Float(0.0, 1.0);
pub(crate) const HARTMANN_6_MINIMIZER: [f64; 6] = [0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573];

pub(super) fn problems() -> Vec<Problem> {
    let branin = Problem::new("branin-2", 40, branin, &[Float(-5.0, 10.0), Float(0.0, 15.0)], &[PI, 2.275]);
    let hartmann = Problem::new("hartmann-6", 80, hartmann_6, &[UNIT; 6], &HARTMANN_6_MINIMIZER);
    let padded_minimizer = [&HARTMANN_6_MINIMIZER[..], &[0.5; 14]].concat();
    vec![
        Problem::new("ripple-2", 40, ripple, &[Float(-1.0, 1.0); 2], &[-0.63671226, -0.04404747]),
        branin.clone(),
        Problem::new("goldstein-price-2", 40, goldstein_price, &[Float(-2.0, 2.0); 2], &[0.0, -1.0]),
        Problem::new("hartmann-3", 40, hartmann_3, &[UNIT; 3], &[0.114589, 0.555649, 0.852547]),
        Problem::new("rosenbrock-4", 80, rosenbrock, &[Float(-5.0, 10.0); 4], &[1.0; 4]),
        Problem::new("styblinski-tang-4", 80, styblinski_tang, &[Float(-5.0, 5.0); 4], &[-2.903534; 4]),
        Problem::new("levy-5", 80, levy, &[Float(-5.0, 15.0); 5], &[1.0; 5]),
        hartmann.clone(),
        Problem::new("ackley-8", 80, ackley, &[Float(-10.0, 25.0); 8], &[0.0; 8]),
        Problem::new("hartmann-6-in-20", 80, hartmann_6, &[UNIT; 20], &padded_minimizer),
        Problem { name: "noisy-branin-2", ..branin }.noisy(Noise::Constant(2.0)),
        Problem { name: "noisy-hartmann-6", ..hartmann }.noisy(Noise::Constant(0.1)),
    ]
}

/// The example of Vazquez, whose minimum on [-1, 1]² is about -5.845.
pub fn ripple(x: &[f64]) -> f64 {
    (1.8 * (x[0] + x[1])).exp() + 5.0 * x[0] + 6.0 * sq(x[1]) + 3.0 * (4.0 * PI * x[0]).sin()
}

pub(super) fn branin(x: &[f64]) -> f64 {
    sq(x[1] - 5.1 * sq(x[0] / TAU) + 5.0 * x[0] / PI - 6.0) + (10.0 - 1.25 / PI) * x[0].cos() + 10.0
}

fn goldstein_price(x: &[f64]) -> f64 {
    let (total, contrast) = (x[0] + x[1], 2.0 * x[0] - 3.0 * x[1]);
    (1.0 + sq(total + 1.0) * (19.0 - 14.0 * total + 3.0 * sq(total)))
        * (30.0 + sq(contrast) * (18.0 - 16.0 * contrast + 3.0 * sq(contrast)))
}

/// The depths of the Hartmann functions' four wells.
pub(crate) const DEPTHS: [f64; 4] = [1.0, 1.2, 3.0, 3.2];

fn hartmann_3(x: &[f64]) -> f64 {
    wells_3(x, DEPTHS)
}

pub(super) fn hartmann_6(x: &[f64]) -> f64 {
    wells_6(x, DEPTHS)
}

pub(crate) fn wells_3(x: &[f64], depths: [f64; 4]) -> f64 {
    let wells = [
        ([3.0, 10.0, 30.0], [0.3689, 0.1170, 0.2673]),
        ([0.1, 10.0, 35.0], [0.4699, 0.4387, 0.7470]),
        ([3.0, 10.0, 30.0], [0.1091, 0.8732, 0.5547]),
        ([0.1, 10.0, 35.0], [0.0381, 0.5743, 0.8828]),
    ];
    hartmann(x, wells, depths)
}

pub(crate) fn wells_6(x: &[f64], depths: [f64; 4]) -> f64 {
    let wells = [
        ([10.0, 3.0, 17.0, 3.5, 1.7, 8.0], [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886]),
        ([0.05, 10.0, 17.0, 0.1, 8.0, 14.0], [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991]),
        ([3.0, 3.5, 1.7, 10.0, 17.0, 8.0], [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650]),
        ([17.0, 8.0, 0.05, 10.0, 0.1, 14.0], [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381]),
    ];
    hartmann(x, wells, depths)
}

/// Four Gaussian wells, each given by its steepness and its centre.
fn hartmann<const D: usize>(x: &[f64], wells: [([f64; D], [f64; D]); 4], depths: [f64; 4]) -> f64 {
    let distances =
        wells.map(|(steepness, centre)| (0..D).map(|i| steepness[i] * sq(x[i] - centre[i])).sum());
    depths.iter().zip(distances).map(|(depth, distance): (_, f64)| -depth * (-distance).exp()).sum()
}

fn rosenbrock(x: &[f64]) -> f64 {
    sum_pairs(x, |a, b| 100.0 * sq(b - sq(a)) + sq(1.0 - a))
}

fn styblinski_tang(x: &[f64]) -> f64 {
    sum(x, |_, v| v.powi(4) - 16.0 * sq(v) + 5.0 * v) / 2.0
}

pub fn levy(x: &[f64]) -> f64 {
    let w: Vec<f64> = x.iter().map(|v| (v + 3.0) / 4.0).collect();
    let last = w[w.len() - 1];
    sq((PI * w[0]).sin())
        + sum_pairs(&w, |w, _| sq(w - 1.0) * (1.0 + 10.0 * sq((PI * w + 1.0).sin())))
        + sq(last - 1.0) * (1.0 + sq((TAU * last).sin()))
}

fn ackley(x: &[f64]) -> f64 {
    let count = x.len() as f64;
    -20.0 * (-0.2 * (sum(x, |_, v| sq(v)) / count).sqrt()).exp()
        - (sum(x, |_, v| (TAU * v).cos()) / count).exp()
}
