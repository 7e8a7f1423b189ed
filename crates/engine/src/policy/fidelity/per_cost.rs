//! The settings and the level that are worth most for their cost.

use super::ladder::{Ladder, Offer};
use crate::criteria::{Situation, Worth, within_limits};
use crate::policy::{Batch, Choice};
use crate::search::{Score, maximize};
use crate::space::{Point, Rng};

/// Levels are compared at the best settings for the target and at this many points around them.
const PROBES: usize = 6;

impl Batch<'_> {
    /// One search at the target, and one at the cheaper level that looks best near what that found.
    pub(super) fn per_cost_step(&mut self, ladder: &Ladder, rng: &mut Rng) -> Option<Choice> {
        let models = self.expectant_models()?;
        let situation = self.situation(ladder.target, &models, rng)?;
        let (study, worth) = (situation.study, Worth::new(&situation, rng)?);
        let limited = |score| {
            let mut factors = within_limits(study, &models);
            factors.push(score);
            self.walled(factors)
        };
        let mut score = limited(worth.target_score(&situation));
        let settings =
            maximize(&mut score, ladder.target, &situation.starts(), &|point| self.is_taken(point), rng)?;
        let to_beat = score.values(&study.space().features([&settings]))[0];

        let mut probes = vec![settings.clone()];
        probes.extend(
            (0..PROBES).filter_map(|index| {
                ladder.target.perturb(&settings, 0.3 / f64::powi(2.0, index as i32), rng)
            }),
        );
        let cheaper = self.best_offer(&situation, &worth, ladder, &probes).and_then(|(_, first)| {
            let mut score = limited(worth.level_score(situation.process()?, first.level));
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
