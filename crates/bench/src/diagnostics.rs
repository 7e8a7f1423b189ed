//! Whether the diagnostics tell the truth, on functions whose truth is known.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result};
use asktell_api::{Diagnostics, FindingType, Params, Prediction, Trial, Value};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::json;

use crate::measure::mean;
use crate::{Campaign, Instance, Problem, Schedule};

/// The names of the problems with normal noise.
pub const NOISY: &str =
    "noisy-branin-2,noisy-trid-4,noisy-twin-peaks-4,noisy-dome-5,noisy-partial-sums-5,noisy-hartmann-6";
const PROBES: usize = 200;
/// A probe near the best trial goes this share of the way to a random point.
const NEAR: f64 = 0.2;

/// Where a study's results come from.
#[derive(Clone, Copy, Debug)]
pub enum Design {
    /// The study's own suggestions.
    Optimized,
    /// Uniformly random settings, like a sheet of past runs.
    Random,
}

/// A finished study of a test problem.
pub struct Subject {
    campaign: Campaign,
    instance: Instance,
    trials: Vec<Trial>,
    rng: ChaCha8Rng,
}

impl Subject {
    pub fn new(problem: &Problem, design: Design, results: usize, seed: u64) -> Result<Self> {
        let instance = problem.instance(seed);
        let campaign = Campaign::new(instance.definition())?;
        let mut subject =
            Self { campaign, instance, trials: Vec::new(), rng: ChaCha8Rng::seed_from_u64(seed) };
        subject.extend(design, results)?;
        Ok(subject)
    }

    /// Runs more experiments.
    pub fn extend(&mut self, design: Design, count: usize) -> Result<()> {
        match design {
            Design::Optimized => {
                let experiment = |params: &Params| self.instance.evaluate(params).observed;
                self.trials.extend(self.campaign.run(count, Schedule::SEQUENTIAL, experiment)?);
            }
            Design::Random => {
                for params in self.random_settings(count) {
                    let observed = self.instance.evaluate(&params).observed;
                    self.trials.push(self.campaign.add(params, &observed));
                }
            }
        }
        Ok(())
    }

    fn random_settings(&mut self, count: usize) -> Vec<Params> {
        let dimensions = self.campaign.study.definition().parameters.len();
        let mut point = || (0..dimensions).map(|_| self.rng.random()).collect::<Vec<f64>>();
        (0..count).map(|_| self.instance.params_at(&point())).collect()
    }

    pub fn diagnostics(&self) -> Diagnostics {
        self.campaign.optimizer.diagnostics(&self.campaign.current_fit())
    }

    /// The share of noise-free values inside their 95% intervals: at random settings, at those near the
    /// recommended trial, and at those tried.
    pub fn coverage(&mut self) -> Result<[f64; 3]> {
        let fresh = self.random_settings(PROBES);
        let best = self.campaign.optimizer.best(&self.campaign.current_fit()).numbers[0];
        let best = self.trials.iter().find(|trial| trial.number == best).context("an unknown trial")?;
        let near = fresh.iter().map(|far| between(&best.params, far, NEAR)).collect();
        let tried = self.trials.iter().map(|trial| trial.params.clone()).collect();
        let share = |points: Vec<Params>| -> Result<f64> {
            let truths = points.iter().map(|params| self.instance.truth(params)[0] + self.instance.offset());
            Ok(mean(truths.zip(predictions(&self.campaign, &points)?).map(|(truth, own)| holds(&own, truth))))
        };
        Ok([share(fresh)?, share(near)?, share(tried)?])
    }

    /// How many of the first `active` parameters are ranked among the first `active`.
    pub fn actives_found(&self, active: usize) -> usize {
        let parameters = &self.campaign.study.definition().parameters[..active];
        let ranked = self.diagnostics().outcomes.remove(0).importance.into_keys().take(active);
        ranked.filter(|name| parameters.iter().any(|parameter| parameter.name == *name)).count()
    }

    pub fn outliers(&self) -> Vec<u64> {
        self.diagnostics().outcomes[0].outliers.iter().map(|outlier| outlier.number).collect()
    }

    /// Moves a random result up or down by this many standard deviations of the results, and gives its number.
    pub fn plant_outlier(&mut self, deviations: f64) -> u64 {
        let values = self.trials.iter().map(|trial| trial.outcomes[0]);
        let centre = mean(values.clone());
        let spread = mean(values.map(|value| (value - centre).powi(2))).sqrt();
        let trial = self.trials[self.rng.random_range(..self.trials.len())].clone();
        let value = trial.outcomes[0] + deviations * if self.rng.random() { spread } else { -spread };
        self.campaign.tell(trial, &[value]).number
    }

    /// Replaces every result by noise that has nothing to do with the settings.
    pub fn scramble(&mut self) {
        for trial in &self.trials {
            self.campaign.tell(trial.clone(), &[self.rng.sample(StandardNormal)]);
        }
    }

    pub fn says(&self, kind: FindingType) -> bool {
        self.diagnostics().findings.iter().any(|finding| finding.kind == kind)
    }

    /// How long the diagnostics take once the fit is known, and then the first prediction, in seconds.
    pub fn seconds(&self) -> Result<[f64; 2]> {
        let (optimizer, fit) = (&self.campaign.optimizer, self.campaign.current_fit());
        let start = Instant::now();
        black_box(optimizer.diagnostics(&fit));
        let checked = start.elapsed();
        black_box(optimizer.predict(&fit, &[self.trials[0].params.clone()]).ok().context("a refusal")?);
        Ok([checked, start.elapsed() - checked].map(|time| time.as_secs_f64()))
    }
}

/// `share` of the way from one point to another, in each parameter that is a number.
fn between(from: &Params, to: &Params, share: f64) -> Params {
    let step = |(name, start): (&String, &Value)| match start.as_number().zip(to[name].as_number()) {
        Some((start, end)) => (name.clone(), Value::from(start + share * (end - start))),
        None => (name.clone(), start.clone()),
    };
    from.iter().map(step).collect()
}

fn predictions(campaign: &Campaign, points: &[Params]) -> Result<Vec<Prediction>> {
    let reply = campaign.optimizer.predict(&campaign.current_fit(), points).ok().context("a refusal")?;
    Ok(reply.predictions.into_iter().map(|all| all[0].clone()).collect())
}

fn holds(prediction: &Prediction, truth: f64) -> f64 {
    f64::from((prediction.low..=prediction.high).contains(&truth))
}

/// Optimizes a plain bowl, whose results then crowd at the bottom and tempt the model into a sharp warp.
/// Gives the largest error of the predictions on a ring around the bottom, and their coverage.
pub fn bowl(results: usize, radius: f64, seed: u64) -> Result<(f64, f64)> {
    const SPOKES: u32 = 16;
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let [a, b] = [(); 2].map(|()| rng.random_range(0.2..0.8));
    let depth = |params: &Params| {
        let [x, y] = [0, 1].map(|place| params[place].as_number().unwrap_or_default());
        (x - a).powi(2) + 2.0 * (y - b).powi(2)
    };
    let parameters = ["x", "y"].map(|name| json!({"name": name, "type": "float", "min": 0, "max": 1}));
    let outcomes = json!([{"name": "depth", "goal": "minimize"}]);
    let definition = json!({"name": "bowl", "parameters": parameters, "outcomes": outcomes, "seed": seed});
    let mut campaign = Campaign::new(serde_json::from_value(definition)?)?;
    campaign.run(results, Schedule::SEQUENTIAL, |params| vec![depth(params)])?;
    let spoke = |spoke: u32| {
        let (sin, cos) = (std::f64::consts::TAU * f64::from(spoke) / f64::from(SPOKES)).sin_cos();
        Params::from([("x".into(), (a + radius * cos).into()), ("y".into(), (b + radius * sin).into())])
    };
    let ring: Vec<Params> = (0..SPOKES).map(spoke).collect();
    let pairs: Vec<_> = predictions(&campaign, &ring)?.into_iter().zip(ring.iter().map(depth)).collect();
    let error = pairs.iter().map(|(own, truth)| (own.mean - truth).abs()).fold(0.0, f64::max);
    Ok((error, mean(pairs.iter().map(|(own, truth)| holds(own, *truth)))))
}
