//! The half of the wide suite that is only reported. Never choose a default by these problems.

use std::f64::consts::PI;

use super::Axis::{Choice, Float, Int, Log};
use super::{Noise, Problem, scatter, sq, sum, sum_pairs};

const CELL: [f64; 4] = [4.0, 150.0, 2e-5, 60.0];
const SPILL: [f64; 4] = [8.5, 0.045, 2.2, 30.1];

pub(super) fn problems() -> Vec<Problem> {
    let wide = Float(-3.0, 7.0);
    let cell = [Log(1.0, 300.0), Log(1.0, 1e3), Log(1e-6, 1e-2), Log(1.0, 300.0)];
    let spill = [Float(7.0, 13.0), Float(0.02, 0.12), Float(0.01, 3.0), Float(30.01, 30.295)];
    let training = [Choice(3), Choice(4), Log(1e-5, 1.0), Log(1e-6, 0.1), Int(1.0, 10.0), Float(0.0, 0.8)];
    let michalewicz_minimizer = [2.202906, PI / 2.0, 1.284992, 1.923058];
    let dixon_price_minimizer: Vec<f64> = (0..10).map(|i| 2f64.powf(0.5f64.powi(i) - 1.0)).collect();
    vec![
        Problem::new("two-sines-1", 30, two_sines, &[Float(2.7, 10.0)], &[5.145735]),
        Problem::new("rotated-discus-4", 50, discus, &[wide; 4], &[0.0; 4]).rotated(),
        Problem::new("rotated-sector-5", 60, attractive_sector, &[wide; 5], &[0.0; 5]).rotated(),
        Problem::new(
            "camel-2",
            40,
            six_hump_camel,
            &[Float(-1.8, 4.0), Float(-2.0, 3.0)],
            &[0.089842, -0.712656],
        ),
        Problem::new("rotated-powers-6", 70, different_powers, &[wide; 6], &[0.0; 6]).rotated(),
        Problem::new("rotated-crater-3", 50, crater, &[wide; 3], &[0.0; 3]).rotated(),
        Problem::new("michalewicz-4", 80, michalewicz, &[Float(0.8, PI); 4], &michalewicz_minimizer),
        Problem::new("rotated-schaffer-3", 60, schaffer, &[wide; 3], &[0.0; 3]).rotated(),
        Problem::new("griewank-2", 50, griewank, &[Float(-15.0, 40.0); 2], &[0.0; 2]),
        Problem::new("impedance-fit-4", 60, impedance_fit, &cell, &CELL),
        Problem::new("spill-fit-4", 50, spill_fit, &spill, &SPILL),
        Problem::new("noisy-twin-peaks-4", 60, twin_peaks, &[wide; 4], &[0.0; 4])
            .noisy(Noise::Constant(0.04)),
        Problem::new("noisy-partial-sums-5", 60, partial_sums, &[wide; 5], &[0.0; 5])
            .noisy(Noise::Proportional(0.15)),
        Problem::new("outliers-funnel-3", 40, funnel, &[wide; 3], &[0.0; 3])
            .rotated()
            .noisy(Noise::Outliers { sd: 0.05, gross_sd: 5.0 }),
        Problem::new("integer-colville-4", 60, colville, &[Int(-12.0, 40.0); 4], &[4.0; 4]),
        Problem::new("mixed-training-6", 60, validation_loss, &training, &[0.0, 0.0, 3e-4, 2e-3, 7.0, 0.15]),
        Problem::new(
            "category-screen-4",
            50,
            category_screen,
            &[Choice(8), Choice(6), Choice(5), Choice(4)],
            &[0.0; 4],
        ),
        Problem::new("dixon-price-10", 80, dixon_price, &[Float(-2.0, 6.0); 10], &dixon_price_minimizer),
        Problem::new("sparse-5-in-50", 80, sparse, &[wide; 50], &[0.0; 50]),
    ]
}

fn two_sines(x: &[f64]) -> f64 {
    x[0].sin() + (10.0 * x[0] / 3.0).sin()
}

fn discus(x: &[f64]) -> f64 {
    1e3 * sq(x[0]) + sum(&x[1..], |_, v| sq(v))
}

/// Thirty times steeper on one side of each axis.
fn attractive_sector(x: &[f64]) -> f64 {
    sum(x, |_, v| if v > 0.0 { 30.0 * sq(v) } else { sq(v) }).powf(0.9)
}

fn six_hump_camel(x: &[f64]) -> f64 {
    let (a, b) = (sq(x[0]), sq(x[1]));
    (4.0 - 2.1 * a + sq(a) / 3.0) * a + x[0] * x[1] + 4.0 * (b - 1.0) * b
}

fn different_powers(x: &[f64]) -> f64 {
    sum(x, |i, v| v.abs().powf(2.0 + 4.0 * i / (x.len() - 1) as f64))
}

/// A bowl sunk into a plain that is exactly flat.
fn crater(x: &[f64]) -> f64 {
    sum(x, |i, v| (1.0 + 0.5 * i) * sq(v)).min(16.0)
}

fn michalewicz(x: &[f64]) -> f64 {
    sum(x, |i, v| -v.sin() * ((i + 1.0) * sq(v) / PI).sin().powi(20))
}

fn schaffer(x: &[f64]) -> f64 {
    sq(sum_pairs(x, |a, b| a.hypot(b).sqrt() * (1.0 + sq((50.0 * a.hypot(b).powf(0.2)).sin()))))
}

fn griewank(x: &[f64]) -> f64 {
    1.0 + sum(x, |_, v| sq(v)) / 400.0 - x[0].cos() * (x[1] / 2f64.sqrt()).cos()
}

/// The relative misfit of a Randles circuit (two resistances, a capacitance, diffusion) to a spectrum.
fn impedance_fit(x: &[f64]) -> f64 {
    let impedance = |cell: &[f64], frequency: f64| {
        let diffusion = cell[3] / frequency.sqrt();
        let branch = sq(cell[1] + diffusion) + sq(diffusion);
        let (conductance, susceptance) =
            ((cell[1] + diffusion) / branch, diffusion / branch + frequency * cell[2]);
        let admittance = sq(conductance) + sq(susceptance);
        (cell[0] + conductance / admittance, susceptance / admittance)
    };
    sum(&[0.1, 1.0, 10.0, 1e2, 1e3, 1e4, 1e5], |_, frequency| {
        let (model, data) = (impedance(x, frequency), impedance(&CELL, frequency));
        (sq(model.0 - data.0) + sq(model.1 - data.1)) / (sq(data.0) + sq(data.1))
    })
}

/// The misfit of two spills into a channel (mass, diffusivity, place and time of the second) to twelve samples.
fn spill_fit(x: &[f64]) -> f64 {
    let concentration = |spill: &[f64], place: f64, time: f64| {
        let plume = |distance: f64, age: f64| {
            let spread = 4.0 * spill[1] * age;
            if age > 0.0 { spill[0] * (-sq(distance) / spread).exp() / (PI * spread).sqrt() } else { 0.0 }
        };
        plume(place, time) + plume(place - spill[2], time - spill[3])
    };
    sum(&[0.0, 1.0, 2.5], |_, place| {
        sum(&[15.0, 30.0, 45.0, 60.0], |_, time| {
            sq(concentration(x, place, time) - concentration(&SPILL, place, time))
        })
    })
}

/// A tall peak and a broader, lower one.
fn twin_peaks(x: &[f64]) -> f64 {
    let peak = |centre: f64, width: f64| (-sum(x, |_, v| sq(v - centre)) / width).exp();
    -peak(0.0, 16.0).max(0.6 * peak(4.0, 25.0))
}

fn partial_sums(x: &[f64]) -> f64 {
    3.0 + sum(x, |i, _| sq(x[..=i as usize].iter().sum()))
}

fn funnel(x: &[f64]) -> f64 {
    sum(x, |i, v| (1.0 + i) * sq(v)).ln_1p()
}

/// On a grid of quarters.
fn colville(x: &[f64]) -> f64 {
    let [a, b, c, d] = [0, 1, 2, 3].map(|i| x[i] / 4.0);
    let valleys = 100.0 * sq(sq(a) - b) + sq(a - 1.0) + 90.0 * sq(sq(c) - d) + sq(c - 1.0);
    valleys + 10.1 * (sq(b - 1.0) + sq(d - 1.0)) + 19.8 * (b - 1.0) * (d - 1.0)
}

/// A network's loss by optimizer, activation, learning rate, weight decay, depth and dropout. High rates diverge.
fn validation_loss(x: &[f64]) -> f64 {
    let rate = (x[2] / 3e-4).log10() - 0.8 * x[0] + 0.08 * (x[4] - 7.0);
    let choices = [0.0, 0.03, 0.08][x[0] as usize] + [0.0, 0.02, 0.06, 0.2][x[1] as usize];
    let regularization = 0.01 * sq((x[3] / 2e-3).log10() + 3.0 * (x[5] - 0.15)) + 0.5 * sq(x[5] - 0.15);
    let divergence = if rate > 1.8 { 2.0 } else { 0.0 };
    0.1 + choices + 0.09 * sq(rate) + 0.1 * sq((x[4] / 7.0).ln()) + regularization + divergence
}

/// Minus a yield to which every reagent, and two pairs of them, contribute a factor.
fn category_screen(x: &[f64]) -> f64 {
    let pair = |a: f64, b: f64| (a + b).min(1.0) * 0.5 * scatter(a + 20.0, b);
    let penalty = sum(x, |i, v| v.min(1.0) * (0.05 + 1.5 * sq(scatter(i + 13.0, v))));
    -100.0 * (-penalty - pair(x[0], x[1]) - pair(x[2], x[3])).exp()
}

fn dixon_price(x: &[f64]) -> f64 {
    sq(x[0] - 1.0) + sum(&x[1..], |i, v| (i + 2.0) * sq(2.0 * sq(v) - x[i as usize]))
}

fn sparse(x: &[f64]) -> f64 {
    sum(&[x[4], x[13] - 0.4 * x[4], x[22], x[37] + 0.4 * x[22], x[45]], |i, v| {
        (1.0 + sq(v)).sqrt() * (5.0 - 0.7 * i)
    })
}
