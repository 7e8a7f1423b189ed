use asktell_api::{Goal, Outcome, Parameter, ParameterType, Params, StudyDefinition, Trial, Value};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::Serialize;

use super::{Axis, Noise, Problem};

/// How far each face of the box may move towards the minimizer.
const LARGEST_CROP: f64 = 0.3;

/// A problem as one seed presents it: cropped, mirrored, relabelled and offset, so that no fixed design is lucky.
pub struct Instance {
    pub(super) problem: Problem,
    seed: u64,
    axes: Vec<SeededAxis>,
    rotation: Option<Vec<Vec<f64>>>,
    noise: ChaCha8Rng,
}

/// The outcomes of one experiment, in the order of the study's definition.
#[derive(Serialize)]
pub struct Evaluation {
    /// What the optimizer is told.
    pub observed: Vec<f64>,
    /// What it is judged by: free of noise and offset.
    pub truth: Vec<f64>,
}

enum SeededAxis {
    /// The optimizer sees the unit interval. `start` may lie above `end`.
    Float {
        start: f64,
        end: f64,
    },
    Log {
        low: f64,
        high: f64,
    },
    Int {
        low: f64,
        high: f64,
    },
    /// The function's index behind each label.
    Choice(Vec<usize>),
}

impl Instance {
    pub(super) fn new(problem: Problem, seed: u64) -> Self {
        let salt =
            problem.name.bytes().fold(0u64, |hash, byte| hash.wrapping_mul(131).wrapping_add(byte.into()));
        let mut rng = ChaCha8Rng::seed_from_u64(salt.wrapping_add(seed));
        let axes = (problem.axes.iter().enumerate())
            .map(|(i, &axis)| SeededAxis::new(axis, problem.minimizer().map(|best| best[i]), &mut rng))
            .collect();
        let rotation = problem.rotated.then(|| random_rotation(problem.axes.len(), &mut rng));
        Self { problem, seed, axes, rotation, noise: rng }
    }

    pub fn definition(&self) -> StudyDefinition {
        let objectives = self.problem.objectives();
        let count = self.truth_at(&vec![0.5; self.axes.len()]).len();
        let outcome = |i| match i < objectives {
            true => Outcome { name: format!("y{i}"), goal: Some(Goal::Minimize), ..Default::default() },
            false => {
                Outcome { name: format!("limit{}", i - objectives), max: Some(0.0), ..Default::default() }
            }
        };
        StudyDefinition {
            name: self.problem.name.to_owned(),
            parameters: self.axes.iter().enumerate().map(|(i, axis)| axis.parameter(name(i))).collect(),
            outcomes: (0..count).map(outcome).collect(),
            seed: Some(self.seed),
            ..Default::default()
        }
    }

    /// Runs one experiment. `params` must lie in the space of [`Self::definition`].
    pub fn evaluate(&mut self, params: &Params) -> Evaluation {
        let truth = self.truth(params);
        let mut observed = truth.clone();
        let offset = if self.problem.minimizer().is_some() { self.offset() } else { 0.0 };
        for objective in &mut observed[..self.problem.objectives()] {
            *objective += self.error(*objective) + offset;
        }
        Evaluation { observed, truth }
    }

    /// Added to a sole objective, so that no optimizer profits by a guess that the minimum is zero.
    pub fn offset(&self) -> f64 {
        17.0 * ((self.seed % 5) as f64 - 2.5)
    }

    /// The settings at a point of the unit cube. Uniform points give uniform settings.
    pub fn params_at(&self, unit: &[f64]) -> Params {
        self.axes.iter().zip(unit).enumerate().map(|(i, (axis, &u))| (name(i), axis.value_at(u))).collect()
    }

    pub(super) fn truth_at(&self, unit: &[f64]) -> Vec<f64> {
        self.call(self.axes.iter().zip(unit).map(|(axis, &u)| axis.argument(&axis.value_at(u))).collect())
    }

    pub fn truths<'a>(&self, trials: impl IntoIterator<Item = &'a Trial>) -> Vec<Vec<f64>> {
        trials.into_iter().map(|trial| self.truth(&trial.params)).collect()
    }

    /// The outcomes free of noise and offset.
    pub fn truth(&self, params: &Params) -> Vec<f64> {
        self.call(self.axes.iter().enumerate().map(|(i, axis)| axis.argument(&params[&name(i)])).collect())
    }

    fn call(&self, mut x: Vec<f64>) -> Vec<f64> {
        if let (Some(rotation), Some(centre)) = (&self.rotation, self.problem.minimizer()) {
            let offset: Vec<f64> = x.iter().zip(centre).map(|(x, centre)| x - centre).collect();
            x = rotation.iter().zip(centre).map(|(row, centre)| centre + dot(row, &offset)).collect();
        }
        (self.problem.function)(&x)
    }

    fn error(&mut self, value: f64) -> f64 {
        let [normal, gross]: [f64; 2] = std::array::from_fn(|_| self.noise.sample(StandardNormal));
        match self.problem.noise {
            Noise::None => 0.0,
            Noise::Constant(sd) => sd * normal,
            Noise::Proportional(share) => share * value * normal,
            Noise::Outliers { sd, gross_sd } if self.noise.random_bool(0.1) => sd * normal + gross_sd * gross,
            Noise::Outliers { sd, .. } => sd * normal,
        }
    }
}

impl SeededAxis {
    fn new(axis: Axis, best: Option<f64>, rng: &mut ChaCha8Rng) -> Self {
        let mut crop = |face: f64, best: Option<f64>| {
            face + LARGEST_CROP * rng.random::<f64>() * (best.unwrap_or(face) - face)
        };
        match axis {
            Axis::Float(low, high) => {
                let (low, high) = (crop(low, best), crop(high, best));
                let (start, end) = if rng.random() { (low, high) } else { (high, low) };
                Self::Float { start, end }
            }
            Axis::Log(low, high) => {
                let [low, high] = [low, high].map(|face| crop(face.ln(), best.map(f64::ln)).exp());
                Self::Log { low, high }
            }
            Axis::Int(low, high) => {
                Self::Int { low: crop(low, best).round(), high: crop(high, best).round() }
            }
            Axis::Choice(count) => {
                let mut indices: Vec<usize> = (0..count).collect();
                indices.shuffle(rng);
                Self::Choice(indices)
            }
        }
    }

    fn parameter(&self, name: String) -> Parameter {
        let range =
            |min, max| Parameter { name: name.clone(), min: Some(min), max: Some(max), ..Default::default() };
        match *self {
            Self::Float { .. } => range(0.0, 1.0),
            Self::Log { low, high } => Parameter { log: Some(true), ..range(low, high) },
            Self::Int { low, high } => Parameter { kind: ParameterType::Int, ..range(low, high) },
            Self::Choice(ref indices) => Parameter {
                name,
                kind: ParameterType::Categorical,
                values: Some((0..indices.len()).map(label).collect()),
                ..Default::default()
            },
        }
    }

    fn value_at(&self, u: f64) -> Value {
        match *self {
            Self::Float { .. } => u.into(),
            Self::Log { low, high } => (low * (high / low).powf(u)).clamp(low, high).into(),
            Self::Int { low, high } => (low + u * (high - low + 1.0)).floor().min(high).into(),
            Self::Choice(ref indices) => label(((u * indices.len() as f64) as usize).min(indices.len() - 1)),
        }
    }

    /// What the function receives for the optimizer's `value`.
    fn argument(&self, value: &Value) -> f64 {
        let argument = match self {
            Self::Float { start, end } => value.as_number().map(|u| start + u * (end - start)),
            Self::Log { .. } | Self::Int { .. } => value.as_number(),
            Self::Choice(indices) => {
                (0..indices.len()).find(|&i| label(i) == *value).map(|i| indices[i] as f64)
            }
        };
        argument.expect("the value lies in the problem's space")
    }
}

fn name(axis: usize) -> String {
    format!("x{axis}")
}

fn label(position: usize) -> Value {
    Value::Text(format!("c{position}"))
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Gram-Schmidt on normal vectors gives a uniformly distributed orthogonal matrix.
fn random_rotation(size: usize, rng: &mut ChaCha8Rng) -> Vec<Vec<f64>> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for _ in 0..size {
        let mut row: Vec<f64> = (0..size).map(|_| rng.sample(StandardNormal)).collect();
        for earlier in &rows {
            let overlap = dot(&row, earlier);
            row.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= overlap * earlier);
        }
        let length = dot(&row, &row).sqrt();
        rows.push(row.iter().map(|value| value / length).collect());
    }
    rows
}
