//! Laying a source's function over this study's results: a line for its values, and a small move of its
//! settings, since what differs between related systems is most often where their optimum lies.

use asktell_model::{Features, Lbfgs, Normal, Scratch, Stop, Surrogate};
use serde::{Deserialize, Serialize};

use super::source::Guide;

/// The prior deviation of the move along each axis, as a share of its range, and the farthest move.
const MOVE: f64 = 0.05;
const FARTHEST: f64 = 3.0;
/// How far the functions may differ once aligned. Each pair is a share of a point's depth below the source's
/// best value, and a share of the mean depth. The likeliest is used.
const TOLERANCES: [(f64, f64); 3] = [(0.02, 0.001), (0.15, 0.02), (0.2, 0.3)];
const ROUNDS: usize = 2;

/// This study's value at `x` is about `offset + scale * source(x + shift)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Alignment {
    pub scale: f64,
    pub offset: f64,
    pub shift: Vec<f64>,
}

/// Results to align a guide with. `sign` is negative if it is upside down.
pub(super) struct Overlay<'a> {
    pub guide: &'a Guide,
    pub inputs: &'a Features,
    pub values: &'a [f64],
    pub sign: f64,
}

/// The likeliest line from the study's values to the source's, for one move.
struct Match {
    log_likelihood: f64,
    slope: f64,
    intercept: f64,
    /// The derivative of the log likelihood in each of the guide's predictions.
    pulls: Vec<f64>,
}

impl Overlay<'_> {
    /// `None` if the numbers overflow.
    pub fn align(&self) -> Option<Alignment> {
        let fits = TOLERANCES.into_iter().map(|tolerance| self.climb(tolerance));
        let (_, best) = fits.filter(|(density, _)| density.is_finite()).max_by(|a, b| a.0.total_cmp(&b.0))?;
        (best.scale + best.offset).is_finite().then_some(best)
    }

    /// The likeliest alignment under one tolerance, with its log density.
    fn climb(&self, tolerance: (f64, f64)) -> (f64, Alignment) {
        let (mut z, mut lbfgs, mut density) = (vec![0.0; self.inputs.width()], Lbfgs::default(), 0.0);
        let mut weights = Vec::new();
        for _ in 0..ROUNDS {
            weights = self.weights(&z, tolerance);
            let stop = Stop { evaluations: 30, gain: 0.01, first_step: 0.2 };
            density = lbfgs.maximize(
                &mut z,
                |_| (-FARTHEST, FARTHEST),
                stop,
                |z, slopes| self.density(z, &weights, slopes),
            );
        }
        let Match { slope, intercept, .. } = self.matched(&self.guide.expected(&self.moved(&z)), &weights);
        let shift = z.iter().map(|z| MOVE * z).collect();
        (density, Alignment { scale: slope.recip(), offset: -intercept / slope, shift })
    }

    fn moved(&self, z: &[f64]) -> Features {
        let moved = |x: &[f64]| x.iter().zip(z).map(|(x, z)| x + MOVE * z).collect::<Vec<_>>();
        Features::from_rows(z.len(), self.inputs.rows().map(moved))
    }

    /// One over each result's variance about the guide: the guide's own doubt, plus the tolerance.
    fn weights(&self, z: &[f64], (own, common): (f64, f64)) -> Vec<f64> {
        let Guide { process, warp, data, .. } = self.guide;
        let (beliefs, top) =
            (process.predict(&self.moved(z)), data.values.iter().copied().fold(f64::MIN, f64::max));
        let depth = |belief: &Normal| (top - warp.restore(belief.mean)).abs();
        let mean_depth = beliefs.iter().map(depth).sum::<f64>() / beliefs.len() as f64;
        let weight = |belief: &Normal| {
            let doubt = 0.5 * (warp.restore(belief.mean + belief.sd) - warp.restore(belief.mean - belief.sd));
            doubt.hypot(own * depth(belief) + common * mean_depth).powi(-2)
        };
        beliefs.iter().map(weight).collect()
    }

    fn density(&self, z: &[f64], weights: &[f64], gradient: &mut [f64]) -> f64 {
        let (Guide { process, warp, .. }, moved, mut scratch) =
            (self.guide, self.moved(z), Scratch::default());
        let found = self.matched(&self.guide.expected(&moved), weights);
        gradient.fill(0.0);
        for (x, pull) in moved.rows().zip(found.pulls) {
            let mean = process.predict_one(x, &mut scratch).mean;
            let stretch = (warp.restore(mean + 1e-4) - warp.restore(mean - 1e-4)) / 2e-4;
            process.add_gradient(x, Normal { mean: MOVE * pull * stretch, sd: 0.0 }, &mut scratch, gradient);
        }
        gradient.iter_mut().zip(z).for_each(|(gradient, z)| *gradient -= z);
        found.log_likelihood - 0.5 * z.iter().map(|z| z * z).sum::<f64>()
    }

    /// Weighted least squares, but with the line's Jacobian, without which a flat line would explain anything.
    fn matched(&self, expected: &[f64], weights: &[f64]) -> Match {
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            self.values
                .iter()
                .zip(expected)
                .zip(weights)
                .map(|((y, guess), weight)| weight * term(*y, *guess))
                .sum()
        };
        let total = sum(&|_, _| 1.0);
        let centre = (sum(&|y, _| y) / total, sum(&|_, guess| guess) / total);
        let (squares, products) =
            (sum(&|y, _| (y - centre.0).powi(2)), sum(&|y, guess| (y - centre.0) * (guess - centre.1)));
        let freedom = self.values.len() as f64 - 2.0;
        let slope =
            (products + self.sign * (products * products + 4.0 * freedom * squares).sqrt()) / (2.0 * squares);
        let miss = |y: f64, guess: f64| centre.1 + slope * (y - centre.0) - guess;
        let sharpness: f64 = weights.iter().map(|weight| weight.ln()).sum();
        Match {
            log_likelihood: freedom * slope.abs().ln()
                + 0.5 * (sharpness - (total * squares).ln() - sum(&|y, guess| miss(y, guess).powi(2))),
            slope,
            intercept: centre.1 - slope * centre.0,
            pulls: self
                .values
                .iter()
                .zip(expected)
                .zip(weights)
                .map(|((y, guess), weight)| weight * miss(*y, *guess))
                .collect(),
        }
    }
}
