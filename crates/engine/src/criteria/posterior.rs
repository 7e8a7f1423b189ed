//! Where to evaluate a log likelihood so as to learn the posterior (Kandasamy, Schneider and Poczos 2017).

use asktell_api::StrategyType;
use asktell_model::stats::log_sum_exp;
use asktell_model::{Features, Joint, Normal, Path, Surrogate};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::logs::soft_gain;
use super::numeric::differentiated;
use super::{Criterion, Marginal, Situation};
use crate::models::Model;
use crate::sampler::{Effort, Sample};
use crate::search::Score;
use crate::space::{Rng, Space};

/// The default is the criterion of El Gammal et al. 2023 with half its weight on the mean, and with a weight that
/// falls as this power of the depth, not exponentially. Once the peak is known, it therefore looks for second modes.
const TAIL: f64 = 1.5;
/// `ned` compares densities at draws from this power of an optimistic posterior.
const FLATTENING: f64 = 0.5;
/// How many functions `ned` averages over.
const FUNCTIONS: usize = 16;
/// And on how many points it compares densities.
const COMPARED: usize = 96;

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let outcome = situation.study.objectives().next()?;
    let (model, space) = (situation.model(outcome), situation.study.space());
    let with_prior = |of_nats: Box<dyn Fn(Normal) -> f64>, power: f64| -> Box<dyn Score + 'a> {
        let likelihood =
            Marginal::of(&model.surrogate, differentiated(move |belief| of_nats(model.straightened(belief))));
        Box::new(vec![likelihood, Box::new(LogPrior { space, power })])
    };
    let (score, reason) = match situation.study.strategy() {
        StrategyType::Ev => {
            (with_prior(Box::new(log_variance), 2.0), "The greatest variance of the posterior density (EV).")
        }
        StrategyType::Ned => {
            (ned(situation, outcome, rng)?, "The least expected divergence from the posterior (NED).")
        }
        _ => {
            let power = (situation.study.whole_region().dimension().max(1) as f64).powf(-0.85);
            let peak = model.value(situation.leaders.first()?.mean);
            let tempered = move |Normal { mean, sd }| {
                let depth = power * (peak - mean);
                sd.ln() - if depth > 0.0 { TAIL * (depth / TAIL).ln_1p() } else { depth }
            };
            (with_prior(Box::new(tempered), power), "The most uncertainty where the posterior may have mass.")
        }
    };
    Some(Criterion { score, reason: reason.to_owned() })
}

/// The log of the variance of `exp(g)`.
pub(super) fn log_variance(Normal { mean, sd }: Normal) -> f64 {
    2.0 * (mean + sd * sd) + (-(-sd * sd).exp_m1()).ln()
}

/// Draws from a flattened and optimistic posterior, which covers wherever the true one may have mass, with the
/// log of the factor on the prior at each.
fn plausible(situation: &Situation, outcome: usize, rng: &mut Rng) -> (Sample, Features, Vec<f64>) {
    let mut tilt = |points: &Features| {
        let logs = situation.models.log_likelihoods(outcome, 1.0, points);
        logs.into_iter().map(|log| FLATTENING * log).collect()
    };
    let sample = Sample::new(&situation.study.whole_region(), &mut tilt, Effort::STEERING, rng);
    let features = situation.study.space().features(&sample.points);
    let tilts = tilt(&features);
    (sample, features, tilts)
}

/// `KL(truth || estimate)`, where both are unnormalized log masses on the same points.
pub(super) fn divergence(truth: &Masses, estimate: impl Iterator<Item = f64> + Clone) -> f64 {
    let log_total = log_sum_exp(estimate.clone());
    log_total - truth.entropy - truth.shares.iter().zip(estimate).map(|(share, log)| share * log).sum::<f64>()
}

/// A distribution on a few points.
pub(super) struct Masses {
    shares: Vec<f64>,
    entropy: f64,
}

impl Masses {
    pub fn from_logs(logs: &[f64]) -> Self {
        let log_total = log_sum_exp(logs.iter().copied());
        let shares: Vec<f64> = logs.iter().map(|log| (log - log_total).exp()).collect();
        Self { entropy: shares.iter().zip(logs).map(|(share, log)| share * (log_total - log)).sum(), shares }
    }
}

fn ned<'a>(situation: &Situation<'a>, outcome: usize, rng: &mut Rng) -> Option<Box<dyn Score + 'a>> {
    let (sample, features, tilts) = plausible(situation, outcome, rng);
    let count = features.len().min(COMPARED);
    let kept: Vec<usize> = (0..count).map(|index| index * features.len() / count).collect();
    let log_weights: Vec<f64> =
        kept.iter().map(|index| sample.weights[*index].ln().max(-1e9) - tilts[*index]).collect();
    let functions = situation.study.options().samples.unwrap_or(FUNCTIONS);
    expected_divergence(situation.model(outcome), &features.select(kept), &log_weights, functions, rng)
}

/// The log of the share of the divergence that a measurement is expected to remove.
///
/// A drawn function, with its own value as the measurement, has the right joint law, so no draws are nested.
pub(super) fn expected_divergence<'a>(
    model: &'a Model,
    points: &Features,
    log_weights: &[f64],
    functions: usize,
    rng: &mut Rng,
) -> Option<Box<dyn Score + 'a>> {
    let process = model.surrogate.process()?;
    let joint = process.joint(points);
    let masses = |targets: Vec<f64>| -> Vec<f64> {
        targets.iter().zip(log_weights).map(|(target, log)| model.value(*target) + log).collect()
    };
    let estimate = masses(process.means(points));
    let draw = |_| {
        let mut path = process.path(rng);
        let truth = Masses::from_logs(&masses(path.values(points)));
        (path, truth, model.surrogate.noise().sqrt() * rng.sample::<f64, _>(StandardNormal))
    };
    let draws: Vec<_> = (0..functions).map(draw).collect();
    let before = draws.iter().map(|(_, truth, _)| divergence(truth, estimate.iter().copied())).sum::<f64>();
    let stretches = joint.beliefs().iter().map(|belief| model.stretch(*belief)).collect();
    Some(Box::new(Ned { joint, draws, estimate, stretches, before: before.max(1e-12) }))
}

struct Ned<'a> {
    joint: Joint<'a>,
    /// Each drawn function, its posterior, and the noise of measuring it.
    draws: Vec<(Path<'a>, Masses, f64)>,
    estimate: Vec<f64>,
    stretches: Vec<f64>,
    /// The sum of the draws' divergences now.
    before: f64,
}

impl Score for Ned<'_> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        let noise = self.joint.process().noise();
        self.joint.look_ahead(points, |index, belief, shifts| {
            let after = self.draws.iter_mut().map(|(path, truth, error)| {
                let surprise = (path.value(points.row(index)) + *error - belief.mean)
                    / (belief.sd.powi(2) + noise).sqrt();
                let terms = self.estimate.iter().zip(&self.stretches).zip(shifts);
                divergence(truth, terms.map(|((log, stretch), shift)| log + stretch * shift * surprise))
            });
            soft_gain(1.0 - after.sum::<f64>() / self.before).0.ln()
        })
    }

    fn add_gradient(&mut self, x: &[f64], _: &mut [f64]) -> f64 {
        self.values(&Features::from_rows(x.len(), [x]))[0]
    }

    fn has_gradient(&self) -> bool {
        false
    }
}

/// A multiple of the log of the parameters' priors.
struct LogPrior<'a> {
    space: &'a Space,
    power: f64,
}

impl Score for LogPrior<'_> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        points.rows().map(|x| self.power * self.space.log_prior_at(x)).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        const STEP: f64 = 1e-7;
        let (value, mut moved) = (self.space.log_prior_at(x), x.to_vec());
        for column in (0..x.len()).filter(|_| self.space.has_priors()) {
            let step = STEP.copysign(0.5 - x[column]);
            moved[column] += step;
            gradient[column] += self.power * (self.space.log_prior_at(&moved) - value) / step;
            moved[column] = x[column];
        }
        self.power * value
    }
}
