//! How much is left to gain: functions are drawn from the model, and each one's best point is
//! compared with the recommended trial.

use asktell_api::{Goal, Outlook};
use asktell_model::Normal;
use asktell_model::stats::quantile;

use crate::criteria::within_limits;
use crate::models::Models;
use crate::search::Score;
use crate::space::Point;
use crate::{Optimizer, Recommendation};

const SCATTERED: usize = 500;
const RADII: [f64; 4] = [0.02, 0.05, 0.1, 0.25];
const PER_RADIUS: usize = 75;
/// Functions are drawn at this many of the most promising points.
const CONTENDERS: usize = 150;
const DRAWS: usize = 200;
/// This share of the distance from the median result to the best is a worthwhile gain.
const WORTHWHILE: f64 = 0.02;

impl Optimizer {
    /// The study's one objective, if it is to be minimized or maximized.
    pub(super) fn sole_extremum(&self) -> Option<usize> {
        let [objective] = self.study.objectives().collect::<Vec<_>>()[..] else { return None };
        matches!(self.study.outcomes()[objective].goal, Some(Goal::Minimize | Goal::Maximize))
            .then_some(objective)
    }

    pub(super) fn outlook(&self, models: &Models, recommendation: &Recommendation) -> Option<Outlook> {
        let (space, objective) = (self.study.space(), self.sole_extremum()?);
        let model = models.outcomes[objective].as_ref()?;
        let number = *recommendation.numbers.first()?;
        let (results_since_best, best) =
            self.history.results().rev().enumerate().find(|(_, record)| record.number == number)?;
        let optimum =
            recommendation.best.predicted.as_ref().and_then(|optimum| space.read_stored(&optimum.params));

        let mut rng = self.study.rng("outlook", 0);
        let region = self.present_region(None).ok()?.at_target();
        // The recommended settings compete under today's context too.
        let recommended = match region.contains(&best.point) {
            true => best.point.clone(),
            false => region.repair(&best.point, &mut rng)?,
        };
        let centres: Vec<Point> =
            std::iter::once(recommended).chain(optimum.map(|read| read.point)).collect();
        let mut points = centres.clone();
        points.extend((0..SCATTERED).map(|_| region.sample(&mut rng)));
        for (centre, radius) in centres.iter().flat_map(|centre| RADII.map(|radius| (centre, radius))) {
            points.extend((0..PER_RADIUS).filter_map(|_| region.perturb(centre, radius, &mut rng)));
        }
        let features = space.features(&points);
        let beliefs = model.surrogate.predict(&features);
        let log_chances = within_limits(&self.study, models).values(&features);
        let promise = |belief: Normal| belief.log_excess(beliefs[0].mean).0;
        let rivals = (1..points.len()).filter(|index| log_chances[*index] > 0.5f64.ln());
        let mut rivals: Vec<(f64, usize)> = rivals.map(|index| (promise(beliefs[index]), index)).collect();
        rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
        let contenders = std::iter::once(0).chain(rivals.iter().take(CONTENDERS).map(|(_, index)| *index));

        let draws = model.surrogate.process()?.joint(&features.select(contenders)).samples(DRAWS, &mut rng);
        let gain = |draw: &Vec<f64>| {
            (model.value(draw.iter().copied().fold(f64::MIN, f64::max)) - model.value(draw[0])).abs()
        };
        let gains: Vec<f64> = draws.iter().map(gain).collect();
        let median = quantile(self.history.results().filter_map(|record| record.value(objective)), 0.5);
        let [first, last] = [0.0, 1.0]
            .map(|end| quantile(self.history.results().filter_map(|record| record.value(objective)), end));
        let furthest = if model.target(first) > model.target(last) { first } else { last };
        let worthwhile_gain = WORTHWHILE * (furthest - median).abs();
        Some(Outlook {
            expected_gain: gains.iter().map(|gain| gain / DRAWS as f64).sum(),
            worthwhile_gain,
            chance: gains.iter().filter(|gain| **gain > worthwhile_gain).count() as f64 / DRAWS as f64,
            results_since_best,
        })
    }
}
