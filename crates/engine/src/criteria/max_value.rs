//! What a measurement tells about the optimum's value: max-value entropy search (Wang and Jegelka
//! 2017), and GIBBON (Moss et al. 2021), its lower bound for noisy or indirect measurements.

use asktell_model::Normal;
use asktell_model::normal::{log_cdf, log_pdf};

use super::logs::log_sum;
use super::{Criterion, Marginal, Situation};
use crate::space::Rng;

const SAMPLES: usize = 10;
const CONTENDERS: usize = 128;
/// A mean further than this many deviations above a maximum is treated as this far: beyond it the
/// formulas cancel.
const FARTHEST_ABOVE: f64 = 100.0;

/// Draws of the largest acceptable value of the first objective.
pub(crate) struct Maxima(pub Vec<f64>);

impl Maxima {
    /// Over the situation's region. `None` while no result is acceptable.
    pub fn sample(situation: &Situation, rng: &mut Rng) -> Option<Self> {
        let floor = situation.leaders.first()?.mean;
        let points = situation.study.space().features(&situation.contenders(CONTENDERS, rng));
        let joint = situation.process()?.joint(&points);
        let draws =
            situation.contest(&joint, situation.study.options().samples.unwrap_or(SAMPLES), rng).rows();
        // A maximum at the best mean itself would make repeating that point look informative for ever.
        let floor = floor + 3.0 * joint.beliefs()[0].sd;
        Some(Self(draws.into_iter().map(|draw| draw.into_iter().fold(floor, f64::max)).collect()))
    }

    /// The log of the mean over the maxima of a function of `(maximum - mean) / sd`, which `term` gives
    /// as a log and its derivative.
    fn log_mean(&self, belief: Normal, mut term: impl FnMut(f64) -> (f64, f64)) -> (f64, Normal) {
        let (value, slope) = log_sum(self.0.iter().map(|maximum| {
            let gap = (maximum - belief.mean) / belief.sd;
            let (value, slope) = term(gap.max(-FARTHEST_ABOVE));
            let per_mean = if gap > -FARTHEST_ABOVE { -slope / belief.sd } else { 0.0 };
            (value, Normal { mean: per_mean, sd: per_mean * gap })
        }));
        (value - (self.0.len() as f64).ln(), slope)
    }

    /// The log of the information in a noise-free measurement, and its derivatives.
    pub fn mes(&self, belief: Normal) -> (f64, Normal) {
        self.log_mean(belief, |gap| {
            let (log_below, hazard) = log_cdf(gap);
            // Far out, `-log cdf / hazard` is Mills' ratio, whose two parts underflow.
            let ratio = if gap > 6.0 { log_cdf(-gap).1.recip() } else { -log_below / hazard };
            let factor = 0.5 * gap + ratio;
            (log_pdf(gap) - log_below + factor.ln(), -0.5 * (1.0 + gap * (gap + hazard)) / factor)
        })
    }

    /// The log of the information in a measurement whose squared correlation with the value that `belief`
    /// describes is `rho_squared`; its derivatives in the belief; and that in `log rho_squared`.
    pub fn gibbon(&self, belief: Normal, rho_squared: f64) -> (f64, Normal, f64) {
        let log_rho_squared = rho_squared.min(1.0).ln();
        let mut per_rho = Vec::with_capacity(self.0.len());
        let (value, slope) = self.log_mean(belief, |gap| {
            let (log_below, hazard) = log_cdf(gap);
            let log_share = log_rho_squared + log_pdf(gap) - log_below + (gap + hazard).ln();
            let share = log_share.exp();
            let per_share = if share > 1e-12 { -0.5 * (-share).ln_1p() / share } else { 0.5 };
            let (value, elasticity) = (log_share + per_share.ln(), 0.5 / ((1.0 - share) * per_share));
            per_rho.push((value, Normal { mean: elasticity, sd: 0.0 }));
            (value, elasticity * ((gap + hazard).recip() - gap - 2.0 * hazard))
        });
        (value, slope, log_sum(per_rho).1.mean)
    }
}

pub(super) fn mes<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let maxima = Maxima::sample(situation, rng)?;
    Some(Criterion {
        score: Marginal::of(&situation.objective().surrogate, move |belief| maxima.mes(belief)),
        reason: "The most information about the optimum's value (max-value entropy search).".to_owned(),
    })
}

pub(super) fn gibbon<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let (maxima, surrogate) = (Maxima::sample(situation, rng)?, &situation.objective().surrogate);
    let noise = surrogate.noise();
    let utility = move |belief: Normal| {
        let rho_squared = belief.sd.powi(2) / (belief.sd.powi(2) + noise);
        let (value, slope, per_rho) = maxima.gibbon(belief, rho_squared);
        (value, Normal { sd: slope.sd + per_rho * 2.0 * (1.0 - rho_squared) / belief.sd, ..slope })
    };
    Some(Criterion {
        score: Marginal::of(surrogate, utility),
        reason: "The most information about the optimum's value, allowing for noise (GIBBON).".to_owned(),
    })
}
