//! Suggestions that maximize a criterion.

use super::{Batch, Choice};
use crate::criteria::{self, Situation};
use crate::models::Models;
use crate::search::maximize;
use crate::space::{Point, Region, Rng};

/// The models expect at most this many pending trials, the newest, which bounds the time of an ask.
const MOST_EXPECTED: usize = 512;

impl Batch<'_> {
    /// `None` if the criterion finds no untried point with a finite score.
    pub(super) fn modelled_step(&mut self, region: &Region, rng: &mut Rng) -> Option<Choice> {
        let models = self.expectant_models()?;
        let (study, history) = (&self.optimizer.study, &self.optimizer.history);
        let (settled, pending) = (self.settled.as_ref()?, self.recent_pending());
        let situation =
            Situation { study, history, region, pending, settled, models: &models, leaders: Vec::new() }
                .ranked(rng);
        let mut criterion = criteria::prepare(&situation, rng);
        if let Some(feasibility) = &models.feasibility {
            criterion.score = Box::new(vec![criterion.score, feasibility.wall(pending.len())]);
        }
        let starts = situation.starts();
        let point = maximize(criterion.score.as_mut(), region, &starts, &|point| self.is_taken(point), rng)?;
        let notes = std::iter::once(criterion.reason).chain(models.approximation()).chain(self.lesson());
        Some((point, notes.collect::<Vec<_>>().join(" ")))
    }

    fn recent_pending(&self) -> &[Point] {
        &self.pending[self.pending.len().saturating_sub(MOST_EXPECTED)..]
    }

    /// The models with each pending trial believed to give its mean (Ginsbourger et al. 2010).
    fn expectant_models(&mut self) -> Option<Models> {
        let (models, expected) = match self.expectant.take() {
            Some(expectant) => expectant,
            None => (self.settled.clone()?, self.pending.len() - self.recent_pending().len()),
        };
        let models = models.expecting(&self.optimizer.study.space().features(&self.pending[expected..]));
        self.expectant = Some((models.clone(), self.pending.len()));
        Some(models)
    }
}
