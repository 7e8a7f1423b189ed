use std::sync::Arc;

use crate::lanes::Block;
use crate::{Features, Gp, Normal, Rng};

/// A fitted model of one noise-free function.
pub trait Surrogate: Send + Sync {
    /// The belief at each point.
    fn predict(&self, points: &Features) -> Vec<Normal>;

    /// The belief at one point, leaving in `scratch` what `add_gradient` needs.
    fn predict_one(&self, x: &[f64], scratch: &mut Scratch) -> Normal;

    /// Adds the gradient of `slope.mean * mean + slope.sd * sd` at the point last given to
    /// `predict_one`. A model that is flat between its steps adds nothing.
    fn add_gradient(&self, x: &[f64], slope: Normal, scratch: &mut Scratch, gradient: &mut [f64]);

    /// The variance of a measurement about the function.
    fn noise(&self) -> f64;

    /// The model as it would be if measuring `points` gave just what it expects.
    fn expecting(&self, points: &Features) -> Arc<dyn Surrogate>;

    /// The same model with the last `count` points that it expects giving a random draw of their outcomes, if it can
    /// draw them jointly.
    fn imagining(&self, _count: usize, _rng: &mut Rng) -> Option<Arc<dyn Surrogate>> {
        None
    }

    /// The Gaussian process behind the model, for criteria that need joint covariances.
    fn process(&self) -> Option<&Gp>;
}

/// Buffers that let a search evaluate a model many times without allocating.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub(crate) vector: Vec<f64>,
    pub(crate) sums: Vec<Block>,
    pub(crate) sd: f64,
}
