//! Whether the diagnostics tell the truth, on functions whose truth is known.

use anyhow::{Context, Result};
use asktell_api::{Diagnostics, FindingType, Params, Trial};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::measure::mean;
use crate::{Campaign, Instance, Problem, Schedule};

const PROBES: usize = 200;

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

    /// The share of noise-free values inside their 95% intervals: at random settings, and at those tried.
    pub fn coverage(&mut self) -> Result<[f64; 2]> {
        let fit = self.campaign.current_fit();
        let (fresh, tried) =
            (self.random_settings(PROBES), self.trials.iter().map(|trial| trial.params.clone()));
        let share = |points: Vec<Params>| -> Result<f64> {
            let predictions =
                self.campaign.optimizer.predict(&fit, &points).ok().context("a refusal")?.predictions;
            Ok(mean(points.iter().zip(predictions).map(|(params, predicted)| {
                let truth = self.instance.truth(params)[0] + self.instance.offset();
                f64::from((predicted[0].low..=predicted[0].high).contains(&truth))
            })))
        };
        Ok([share(fresh)?, share(tried.collect())?])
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

    /// How long the diagnostics take once the fit is known, in seconds.
    pub fn seconds(&self) -> f64 {
        let (fit, start) = (self.campaign.current_fit(), std::time::Instant::now());
        std::hint::black_box(self.campaign.optimizer.diagnostics(&fit));
        start.elapsed().as_secs_f64()
    }
}
