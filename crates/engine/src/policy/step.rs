//! Suggestions that maximize a criterion.

use super::spacing::Spacing;
use super::{Batch, Choice};
use crate::criteria::{self, Situation};
use crate::models::Models;
use crate::search::{Score, Tempered, maximize, maximize_roughly};
use crate::space::{Point, Region, Rng};

/// The models expect at most this many pending trials, the newest, which bounds the time of an ask.
const MOST_EXPECTED: usize = 512;
/// Believing many pending trials to give their means makes the models sure of an optimum that nobody has measured, and
/// further suggestions would only polish it. From this many on, each suggestion believes a draw of its own.
const IMAGINED_FROM: usize = 8;
/// The later points of a batch answer a random draw, so its exact optimum is not worth the time.
const SEARCHED_IN_FULL: usize = 8;

impl Batch<'_> {
    /// `None` if the criterion finds no untried point with a finite score. It looks only `among` these, if given.
    pub(super) fn modelled_step(
        &mut self,
        region: &Region,
        among: Option<&[Point]>,
        rng: &mut Rng,
    ) -> Option<Choice> {
        let models = self.believed_models(rng)?;
        let situation = self.situation(region, &models, rng)?;
        let criterion = criteria::prepare(&situation, rng);
        let mut terms = self.walled(vec![criterion.score]);
        if !self.pending.is_empty() && region.listing().is_none() {
            terms.push(Box::new(Spacing(region.space().features(self.recent_pending()))));
        }
        let search = if self.chosen.len() < SEARCHED_IN_FULL { maximize } else { maximize_roughly };
        let point = match among {
            Some(points) => {
                let scored = terms.values(&region.space().features(points)).into_iter().zip(points);
                scored.filter(|(score, _)| score.is_finite()).max_by(|a, b| a.0.total_cmp(&b.0))?.1.clone()
            }
            None => search(&mut terms, region, &situation.starts(), &|point| self.is_taken(point), rng)?,
        };
        Some((point, self.annotated(criterion.reason)))
    }

    pub(super) fn situation<'s>(
        &'s self,
        region: &'s Region,
        models: &'s Models,
        rng: &mut Rng,
    ) -> Option<Situation<'s>> {
        let (study, history) = (&self.optimizer.study, self.evidence);
        let (settled, pending) = (self.settled.as_ref()?, self.recent_pending());
        let situation = Situation { study, history, region, pending, settled, models, leaders: Vec::new() };
        Some(situation.ranked(self.shortlist?, rng))
    }

    /// The terms of a score, and a wall around the settings that probably work.
    pub(super) fn walled<'s>(&self, terms: Vec<Box<dyn Score + 's>>) -> Vec<Box<dyn Score + 's>> {
        let mut terms: Vec<Box<dyn Score + 's>> = vec![Box::new(Tempered::new(Box::new(terms)))];
        let feasibility = self.settled.as_ref().and_then(|models| models.feasibility.as_ref());
        terms.extend(feasibility.map(|feasibility| feasibility.wall(self.recent_pending().len())));
        terms
    }

    /// A criterion's reason, with what the user should know of the models.
    pub(super) fn annotated(&self, reason: String) -> String {
        let approximation = self.settled.as_ref().and_then(Models::approximation);
        let pending = self.pending.len();
        let crowding = (pending > MOST_EXPECTED).then(|| {
            format!("Of {pending} pending trials, the model allows for the newest {MOST_EXPECTED}.")
        });
        let notes = [approximation, crowding, self.lesson()].into_iter().flatten();
        std::iter::once(reason).chain(notes).collect::<Vec<_>>().join(" ")
    }

    /// The models that a suggestion is made from.
    pub(super) fn believed_models(&mut self, rng: &mut Rng) -> Option<Models> {
        let models = self.expectant_models()?;
        let is_crowded = self.pending.len() >= IMAGINED_FROM;
        Some(if is_crowded { models.imagining(self.recent_pending().len(), rng) } else { models })
    }

    pub(super) fn recent_pending(&self) -> &[Point] {
        &self.pending[self.pending.len().saturating_sub(MOST_EXPECTED)..]
    }

    /// The models with each pending trial believed to give its mean (Ginsbourger et al. 2010).
    pub(super) fn expectant_models(&mut self) -> Option<Models> {
        let (models, expected) = match self.expectant.take() {
            Some(expectant) => expectant,
            None => (self.settled.clone()?, self.pending.len() - self.recent_pending().len()),
        };
        let models = models.expecting(&self.optimizer.study.space().features(&self.pending[expected..]));
        self.expectant = Some((models.clone(), self.pending.len()));
        Some(models)
    }
}
