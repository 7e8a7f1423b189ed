//! The posterior that the model of a log likelihood implies.

use asktell_api::{FieldProblem, Params, Posterior};
use asktell_model::stats::moments;
use asktell_model::{Features, Gp};

use super::marginal::summarize;
use crate::models::{Model, Models};
use crate::purpose::Purpose;
use crate::sampler::{Effort, Sample};
use crate::space::Rng;
use crate::transfer::own_rows;
use crate::{Fit, Optimizer};

const SAMPLES: usize = 2048;
/// The model's uncertainty is judged at this many of the samples, from as many drawn functions.
const CHECKED: usize = 128;
/// A converged posterior expects at most this divergence, in nats.
const DIVERGENCE: f64 = 0.02;
/// And raising the likelihood by two deviations everywhere adds at most this much to its log evidence,
/// beyond what the raise does where the samples are.
const UNSEEN: f64 = 0.2;
/// And each of this many newest results is predicted from the others (El Gammal et al. 2023)...
const PREDICTED: usize = 4;
/// ...to within this many nats, plus this share of its depth below the best.
const TOLERANCE: (f64, f64) = (0.3, 0.1);

impl Optimizer {
    /// `None` unless the study's goal is `log_likelihood`.
    pub fn posterior(&self, fit: &Fit) -> Option<Posterior> {
        let Purpose::Posterior(outcome) = self.study.purpose() else { return None };
        let (models, space, rng) =
            (self.target_models(fit), self.study.space(), &mut self.study.rng("posterior", 0));
        let sample = self.draw_posterior(&models, outcome, 0.0, Effort::REPORTING, rng);
        let points = sample.equal(SAMPLES, rng);
        let samples: Vec<Params> = points.iter().map(|point| space.params(point)).collect();
        let marginal = |parameter: &asktell_api::Parameter| {
            let values: Vec<_> = samples.iter().filter_map(|params| params.get(&parameter.name)).collect();
            (parameter.name.clone(), summarize(parameter, &values, SAMPLES))
        };
        let parameters =
            self.study.definition().parameters.iter().filter(|parameter| parameter.fidelity.is_none());
        let prior =
            Posterior { marginals: parameters.map(marginal).collect(), samples, ..Posterior::default() };
        let model = models.outcomes[outcome].as_ref();
        let Some((model, process)) = model.and_then(|model| Some((model, model.surrogate.process()?))) else {
            return Some(Posterior {
                reason: "There are no results yet, so this is the prior.".to_owned(),
                ..prior
            });
        };

        let checked = space.features(points.into_iter().take(CHECKED));
        let (divergence, evidence_sd) = model_errors(model, process, &checked, rng);
        let raise = models
            .log_likelihoods(outcome, 2.0, &checked)
            .into_iter()
            .zip(models.log_likelihoods(outcome, 0.0, &checked));
        let raise = moments(&raise.map(|(raised, estimate)| raised - estimate).collect::<Vec<_>>()).mean;
        let optimistic = self.draw_posterior(&models, outcome, 2.0, Effort::CHECKING, rng);
        let unseen =
            optimistic.log_mean - sample.log_mean - raise - 2.0 * optimistic.error.hypot(sample.error);
        let fewest = 3 * self.study.whole_region().dimension() + PREDICTED;
        let doubt = if model.results < fewest {
            Some(format!("at least {fewest} results are needed, and there are {}", model.results))
        } else if divergence > DIVERGENCE {
            Some(format!("the model expects a divergence of {divergence:.3} nats, above {DIVERGENCE}"))
        } else if unseen > UNSEEN {
            Some("there may be mass where the likelihood is still uncertain".to_owned())
        } else {
            is_surprised(model, process, space.columns().len())
                .then(|| "the newest results were not well predicted".to_owned())
        };
        Some(Posterior {
            log_evidence: Some(sample.log_mean),
            log_evidence_sd: Some(evidence_sd.hypot(sample.error)),
            expected_divergence: Some(divergence),
            converged: doubt.is_none(),
            reason: doubt.map_or_else(
                || {
                    "Converged: the model is sure of the likelihood wherever the posterior may have mass."
                        .to_owned()
                },
                |doubt| format!("Not converged: {doubt}."),
            ),
            ..prior
        })
    }

    /// The estimate of the log likelihood that [`Self::posterior`] draws from, at each point. It is minus
    /// infinity where points seem impossible, and empty unless the study's goal is `log_likelihood`.
    pub fn log_likelihoods(&self, fit: &Fit, points: &[Params]) -> Result<Vec<f64>, Vec<FieldProblem>> {
        let Purpose::Posterior(outcome) = self.study.purpose() else { return Ok(Vec::new()) };
        let points = self.read_points(points)?;
        Ok(self.target_models(fit).log_likelihoods(outcome, 0.0, &self.study.space().features(&points)))
    }

    fn draw_posterior(
        &self,
        models: &Models,
        outcome: usize,
        optimism: f64,
        effort: Effort,
        rng: &mut Rng,
    ) -> Sample {
        let mut tilt = |points: &Features| models.log_likelihoods(outcome, optimism, points);
        Sample::new(&self.study.whole_region(), &mut tilt, effort, rng)
    }
}

/// To second order in the model's errors at the posterior's `points`: the expected divergence, which is half
/// their variance over the points, and the deviation of the log evidence, which is that of their mean.
fn model_errors(model: &Model, process: &Gp, points: &Features, rng: &mut Rng) -> (f64, f64) {
    let joint = process.joint(points);
    let errors = |draw: Vec<f64>| {
        let pairs = draw.into_iter().zip(joint.beliefs());
        moments(
            &pairs.map(|(target, belief)| model.value(target) - model.value(belief.mean)).collect::<Vec<_>>(),
        )
    };
    let (means, halves): (Vec<f64>, Vec<f64>) = joint
        .samples(CHECKED, rng)
        .into_iter()
        .map(errors)
        .map(|errors| (errors.mean, 0.5 * errors.sd.powi(2)))
        .unzip();
    (moments(&halves).mean, moments(&means).sd)
}

fn is_surprised(model: &Model, process: &Gp, columns: usize) -> bool {
    let (rows, targets, left_out) = (own_rows(process, columns), process.targets(), process.leave_one_out());
    let best = model.value(rows.iter().map(|row| targets[*row]).fold(f64::MIN, f64::max));
    let noise = model.surrogate.noise().sqrt();
    rows.iter().rev().take(PREDICTED).any(|row| {
        let (target, expected) = (&targets[*row], left_out[*row]);
        let value = model.value(*target);
        let allowed = TOLERANCE.0 + TOLERANCE.1 * (best - value) + model.value(target + 3.0 * noise) - value;
        (model.value(expected.mean) - value).abs() > allowed
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use asktell_model::{Kernel, Warp};

    use super::*;

    #[test]
    fn only_the_studys_own_results_can_surprise() {
        // Six results of the study's, then four borrowed ones. A constant explains all but the `odd` one.
        let is_surprised_by = |odd: usize| {
            let inputs = Features::from_rows(2, (0..10).map(|row| [0.5, f64::from(row >= 6)]));
            let (mut targets, mut noises) = ([0.0; 10], [1e-6; 10]);
            (targets[odd], noises[odd]) = (-3.0, 1.0);
            let prior = Gp::prior(Kernel { offset: 1.0, ..Kernel::default() }, 1e-6, 2);
            let process = prior.observing(&inputs, &targets, &noises);
            let (surrogate, warp) = (Arc::new(process.clone()), Warp::straight(&[-1.0, 1.0]));
            is_surprised(&Model { surrogate, warp, sign: 1.0, results: 6 }, &process, 1)
        };
        assert_eq!([0, 5, 9].map(is_surprised_by), [false, true, false]);
    }
}
