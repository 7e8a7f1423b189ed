//! Choosing a level of fidelity along with the settings.

mod boca;
mod ladder;
mod mf_ucb;
mod opening;
mod per_cost;

use asktell_api::StrategyType;
use asktell_model::Surrogate;
use ladder::Ladder;

use super::{Batch, Choice};
use crate::purpose::Purpose;
use crate::space::{Point, Region, Rng};

impl Batch<'_> {
    /// A suggestion in a region that leaves some fidelity parameter open.
    pub(super) fn fidelity_step(&mut self, region: &Region, rng: &mut Rng) -> Option<Choice> {
        let (study, target) = (&self.optimizer.study, region.at_target());
        let ladder = Ladder::new(self, region, &target, rng);
        if !self.optimizer.uses_model() || ladder.rungs.is_empty() {
            return self.plain_step(&target, rng);
        }
        if let Some(choice) = self.fidelity_opening(&ladder, rng) {
            return Some(choice);
        }
        let is_simple =
            study.purpose() == Purpose::Optimize && !study.is_compound() && study.penalty().is_none();
        let choice = match study.strategy() {
            _ if self.design_reason(&target).is_some() || ladder.is_spurned() => None,
            StrategyType::Auto | StrategyType::MfGibbon | StrategyType::MfSko if is_simple => {
                self.per_cost_step(&ladder, rng)
            }
            StrategyType::MfUcb => self.mf_ucb_step(&ladder, rng),
            _ => None,
        };
        choice.or_else(|| {
            let (point, reason) = self.plain_step(&target, rng)?;
            let cheaper = match study.strategy() {
                StrategyType::Boca => self.boca_level(&ladder, &point),
                _ => self.screening_level(&ladder, &point),
            };
            Some(self.at_level(cheaper.unwrap_or(point), &reason))
        })
    }

    /// The choice, with a word on its level.
    fn at_level(&self, point: Point, reason: &str) -> Choice {
        let level =
            if self.optimizer.study.space().target().holds(&point) { "the target" } else { "a cheaper" };
        (point, format!("{reason} It runs at {level} fidelity."))
    }

    /// For settings chosen as if at the target: a level that removes more of their variance for its cost.
    fn screening_level(&mut self, ladder: &Ladder, point: &Point) -> Option<Point> {
        let (study, models) = (&self.optimizer.study, self.expectant_models().filter(|_| self.has_signal()));
        let offers = ladder.offers(self, point);
        let Some(models) = models else { return offers.into_iter().next().map(|offer| offer.point) };
        let levels =
            study.space().features(std::iter::once(point).chain(offers.iter().map(|offer| &offer.point)));
        let targets = study.space().features(vec![point; levels.len()]);
        let mut explained = vec![1.0f64; levels.len()];
        // An outcome that a pool's rows give has no process, and no doubt to remove.
        let processes = models.outcomes.iter().flatten().filter_map(|model| model.surrogate.process());
        processes.clone().next()?;
        for process in processes {
            for (least, pair) in explained.iter_mut().zip(process.pairs(&targets, &levels)) {
                *least = least.min(pair.explained(process.noise()));
            }
        }
        // Squaring asks for a level that settles most of the doubt: what it leaves is paid for again.
        let rates = offers
            .into_iter()
            .zip(&explained[1..])
            .map(|(offer, share)| (share * share / offer.share, offer.point));
        rates
            .filter(|(rate, _)| *rate > explained[0].powi(2))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, point)| point)
    }
}
