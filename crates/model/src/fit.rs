//! Choosing hyperparameters for a data set, and building the model that they describe.

mod rivals;

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::evidence::{Evidence, Warped};
use crate::prior::{Decoded, REACH, Shared};
use crate::{Feature, Features, Gp, Known, Lbfgs, Rng, Stop, Warp};

const WARM: Stop = Stop { evaluations: 15, gain: 0.02, first_step: 0.3 };
const FRESH: Stop = Stop { evaluations: 30, ..WARM };
/// Fresh starts: for a first fit, and then one at every so many refits (at all of them while results are few).
const COLD_STARTS: usize = 3;
const FRESH_EVERY: u64 = 4;
const FEW_RESULTS: usize = 16;
/// How far from the prior's centre fresh starts and new tilts are drawn.
const SCATTER: f64 = 0.7;
const TILT_SCATTER: f64 = 0.3;
/// A tilt must raise the log density by the first number, and by the second for each axis.
const TILT_PRICE: (f64, f64) = (1.5, 0.35);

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
    /// Low values matter as much as high ones, as in a map.
    pub is_even: bool,
    pub known: Known,
}

/// The kernel, noise and warp that explain a data set best.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hyperparameters {
    /// Standard normal coordinates of the prior. If they do not suit the settings, zeros are used.
    coordinates: Vec<f64>,
    /// How many fits have led to this one.
    #[serde(default)]
    refits: u64,
}

impl Hyperparameters {
    /// Maximizes the posterior density, from `self` and from fresh starts.
    pub fn refit(&self, settings: &Settings, data: &Data, rng: &mut Rng) -> Self {
        let mut evidence = Evidence::new(settings, data);
        if !evidence.warped.has_signal() || settings.known.is_complete() {
            return Self::default();
        }
        let shape = Decoded::shaped_for(settings);
        let (count, tilts) = (shape.coordinates(), shape.tilts());
        let is_tilted = |z: &[f64]| tilts.iter().any(|index| z[*index] != 0.0);
        let mut lbfgs = Lbfgs::default();
        let mut climb = |mut z: Vec<f64>, stop: Stop| {
            let density = |z: &[f64], slope: &mut [f64]| evidence.value_and_gradient(z, slope);
            let value = lbfgs.maximize(&mut z, |_| (-REACH, REACH), stop, density);
            let price = if is_tilted(&z) { TILT_PRICE.0 + TILT_PRICE.1 * tilts.len() as f64 } else { 0.0 };
            ((value - price).max(f64::NEG_INFINITY), z)
        };
        let higher = |a: (f64, Vec<f64>), b: (f64, Vec<f64>)| if b.0 > a.0 { b } else { a };
        let mut draw = |scatter: f64| (scatter * rng.sample::<f64, _>(StandardNormal)).clamp(-REACH, REACH);

        // The costlier moves take turns, which loses no experiments and saves half of the time.
        let (is_warm, turn) = (self.coordinates.len() == count, self.refits % FRESH_EVERY);
        let (mut best, fresh_starts) = match is_warm {
            true => {
                (climb(self.coordinates.clone(), WARM), usize::from(turn == 0 || data.len() < FEW_RESULTS))
            }
            false => (climb(vec![0.0; count], FRESH), COLD_STARTS),
        };
        for _ in 0..fresh_starts {
            let mut start = vec![0.0; count];
            start[..=Shared::Far as usize].fill_with(|| draw(SCATTER));
            best = higher(best, climb(start, FRESH));
        }
        let may_tilt = settings.known.may_tilt() && tilts.len() > 1 && data.len() >= 6 + 2 * tilts.len();
        if may_tilt && (turn % 2 == 1 || !is_warm) {
            let mut start = best.1.clone();
            let scatter = if turn == 1 && is_tilted(&start) { 0.0 } else { TILT_SCATTER };
            tilts.iter().for_each(|index| start[*index] = draw(scatter));
            best = higher(best, climb(start, FRESH));
        }
        Self { coordinates: if best.0.is_finite() { best.1 } else { Vec::new() }, refits: self.refits + 1 }
    }

    /// The model of `data`, which is not empty, and the map from its values to the model's scale.
    /// `earlier`, if given, is this function's result for other data. If its points are the first of these, its
    /// factor is extended.
    pub fn model(&self, settings: &Settings, data: &Data, earlier: Option<&Gp>) -> (Gp, Warp) {
        let mut decoded = Decoded::shaped_for(settings);
        let centre = vec![0.0; decoded.coordinates()];
        decoded
            .set(settings, if self.coordinates.len() == centre.len() { &self.coordinates } else { &centre });
        let mut warped = Warped::new(data, settings.known);
        let warp = warped.set(decoded.warp);
        let targets: Vec<f64> = warped.targets.iter().map(|target| target.value).collect();
        let prior = Gp::prior(decoded.kernel.clone(), warped.typical_noise(&decoded), data.inputs.width());
        let is_prefix = |own: &&Gp| own.inputs().rows().eq(data.inputs.rows().take(own.inputs().len()));
        let earlier = earlier.filter(is_prefix).unwrap_or(&prior);
        let added = earlier.inputs().len()..data.len();
        let noises: Vec<f64> = added.clone().map(|index| warped.noise(&decoded, index)).collect();
        let process = earlier.observing(&data.inputs.select(added.clone()), &targets[added], &noises);
        (process.with_targets(targets), warp)
    }
}
