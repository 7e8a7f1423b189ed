//! Learning outcomes everywhere, perhaps while optimizing another: myopic posterior sampling (Kandasamy et al. 2019).
//!
//! The penalty is the weighted sum of each learned outcome's mean squared error over its variance, and
//! the optimized outcome's regret over its standard deviation. Scores are the penalty's expected fall.

use asktell_api::{Goal, StrategyType};
use asktell_model::{Features, Joint, Normal, Path, Scratch, Surrogate};

use super::lookahead::Lookahead;
use super::numeric::{LogGain, differences};
use super::{Criterion, Marginal, Situation};
use crate::models::Model;
use crate::sampler::Sample;
use crate::search::Score;
use crate::space::Rng;

/// The share of an expected improvement that counts. Most of it would come later anyway, once the maps
/// are good and their gains small; and the models tend to underrate the maps' errors.
const IMPATIENCE: f64 = 0.3;
/// How many truths `mps` averages over.
const DRAWS: usize = 8;
/// With no gain in sight, the better value under the drawn function wins by this much per deviation.
const TIE_BREAK: f64 = 1e-7;

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let study = situation.study;
    let sample = Sample::of_priors(&study.whole_region(), rng);
    let points = study.space().features(&sample.points);
    let is_mixed = study.objectives().next().is_some();
    let is_drawn = study.strategy() == StrategyType::Mps;
    let draws = study.options().samples.unwrap_or(DRAWS);
    let (mut gains, mut penalty): (Vec<Box<dyn Score + 'a>>, f64) = (Vec::new(), 0.0);
    for (index, outcome) in study.outcomes().iter().enumerate().filter(|(_, outcome)| outcome.goal.is_some())
    {
        let (model, weight) = (situation.model(index), outcome.weight.unwrap_or(1.0));
        if outcome.goal != Some(Goal::Learn) {
            let spread = spread(model, &model.surrogate.predict(&points), &sample.weights);
            gains.extend(regret_terms(
                situation,
                index,
                IMPATIENCE * weight / spread,
                is_drawn.then_some(draws),
                rng,
            ));
            continue;
        }
        let joint = model.surrogate.process()?.joint(&points);
        let spread = spread(model, joint.beliefs(), &sample.weights);
        // An error on the surrogate's scale counts as much as it comes to in the user's units.
        let weights: Vec<f64> = (joint.beliefs().iter().zip(&sample.weights))
            .map(|(belief, share)| weight * share * (model.stretch(*belief) / spread).powi(2))
            .collect();
        penalty += joint
            .beliefs()
            .iter()
            .zip(&weights)
            .map(|(belief, weight)| weight * belief.sd.powi(2))
            .sum::<f64>();
        gains.push(if is_drawn {
            Box::new(ErrorFall::new(joint, weights, draws, rng))
        } else {
            variance_fall(joint, weights)
        });
    }
    let reason = match (is_drawn, is_mixed) {
        (true, _) => "The lowest penalty under truths drawn from the models (myopic posterior sampling).",
        (false, true) => {
            "The greatest expected fall in the weighted sum of the maps' errors and the regret (MPS)."
        }
        (false, false) => "The most variance removed from the map.",
    };
    Some(Criterion {
        score: Box::new(LogGain { gain: gains, scale: penalty.max(1e-12) }),
        reason: reason.to_owned(),
    })
}

/// The standard deviation of an outcome over the space, in the user's units, uncertainty included.
fn spread(model: &Model, beliefs: &[Normal], weights: &[f64]) -> f64 {
    let values: Vec<Normal> = beliefs.iter().map(|belief| model.straightened(*belief)).collect();
    let mean: f64 = values.iter().zip(weights).map(|(value, weight)| weight * value.mean).sum();
    let terms =
        values.iter().zip(weights).map(|(value, weight)| weight.sqrt() * (value.mean - mean).hypot(value.sd));
    terms.fold(f64::MIN_POSITIVE, f64::hypot)
}

/// The fall of a weighted squared error, averaged over all truths.
pub(super) fn variance_fall<'a>(joint: Joint<'a>, weights: Vec<f64>) -> Box<dyn Score + 'a> {
    Box::new(Lookahead::new(joint, move |_, shifts: &[f64], slopes: &mut [f64]| {
        let mut total = 0.0;
        for ((shift, weight), slope) in shifts.iter().zip(&weights).zip(slopes) {
            *slope = 2.0 * weight * shift;
            total += weight * shift * shift;
        }
        (total, Normal::default())
    }))
}

/// The fall of a weighted squared error under drawn truths, averaged over the noise of the measurement.
pub(super) struct ErrorFall<'a> {
    joint: Joint<'a>,
    weights: Vec<f64>,
    /// Each truth, and its weighted distance from the mean at each point.
    truths: Vec<(Path<'a>, Vec<f64>)>,
    scratch: Scratch,
}

impl<'a> ErrorFall<'a> {
    pub fn new(joint: Joint<'a>, weights: Vec<f64>, draws: usize, rng: &mut Rng) -> Self {
        let draw = |_| {
            let mut path = joint.process().path(rng);
            let errors = path.values(joint.points()).into_iter().zip(joint.beliefs()).zip(&weights);
            (path, errors.map(|((value, belief), weight)| weight * (value - belief.mean)).collect())
        };
        let truths = (0..draws).map(draw).collect();
        Self { joint, weights, truths, scratch: Scratch::default() }
    }
}

/// For one truth that lies `miss` above the mean at `x`: the fall, and its derivatives in `miss` and in the
/// deviation at `x`. Those in the shifts are added to `slopes`.
fn error_fall(
    weights: &[f64],
    errors: &[f64],
    miss: f64,
    [sd, noise]: [f64; 2],
    shifts: &[f64],
    slopes: &mut [f64],
) -> [f64; 3] {
    let variance = sd * sd + noise;
    let (surprise, square) = (miss / variance.sqrt(), (miss * miss + noise) / variance);
    let (mut overlap, mut size) = (0.0, 0.0);
    for (((shift, error), weight), slope) in shifts.iter().zip(errors).zip(weights).zip(slopes) {
        (overlap, size) = (overlap + error * shift, size + weight * shift * shift);
        *slope += 2.0 * (surprise * error - square * weight * shift);
    }
    let per_miss = 2.0 * (overlap - surprise * size) / variance.sqrt();
    [
        2.0 * surprise * overlap - square * size,
        per_miss,
        2.0 * (square * size - surprise * overlap) * sd / variance,
    ]
}

impl Score for ErrorFall<'_> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        let (noise, count) = (self.joint.process().noise(), self.truths.len() as f64);
        let mut unused = vec![0.0; self.weights.len()];
        self.joint.look_ahead(points, |index, belief, shifts| {
            let falls = self.truths.iter_mut().map(|(path, errors)| {
                let miss = path.value(points.row(index)) - belief.mean;
                error_fall(&self.weights, errors, miss, [belief.sd, noise], shifts, &mut unused)[0]
            });
            falls.sum::<f64>() / count
        })
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let (noise, count) = (self.joint.process().noise(), self.truths.len() as f64);
        let mut sums = vec![0.0; x.len()];
        let mut through_paths = sums.clone();
        let utility = |belief: Normal, shifts: &[f64], slopes: &mut [f64]| {
            let (mut total, mut slope) = (0.0, Normal::default());
            for (path, errors) in &mut self.truths {
                let mut own = vec![0.0; x.len()];
                let miss = path.add_gradient(x, &mut own) - belief.mean;
                let [fall, per_miss, per_sd] =
                    error_fall(&self.weights, errors, miss, [belief.sd, noise], shifts, slopes);
                through_paths.iter_mut().zip(own).for_each(|(sum, own)| *sum += per_miss * own);
                (total, slope) =
                    (total + fall, Normal { mean: slope.mean - per_miss, sd: slope.sd + per_sd });
            }
            (total, slope)
        };
        let total = self.joint.add_gradient(x, utility, &mut self.scratch, &mut sums);
        for (sum, (first, second)) in gradient.iter_mut().zip(sums.iter().zip(&through_paths)) {
            *sum += (first + second) / count;
        }
        total / count
    }
}

/// The fall in regret times `weight`: under each of so many drawn truths, or else averaged over all.
pub(super) fn regret_terms<'a>(
    situation: &Situation<'a>,
    outcome: usize,
    weight: f64,
    draws: Option<usize>,
    rng: &mut Rng,
) -> Vec<Box<dyn Score + 'a>> {
    let (model, gain) = (situation.model(outcome), situation.study.outcomes()[outcome].gain());
    let tried = situation.study.space().features(situation.leaders.iter().map(|leader| &leader.point));
    let Some(leader) = situation.leaders.first() else { return Vec::new() };
    let count = draws.unwrap_or(1);
    let merit = move |target: f64| weight / count as f64 * gain.of(model.value(target));
    // The expected merit beyond `best`, of a value that is known to within `doubt`.
    let excess = move |target: f64, doubt: f64, best: f64| {
        let (mean, sd) = (merit(target), (merit(target + doubt) - merit(target - doubt)).abs() / 2.0);
        if sd > 0.0 { Normal { mean, sd }.log_excess(best).0.exp() } else { (mean - best).max(0.0) }
    };
    let Some(process) = model.surrogate.process() else {
        // The rows of a pool give the outcome, so all truths agree, and nothing is climbed.
        let best = merit(leader.mean);
        let fall =
            move |belief: Normal| (count as f64 * excess(belief.mean, belief.sd, best), Normal::default());
        return vec![Marginal::of(&model.surrogate, fall)];
    };
    // What a model of a pool takes for noise is often a row's own merit, which its parameters do not describe.
    let quirk = if situation.study.space().is_pool() { process.noise().sqrt() } else { 0.0 };
    if draws.is_none() && gain.ceiling().is_infinite() {
        let best = leader.mean + quirk;
        let weight = weight * model.stretch(Normal { mean: best, sd: 0.0 });
        // Repeating the best settings gains nothing, however unsure their value is.
        return vec![Marginal::of(&model.surrogate.expecting(&tried.select([0])), move |belief| {
            let sd = belief.sd.hypot(quirk);
            let (log, slope) = Normal { sd, ..belief }.log_excess(best);
            let value = weight * log.exp();
            (value, Normal { mean: value * slope.mean, sd: value * slope.sd * belief.sd / sd })
        })];
    }
    let draw = |_| {
        let mut path = process.path(rng);
        let best =
            path.values(&tried).into_iter().map(|target| merit(target + quirk)).fold(f64::MIN, f64::max);
        let utility = move |target: f64| excess(target, quirk, best) + TIE_BREAK * (merit(target) - best);
        Box::new(OnPath { path, utility }) as Box<dyn Score>
    };
    (0..count).map(draw).collect()
}

/// A function of a drawn truth's value.
struct OnPath<'a, U> {
    path: Path<'a>,
    utility: U,
}

impl<U: Fn(f64) -> f64> Score for OnPath<'_, U> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        self.path.values(points).into_iter().map(&self.utility).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let mut own = vec![0.0; x.len()];
        let (value, [slope]) =
            differences(|[target]| (self.utility)(target), [self.path.add_gradient(x, &mut own)], [0.01]);
        gradient.iter_mut().zip(own).for_each(|(sum, own)| *sum += slope * own);
        value
    }
}
