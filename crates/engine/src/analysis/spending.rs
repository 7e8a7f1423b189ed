//! Where a study's cost has gone.

use indexmap::IndexMap;

use crate::Optimizer;

/// What pending and finished trials have cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Spending {
    /// What counts against `max_cost`. `None` until the study or a tell gives a cost; those of levels are guesses till then.
    pub total: Option<f64>,
    /// The target first, then the others by falling cost.
    pub levels: Vec<LevelSpending>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelSpending {
    /// The values of the fidelity parameters.
    pub name: String,
    pub is_target: bool,
    pub trials: usize,
    pub cost: f64,
}

impl Optimizer {
    /// `None` for a study in which costs decide nothing.
    pub fn spending(&self) -> Option<Spending> {
        let (space, costs) = (self.study.space(), self.costs()?);
        let target = LevelSpending { is_target: true, ..LevelSpending::default() };
        let mut levels = IndexMap::from([(space.level_name(space.target()), target)]);
        for (record, cost) in &costs.bills {
            let level = levels.entry(space.level_name(&space.level_of(&record.point))).or_default();
            level.trials += 1;
            level.cost += cost;
        }
        let mut levels: Vec<_> =
            levels.into_iter().map(|(name, level)| LevelSpending { name, ..level }).collect();
        levels[1..].sort_by(|a, b| b.cost.total_cmp(&a.cost));
        Some(Spending { total: costs.prices.have_unit().then_some(costs.spent), levels })
    }
}
