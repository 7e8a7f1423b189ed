use std::collections::HashSet;

use asktell_model::{Features, Gp, Surrogate};

use crate::Study;
use crate::history::History;
use crate::models::{Model, Models};
use crate::space::{Point, Region, Rng};

/// Results are ranked by the model only if their measured value is among this many best.
const SHORTLIST: usize = 24;

/// Everything that a criterion may know.
pub(crate) struct Situation<'a> {
    pub study: &'a Study,
    pub history: &'a History,
    /// Where the suggestion must lie.
    pub region: &'a Region<'a>,
    /// The newest pending trials, with the points already chosen for this batch.
    pub pending: &'a [Point],
    /// The models of the results alone.
    pub settled: &'a Models,
    /// The models with each pending trial expected to give its mean. Every outcome with a goal has one.
    pub models: &'a Models,
    /// The acceptable points that are measured or pending, best first.
    pub leaders: Vec<Leader>,
}

pub(crate) struct Leader {
    pub point: Point,
    /// The model's mean there.
    pub mean: f64,
}

/// The results that may lead. They are the same for all suggestions of a batch.
#[derive(Default)]
pub(crate) struct Shortlist<'a> {
    measured: Vec<&'a Point>,
    /// Those at which every limit was measured. For the others the models must vouch.
    sure: HashSet<&'a Point>,
}

impl<'a> Shortlist<'a> {
    pub fn new(study: &Study, history: &'a History) -> Self {
        let Some(objective) = study.objectives().next() else { return Self::default() };
        let sign = study.outcomes()[objective].sign();
        let acceptable = history.results().filter(|record| !record.breaks_a_limit(study));
        let measured = if study.is_compound() {
            super::front::shortlist(study, acceptable)
        } else {
            let mut measured: Vec<(f64, &Point)> = acceptable
                .filter_map(|record| Some((sign * record.value(objective)?, &record.point)))
                .collect();
            if measured.len() > SHORTLIST {
                measured.select_nth_unstable_by(SHORTLIST, |a, b| b.0.total_cmp(&a.0));
                measured.truncate(SHORTLIST);
            }
            measured.into_iter().map(|(_, point)| point).collect()
        };
        let listed: HashSet<&Point> = measured.iter().copied().collect();
        let sure =
            history.results().filter(|record| listed.contains(&record.point) && record.meets_limits(study));
        Self { sure: sure.map(|record| &record.point).collect(), measured }
    }
}

impl<'a> Situation<'a> {
    /// The situation with its `leaders` found.
    pub fn ranked(self, Shortlist { measured, sure }: &Shortlist, rng: &mut Rng) -> Self {
        let Self { study, region, pending, models, .. } = self;
        let mut situation = self;
        let Some(objective) = study.objectives().next() else { return situation };
        // A result outside the region (under other fixed values, say) counts as its nearest point inside.
        let mut points: Vec<Point> = measured.iter().filter_map(|point| region.repair(point, rng)).collect();
        if points.is_empty() && !measured.is_empty() {
            points.push(region.centre(rng));
        }
        points.extend(pending.iter().filter(|point| region.contains(point)).cloned());

        let features: Features = study.space().features(&points);
        let beliefs = situation.model(objective).surrogate.predict(&features);
        let log_chances = crate::search::Score::values(&mut super::within_limits(study, models), &features);
        situation.leaders = (points.into_iter().zip(beliefs).enumerate())
            .filter(|(index, (point, _))| sure.contains(point) || log_chances[*index] > 0.5f64.ln())
            .map(|(_, (point, belief))| Leader { point, mean: belief.mean })
            .collect();
        situation.leaders.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        if study.is_compound() {
            situation.lead_with_front(rng);
        }
        situation
    }

    /// A count that rises by one with each suggestion, within a batch too.
    pub fn step(&self) -> usize {
        self.history.results().len() + self.pending.len()
    }

    /// Good points for a search to look near.
    pub fn starts(&self) -> Vec<Point> {
        self.leaders.iter().map(|leader| leader.point.clone()).collect()
    }

    /// The variance of a model's noise. Among listed points every measurement is of a new one, so there noise is no
    /// reason to look elsewhere.
    pub fn noise_to_outweigh(&self, surrogate: &dyn Surrogate) -> f64 {
        if self.region.listing().is_some() { 0.0 } else { surrogate.noise() }
    }

    /// The model of the first objective.
    pub fn objective(&self) -> &'a Model {
        self.model(self.study.objectives().next().expect("a study has an objective"))
    }

    /// The process behind the first objective's model.
    pub fn process(&self) -> Option<&'a Gp> {
        self.objective().surrogate.process()
    }

    /// The model of an outcome that has a goal.
    pub fn model(&self, objective: usize) -> &'a Model {
        self.models.outcomes[objective]
            .as_ref()
            .expect("criteria are prepared only once each objective has a model")
    }
}
