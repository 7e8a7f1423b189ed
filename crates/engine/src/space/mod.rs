//! What an experiment can vary: the only judge of whether settings are feasible.

mod architecture;
mod axis;
mod constraint;
mod decimal;
mod define;
mod described;
mod descriptors;
mod features;
mod layout;
mod level;
mod links;
mod listing;
mod neighbours;
mod point;
mod pool;
mod prior;
mod read;
mod region;
mod scale;
mod shape;
mod slide;
mod solver;
mod sweep;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod vector;

use std::ops::Range;
use std::sync::Arc;

use asktell_api::{FieldProblem, Params, StudyDefinition, Value};
pub use asktell_model::Rng;
use indexmap::IndexSet;

pub use architecture::Network;
use axis::Axis;
pub use constraint::Quantity;
use constraint::Rules;
pub(crate) use level::Level;
pub use listing::Listing;
pub use point::{Coordinate, Point};
use pool::Pool;
pub(crate) use prior::Draw;
pub use read::{Placement, Reading};
pub use region::Region;
use shape::Shape;
pub(crate) use slide::Slide;

/// One feature that a model sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    pub parameter: usize,
    pub kind: ColumnKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    Continuous,
    /// A number on a grid, an ordinal, a descriptor or a coordinate of an embedding.
    Discrete,
    /// An index, which is only equal to another or not.
    Category,
}

/// The checked parameters, constraints, candidates and fixed values of a study.
#[derive(Clone, Debug)]
pub struct Space {
    axes: Vec<Axis>,
    names: IndexSet<String>,
    /// Every parameter, after those that its `when` names.
    order: Vec<usize>,
    columns: Vec<Column>,
    /// The columns of each parameter.
    spans: Vec<Range<usize>>,
    rules: Arc<Rules>,
    priors: Vec<prior::Prior>,
    target: Level,
    pool: Option<Pool>,
    /// The region under the study's own `fixed` values.
    whole: Arc<Shape>,
}

impl Space {
    pub fn new(study: &StudyDefinition) -> Result<Self, Vec<FieldProblem>> {
        let (axes, order) = define::axes(&study.parameters)?;
        let (mut columns, mut spans) = (Vec::new(), Vec::new());
        for (parameter, axis) in axes.iter().enumerate() {
            let start = columns.len();
            columns.extend(axis.column_kinds().into_iter().map(|kind| Column { parameter, kind }));
            spans.push(start..columns.len());
        }
        let rules = Arc::new(Rules::new(&axes, &order, study.constraints.as_deref().unwrap_or_default())?);
        let names = axes.iter().map(|axis| axis.name.clone()).collect();
        let (priors, targets) =
            (prior::define(&axes, &study.parameters)?, level::targets(&axes, &study.parameters)?);
        let (target, whole) = Default::default();
        let mut space = Self { axes, names, order, columns, spans, rules, priors, target, pool: None, whole };
        space.target = space.level(targets);
        space.pool = study.candidates.as_ref().map(|rows| Pool::new(&space, rows, study)).transpose()?;
        let rows = space.pool.iter().flat_map(|pool| &pool.rows);
        space = space.charted(rows).unwrap_or(space);
        space.whole = Arc::new(Shape::whole(&space, study.fixed.as_ref())?);
        Ok(space)
    }

    /// The point as a person would type it, without its inactive parameters.
    pub fn params(&self, point: &Point) -> Params {
        (self.axes.iter().zip(point.coordinates()))
            .filter_map(|(axis, coordinate)| Some((axis.name.clone(), axis.value(coordinate)?)))
            .collect()
    }

    /// The parameters' names, in the order of a point's coordinates.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Writes one finite feature per column. Numbers within their bounds fall in [0, 1].
    pub fn encode(&self, point: &Point, features: &mut [f64]) {
        for ((axis, coordinate), span) in self.axes.iter().zip(point.coordinates()).zip(&self.spans) {
            axis.encode(coordinate, &mut features[span.clone()]);
        }
    }

    /// The names of the parameters that are measured, never chosen.
    pub fn context(&self) -> impl Iterator<Item = &str> {
        self.axes.iter().filter(|axis| axis.context).map(|axis| axis.name.as_str())
    }

    pub fn is_pool(&self) -> bool {
        self.pool.is_some()
    }

    /// The columns of the parameters that the rows of the pool give.
    pub(crate) fn listed_columns(&self) -> Vec<usize> {
        let given = self.pool.iter().flat_map(|pool| pool.given.iter().zip(&self.spans));
        given.filter(|(given, _)| **given).flat_map(|(_, span)| span.clone()).collect()
    }

    /// The study has a pool, and the point is none of its rows.
    pub(crate) fn is_off_the_list(&self, point: &Point) -> bool {
        self.pool.as_ref().is_some_and(|pool| pool.find(point.coordinates()).is_none())
    }

    pub fn candidate_id(&self, point: &Point) -> Option<Value> {
        self.pool.as_ref()?.id(point)
    }

    /// The value that the point's row among the candidates gives for an outcome.
    pub fn known_outcome(&self, point: &Point, outcome: &str) -> Option<f64> {
        self.pool.as_ref()?.known(point, outcome)
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let axes: usize = self.axes.iter().map(Axis::bytes).sum();
        axes + 64 * self.rules.size() + self.pool.as_ref().map_or(0, Pool::bytes) + self.whole.bytes()
    }
}
