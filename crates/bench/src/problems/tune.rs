//! The half of the wide suite on which defaults are chosen. Row by row, it has the families of `held_out`.

use std::f64::consts::{PI, TAU};

use super::Axis::{Choice, Float, Int, Log};
use super::{Noise, Problem, scatter, sq, sum, sum_pairs};

const RATES: [f64; 3] = [0.9, 0.12, 0.02];
const JOINTS: [f64; 6] = [0.5, -0.7, 0.9, 0.8, 0.45, 0.7];

pub(super) fn problems() -> Vec<Problem> {
    let wide = Float(-3.0, 7.0);
    let arm = [[Float(-1.5, 1.5); 3], [Float(0.2, 1.0); 3]].concat();
    let reaction = [Choice(5), Choice(4), Float(20.0, 140.0), Log(0.1, 10.0), Float(1.0, 3.0)];
    vec![
        Problem::new("gramacy-lee-1", 30, gramacy_lee, &[Float(0.5, 2.5)], &[0.548563444]),
        Problem::new("rotated-ellipsoid-5", 60, ellipsoid, &[wide; 5], &[0.0; 5]).rotated(),
        Problem::new("rotated-sharp-ridge-4", 60, sharp_ridge, &[wide; 4], &[0.0; 4]).rotated(),
        Problem::new("beale-2", 40, beale, &[Float(-4.5, 4.5); 2], &[3.0, 0.5]),
        Problem::new("zakharov-6", 70, zakharov, &[Float(-4.0, 10.0); 6], &[0.0; 6]),
        Problem::new("rotated-terraces-4", 50, terraces, &[wide; 4], &[0.0; 4]).rotated(),
        Problem::new(
            "shekel-4",
            80,
            shekel,
            &[Float(2.0, 9.0); 4],
            &[4.000037, 4.000133, 4.000037, 4.000133],
        ),
        Problem::new("rotated-rastrigin-3", 60, rastrigin, &[wide; 3], &[0.0; 3]).rotated(),
        Problem::new("schwefel-2", 50, schwefel, &[Float(-500.0, 500.0); 2], &[420.968746; 2]),
        Problem::new("kinetics-fit-3", 50, kinetics_fit, &[Log(1e-3, 10.0); 3], &RATES),
        Problem::new("robot-arm-6", 70, robot_arm, &arm, &JOINTS),
        Problem::new("noisy-dome-5", 60, dome, &[wide; 5], &[0.0; 5]).rotated().noisy(Noise::Constant(0.05)),
        Problem::new("noisy-trid-4", 50, trid, &[Float(-16.0, 16.0); 4], &[4.0, 6.0, 6.0, 4.0])
            .noisy(Noise::Proportional(0.15)),
        Problem::new("outliers-himmelblau-2", 40, himmelblau, &[Float(-5.0, 5.0); 2], &[3.0, 2.0])
            .noisy(Noise::Outliers { sd: 1.0, gross_sd: 200.0 }),
        Problem::new("gear-train-4", 50, gear_train, &[Int(12.0, 60.0); 4], &[16.0, 19.0, 43.0, 49.0]),
        Problem::new("mixed-reaction-5", 50, reaction_loss, &reaction, &[0.0, 0.0, 55.0, 2.5, 1.5]),
        Problem::new("category-chain-6", 60, category_chain, &[Choice(4); 6], &[0.0; 6]),
        Problem::new("powell-12", 80, powell, &[Float(-2.0, 5.0); 12], &[0.0; 12]),
        Problem::new("sparse-4-in-30", 80, sparse, &[wide; 30], &[0.0; 30]),
    ]
}

fn gramacy_lee(x: &[f64]) -> f64 {
    (10.0 * PI * x[0]).sin() / (2.0 * x[0]) + (x[0] - 1.0).powi(4)
}

/// Its curvatures span a factor of a thousand.
fn ellipsoid(x: &[f64]) -> f64 {
    sum(x, |i, v| 1e3_f64.powf(i / (x.len() - 1) as f64) * sq(v))
}

fn sharp_ridge(x: &[f64]) -> f64 {
    sq(x[0]) + 20.0 * sum(&x[1..], |_, v| sq(v)).sqrt()
}

fn beale(x: &[f64]) -> f64 {
    sum(&[1.5, 2.25, 2.625], |i, constant| sq(constant - x[0] + x[0] * x[1].powi(i as i32 + 1)))
}

fn zakharov(x: &[f64]) -> f64 {
    let weighted = sum(x, |i, v| (i + 1.0) * v / 2.0);
    sum(x, |_, v| sq(v)) + sq(weighted) + weighted.powi(4)
}

/// A bowl cut into flat steps.
fn terraces(x: &[f64]) -> f64 {
    sum(x, |i, v| (1.0 + 2.0 * i) * sq(v.round()))
}

/// Five narrow wells in a plain.
fn shekel(x: &[f64]) -> f64 {
    let wells =
        [([4.0; 4], 0.1), ([1.0; 4], 0.2), ([8.0; 4], 0.2), ([6.0; 4], 0.4), ([3.0, 7.0, 3.0, 7.0], 0.4)];
    wells.iter().map(|(centre, width)| -1.0 / (width + sum(x, |i, v| sq(v - centre[i as usize])))).sum()
}

fn rastrigin(x: &[f64]) -> f64 {
    sum(x, |_, v| sq(v) + 10.0 * (1.0 - (TAU * v).cos()))
}

fn schwefel(x: &[f64]) -> f64 {
    sum(x, |_, v| -v * v.abs().sqrt().sin())
}

/// The misfit of three rate constants (A to B, B to C, A to waste) to the concentrations of A and B over time.
fn kinetics_fit(x: &[f64]) -> f64 {
    let concentrations = |k: &[f64], time: f64| {
        let (a, gap) = ((-(k[0] + k[2]) * time).exp(), k[0] + k[2] - k[1]);
        let b = if gap.abs() < 1e-9 { k[0] * time * a } else { k[0] * ((-k[1] * time).exp() - a) / gap };
        (a, b)
    };
    sum(&[0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0], |_, time| {
        let (model, data) = (concentrations(x, time), concentrations(&RATES, time));
        sq(model.0 - data.0) + sq(model.1 - data.1)
    })
}

/// How far a planar arm of three angles and three lengths misses a position and a heading.
fn robot_arm(x: &[f64]) -> f64 {
    let pose = |joints: &[f64]| {
        (0..3).fold([0.0; 3], |[east, north, heading]: [f64; 3], i| {
            let heading = heading + joints[i];
            [east + joints[3 + i] * heading.cos(), north + joints[3 + i] * heading.sin(), heading]
        })
    };
    let target = pose(&JOINTS);
    sum(&pose(x), |i, v| sq(v - target[i as usize])).sqrt()
}

/// A yield that fades to nothing away from its peak.
fn dome(x: &[f64]) -> f64 {
    -(-sum(x, |i, v| sq(v) / (8.0 + 10.0 * i))).exp()
}

/// Raised so that the minimum in four dimensions is 4.
fn trid(x: &[f64]) -> f64 {
    sum(x, |_, v| sq(v - 1.0)) - sum_pairs(x, |a, b| a * b) + 20.0
}

fn himmelblau(x: &[f64]) -> f64 {
    sq(sq(x[0]) + x[1] - 11.0) + sq(x[0] + sq(x[1]) - 7.0)
}

/// The error in the ratio of a train of four gears.
fn gear_train(x: &[f64]) -> f64 {
    (1.0 / 6.931 - x[0] * x[1] / (x[2] * x[3])).abs()
}

/// Minus a yield. Ligand and solvent set its ceiling and move the best temperature and loading.
fn reaction_loss(x: &[f64]) -> f64 {
    let (ligand, solvent) = (x[0], x[1]);
    let ceiling = [0.95, 0.8, 0.7, 0.45, 0.2][ligand as usize] * [1.0, 0.85, 0.75, 0.4][solvent as usize];
    let heat = (x[2] - 55.0 - 12.0 * ligand - 5.0 * solvent) / 35.0;
    let loading = ((x[3] / 2.5).ln() + 0.4 * solvent + 0.5 * heat) / 2.0;
    -100.0 * ceiling * (-sq(heat) - sq(loading) - 0.4 * sq(x[4] - 1.5)).exp()
}

/// Each category has a cost of its own and one that depends on its neighbour.
fn category_chain(x: &[f64]) -> f64 {
    sum(x, |i, v| v.min(1.0) * (0.1 + scatter(i, v)))
        + sum_pairs(x, |a, b| (a + b).min(1.0) * 0.6 * scatter(a + 9.0, b))
}

fn powell(x: &[f64]) -> f64 {
    let block = |x: &[f64]| {
        sq(x[0] + 10.0 * x[1])
            + 5.0 * sq(x[2] - x[3])
            + (x[1] - 2.0 * x[2]).powi(4)
            + 10.0 * (x[0] - x[3]).powi(4)
    };
    x.chunks(4).map(block).sum()
}

fn sparse(x: &[f64]) -> f64 {
    sum(&[x[3] + 0.5 * x[11], x[11], x[17] - 0.5 * x[26], x[26]], |_, v| {
        sq(v) + 3.0 * (1.0 - (2.0 * v).cos())
    })
}
