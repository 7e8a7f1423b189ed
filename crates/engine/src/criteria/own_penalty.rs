//! Myopic posterior sampling for a penalty that the user supplies.

use asktell_model::{Features, Joint, Path};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::numeric::LogGain;
use super::{Criterion, Situation};
use crate::models::Model;
use crate::sampler::Sample;
use crate::search::Score;
use crate::space::Rng;
use crate::transfer::own_rows;
use crate::{OutcomeOutlook, Outlook, Penalty};

const POINTS: usize = 256;

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let penalty = situation.study.penalty()?;
    let (study, space) = (situation.study, situation.study.space());
    let sample = Sample::of_priors(&study.whole_region(), rng);
    let count = if space.has_priors() { POINTS } else { sample.points.len() };
    let points = sample.equal(count, rng);
    let features = space.features(points.iter().copied());
    let mut outlook =
        Outlook { points: points.iter().map(|point| space.params(point)).collect(), outcomes: Vec::new() };
    let mut truths = Vec::new();
    for (index, outcome) in study.outcomes().iter().enumerate().filter(|(_, outcome)| outcome.goal.is_some())
    {
        let model = situation.model(index);
        let process = model.surrogate.process()?;
        let mut path = process.path(rng);
        let values = |targets: Vec<f64>| targets.into_iter().map(|target| model.value(target)).collect();
        outlook.outcomes.push(OutcomeOutlook {
            name: outcome.name.clone(),
            truth: values(path.values(&features)),
            estimate: values(process.means(&features)),
            tried: values(path.values(&process.inputs().select(own_rows(process, features.width())))),
        });
        let error = model.surrogate.noise().sqrt() * rng.sample::<f64, _>(StandardNormal);
        truths.push(Truth { model, joint: process.joint(&features), path, error });
    }
    let before = penalty.of(&outlook);
    outlook.outcomes.iter_mut().for_each(|outcome| outcome.tried.push(0.0));
    let scale = Some(before.abs()).filter(|size| size.is_normal()).unwrap_or(1.0);
    Some(Criterion {
        score: Box::new(LogGain { gain: Fall { penalty, before, outlook, truths }, scale }),
        reason: "The lowest of your penalty under one truth drawn from the models.".to_owned(),
    })
}

struct Truth<'a> {
    model: &'a Model,
    joint: Joint<'a>,
    path: Path<'a>,
    /// One draw of the measurement's noise. The penalty is averaged over it and its opposite.
    error: f64,
}

struct Fall<'a> {
    penalty: &'a dyn Penalty,
    before: f64,
    outlook: Outlook,
    truths: Vec<Truth<'a>>,
}

impl Fall<'_> {
    fn at(&mut self, x: &[f64]) -> f64 {
        let point = Features::from_rows(x.len(), [x]);
        let after = [1.0, -1.0].map(|side| {
            for (Truth { model, joint, path, error }, outcome) in
                self.truths.iter_mut().zip(&mut self.outlook.outcomes)
            {
                let value = path.value(x);
                *outcome.tried.last_mut().expect("there is a place for the new experiment") =
                    model.value(value);
                joint.look_ahead(&point, |_, belief, shifts| {
                    let surprise = (value + side * *error - belief.mean)
                        / (belief.sd.powi(2) + model.surrogate.noise()).sqrt();
                    for ((estimate, own), shift) in
                        outcome.estimate.iter_mut().zip(joint.beliefs()).zip(shifts)
                    {
                        *estimate = model.value(own.mean + shift * surprise);
                    }
                });
            }
            self.penalty.of(&self.outlook)
        });
        self.before - after[0].midpoint(after[1])
    }
}

impl Score for Fall<'_> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        points.rows().map(|x| self.at(x)).collect()
    }

    fn add_gradient(&mut self, x: &[f64], _: &mut [f64]) -> f64 {
        self.at(x)
    }

    fn has_gradient(&self) -> bool {
        false
    }
}
