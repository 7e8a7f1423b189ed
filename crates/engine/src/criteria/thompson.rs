//! Thompson sampling (Thompson 1933). Every suggestion maximizes its own draw given the results alone,
//! which is both the synchronous and the asynchronous form of Kandasamy et al. 2018.

use asktell_model::{Features, Path};

use super::logs::soft_gain;
use super::{Criterion, Situation};
use crate::search::Score;
use crate::space::Rng;

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let leader = situation.study.space().features([&situation.leaders.first()?.point]);
    let settled = situation.settled.outcomes[situation.study.objectives().next()?].as_ref()?;
    let mut path = settled.surrogate.process()?.path(rng);
    Some(Criterion {
        score: Box::new(Lead { baseline: path.value(leader.row(0)), path, slope: Vec::new() }),
        reason: "The best point of one function drawn from the model (Thompson sampling).".to_owned(),
    })
}

/// The log of a path's lead over its value at the best point so far.
struct Lead<'a> {
    path: Path<'a>,
    baseline: f64,
    slope: Vec<f64>,
}

impl Score for Lead<'_> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        self.path.values(points).into_iter().map(|value| soft_gain(value - self.baseline).0.ln()).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.slope.clear();
        self.slope.resize(x.len(), 0.0);
        let (gain, per_value) = soft_gain(self.path.add_gradient(x, &mut self.slope) - self.baseline);
        gradient.iter_mut().zip(&self.slope).for_each(|(sum, slope)| *sum += slope * per_value / gain);
        gain.ln()
    }
}
