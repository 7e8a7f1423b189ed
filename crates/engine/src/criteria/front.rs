//! The best trade-offs so far, as the models see them.

use std::sync::Arc;

use asktell_model::{Normal, Surrogate};
use rand::seq::SliceRandom;

use super::ladder::Span;
use super::{Marginal, Situation};
use crate::Study;
use crate::history::Record;
use crate::models::Model;
use crate::pareto;
use crate::search::Score;
use crate::space::{Point, Rng};

/// Whole fronts are peeled off the measurements until there are this many, since noise may have put a
/// member of the true front behind others.
const FEWEST_RATED: usize = 48;
const MOST_RATED: usize = 256;
/// The true front's ends may lie well beyond those found so far. So gains count from the worst result, less
/// this share of the front's range. A wild result is taken to be at most so many ranges below the front.
const MARGIN: f64 = 0.5;
const FARTHEST: f64 = 4.0;

pub(super) struct Front<'a> {
    /// The gains of the acceptable points, measured or pending, that no other beats.
    pub members: Vec<Vec<f64>>,
    /// The gains that count, for each objective.
    pub spans: Vec<Span<'a>>,
    pub surrogates: Vec<Arc<dyn Surrogate>>,
}

/// The points of the results that may be on the front.
pub(super) fn shortlist<'a>(study: &Study, results: impl Iterator<Item = &'a Record>) -> Vec<&'a Point> {
    // A missing objective counts as the worst possible here; the model fills it in afterwards.
    let gains = |record: &Record| -> Vec<f64> {
        let gain = |index: usize| record.value(index).map(|value| study.outcomes()[index].gain().of(value));
        study.objectives().map(|index| gain(index).unwrap_or(f64::MIN)).collect()
    };
    let (mut points, mut gains): (Vec<&Point>, Vec<Vec<f64>>) = results
        .filter(|record| study.objectives().any(|index| record.value(index).is_some()))
        .map(|record| (&record.point, gains(record)))
        .unzip();
    let mut chosen = Vec::new();
    while chosen.len() < FEWEST_RATED && !points.is_empty() {
        let mut layer = pareto::front(&gains);
        let kept = layer.len().min(MOST_RATED - chosen.len());
        chosen.extend((0..kept).map(|place| points[layer[place * (layer.len() - 1) / (kept - 1).max(1)]]));
        layer.sort_unstable();
        for index in layer.into_iter().rev() {
            points.swap_remove(index);
            gains.swap_remove(index);
        }
    }
    chosen
}

/// About how much an outcome's results vary, in the user's units.
pub(super) fn spread(model: &Model) -> f64 {
    (0.5 * model.value(1.0) - 0.5 * model.value(-1.0)).abs().max(f64::MIN_POSITIVE)
}

impl<'a> Situation<'a> {
    /// The gains of each leader, at the models' means: the luck in a measurement is no part of the front.
    fn leading_gains(&self) -> Vec<Vec<f64>> {
        let features = self.study.space().features(self.leaders.iter().map(|leader| &leader.point));
        let mut gains = vec![Vec::new(); features.len()];
        for index in self.study.objectives() {
            let gain = self.study.outcomes()[index].gain();
            let model = self.model(index);
            let aimed = self.settled.outcomes[index].as_ref().filter(|_| gain.ceiling().is_finite());
            let unsure = aimed.map(|settled| settled.surrogate.predict(&features));
            for (row, (gains, belief)) in gains.iter_mut().zip(model.surrogate.predict(&features)).enumerate()
            {
                // A mean on the target is no hit while the value is uncertain: this is its expected distance.
                let sd = unsure.as_ref().map_or(0.0, |beliefs| beliefs[row].sd);
                let doubt = (model.value(belief.mean + 0.8 * sd) - model.value(belief.mean)).abs();
                let own = gain.of(model.value(belief.mean));
                gains.push(if doubt > 0.0 { -own.hypot(doubt) } else { own });
            }
        }
        gains
    }

    /// Puts the members of the front first among the leaders, in random order, so that searches start all
    /// along it.
    pub(super) fn lead_with_front(&mut self, rng: &mut Rng) {
        let mut front = pareto::front(&self.leading_gains());
        front.shuffle(rng);
        let place = |index: usize| front.iter().position(|member| *member == index).unwrap_or(usize::MAX);
        let mut placed: Vec<_> =
            self.leaders.drain(..).enumerate().map(|(index, leader)| (place(index), leader)).collect();
        placed.sort_by_key(|(place, _)| *place);
        self.leaders = placed.into_iter().map(|(_, leader)| leader).collect();
    }

    /// `None` while no result is acceptable.
    pub(super) fn front(&self) -> Option<Front<'a>> {
        self.leaders.first()?;
        let members = pareto::unbeaten(&self.leading_gains());
        let span = |(axis, index): (usize, usize)| {
            let (outcome, model) = (&self.study.outcomes()[index], self.model(index));
            let (gain, [worst, best]) = (outcome.gain(), pareto::extent(&members, axis));
            let unit = (best - worst).max(spread(model));
            let measured = self.history.results().filter_map(|record| record.value(index));
            let poorest =
                measured.map(|value| gain.of(value)).fold(worst, f64::min).max(worst - FARTHEST * unit);
            let floor = outcome.wanted_gain().unwrap_or(poorest - MARGIN * unit);
            let cap = outcome.prefer.map_or(gain.ceiling(), |range| gain.over(range)[1]);
            Span::new(gain, model, unit, [floor, cap])
        };
        let spans = self.study.objectives().enumerate().map(span).collect();
        let surrogates = self.study.objectives().map(|index| self.model(index).surrogate.clone()).collect();
        Some(Front { members, spans, surrogates })
    }

    /// Weights a score by the share of each target's variance that the pending trials leave. A trial that is
    /// expected on the target makes its neighbours look like sure hits, though they would miss as it does.
    pub(super) fn apart_from_pending(&self, score: impl Score + 'a) -> Box<dyn Score + 'a> {
        let mut factors: Vec<Box<dyn Score + 'a>> = vec![Box::new(score)];
        let is_target = |index: &usize| self.study.outcomes()[*index].gain().ceiling().is_finite();
        for index in self.study.objectives().filter(is_target).filter(|_| !self.pending.is_empty()) {
            for (models, power) in [(self.models, 2.0), (self.settled, -2.0)] {
                let log_power = move |belief: Normal| {
                    (power * belief.sd.ln(), Normal { mean: 0.0, sd: power / belief.sd })
                };
                factors.extend(
                    models.outcomes[index].iter().map(|model| Marginal::of(&model.surrogate, log_power)),
                );
            }
        }
        Box::new(factors)
    }
}
