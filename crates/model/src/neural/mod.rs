//! Bayesian linear regression on the last layer of a trained network: DNGO (Snoek et al. 2015).

mod basis;

use std::sync::Arc;

use basis::Basis;

use crate::eigen::eigen;
use crate::lanes::dot;
use crate::{Feature, Features, Gp, Normal, Rng, Scratch, Surrogate};

/// The network has seen the results that the evidence is judged on, which flatters both precisions. The bounds
/// keep the model from being certain on little data.
const WEIGHT_PRECISIONS: (f64, f64) = (1e-3, 3.0);
const NOISE_PRECISIONS: (f64, f64) = (0.5, 1e4);
const ROUNDS: usize = 50;
const LEAST_VARIANCE: f64 = 1e-14;

#[derive(Clone, Debug)]
pub struct Neural {
    basis: Arc<Basis>,
    /// The posterior of the output layer.
    weights: Vec<f64>,
    covariance: Vec<Vec<f64>>,
    /// Of the weights' prior, and of the noise.
    precisions: (f64, f64),
}

impl Neural {
    /// `targets` are standardized, and there is at least one.
    pub fn train(features: &[Feature], inputs: &Features, targets: &[f64], rng: &mut Rng) -> Self {
        let basis = Basis::train(features, inputs, targets, rng);
        let values = basis.at(inputs);
        let functions: Vec<Vec<f64>> = (0..Basis::SIZE)
            .map(|row| (0..targets.len()).map(|point| values[(row, point)]).collect())
            .collect();
        let modes = eigen(functions.iter().map(|own| times(&functions, own)).collect());
        let pulls = times(&functions, targets);
        let spectrum: Vec<(f64, f64)> =
            modes.iter().map(|(value, vector)| (value.max(0.0), dot(vector, &pulls))).collect();
        let (alpha, beta) = likeliest_precisions(&spectrum, targets);
        let mut covariance = vec![vec![0.0; Basis::SIZE]; Basis::SIZE];
        for (value, vector) in &modes {
            add_outer(&mut covariance, (alpha + beta * value.max(0.0)).recip(), vector);
        }
        let weights = times(&covariance, &pulls).into_iter().map(|weight| beta * weight).collect();
        Self { basis: Arc::new(basis), weights, covariance, precisions: (alpha, beta) }
    }

    /// The belief at a point with these basis values, and its covariances with the weights.
    fn belief(&self, values: &[f64]) -> (Normal, Vec<f64>) {
        let shared = times(&self.covariance, values);
        (
            Normal { mean: dot(values, &self.weights), sd: dot(values, &shared).max(LEAST_VARIANCE).sqrt() },
            shared,
        )
    }
}

fn times(rows: &[Vec<f64>], vector: &[f64]) -> Vec<f64> {
    rows.iter().map(|row| dot(row, vector)).collect()
}

fn add_outer(rows: &mut [Vec<f64>], factor: f64, vector: &[f64]) {
    for (row, own) in rows.iter_mut().zip(vector) {
        row.iter_mut().zip(vector).for_each(|(entry, other)| *entry += factor * own * other);
    }
}

/// Maximizes the evidence by MacKay's (1992) updates. `spectrum` has each eigenvalue of `F'F`, with the part of
/// `F'y` along its eigenvector.
fn likeliest_precisions(spectrum: &[(f64, f64)], targets: &[f64]) -> (f64, f64) {
    let update = |(alpha, beta): (f64, f64), _| {
        let (mut determined, mut norm, mut misfit) = (0.0, 1e-12, dot(targets, targets));
        for (value, pull) in spectrum {
            let weight = beta * pull / (alpha + beta * value);
            determined += beta * value / (alpha + beta * value);
            norm += weight * weight;
            misfit -= weight * (2.0 * pull - weight * value);
        }
        let beta = (targets.len() as f64 - determined) / misfit.max(1e-12);
        let within = |value: f64, (low, high)| value.clamp(low, high);
        (within(determined / norm, WEIGHT_PRECISIONS), within(beta, NOISE_PRECISIONS))
    };
    (0..ROUNDS).fold((1.0, 1000.0), update)
}

impl Surrogate for Neural {
    fn predict(&self, points: &Features) -> Vec<Normal> {
        let values = self.basis.at(points);
        (0..points.len()).map(|point| self.belief(values.col_as_slice(point)).0).collect()
    }

    fn predict_one(&self, x: &[f64], scratch: &mut Scratch) -> Normal {
        let (belief, shared) = self.belief(self.basis.at(&Features::from_rows(x.len(), [x])).col_as_slice(0));
        (scratch.vector, scratch.sd) = (shared, belief.sd);
        belief
    }

    fn add_gradient(&self, x: &[f64], slope: Normal, scratch: &mut Scratch, gradient: &mut [f64]) {
        for (shared, weight) in scratch.vector.iter_mut().zip(&self.weights) {
            *shared = slope.mean * weight + slope.sd * *shared / scratch.sd;
        }
        self.basis.add_gradient(x, &scratch.vector, gradient);
    }

    fn noise(&self) -> f64 {
        self.precisions.1.recip()
    }

    /// With the real noise: a few dozen exact values would leave so few weights no doubt anywhere.
    fn expecting(&self, points: &Features) -> Arc<dyn Surrogate> {
        let (mut model, values) = (self.clone(), self.basis.at(points));
        for point in 0..points.len() {
            let (belief, shared) = model.belief(values.col_as_slice(point));
            add_outer(&mut model.covariance, -(belief.sd * belief.sd + self.noise()).recip(), &shared);
        }
        Arc::new(model)
    }

    fn process(&self) -> Option<&Gp> {
        None
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn trained() -> (Neural, Features, Vec<f64>) {
        let mut rng = Rng::seed_from_u64(3);
        let rows: Vec<[f64; 3]> =
            (0..30).map(|row| [rng.random(), f64::from(row % 3), rng.random()]).collect();
        let targets: Vec<f64> = rows.iter().map(|x| (5.0 * x[0]).sin() + x[1] * (x[2] - 0.5)).collect();
        let (features, inputs) =
            ([Feature::Number, Feature::Category, Feature::Number], Features::from_rows(3, rows));
        (Neural::train(&features, &inputs, &targets, &mut rng), inputs, targets)
    }

    #[test]
    fn it_equals_a_process_whose_kernel_is_the_product_of_basis_values() {
        let (model, mut points, targets) = trained();
        let (count, query) = (targets.len(), [0.93, 1.0, 0.1]);
        points.push(&query);
        let values = model.basis.at(&points);
        let kernel = |a: usize, b: usize| {
            let noise = if a == b && a < count { model.noise() } else { 0.0 };
            dot(values.col_as_slice(a), values.col_as_slice(b)) / model.precisions.0 + noise
        };
        // Conditioning on one result after another leaves the query's mean and variance.
        let mut rows: Vec<Vec<f64>> =
            (0..=count).map(|a| (0..=count).map(|b| kernel(a, b)).collect()).collect();
        let mut means = vec![0.0; count + 1];
        for (index, target) in targets.iter().enumerate() {
            let (row, miss) = (rows[index].clone(), target - means[index]);
            means.iter_mut().zip(&row).for_each(|(mean, shared)| *mean += miss * shared / row[index]);
            add_outer(&mut rows, -row[index].recip(), &row);
        }
        let belief = model.predict_one(&query, &mut Scratch::default());
        assert!((belief.mean - means[count]).abs() < 1e-4, "{belief:?} {}", means[count]);
        assert!((belief.sd / rows[count][count].sqrt() - 1.0).abs() < 1e-3, "{belief:?}");
        assert!((belief.mean - ((5.0f64 * 0.93).sin() - 0.4)).abs() < 0.5, "{belief:?}");
    }

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let (model, x, slope) = (trained().0, [0.4, 2.0, 0.7], Normal { mean: 0.6, sd: 1.3 });
        let (mut scratch, mut gradient) = (Scratch::default(), [0.0; 3]);
        model.predict_one(&x, &mut scratch);
        model.add_gradient(&x, slope, &mut scratch, &mut gradient);
        for column in [0, 2] {
            let [low, high] = [-1e-5, 1e-5].map(|step| {
                let mut moved = x;
                moved[column] += step;
                let belief = model.predict_one(&moved, &mut scratch);
                slope.mean * belief.mean + slope.sd * belief.sd
            });
            assert!(((high - low) / 2e-5 - gradient[column]).abs() < 1e-5, "{gradient:?}");
        }
    }
}
