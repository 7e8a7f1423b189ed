//! Choosing hyperparameters for a data set, and building the model that they describe.

mod rivals;

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::evidence::{Evidence, Warped};
use crate::prior::{Decoded, REACH, Shared};
use crate::{Feature, Features, Gp, Known, Lbfgs, Rng, Stop, Warp};

const WARM_EVALUATIONS: f64 = 15.0;
const FRESH_EVALUATIONS: f64 = 30.0;
const FRESH_STARTS: f64 = 1.0;
const COLD_STARTS: f64 = 3.0;
const SCATTER: f64 = 0.7;
const GAIN: f64 = 0.02;

/// Measurements of one function.
#[derive(Clone, Debug)]
pub struct Data {
    pub inputs: Features,
    pub values: Vec<f64>,
    /// Each value's known standard error, or zero. More noise than this can still be learned.
    pub errors: Vec<f64>,
}

impl Data {
    pub fn new(width: usize) -> Self {
        Self { inputs: Features::new(width), values: Vec::new(), errors: Vec::new() }
    }

    pub fn push(&mut self, x: &[f64], value: f64, error: f64) {
        self.inputs.push(x);
        self.values.push(value);
        self.errors.push(error);
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut chosen = Self::new(self.inputs.width());
        indices
            .into_iter()
            .for_each(|index| chosen.push(self.inputs.row(index), self.values[index], self.errors[index]));
        chosen
    }
}

/// What is settled about a model before it sees data.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub features: Vec<Feature>,
    /// The values may be bent, not only standardized.
    pub may_warp: bool,
    pub known: Known,
}

/// The kernel, noise and warp that explain a data set best.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hyperparameters {
    /// Standard normal coordinates of the prior. If they do not suit the settings, zeros are used.
    coordinates: Vec<f64>,
}

impl Hyperparameters {
    /// Maximizes the posterior density, from `self` and from fresh starts.
    pub fn refit(&self, settings: &Settings, data: &Data, rng: &mut Rng) -> Self {
        let mut evidence = Evidence::new(settings, data);
        if !evidence.warped.has_signal() || settings.known.is_complete() {
            return Self::default();
        }
        let count = Decoded::shaped_for(settings).coordinates();
        let mut lbfgs = Lbfgs::default();
        let mut climb = |mut z: Vec<f64>, evaluations: f64| {
            let stop = Stop { evaluations: evaluations as usize, gain: GAIN, first_step: 0.3 };
            let value = lbfgs.maximize(
                &mut z,
                |_| (-REACH, REACH),
                stop,
                |z, slope| evidence.value_and_gradient(z, slope),
            );
            (if value.is_nan() { f64::NEG_INFINITY } else { value }, z)
        };
        let is_warm = self.coordinates.len() == count;
        let mut best = if is_warm {
            climb(self.coordinates.clone(), WARM_EVALUATIONS)
        } else {
            climb(vec![0.0; count], FRESH_EVALUATIONS)
        };
        for _ in 0..if is_warm { FRESH_STARTS } else { COLD_STARTS } as usize {
            let mut start = vec![0.0; count];
            for z in &mut start[..=Shared::Far as usize] {
                *z = (SCATTER * rng.sample::<f64, _>(StandardNormal)).clamp(-REACH, REACH);
            }
            let challenger = climb(start, FRESH_EVALUATIONS);
            if challenger.0 > best.0 {
                best = challenger;
            }
        }
        Self { coordinates: if best.0.is_finite() { best.1 } else { Vec::new() } }
    }

    /// The model of `data`, which is not empty, and the map from its values to the model's scale.
    /// `earlier`, if given, is this function's result for the first rows; its factor is extended.
    pub fn model(&self, settings: &Settings, data: &Data, earlier: Option<&Gp>) -> (Gp, Warp) {
        let mut decoded = Decoded::shaped_for(settings);
        let centre = vec![0.0; decoded.coordinates()];
        decoded
            .set(settings, if self.coordinates.len() == centre.len() { &self.coordinates } else { &centre });
        let mut warped = Warped::new(data, settings.known);
        let warp = warped.set(decoded.poles);
        let targets: Vec<f64> = warped.targets.iter().map(|target| target.value).collect();
        let prior = Gp::prior(decoded.kernel.clone(), warped.typical_noise(&decoded), data.inputs.width());
        let earlier = earlier.unwrap_or(&prior);
        let added = earlier.inputs().len()..data.len();
        let noises: Vec<f64> = added.clone().map(|index| warped.noise(&decoded, index)).collect();
        let process = earlier.observing(&data.inputs.select(added.clone()), &targets[added], &noises);
        (process.with_targets(targets), warp)
    }
}
