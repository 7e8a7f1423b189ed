//! Stepwise uncertainty reduction for the set above a threshold (Bect et al. 2012), in the closed form
//! of Chevalier et al. 2014.

use std::f64::consts::PI;

use asktell_model::Normal;
use asktell_model::normal::log_cdf;

use super::lookahead::Lookahead;
use super::numeric::LogGain;
use super::{Criterion, Situation};
use crate::models::Model;
use crate::purpose::Purpose;
use crate::sampler::{Effort, Sample};
use crate::space::{Region, Rng};

/// Gauss-Legendre nodes and weights on [0, 1].
const NODES: [(f64, f64); 4] = [
    (0.069_431_844_202_973_7, 0.173_927_422_568_726_9),
    (0.330_009_478_207_571_9, 0.326_072_577_431_273_1),
    (0.669_990_521_792_428_1, 0.326_072_577_431_273_1),
    (0.930_568_155_797_026_3, 0.173_927_422_568_726_9),
];
/// A point whose variance would shrink by less than this share adds nothing worth computing.
const NEGLIGIBLE: f64 = 1e-5;

/// `log p (1 - p)`, where `p` is the chance of exceeding a threshold `margin` deviations below the mean.
pub(crate) fn log_doubt(margin: f64) -> f64 {
    log_cdf(margin).0 + log_cdf(-margin).0
}

/// Draws from the priors, in proportion to the doubt about which side of `threshold` they are on.
pub(crate) fn doubtful(
    model: &Model,
    threshold: f64,
    region: &Region,
    effort: Effort,
    rng: &mut Rng,
) -> Sample {
    let doubt = |belief: Normal| log_doubt((belief.mean - threshold) / belief.sd);
    Sample::new(
        region,
        &mut |points| model.surrogate.predict(points).into_iter().map(doubt).collect(),
        effort,
        rng,
    )
}

/// The expected fall of `p (1 - p)` at a point that loses the share `resolved` of its variance, as a
/// share of `exp(log_doubt)`, and its derivative in `resolved`.
pub(super) fn fall(margin: f64, log_doubt: f64, resolved: f64) -> (f64, f64) {
    let height = |sine: f64| (-margin * margin / (1.0 + sine) - log_doubt).exp();
    // The integral over an angle is taken in the tangent of its half, which needs no trigonometry.
    let cosine = (1.0 - resolved * resolved).sqrt();
    let end = resolved / (1.0 + cosine);
    let term = |(node, weight): (f64, f64)| {
        let secant = 1.0 + (node * end).powi(2);
        weight * height(2.0 * node * end / secant) / secant
    };
    (end / PI * NODES.map(term).iter().sum::<f64>(), height(resolved) / (2.0 * PI * cosine.max(1e-4)))
}

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let Purpose::Threshold(outcome) = situation.study.purpose() else { return None };
    let (study, model) = (situation.study, situation.model(outcome));
    let threshold = model.target(study.outcomes()[outcome].value?);
    let sample = doubtful(model, threshold, &study.whole_region(), Effort::STEERING, rng);
    let joint = model.surrogate.process()?.joint(&study.space().features(&sample.points));
    let point = |(belief, weight): (&Normal, f64)| {
        let margin = (belief.mean - threshold) / belief.sd;
        (margin, log_doubt(margin), belief.sd.powi(-2), weight)
    };
    let points: Vec<_> = joint.beliefs().iter().zip(sample.weights).map(point).collect();
    let utility = move |_, shifts: &[f64], slopes: &mut [f64]| {
        let mut total = 0.0;
        for ((&(margin, log_doubt, precision, weight), shift), slope) in points.iter().zip(shifts).zip(slopes)
        {
            let resolved = (shift * shift * precision).min(1.0);
            let (gain, per_resolved) =
                if resolved < NEGLIGIBLE { (0.0, 0.0) } else { fall(margin, log_doubt, resolved) };
            total += weight * gain;
            *slope = 2.0 * weight * per_resolved * shift * precision;
        }
        (total, Normal::default())
    };
    Some(Criterion {
        score: Box::new(LogGain { gain: Lookahead::new(joint, utility), scale: 1.0 }),
        reason: "The most doubt removed about where the threshold is crossed (SUR).".to_owned(),
    })
}
