//! Which settings to recommend.

use std::f64::consts::LN_2;

use asktell_api::{Best, FieldProblem, Optimum, Params};
use asktell_model::Features;

use crate::criteria::{Marginal, within_limits};
use crate::gain::Gain;
use crate::history::Record;
use crate::models::{Model, Models};
use crate::search::{Score, maximize};
use crate::space::{Level, Placement, Point, Region};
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
    /// The recommendation under the latest context readings.
    pub fn best(&self, fit: &Fit) -> Recommendation {
        // A reading that breaks a constraint leaves no region, but the measured trials still stand.
        self.best_in(fit, self.present_region(None).ok())
    }

    /// The recommendation under the given readings of context parameters.
    pub fn best_under(&self, fit: &Fit, context: &Params) -> Result<Recommendation, Vec<FieldProblem>> {
        let known = || self.study.space().context();
        match context.keys().find(|name| !known().any(|known| known == *name)) {
            Some(name) => {
                Err(vec![FieldProblem::unknown(format!("fixed.{name}"), "context parameter", name, known())])
            }
            None => Ok(self.best_in(fit, Some(self.present_region(Some(context))?))),
        }
    }

    fn best_in(&self, fit: &Fit, region: Option<Region>) -> Recommendation {
        let mut recommendation = self.recommend(fit, region);
        if self.study.objectives().next().is_some() && self.history.results().any(|record| record.is_unlisted)
        {
            recommendation.best.reason +=
                " Results at settings that are not among the `candidates` are passed over.";
        }
        recommendation
    }

    fn recommend(&self, fit: &Fit, region: Option<Region>) -> Recommendation {
        let Some(objective) = self.study.objectives().next() else {
            let reason =
                "No outcome is optimized, so no trial is best; see `/predict` or `/region`.".to_owned();
            return Recommendation { numbers: Vec::new(), best: Best { reason, ..Best::default() } };
        };
        let mut shortlist: Vec<&Record> = self.recommendable().collect();
        let is_single = self.study.objectives().count() == 1;
        if !is_single && !shortlist.is_empty() {
            return self.front_among(&shortlist);
        }
        let region = region.map(|region| region.at_target());
        let models = self.target_models(fit);
        let measured = |index: usize| models.outcomes[index].as_ref().filter(|model| model.results > 0);
        let missing = self.study.objectives().find(|index| measured(*index).is_none());
        let (Some(model), None) = (measured(objective), missing) else {
            let name = &self.study.outcomes()[missing.unwrap_or(objective)].name;
            let best = Best { reason: format!("There are no results for `{name}` yet."), ..Best::default() };
            return Recommendation { numbers: Vec::new(), best };
        };
        let aim = self.study.outcomes()[objective].gain();
        let gain = |record: &Record| record.value(objective).map_or(f64::MIN, |value| aim.of(value));
        shortlist.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
        // The best settings for today may have been measured on a bad day.
        let present = region.as_ref().filter(|_| self.study.space().context().next().is_some());
        shortlist.truncate(if present.is_some() { 5 * SHORTLIST } else { SHORTLIST });

        let rated = present.filter(|_| model.results >= FEWEST_TO_SMOOTH).and_then(|region| {
            let mut rng = self.study.rng("present", 0);
            let moved = shortlist
                .iter()
                .filter_map(|record| Some((*record, region.repair(&record.point, &mut rng)?)));
            self.most_credible(&models, objective, moved.collect())
        });
        let target = self.study.space().target();
        let (chosen, reason) = if shortlist.is_empty()
            && !self.history.results().any(|record| target.holds(&record.point))
        {
            (None, "Nothing has been measured at the target fidelity yet.")
        } else if shortlist.is_empty() {
            (
                None,
                "No result is feasible: none lies in the space, has every objective and meets every outcome's limits.",
            )
        } else if rated.is_some() {
            (rated, "The trial whose settings the model rates best in the present context.")
        } else if self.is_noisy(&models, &shortlist) {
            let measured = shortlist.iter().map(|record| (*record, record.point.clone()));
            (
                self.most_credible(&models, objective, measured.collect()),
                "The results are noisy, so this is the trial that the model rates best.",
            )
        } else {
            (Some(shortlist[0]), "The best measured trial.")
        };
        let starts: Vec<Point> = chosen.iter().chain(&shortlist).map(|record| record.point.clone()).collect();
        let warning = models.feasibility.as_ref().and_then(|feasibility| feasibility.note.as_deref());
        let best = Best {
            predicted: region
                .filter(|_| is_single)
                .and_then(|region| self.optimum(&models, model, aim, &region, &starts)),
            reason: std::iter::once(reason).chain(warning).collect::<Vec<_>>().join(" "),
            ..Best::default()
        };
        Recommendation { numbers: chosen.iter().map(|record| record.number).collect(), best }
    }

    pub(crate) fn recommendable(&self) -> impl Iterator<Item = &Record> {
        self.acceptable_at(self.study.space().target())
    }

    /// The results that lie in the space at a level of fidelity, have every objective, and are known to meet every limit.
    pub(crate) fn acceptable_at<'a>(&'a self, level: &'a Level) -> impl Iterator<Item = &'a Record> {
        self.history.results().filter(move |record| {
            record.placement <= Placement::Near
                && !record.is_unlisted
                && level.holds(&record.point)
                && self.study.objectives().all(|objective| record.values[objective].is_some())
                && record.meets_limits(&self.study)
                && self.study.has_fixed_values(&record.point)
        })
    }

    /// Any outcome that decides the recommendation is measured with noise.
    fn is_noisy(&self, models: &Models, records: &[&Record]) -> bool {
        let steering = (0..models.outcomes.len()).filter(|index| self.study.outcomes()[*index].steers());
        steering.filter_map(|index| Some((index, models.outcomes[index].as_ref()?))).any(|(index, model)| {
            model.results >= FEWEST_TO_SMOOTH && model.surrogate.noise() > NOISELESS
                || records
                    .iter()
                    .any(|record| record.values[index].is_some_and(|measured| measured.error > 0.0))
        })
    }

    /// The best posterior mean at the point beside each record, for the best noisy measurement is usually just
    /// the luckiest. Those that probably met a limit only by luck come last.
    fn most_credible<'a>(
        &self,
        models: &Models,
        objective: usize,
        records: Vec<(&'a Record, Point)>,
    ) -> Option<&'a Record> {
        let model = models.outcomes[objective].as_ref()?;
        let features = self.study.space().features(records.iter().map(|(_, point)| point));
        let merit = self.study.outcomes()[objective].gain().merit(model);
        let log_chances = within_limits(&self.study, models).values(&features);
        let ratings = (model.surrogate.predict(&features).into_iter().zip(log_chances))
            .map(|(belief, log_chance)| (log_chance.min(-LN_2), merit(belief).0));
        let rated = records.iter().zip(ratings);
        rated
            .min_by(|(_, a), (_, b)| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)))
            .map(|((record, _), _)| *record)
    }

    /// The point with the best mean among those that probably meet the limits.
    fn optimum(
        &self,
        models: &Models,
        model: &Model,
        aim: Gain,
        region: &Region,
        starts: &[Point],
    ) -> Option<Optimum> {
        let space = self.study.space();
        let mean = model.warp.has_signal().then(|| Marginal::of(&model.surrogate, aim.merit(model)))?;
        let doubt = Doubt { log_chance: within_limits(&self.study, models), slope: Vec::new() };
        let mut score: Vec<Box<dyn Score>> = vec![mean, Box::new(doubt)];
        let point = maximize(&mut score, region, starts, &|_| false, &mut self.study.rng("optimum", 0))?;
        let features = space.features([&point]);
        (within_limits(&self.study, models).values(&features)[0] > -LN_2).then(|| Optimum {
            params: space.params(&point),
            outcomes: models.predict(&self.study, &features).remove(0),
        })
    }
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
