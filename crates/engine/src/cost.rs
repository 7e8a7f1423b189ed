//! What experiments cost: as the study says, or as its tells have shown.

use std::collections::HashMap;
use std::sync::Arc;

use asktell_api::{Cost, FieldProblem, StudyDefinition};
use asktell_model::{Data, Feature, Gp, Hyperparameters, Settings, Warp};
use rand::SeedableRng;

use crate::history::Record;
use crate::space::{ColumnKind, Level, Point, Quantity, Rng, Space};
use crate::training::thinned;
use crate::{Optimizer, Study};

const MOST_LEVELS: usize = 256;
/// An expression is tried on this many settings when the study is created.
const PROBES: usize = 16;
/// Until tells say otherwise, a level at the far end of a parameter's range costs this share of the target.
const GUESSED_SHARE: f64 = 0.1;
/// Costs are learned from at most this many trials.
const MOST_LEARNED: usize = 64;

/// The levels that a study may use, and its rule for costs.
#[derive(Debug)]
pub(crate) struct Tariff {
    pub levels: Vec<Level>,
    rule: Option<Rule>,
}

#[derive(Debug)]
enum Rule {
    Expression(Quantity),
    /// One cost per level.
    Table(Vec<f64>),
}

impl Tariff {
    pub fn new(definition: &StudyDefinition, space: &Space) -> Result<Self, FieldProblem> {
        if definition.max_cost.is_some_and(|most| !(most > 0.0 && most.is_finite())) {
            return Err(FieldProblem::new("max_cost", "must be above zero; leave it out for no limit"));
        }
        let refuse = |message: String| FieldProblem::new("cost", message);
        let levels = space.level_grid();
        match &definition.cost {
            None => Ok(Self { levels, rule: None }),
            Some(Cost::Expression(text)) => {
                let quantity = space.quantity(text).map_err(refuse)?;
                let region = space.region(&Default::default()).expect("a space is never empty");
                let rng = &mut Rng::seed_from_u64(0);
                let settings: Vec<Point> = (0..PROBES).map(|_| region.sample(rng)).collect();
                let mut points = settings.iter().flat_map(|point| levels.iter().map(|level| level.of(point)));
                match points.find(|point| region.contains(point) && !is_cost(quantity.at(space, point))) {
                    None => Ok(Self { levels, rule: Some(Rule::Expression(quantity)) }),
                    Some(point) => Err(refuse(format!(
                        "must be above zero everywhere, but is {} at {}; add a constant for the overhead",
                        quantity.at(space, &point),
                        serde_json::json!(space.params(&point)),
                    ))),
                }
            }
            Some(Cost::Table(_)) if !space.has_fidelity() => Err(refuse(
                "a table needs a parameter with `fidelity`; add one, or give an expression".to_owned(),
            )),
            Some(Cost::Table(table)) if table.len() > MOST_LEVELS => {
                Err(refuse(format!("a table has at most {MOST_LEVELS} levels; give an expression")))
            }
            Some(Cost::Table(table)) => {
                let read = |(key, cost): (&String, &f64)| {
                    let level = space.read_level(key).and_then(|level| {
                        is_cost(*cost).then_some(level).ok_or_else(|| "must be above zero".to_owned())
                    });
                    level.map_err(|message| FieldProblem::new(format!("cost.{key}"), message))
                };
                let levels: Vec<Level> = table.iter().map(read).collect::<Result<_, _>>()?;
                if !levels.contains(space.target()) {
                    return Err(refuse(format!(
                        "add the cost of the target, `{}`",
                        space.level_name(space.target())
                    )));
                }
                Ok(Self { levels, rule: Some(Rule::Table(table.values().copied().collect())) })
            }
        }
    }
}

fn is_cost(cost: f64) -> bool {
    cost > 0.0 && cost.is_finite()
}

/// The expected cost of any experiment.
pub(crate) struct Prices {
    pub study: Arc<Study>,
    /// Of the log of told costs over guessed ones.
    learned: Option<(Gp, Warp)>,
}

/// The prices, and what the trials so far have used.
pub(crate) struct Costs<'a> {
    pub prices: Prices,
    /// What counts against `max_cost`.
    pub spent: f64,
    /// Each pending or finished trial with its cost, in the order of their numbers.
    pub bills: Vec<(&'a Record, f64)>,
}

impl Optimizer {
    /// `None` for a study in which costs decide nothing.
    pub(crate) fn costs(&self) -> Option<Costs<'_>> {
        let study = self.study.as_ref();
        (study.space().has_fidelity() || study.definition().max_cost.is_some()).then_some(())?;
        let mut costs = Costs { prices: self.prices(), spent: 0.0, bills: Vec::new() };
        let mut expected: HashMap<&Point, f64> = HashMap::new();
        for record in self.history.records() {
            let price = || *expected.entry(&record.point).or_insert_with(|| costs.prices.of(&record.point));
            let Some(cost) = record.charge(price) else { continue };
            costs.spent += cost;
            costs.bills.extend(record.is_billed().then_some((record, cost)));
        }
        Some(costs)
    }

    pub(crate) fn prices(&self) -> Prices {
        let learned = if self.study.tariff().rule.is_some() { None } else { self.learn_costs() };
        Prices { study: self.study.clone(), learned }
    }

    fn learn_costs(&self) -> Option<(Gp, Warp)> {
        let space = self.study.space();
        let mut data = Data::new(space.columns().len());
        for record in
            self.history.records().filter(|record| record.state == asktell_api::TrialState::Completed)
        {
            if let Some(cost) = record.cost.filter(|cost| is_cost(*cost)) {
                data.push(&record.features, cost.ln() - guessed_log_cost(space, &record.features), 0.0);
            }
        }
        let data = Some(thinned(data, MOST_LEARNED, space.target())).filter(|data| !data.is_empty())?;
        let feature = |kind| if kind == ColumnKind::Category { Feature::Category } else { Feature::Number };
        let features = space.columns().iter().map(|column| feature(column.kind)).collect();
        let settings = Settings { features, is_even: true, ..Settings::default() };
        let fitted = Hyperparameters::default().refit(&settings, &data, &mut self.study.rng("cost", 0));
        Some(fitted.model(&settings, &data, None))
    }
}

fn guessed_log_cost(space: &Space, features: &[f64]) -> f64 {
    GUESSED_SHARE.ln() * space.target().distance(features)
}

impl Record {
    fn is_billed(&self) -> bool {
        self.state.is_pending() || self.state.is_finished()
    }

    /// What it counts against `max_cost`. Failed and cancelled trials cost only what their tells say.
    pub fn charge(&self, expected: impl FnOnce() -> f64) -> Option<f64> {
        self.cost.or_else(|| self.is_billed().then(expected)).filter(|cost| cost.is_finite())
    }
}

impl Prices {
    /// Infinite where the study's expression has no value above zero.
    pub fn of(&self, point: &Point) -> f64 {
        let (space, tariff) = (self.study.space(), self.study.tariff());
        match &tariff.rule {
            Some(Rule::Expression(quantity)) => {
                Some(quantity.at(space, point)).filter(|cost| is_cost(*cost)).unwrap_or(f64::INFINITY)
            }
            // A level that the table lacks is never chosen. If it is run anyway, it counts as the dearest.
            Some(Rule::Table(costs)) => match tariff.levels.iter().position(|level| level.holds(point)) {
                Some(index) => costs[index],
                None => costs.iter().copied().fold(0.0, f64::max),
            },
            None => {
                let features = space.features([point]);
                let learned =
                    self.learned.as_ref().map(|(process, warp)| warp.restore(process.means(&features)[0]));
                (guessed_log_cost(space, features.row(0)) + learned.unwrap_or(0.0)).exp()
            }
        }
    }

    /// Costs are in the user's unit, which is unknown until the study or a tell gives one.
    pub fn have_unit(&self) -> bool {
        self.study.tariff().rule.is_some() || self.learned.is_some()
    }
}
