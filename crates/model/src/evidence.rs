//! The log posterior density of a Gaussian process' hyperparameters, and its gradient.

use faer::dyn_stack::MemBuffer;

use crate::factor::Triangle;
use crate::features::Packed;
use crate::kernel::KernelGradient;
use crate::lanes::{dot, padded};
use crate::prior::Decoded;
use crate::warp::{Extent, Shape, Varying};
use crate::{Data, Known, Settings, Warp};

/// The least noise variance. It bounds the precision of a noise-free search, and keeps the
/// covariance matrix far enough from singular.
const NOISE_FLOOR: f64 = 1e-10;

/// The measurements as a model with given hyperparameters sees them.
pub(crate) struct Warped<'a> {
    values: &'a [f64],
    extent: Extent,
    known: Known,
    gaps: Vec<f64>,
    /// Squared standard errors, in the unit of gaps.
    errors: Vec<f64>,
    pub targets: Vec<Varying>,
    log_slopes: Vec<Varying>,
    best: usize,
}

impl<'a> Warped<'a> {
    pub fn new(data: &'a Data, known: Known) -> Self {
        let extent = Extent::of(&data.values);
        let gaps: Vec<f64> = data.values.iter().map(|value| extent.measured_gap(*value)).collect();
        Self {
            values: &data.values,
            extent,
            known,
            errors: data.errors.iter().map(|error| extent.in_units(*error).powi(2)).collect(),
            targets: vec![Varying::default(); gaps.len()],
            log_slopes: vec![Varying::default(); gaps.len()],
            best: gaps.iter().position(|gap| *gap == 0.0).unwrap_or(0),
            gaps,
        }
    }

    pub fn has_signal(&self) -> bool {
        self.extent.has_signal
    }

    pub fn set(&mut self, shape: Shape) -> Warp {
        let warp = Warp::new(self.extent, shape, self.values).anchored(self.known.mean, self.known.sd);
        warp.differentiate(&self.gaps, &mut self.targets, &mut self.log_slopes);
        warp
    }

    fn shortfall(&self, index: usize) -> f64 {
        self.targets[self.best].value - self.targets[index].value
    }

    /// The variance that came with a measurement, on the model's scale.
    fn told_noise(&self, index: usize) -> f64 {
        self.errors[index] * (2.0 * self.log_slopes[index].value).exp()
    }

    pub fn noise(&self, decoded: &Decoded, index: usize) -> f64 {
        NOISE_FLOOR + decoded.noise + self.told_noise(index) + decoded.slack * self.shortfall(index).powi(2)
    }

    /// The noise variance to expect of a new measurement near the best.
    pub fn typical_noise(&self, decoded: &Decoded) -> f64 {
        self.noise(decoded, self.best)
    }
}

/// Evaluates the posterior density many times on one data set, without allocating.
pub(crate) struct Evidence<'a> {
    settings: &'a Settings,
    data: &'a Data,
    packed: Packed,
    pub warped: Warped<'a>,
    decoded: Decoded,
    derivatives: Decoded,
    sums: KernelGradient,
    factor: Triangle,
    inverse: Triangle,
    weights: Vec<f64>,
    workspace: MemBuffer,
}

impl<'a> Evidence<'a> {
    pub fn new(settings: &'a Settings, data: &'a Data) -> Self {
        Self {
            settings,
            data,
            packed: Packed::new(&data.inputs),
            warped: Warped::new(data, settings.known),
            decoded: Decoded::shaped_for(settings),
            derivatives: Decoded::shaped_for(settings),
            sums: KernelGradient::default(),
            factor: Triangle::zeros(data.len()),
            inverse: Triangle::zeros(data.len()),
            weights: vec![0.0; padded(data.len())],
            workspace: Triangle::workspace(data.len()),
        }
    }

    /// The log density at the coordinates `z`, up to a constant; minus infinity where the
    /// covariance matrix is singular.
    pub fn value_and_gradient(&mut self, z: &[f64], gradient: &mut [f64]) -> f64 {
        self.decoded.set(self.settings, z);
        self.warped.set(self.decoded.warp);
        for (index, x) in self.data.inputs.rows().enumerate() {
            let column = self.factor.column_mut(index);
            self.decoded.kernel.covariances(x, &self.packed, index, column);
            column[index] += self.warped.noise(&self.decoded, index);
            self.weights[index] = self.warped.targets[index].value;
        }
        if self.factor.factor(&mut self.workspace).is_err() {
            return f64::NEG_INFINITY;
        }
        self.factor.solve(&mut self.weights);
        let misfit = 0.5 * dot(&self.weights, &self.weights);
        self.factor.solve_transposed(&mut self.weights);
        let jacobian: f64 = self.warped.log_slopes.iter().map(|slope| slope.value).sum();

        self.differentiate();
        self.settings.known.hold(&mut self.derivatives);
        self.derivatives.pull_back(self.settings, z, gradient);
        gradient.iter_mut().zip(z).for_each(|(gradient, z)| *gradient -= z);
        jacobian - misfit - self.factor.half_log_determinant() - 0.5 * dot(z, z)
    }

    /// Each derivative is the sum of `(a a' - K^-1) / 2` times that of `K`, with `a = K^-1 y`.
    fn differentiate(&mut self) {
        let Self { warped, decoded, derivatives, weights, .. } = self;
        self.factor.invert_into(&mut self.inverse, &mut self.workspace);
        self.sums.reset(&decoded.kernel);
        (derivatives.noise, derivatives.slack, derivatives.warp) = (0.0, 0.0, Shape::default());
        for (index, x) in self.data.inputs.rows().enumerate() {
            let column = self.inverse.column_mut(index);
            let per_noise = self.sums.add_column(&decoded.kernel, x, &self.packed, index, weights, column);
            let (told, shortfall) = (warped.told_noise(index), warped.shortfall(index));
            derivatives.noise += per_noise * decoded.noise;
            derivatives.slack += per_noise * decoded.slack * shortfall * shortfall;
            let (target, log_slope) = (warped.targets[index], warped.log_slopes[index]);
            for (part, derivative) in derivatives.warp.iter_mut().enumerate() {
                let widening = warped.targets[warped.best].slopes[part] - target.slopes[part];
                let noise = told * log_slope.slopes[part] + decoded.slack * shortfall * widening;
                *derivative +=
                    log_slope.slopes[part] - weights[index] * target.slopes[part] + 2.0 * per_noise * noise;
            }
        }
        self.sums.finish(&mut derivatives.kernel);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::{Feature, Rng};

    #[test]
    fn gradient_agrees_with_finite_differences() {
        let mut rng = Rng::seed_from_u64(1);
        let features = vec![Feature::Number, Feature::Category, Feature::Level, Feature::Number];
        let mut data = Data::new(features.len());
        for _ in 0..21 {
            let x = [rng.random(), f64::from(rng.random_range(0..3)), rng.random(), rng.random()];
            data.push(&x, (3.0 * x[0]).exp() + x[1] * x[3] + x[2], 0.3 * rng.random::<f64>());
        }
        let known = Known {
            term: Some(crate::Term::Smooth),
            length: Some(0.4),
            mean: Some(1.0),
            sd: Some(3.0),
            ..Known::default()
        };
        for (may_warp, known) in [(true, Known::default()), (false, Known::default()), (false, known)] {
            let settings = Settings { features: features.clone(), may_warp, known, is_even: false };
            let mut evidence = Evidence::new(&settings, &data);
            let mut z: Vec<f64> =
                (0..evidence.decoded.coordinates()).map(|_| rng.random_range(-1.0..1.0)).collect();
            let (mut gradient, mut unused) = (z.clone(), z.clone());
            evidence.value_and_gradient(&z, &mut gradient);
            for index in 0..z.len() {
                let mut moved = |step: f64| {
                    z[index] += step;
                    let value = evidence.value_and_gradient(&z, &mut unused);
                    z[index] -= step;
                    value
                };
                let difference = (moved(1e-5) - moved(-1e-5)) / 2e-5;
                assert!(
                    (difference - gradient[index]).abs() < 1e-5,
                    "{index}: {difference} {}",
                    gradient[index]
                );
            }
        }
    }
}
