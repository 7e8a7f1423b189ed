//! Expected integrated expected improvement (Vazquez and Bect 2014): measure where the integral of the
//! expected improvement is expected to fall most.
//!
//! If measuring lifts the best value from `M` to `A`, the improvement at `y` falls by `(min(A, f(y)) - M)+`,
//! whose expectation has a closed form. Under noise, `A` is the updated mean at the measured point.

use asktell_model::normal::{bivariate_cdf, cdf, pdf};
use asktell_model::{Joint, Normal};
use indexmap::IndexMap;

use super::logs::log_sum;
use super::lookahead::Lookahead;
use super::marginal::revealed;
use super::screened::Screened;
use super::{Criterion, Situation};
use crate::search::Score;
use crate::space::{Point, Rng};

const POINTS: usize = 48;
/// Below this many deviations from the best, the closed form cancels and a term counts as zero.
const HOPELESS: f64 = -5.5;
/// The weight of the point's own expected improvement, which ranks points where every term is zero.
const LOG_OWN_WEIGHT: f64 = -16.0;
const TIGHTEST: f64 = 1.0 - 1e-12;

/// `E[min(A, B)+]` for a jointly normal pair, and its derivatives.
pub(super) struct Overlap {
    pub value: f64,
    pub per_mean: f64,
    pub per_variance: f64,
    pub per_covariance: f64,
}

impl Overlap {
    /// The derivatives in the mean and the variance are `A`'s. All follow from Stein's lemma and Price's theorem.
    pub fn of(a: Normal, b: Normal, covariance: f64) -> Self {
        let correlation = (covariance / (a.sd * b.sd)).clamp(-TIGHTEST, TIGHTEST);
        let free = (1.0 - correlation * correlation).sqrt();
        let apart = ((a.sd - b.sd).powi(2) + 2.0 * a.sd * b.sd * (1.0 - correlation)).sqrt();
        // The chance that `own` is positive and the smaller, and its density at zero with `other` positive.
        let side = |own: Normal, other: Normal| {
            let (z, lead) = (own.mean / own.sd, (other.mean - own.mean) / apart);
            let link = ((correlation * other.sd - own.sd) / apart).clamp(-TIGHTEST, TIGHTEST);
            let at_zero = pdf(z) / own.sd * cdf((other.mean / other.sd - correlation * z) / free);
            (bivariate_cdf(z, lead, link), at_zero)
        };
        let ((a_least, a_zero), (b_least, b_zero)) = (side(a, b), side(b, a));
        let lead = (b.mean - a.mean) / apart;
        let tied_mean = a.mean - lead * a.sd * (correlation * b.sd - a.sd) / apart;
        let tied = pdf(lead) / apart * cdf(tied_mean * apart / (a.sd * b.sd * free));
        let spreads = a.sd * a.sd * a_zero + b.sd * b.sd * b_zero - apart * apart * tied;
        Self {
            value: a.mean * a_least + b.mean * b_least + spreads,
            per_mean: a_least,
            per_variance: 0.5 * (a_zero - tied),
            per_covariance: tied,
        }
    }
}

/// The log of the expected fall in the weighted sum of the improvements over `best` at the joint's points.
pub(super) fn score<'a>(joint: Joint<'a>, weights: Vec<f64>, best: f64, noise: f64) -> Box<dyn Score + 'a> {
    let others: Vec<Normal> =
        joint.beliefs().iter().map(|belief| Normal { mean: belief.mean - best, ..*belief }).collect();
    let utility = move |belief: Normal, shifts: &[f64], per_shift: &mut [f64]| {
        let (updated, per_sd) = revealed(Normal { mean: belief.mean - best, ..belief }, noise);
        let (mut sum, mut slope) = (0.0, Normal::default());
        per_shift.fill(0.0);
        for (index, other) in others.iter().enumerate() {
            if updated.mean > HOPELESS * updated.sd && other.mean > HOPELESS * other.sd {
                let (overlap, weight) =
                    (Overlap::of(updated, *other, updated.sd * shifts[index]), weights[index]);
                sum += weight * overlap.value;
                slope.mean += weight * overlap.per_mean;
                slope.sd += weight
                    * (2.0 * updated.sd * overlap.per_variance + shifts[index] * overlap.per_covariance);
                per_shift[index] = weight * updated.sd * overlap.per_covariance;
            }
        }
        let (own, per_own) = updated.log_excess(0.0);
        let integral = (sum > 0.0).then(|| (sum.ln(), Normal { mean: slope.mean / sum, sd: slope.sd / sum }));
        let (value, slope) = log_sum(integral.into_iter().chain([(own + LOG_OWN_WEIGHT, per_own)]));
        let scale = if sum > 0.0 { (-value).exp() } else { 0.0 };
        per_shift.iter_mut().for_each(|slope| *slope *= scale);
        (value, Normal { sd: slope.sd * per_sd, ..slope })
    };
    Box::new(Lookahead::new(joint, utility))
}

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let (best, process) = (situation.leaders.first()?.mean, situation.process()?);
    let count = situation.study.options().samples.unwrap_or(POINTS);
    let mut copies: IndexMap<Point, f64> = IndexMap::new();
    for point in situation.promising_points(count, rng) {
        *copies.entry(point).or_default() += 1.0;
    }
    let joint = process.joint(&situation.study.space().features(copies.keys()));
    // The points were drawn in proportion to their expected improvement, which these weights undo.
    let weight = |(copies, belief): (&f64, &Normal)| copies * (-belief.log_excess(best).0).min(100.0).exp();
    let weights = copies.values().zip(joint.beliefs()).map(weight).collect();
    let dear = score(joint, weights, best, situation.objective().surrogate.noise());
    Some(Criterion {
        score: Screened::by_promise(situation, dear, rng),
        reason: "The greatest expected fall in the improvement that is left anywhere (EI²).".to_owned(),
    })
}
