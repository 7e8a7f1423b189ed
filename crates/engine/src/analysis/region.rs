//! The probability that an outcome exceeds its threshold.

use asktell_api::ThresholdRegion;
use asktell_model::normal::log_cdf;
use asktell_model::stats::moments;
use asktell_model::{Features, Normal};

use crate::criteria::{doubtful, log_doubt};
use crate::models::{Model, Z_95};
use crate::purpose::Purpose;
use crate::sampler::{Effort, Sample};
use crate::space::{Region, Rng};
use crate::{Fit, Optimizer};

const SAMPLES: usize = 1000;
/// The model's uncertainty is judged from this many drawn functions.
const FUNCTIONS: usize = 400;

impl Optimizer {
    /// `None` unless the study's goal is `threshold`.
    pub fn region(&self, fit: &Fit) -> Option<ThresholdRegion> {
        let Purpose::Threshold(index) = self.study.purpose() else { return None };
        let (outcome, models) = (&self.study.outcomes()[index], self.target_models(fit));
        let blank =
            ThresholdRegion { outcome: outcome.name.clone(), value: outcome.value?, ..Default::default() };
        let Some(model) = models.outcomes[index].as_ref().filter(|model| model.warp.has_signal()) else {
            return Some(ThresholdRegion { reason: "No two results differ yet.".to_owned(), ..blank });
        };
        let (region, rng, threshold) =
            (self.study.whole_region(), &mut self.study.rng("region", 0), model.target(blank.value));
        let mut log_chances = |points: &Features| {
            model
                .surrogate
                .predict(points)
                .iter()
                .map(|belief| log_cdf((belief.mean - threshold) / belief.sd).0)
                .collect()
        };
        let above = Sample::new(&region, &mut log_chances, Effort::REPORTING, rng);
        let probability = above.log_mean.exp().min(1.0);
        let sd = model_error(model, threshold, &region, rng)
            .hypot(probability.min(1.0 - probability) * above.error);
        // The interval is symmetric in the log odds, which keeps it between 0 and 1.
        let reach = (Z_95 * sd / (probability * (1.0 - probability)).max(f64::MIN_POSITIVE)).min(30.0).exp();
        let bound = |factor: f64| factor * probability / (1.0 - probability + factor * probability);
        let count = if probability > 0.0 { SAMPLES } else { 0 };
        Some(ThresholdRegion {
            probability: Some(probability),
            sd: Some(sd),
            low: Some(bound(reach.recip())),
            high: Some(bound(reach)),
            samples: above.equal(count, rng).into_iter().map(|point| region.space().params(point)).collect(),
            reason: format!(
                "Estimated from a model of {} results. The uncertainty cannot cover a part of the region of which they give no hint.",
                model.results
            ),
            ..blank
        })
    }
}

/// The standard deviation, over functions drawn from the model, of the probability above the threshold.
fn model_error(model: &Model, threshold: f64, region: &Region, rng: &mut Rng) -> f64 {
    let sample = doubtful(model, threshold, region, Effort::CHECKING, rng);
    let Some(process) = model.surrogate.process() else { return sample.log_mean.exp() };
    let joint = process.joint(&region.space().features(&sample.points));
    // A point far from the threshold stands for much mass and hardly ever crosses, so its weight is capped.
    let weigh = |(belief, weight): (&Normal, &f64)| {
        weight * (sample.log_mean - log_doubt((belief.mean - threshold) / belief.sd)).min(0.0).exp()
    };
    let weights: Vec<f64> = joint.beliefs().iter().zip(&sample.weights).map(weigh).collect();
    let mass = |draw: Vec<f64>| {
        draw.iter().zip(&weights).filter(|(value, _)| **value > threshold).map(|(_, weight)| weight).sum()
    };
    let masses: Vec<f64> = joint.samples(FUNCTIONS, rng).into_iter().map(mass).collect();
    moments(&masses).sd
}
