//! The settings and the level that are worth most for their cost.

use asktell_api::StrategyType;

use super::ladder::{Ladder, Offer};
use crate::criteria::{Situation, Worth, within_limits};
use crate::policy::spacing::Spacing;
use crate::policy::{Batch, Choice};
use crate::search::{Score, maximize};
use crate::space::{Level, Point, Rng};

/// Levels are compared at the best settings for the target and at this many points around them.
const PROBES: usize = 6;
/// By default a trial at the target must be worth this many nats more than a cheap one. Most of its worth is a gain that
/// cheap trials have already found, and that will keep.
const PATIENCE: f64 = 1.0;

impl Batch<'_> {
    /// One search at the target, and one at the cheaper level that looks best near what that found.
    pub(super) fn per_cost_step(&mut self, ladder: &Ladder, rng: &mut Rng) -> Option<Choice> {
        let models = self.believed_models(rng)?;
        let situation = self.situation(ladder.target, &models, rng)?;
        let (study, worth) = (situation.study, Worth::new(&situation, rng)?);
        let is_default = study.strategy() == StrategyType::Auto;
        // With the leader's value taken as known, doubt about a bias that all settings share counts for nothing.
        let leader = situation.leaders.first().filter(|_| is_default).map(|leader| &leader.point);
        let pinned = models.expecting(&study.space().features(leader));
        let situation = Situation { models: &pinned, ..situation };
        let limited = |score, level: &Level| {
            let mut factors = within_limits(study, &models);
            factors.push(score);
            let (mut terms, space) = (self.walled(factors), study.space());
            if ladder.target.listing().is_none() {
                let rivals = space.features(self.recent_pending().iter().filter(|point| level.holds(point)));
                terms.push(Box::new(Spacing(space.target().rows(&rivals))));
            }
            terms
        };
        let mut score = limited(worth.target_score(&situation), study.space().target());
        let settings =
            maximize(&mut score, ladder.target, &situation.starts(), &|point| self.is_taken(point), rng)?;
        let features = study.space().features([&settings]);
        let to_beat = worth.target_score(&situation).values(&features)[0]
            + within_limits(study, &models).values(&features)[0]
            - if is_default { PATIENCE } else { 0.0 };

        let mut probes = vec![settings.clone()];
        probes.extend(
            (0..PROBES).filter_map(|index| {
                ladder.target.perturb(&settings, 0.3 / f64::powi(2.0, index as i32), rng)
            }),
        );
        let cheaper = self.best_offer(&situation, &worth, ladder, &probes).and_then(|(_, first)| {
            let mut score = limited(worth.level_score(situation.process()?, first.level), first.level);
            let starts = [vec![settings.clone()], situation.starts()].concat();
            let is_closed = |point: &Point| ladder.offer(self, first.level, point).is_none();
            let found = maximize(&mut score, ladder.target, &starts, &is_closed, rng)?;
            self.best_offer(&situation, &worth, ladder, &[found])
        });
        let point = cheaper.filter(|(rate, _)| *rate > to_beat).map_or(settings, |(_, offer)| offer.point);
        Some(self.at_level(point, &self.annotated(worth.reason().to_owned())))
    }

    /// Of the settings at all cheaper levels, the one with the greatest log worth per share of the target's cost.
    fn best_offer<'l>(
        &self,
        situation: &Situation,
        worth: &Worth,
        ladder: &Ladder<'l>,
        settings: &[Point],
    ) -> Option<(f64, Offer<'l>)> {
        let (space, process) = (situation.study.space(), situation.process()?);
        let offers = settings
            .iter()
            .flat_map(|own| ladder.offers(self, own).into_iter().map(move |offer| (own, offer)));
        let (targets, offers): (Vec<&Point>, Vec<Offer>) = offers.unzip();
        let (targets, levels) =
            (space.features(targets), space.features(offers.iter().map(|offer| &offer.point)));
        let chances = within_limits(situation.study, situation.models).values(&targets);
        let noise = situation.objective().surrogate.noise();
        let rated = (process.pairs(&targets, &levels).into_iter().zip(chances).zip(offers))
            .map(|((pair, chance), offer)| (worth.at_level(pair, noise) + chance - offer.share.ln(), offer));
        rated.filter(|(rate, _)| !rate.is_nan()).max_by(|a, b| a.0.total_cmp(&b.0))
    }
}
