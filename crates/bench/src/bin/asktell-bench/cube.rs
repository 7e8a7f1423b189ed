//! Geometry for benchmarks that alter a problem whose parameters all span the unit interval.

use anyhow::{Result, ensure};
use asktell_api::{Params, Value};
use asktell_bench::{Instance, Problem};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;

pub const PROBLEMS: &str = "branin-2,hartmann-3,rotated-sharp-ridge-4,levy-5,hartmann-6";
const SAMPLES: usize = 3000;

/// Uniform points of the cube with their objectives, from the best to the worst.
pub struct Survey {
    pub samples: Vec<(Vec<f64>, f64)>,
}

impl Survey {
    pub fn new(instance: &Instance, rng: &mut ChaCha8Rng) -> Self {
        let dimensions = instance.definition().parameters.len();
        let mut sample = |_| {
            let point: Vec<f64> = (0..dimensions).map(|_| rng.random()).collect();
            let value = instance.truth(&instance.params_at(&point))[0];
            (point, value)
        };
        let mut samples: Vec<_> = (0..SAMPLES).map(&mut sample).collect();
        samples.sort_by(|a, b| a.1.total_cmp(&b.1));
        Self { samples }
    }

    pub fn best_point(&self) -> &[f64] {
        &self.samples[0].0
    }
}

/// Parses the name of a problem that these benchmarks can alter.
pub fn problem(name: &str) -> Result<Problem> {
    let problem: Problem = name.parse()?;
    let definition = problem.instance(0).definition();
    let is_cube = definition.parameters.iter().all(|p| (p.min, p.max) == (Some(0.0), Some(1.0)));
    ensure!(
        is_cube && definition.outcomes.len() == 1,
        "this needs one outcome and only plain float parameters"
    );
    Ok(problem)
}

pub fn point(params: &Params) -> Vec<f64> {
    params.values().filter_map(Value::as_number).collect()
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// A point's position along a random direction of unit length.
pub fn random_projection(dimensions: usize, rng: &mut ChaCha8Rng) -> impl Fn(&[f64]) -> f64 + use<> {
    let direction: Vec<f64> = (0..dimensions).map(|_| rng.sample(StandardNormal)).collect();
    let length = distance(&direction, &vec![0.0; dimensions]);
    move |point| point.iter().zip(&direction).map(|(x, step)| x * step).sum::<f64>() / length
}
