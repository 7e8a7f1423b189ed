//! Values that hold without being chosen: the study's `fixed` ones, and the latest context readings.

use std::cell::LazyCell;

use asktell_api::{FieldProblem, Params, Value};

use crate::space::{Point, Region};
use crate::{Optimizer, Study};

/// A reading is looked for in this many latest trials. Only a conditional one can be missing from any.
const MOST_SEARCHED: usize = 100;
/// A number that was run within this share of a fixed one counts as that one.
const NEARLY: f64 = 0.005;

/// What is imposed on one ask or analysis, beyond the study's own `fixed` values.
pub(crate) struct Conditions {
    pub fixed: Params,
    /// Says so if a reading had to be assumed.
    pub note: Option<String>,
}

impl Study {
    /// The settings agree with those that the study fixes, context aside.
    pub(crate) fn has_fixed_values(&self, point: &Point) -> bool {
        let mut chosen =
            self.fixed().filter(|(name, _)| !self.space().context().any(|context| context == *name));
        let params = LazyCell::new(|| self.space().params(point));
        chosen.all(|(name, fixed)| match (params.get(name), fixed) {
            (Some(Value::Number(run)), Value::Number(fixed)) => (run - fixed).abs() <= NEARLY * fixed.abs(),
            (run, fixed) => run.is_some_and(|run| run.to_string() == fixed.to_string()),
        })
    }
}

impl Optimizer {
    /// `given`, with the latest reading of each context parameter that neither it nor the study fixes.
    pub(crate) fn conditions(&self, given: Option<&Params>) -> Result<Conditions, Vec<FieldProblem>> {
        let (space, mut fixed) = (self.study.space(), given.cloned().unwrap_or_default());
        if let Some(problem) = self.study.task_problem(&fixed) {
            return Err(vec![problem.under("fixed")]);
        }
        let mut assumed = Vec::new();
        for name in space.context() {
            if fixed.contains_key(name) || self.study.fixed().any(|(own, _)| own == name) {
                continue;
            }
            let reading = |point: &Point| space.params(point).swap_remove(name);
            let latest =
                self.history.readings().take(MOST_SEARCHED).find_map(|record| reading(&record.point));
            let value = latest.or_else(|| {
                let value = reading(&space.region(&fixed).ok()?.centre(&mut self.study.rng("context", 0)))?;
                assumed.push(format!("`{name}` = {value}"));
                Some(value)
            });
            fixed.extend(value.map(|value| (name.to_owned(), value)));
        }
        let note = (!assumed.is_empty()).then(|| {
            format!(
                "With no reading yet, {} is assumed; give the real value in `fixed`, or in the tell's `params`.",
                assumed.join(", ")
            )
        });
        Ok(Conditions { fixed, note })
    }

    /// Where a suggestion would lie now.
    pub(crate) fn present_region(&self, given: Option<&Params>) -> Result<Region<'_>, Vec<FieldProblem>> {
        self.study.space().region(&self.conditions(given)?.fixed)
    }

    /// Reads points from a user, who may leave out context, fidelities and what the study fixes.
    pub(crate) fn read_points(&self, points: &[Params]) -> Result<Vec<Point>, Vec<FieldProblem>> {
        let mut standing: Params =
            self.study.fixed().map(|(name, value)| (name.clone(), value.clone())).collect();
        let parameters = self.study.definition().parameters.iter();
        for (name, fidelity) in parameters.filter_map(|own| Some((&own.name, own.fidelity.as_ref()?))) {
            standing.entry(name.clone()).or_insert_with(|| fidelity.target.clone());
        }
        standing.extend(self.conditions(None)?.fixed);
        let (mut read, mut problems) = (Vec::new(), Vec::new());
        for (index, given) in points.iter().enumerate() {
            let mut params = standing.clone();
            params.extend(given.clone());
            let checked = self.study.task_problem(given).map_or(Ok(()), |problem| Err(vec![problem]));
            match checked.and_then(|()| self.study.space().read(&params)) {
                Ok(reading) => read.push(reading.point),
                Err(found) => {
                    problems
                        .extend(found.into_iter().map(|problem| problem.under(&format!("points[{index}]"))));
                }
            }
        }
        if problems.is_empty() { Ok(read) } else { Err(problems) }
    }
}
