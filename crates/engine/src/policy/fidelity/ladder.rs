//! The levels that are cheaper than the target, and how much they may be used.

use crate::policy::Batch;
use crate::space::{Level, Point, Region, Rng};

/// Every trial is taken to cost this share of the target's more than it does. Otherwise a level that is
/// almost free would be asked for thousands of times.
const OVERHEAD: f64 = 0.02;
/// A level is not used below the first correlation with the target, and is fully trusted above the second.
const TRUSTED: (f64, f64) = (0.7, 0.98);
/// Fully trusted levels may cost this many trials at the target between two such trials.
const LONGEST_STREAK: f64 = 2.0;
/// While a level's worth is in doubt, this many for each setting that was run both there and at the target.
const STREAK_PER_PAIR: f64 = 0.5;
/// A level that costs more than this share of the target is not worth a detour.
const DEAREST: f64 = 0.9;
/// Which levels are feasible is judged on this many settings.
const PROBES: usize = 4;

pub(super) struct Ladder<'a> {
    pub region: &'a Region<'a>,
    /// The part of the region at the target fidelity.
    pub target: &'a Region<'a>,
    /// From the cheapest up.
    pub rungs: Vec<Rung<'a>>,
    /// The cost of each trial so far as a share of the target's, oldest first; `None` for one at the target.
    pub climbs: Vec<Option<f64>>,
}

pub(super) struct Rung<'a> {
    pub level: &'a Level,
    /// Its usual cost as a share of the target's, overhead included.
    pub share: f64,
    /// Its correlation with the target, as the models have it.
    pub kinship: f64,
    /// What it may cost between two trials at the target, if the models trust it fully.
    leash: f64,
}

/// Settings at a cheaper level that may be suggested.
pub(super) struct Offer<'a> {
    pub level: &'a Level,
    pub point: Point,
    pub share: f64,
}

fn share(cost: f64, target_cost: f64) -> f64 {
    (cost / target_cost + OVERHEAD) / (1.0 + OVERHEAD)
}

impl<'a> Ladder<'a> {
    pub fn new<'b: 'a>(
        batch: &Batch<'b>,
        region: &'a Region<'a>,
        target: &'a Region<'a>,
        rng: &mut Rng,
    ) -> Self {
        let (study, space) = (&batch.optimizer.study, batch.optimizer.study.space());
        let probes: Vec<Point> = (0..PROBES).map(|_| target.sample(rng)).collect();
        let rung = |level: &'a Level| {
            let (probe, point) = probes
                .iter()
                .map(|probe| (probe, level.of(probe)))
                .find(|(_, point)| region.contains(point))?;
            let features = space.features([probe, &point]);
            let models = batch.settled.iter().flat_map(|models| models.outcomes.iter().flatten());
            let processes = models.filter_map(|model| model.surrogate.process());
            let kinship =
                processes.map(|process| process.kernel().correlation(features.row(0), features.row(1)));
            let relation = batch.relations.iter().find(|relation| relation.level == level);
            let is_useless = relation.is_some_and(|relation| relation.is_useless);
            let unproven = relation.filter(|relation| relation.is_open);
            let leash =
                unproven.map_or(LONGEST_STREAK, |own| LONGEST_STREAK.min(STREAK_PER_PAIR * own.pairs as f64));
            let kinship = if is_useless { 0.0 } else { kinship.fold(1.0, f64::min) };
            Some(Rung { level, share: share(batch.cost(&point), batch.cost(probe)), kinship, leash })
        };
        let mut rungs: Vec<Rung> =
            study.tariff().levels.iter().filter_map(rung).filter(|rung| rung.share < DEAREST).collect();
        rungs.sort_by(|a, b| a.share.total_cmp(&b.share));

        let target_cost = probes.iter().map(|probe| batch.cost(probe)).sum::<f64>() / PROBES as f64;
        let billed =
            batch.costs.iter().flat_map(|costs| &costs.bills).map(|(record, cost)| (&record.point, *cost));
        let chosen = batch.pending[batch.pending.len() - batch.chosen.len()..]
            .iter()
            .map(|point| (point, batch.cost(point)));
        let climb =
            |(point, cost): (&Point, f64)| (!space.target().holds(point)).then(|| share(cost, target_cost));
        Self { region, target, rungs, climbs: billed.chain(chosen).map(climb).collect() }
    }

    pub fn at_target(&self) -> usize {
        self.climbs.iter().filter(|climb| climb.is_none()).count()
    }

    /// No level is close enough to the target to be of use.
    pub fn is_spurned(&self) -> bool {
        self.rungs.iter().all(|rung| rung.kinship <= TRUSTED.0)
    }

    /// Whether the level may be used again before the next trial at the target. The closer it has proved to
    /// be, the more it may cost in between, so a useless one wastes little and the best is confirmed in time.
    pub fn allows(&self, rung: &Rung) -> bool {
        let trust = ((rung.kinship - TRUSTED.0) / (TRUSTED.1 - TRUSTED.0)).clamp(0.0, 1.0);
        let streak: f64 = self.climbs.iter().rev().map_while(|climb| *climb).sum();
        streak < rung.leash * trust * trust
    }

    /// The settings at `level`, if that can be suggested and leaves enough to confirm them at the target.
    pub fn offer(&self, batch: &Batch, level: &'a Level, settings: &Point) -> Option<Offer<'a>> {
        let point = level.of(settings);
        let is_open = self.region.contains(&point)
            && !batch.is_spoken_for(&point)
            && batch.affords(&[&point, settings]);
        is_open.then(|| Offer { level, share: share(batch.cost(&point), batch.cost(settings)), point })
    }

    /// The settings at each level that is allowed and likely to work, from the cheapest up.
    pub fn offers(&self, batch: &Batch, settings: &Point) -> Vec<Offer<'a>> {
        let allowed = self.rungs.iter().filter(|rung| self.allows(rung));
        let mut offers: Vec<Offer> =
            allowed.filter_map(|rung| self.offer(batch, rung.level, settings)).collect();
        if let Some(feasibility) = batch.settled.as_ref().and_then(|models| models.feasibility.as_ref()) {
            let features = self.region.space().features(offers.iter().map(|offer| &offer.point));
            let mut chances = feasibility.log_chance().values(&features).into_iter();
            offers.retain(|_| chances.next().is_some_and(|chance| chance > -std::f64::consts::LN_2));
        }
        offers
    }
}
