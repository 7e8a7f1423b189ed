//! Basis functions learned by a network of three tanh layers.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use fearless_simd::prelude::*;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::lanes::{WIDTH, decay, load, splat, vectorized};
use crate::{Feature, Features, Rng};

const UNITS: usize = 50;
const HIDDEN_LAYERS: usize = 3;
/// A fixed number of steps keeps the cost of training the same however many results there are.
const STEPS: i32 = 400;
const BATCH: usize = 24;
const RATE: f64 = 0.01;
/// How fast Adam forgets the gradient and its square (Kingma and Ba 2015).
const MEMORY: [f64; 2] = [0.9, 0.99];
/// A category gets an input for each of its commonest choices, up to so many.
const MOST_CHOICES: usize = 32;
/// Gives a number that is spread over [0, 1] a deviation near one.
const INPUT_SCALE: f64 = 3.0;

/// One input of the network: a column, and for a category the choice that it signals.
type Input = (usize, Option<f64>);

#[derive(Clone, Debug)]
pub(super) struct Basis {
    inputs: Vec<Input>,
    /// Each hidden layer's weights. The last column of each is for a constant input.
    layers: Vec<Mat<f64>>,
}

impl Basis {
    /// The last hidden layer's units, and a constant.
    pub const SIZE: usize = UNITS + 1;

    /// Minimizes the squared error of a linear output layer, which is then dropped.
    pub fn train(features: &[Feature], points: &Features, targets: &[f64], rng: &mut Rng) -> Self {
        let inputs = inputs(features, points);
        let mut weights = |rows: usize, columns: usize| {
            Mat::from_fn(rows, columns, |_, _| rng.sample::<f64, _>(StandardNormal) / (columns as f64).sqrt())
        };
        let mut output = weights(1, Self::SIZE);
        let columns = |layer: usize| if layer == 0 { inputs.len() + 1 } else { Self::SIZE };
        let mut basis =
            Self { layers: (0..HIDDEN_LAYERS).map(|layer| weights(UNITS, columns(layer))).collect(), inputs };
        let mut adams: Vec<Adam> = basis.layers.iter().chain([&output]).map(Adam::new).collect();
        for step in 1..=STEPS {
            let rows: Vec<usize> = match targets.len() {
                count if count <= BATCH => (0..count).collect(),
                count => (0..BATCH).map(|_| rng.random_range(..count)).collect(),
            };
            let signals = basis.forward(&points.select(rows.iter().copied()));
            let guesses = product(output.as_ref(), signals[HIDDEN_LAYERS].as_ref());
            let mut slopes =
                Mat::from_fn(1, rows.len(), |_, index| guesses[(0, index)] - targets[rows[index]]);
            let layers = basis.layers.iter_mut().chain([&mut output]).rev();
            for (layer, depth) in layers.zip((0..=HIDDEN_LAYERS).rev()) {
                let gradient = product(slopes.as_ref(), signals[depth].transpose());
                if depth > 0 {
                    slopes = through_tanh(product(layer.transpose(), slopes.as_ref()), &signals[depth]);
                }
                adams[depth].descend(layer, &gradient, step);
            }
        }
        basis
    }

    /// One column of basis values per point.
    pub fn at(&self, points: &Features) -> Mat<f64> {
        self.forward(points).swap_remove(HIDDEN_LAYERS)
    }

    /// Adds the gradient at `x` of the basis values' sum under `weights`.
    pub fn add_gradient(&self, x: &[f64], weights: &[f64], gradient: &mut [f64]) {
        let signals = self.forward(&Features::from_rows(x.len(), [x]));
        let mut slopes = Mat::from_fn(Self::SIZE, 1, |row, _| weights[row]);
        for (layer, signal) in self.layers.iter().zip(&signals[1..]).rev() {
            slopes = product(layer.transpose(), through_tanh(slopes, signal).as_ref());
        }
        for ((column, choice), slope) in self.inputs.iter().zip(slopes.col_as_slice(0)) {
            gradient[*column] += if choice.is_none() { INPUT_SCALE * slope } else { 0.0 };
        }
    }

    /// The inputs and each layer's outputs: one column per point, with a one at its end.
    fn forward(&self, points: &Features) -> Vec<Mat<f64>> {
        let input = |row: usize, point: usize| match self.inputs.get(row) {
            Some((column, None)) => INPUT_SCALE * (points.row(point)[*column] - 0.5),
            Some((column, Some(choice))) => f64::from(points.row(point)[*column] == *choice),
            None => 1.0,
        };
        let mut signals = vec![Mat::from_fn(self.inputs.len() + 1, points.len(), input)];
        for (depth, layer) in self.layers.iter().enumerate() {
            let mut signal = Mat::zeros(Self::SIZE, points.len());
            matmul(signal.subrows_mut(0, UNITS), Accum::Replace, layer, &signals[depth], 1.0, Par::Seq);
            for point in 0..points.len() {
                vectorized!(simd => tanh(simd, signal.col_as_slice_mut(point)));
                signal[(UNITS, point)] = 1.0;
            }
            signals.push(signal);
        }
        signals
    }
}

fn inputs(features: &[Feature], points: &Features) -> Vec<Input> {
    let own = |(column, feature): (usize, &Feature)| {
        if *feature != Feature::Category {
            return vec![(column, None)];
        }
        let mut choices: Vec<f64> = points.rows().map(|x| x[column]).collect();
        choices.sort_by(f64::total_cmp);
        let mut runs: Vec<&[f64]> = choices.chunk_by(|a, b| a == b).collect();
        // Where no choice recurs, each input would serve only to memorize one result.
        if runs.len() == choices.len() {
            return Vec::new();
        }
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        runs.iter().take(MOST_CHOICES).map(|run| (column, Some(run[0]))).collect()
    };
    features.iter().enumerate().flat_map(own).collect()
}

fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut result, Accum::Replace, left, right, 1.0, Par::Seq);
    result
}

/// From derivatives in a layer's `outputs` to those in its sums.
fn through_tanh(mut slopes: Mat<f64>, outputs: &Mat<f64>) -> Mat<f64> {
    slopes.truncate(UNITS, slopes.ncols());
    for point in 0..slopes.ncols() {
        for (slope, output) in slopes.col_as_slice_mut(point).iter_mut().zip(outputs.col_as_slice(point)) {
            *slope *= 1.0 - output * output;
        }
    }
    slopes
}

#[inline(always)]
fn tanh<S: Simd>(simd: S, values: &mut [f64]) {
    let (blocks, rest) = values.as_chunks_mut::<WIDTH>();
    for block in blocks {
        let x = load(simd, block);
        let fading = decay(simd, x.abs() * 2.0);
        *block = ((splat(simd, 1.0) - fading) / (fading + 1.0)).copysign(x).to_array();
    }
    rest.iter_mut().for_each(|value| *value = value.tanh());
}

/// Running means of one layer's gradient and of its square.
struct Adam([Mat<f64>; 2]);

impl Adam {
    fn new(layer: &Mat<f64>) -> Self {
        Self(MEMORY.map(|_| Mat::zeros(layer.nrows(), layer.ncols())))
    }

    /// The rate falls to zero by the last step, so that training ends at rest.
    fn descend(&mut self, layer: &mut Mat<f64>, gradient: &Mat<f64>, step: i32) {
        let [first, second] = MEMORY.map(|memory| 1.0 - memory.powi(step));
        let rate = RATE * (1.0 - f64::from(step) / f64::from(STEPS)) * second.sqrt() / first;
        let [means, squares] = &mut self.0;
        for column in 0..layer.ncols() {
            let moments = means.col_as_slice_mut(column).iter_mut().zip(squares.col_as_slice_mut(column));
            let entries = layer.col_as_slice_mut(column).iter_mut().zip(gradient.col_as_slice(column));
            for ((weight, slope), (mean, square)) in entries.zip(moments) {
                *mean += (1.0 - MEMORY[0]) * (slope - *mean);
                *square += (1.0 - MEMORY[1]) * (slope * slope - *square);
                *weight -= rate * *mean / (square.sqrt() + 1e-8);
            }
        }
    }
}
