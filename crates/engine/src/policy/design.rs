//! Suggestions that need no model.

use asktell_api::StrategyType;
use asktell_model::sobol_point;

use super::{Batch, Choice};
use crate::search::any_untried;
use crate::space::{ColumnKind, Region, Rng};

/// The first points are spread out: the centre, then one more than there are parameters, up to
/// this many in all. Larger designs cost more experiments than they save (Le Riche and Picheny 2021).
const LARGEST_DESIGN: usize = 8;
/// The initial design fills this share of each range, since a model learns less from a point on a face.
const DESIGN_SPAN: f64 = 0.85;

pub(super) fn design_size(region: &Region) -> usize {
    (region.dimension() + 2).min(LARGEST_DESIGN)
}

impl Batch<'_> {
    /// Why the next point comes from a design, if it does.
    pub(super) fn design_reason(&self, region: &Region) -> Option<&'static str> {
        let size = design_size(region);
        let results = self
            .settled
            .iter()
            .flat_map(|models| models.outcomes.iter().flatten())
            .map(|model| model.results);
        let results = results.max().unwrap_or(0);
        match self.optimizer.study.strategy() {
            StrategyType::Random => Some("A random point."),
            StrategyType::Sobol => Some("The next point of a Sobol sequence."),
            _ if !self.lenders.is_empty() && self.has_signal() => None,
            _ if results + self.pending.len() < size => {
                Some("The initial design, which spreads the first experiments out.")
            }
            _ if results < size.div_ceil(2) => Some("Filling the space until more results are in."),
            _ if !self.has_signal() => Some("Filling the space, because the results show no signal yet."),
            _ => None,
        }
    }

    pub(super) fn design_step(&self, region: &Region, reason: &str, rng: &mut Rng) -> Option<Choice> {
        let study = &self.optimizer.study;
        let point = if study.strategy() == StrategyType::Random {
            region.sample(rng)
        } else if self.optimizer.uses_model() && self.spent() == 0 {
            region.centre(rng)
        } else {
            let mut unit = vec![0.0; study.space().names().len()];
            // The centre stands before the sequence, whose leading points are the best balanced.
            let index = self.number().saturating_sub(1 + u64::from(self.optimizer.uses_model()));
            sobol_point(index, study.seed(), &mut unit);
            if self.optimizer.uses_model() && self.spent() < LARGEST_DESIGN as u64 {
                let continuous =
                    study.space().columns().iter().filter(|column| column.kind == ColumnKind::Continuous);
                continuous.for_each(|column| {
                    unit[column.parameter] = 0.5 + DESIGN_SPAN * (unit[column.parameter] - 0.5)
                });
            }
            region.at_unit(&unit, rng)
        };
        let point = if self.is_taken(&point) {
            any_untried(region, &|point| self.is_taken(point), rng)?
        } else {
            point
        };
        Some((point, reason.to_owned()))
    }
}
