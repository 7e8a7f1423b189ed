//! Which settings to recommend.

use asktell_api::{Best, Optimum, Params};
use asktell_model::Features;

use crate::criteria::{Marginal, within_limits};
use crate::gain::Gain;
use crate::history::Record;
use crate::models::{Model, Models};
use crate::search::{Score, maximize};
use crate::space::{Placement, Point};
use crate::{Fit, Optimizer};

/// The model ranks only this many of the best measured trials.
const SHORTLIST: usize = 200;
/// With fewer results than this, noise cannot be told from signal, so the measurements decide.
const FEWEST_TO_SMOOTH: usize = 8;
/// Noise variance below this, on the model's scale, is negligible.
const NOISELESS: f64 = 1e-3;

/// The recommendation, with its trials given by number for the caller to fill in.
#[derive(Clone, Debug, PartialEq)]
pub struct Recommendation {
    pub numbers: Vec<u64>,
    pub best: Best,
}

impl Optimizer {
    pub fn best(&self, fit: &Fit) -> Recommendation {
        let objective = self.study.objectives().next().expect("a study has an objective");
        let models = self.models(fit);
        let Some(model) = &models.outcomes[objective] else {
            let best = Best { reason: "There are no results yet.".to_owned(), ..Best::default() };
            return Recommendation { numbers: Vec::new(), best };
        };
        let mut shortlist: Vec<&Record> = self.recommendable().collect();
        if self.study.objectives().count() > 1 && !shortlist.is_empty() {
            return self.front_among(&shortlist);
        }
        let aim = self.study.outcomes()[objective].gain();
        let gain = |record: &Record| record.value(objective).map_or(f64::MIN, |value| aim.of(value));
        shortlist.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
        shortlist.truncate(SHORTLIST);

        let is_noisy = model.results >= FEWEST_TO_SMOOTH && model.surrogate.noise() > NOISELESS
            || shortlist
                .iter()
                .any(|record| record.values[objective].is_some_and(|measured| measured.error > 0.0));
        let (chosen, reason) = if shortlist.is_empty() {
            (None, "No result is feasible: none lies in the space and meets every outcome's limits.")
        } else if is_noisy {
            (
                most_credible(model, aim, &shortlist),
                "The results are noisy, so this is the trial that the model rates best.",
            )
        } else {
            (Some(shortlist[0]), "The best measured trial.")
        };
        let starts: Vec<Point> = chosen.iter().chain(&shortlist).map(|record| record.point.clone()).collect();
        let best = Best {
            predicted: self.optimum(&models, model, aim, &starts),
            reason: reason.to_owned(),
            ..Best::default()
        };
        Recommendation { numbers: chosen.iter().map(|record| record.number).collect(), best }
    }

    /// The results that lie in the space, have every objective, and are known to meet every limit.
    fn recommendable(&self) -> impl Iterator<Item = &Record> {
        self.history.results().filter(|record| record.placement <= Placement::Near).filter(|record| {
            let mut outcomes =
                self.study.outcomes().iter().enumerate().filter(|(_, outcome)| outcome.steers());
            outcomes.all(|(index, outcome)| record.value(index).is_some_and(|value| outcome.accepts(value)))
        })
    }

    /// The point with the best mean among those that probably meet the limits.
    fn optimum(&self, models: &Models, model: &Model, aim: Gain, starts: &[Point]) -> Option<Optimum> {
        let space = self.study.space();
        let region = space.region(&Params::new()).ok().filter(|_| model.warp.has_signal())?;
        let mean = Marginal::of(&model.surrogate, aim.merit(model));
        let doubt = Doubt { log_chance: within_limits(&self.study, models), slope: Vec::new() };
        let mut score: Vec<Box<dyn Score>> = vec![mean, Box::new(doubt)];
        let point = maximize(&mut score, &region, starts, &|_| false, &mut self.study.rng("optimum", 0))?;
        let features = space.features([&point]);
        (within_limits(&self.study, models).values(&features)[0] > 0.5f64.ln()).then(|| Optimum {
            params: space.params(&point),
            outcomes: models.predict(&self.study, &features).remove(0),
        })
    }
}

/// The best posterior mean: the best noisy measurement is usually just the luckiest.
fn most_credible<'a>(model: &Model, aim: Gain, records: &[&'a Record]) -> Option<&'a Record> {
    let features =
        Features::from_rows(records.first()?.features.len(), records.iter().map(|record| &record.features));
    let rated = records.iter().zip(model.surrogate.predict(&features));
    let merit = aim.merit(model);
    rated.min_by(|a, b| merit(b.1).0.total_cmp(&merit(a.1).0)).map(|(record, _)| *record)
}

/// A steep penalty on points whose chance of meeting the limits is below nine in ten.
struct Doubt<'a> {
    log_chance: Vec<Box<dyn Score + 'a>>,
    slope: Vec<f64>,
}

impl Doubt<'_> {
    const STEEPNESS: f64 = 30.0;

    fn shortfall(log_chance: f64) -> f64 {
        (log_chance - 0.9f64.ln()).min(0.0)
    }
}

impl Score for Doubt<'_> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        self.log_chance
            .values(points)
            .into_iter()
            .map(|value| -Self::STEEPNESS * Self::shortfall(value).powi(2))
            .collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.slope.clear();
        self.slope.resize(x.len(), 0.0);
        let shortfall = Self::shortfall(self.log_chance.add_gradient(x, &mut self.slope));
        gradient
            .iter_mut()
            .zip(&self.slope)
            .for_each(|(sum, slope)| *sum -= 2.0 * Self::STEEPNESS * shortfall * slope);
        -Self::STEEPNESS * shortfall.powi(2)
    }
}
