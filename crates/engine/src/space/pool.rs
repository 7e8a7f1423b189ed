//! A fixed list of candidates.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use asktell_api::{FieldProblem, Goal, Parameter, Params, StudyDefinition, Value};
use indexmap::IndexMap;

use super::axis::{Axis, Domain};
use super::decimal::to_digits;
use super::read::required;
use super::{Coordinate, Point, Space};

const MAX_ROWS: usize = 1_000_000;
const MAX_CELLS: usize = 10_000_000;
/// Each is compared with every landmark.
const MAX_NETWORKS: usize = 10_000;
/// A wrong column is wrong in every row; the first few say it all.
const MOST_PROBLEMS: usize = 20;
/// Settings name a row if they agree to this many digits, which survive a spreadsheet.
const MATCHING_DIGITS: i32 = 12;
const ID: &str = "_id";

#[derive(Clone, Debug)]
pub(super) struct Pool {
    /// Distinct, and not all feasible. Parameters that rows do not give are inactive here.
    pub rows: Vec<Point>,
    /// Which parameters the rows give: all but context, and a fidelity that they leave out.
    pub given: Vec<bool>,
    ids: Vec<Option<Value>>,
    known: IndexMap<String, Vec<Option<f64>>>,
    by_fingerprint: HashMap<u64, usize>,
}

impl Pool {
    pub fn new(space: &Space, rows: &[Params], study: &StudyDefinition) -> Result<Self, Vec<FieldProblem>> {
        let most = MAX_NETWORKS.checked_div(space.architectures().count()).unwrap_or(MAX_ROWS);
        let most = most.min(MAX_CELLS / space.axes.len());
        if !(1..=most).contains(&rows.len()) {
            let message = format!("give between 1 and {most} rows, not {}, or leave it out", rows.len());
            return Err(vec![FieldProblem::new("candidates", message)]);
        }
        let is_given = |(axis, parameter): (&Axis, &Parameter)| {
            !axis.context
                && (parameter.fidelity.is_none() || rows.iter().any(|row| row.contains_key(&axis.name)))
        };
        let given: Vec<bool> = space.axes.iter().zip(&study.parameters).map(is_given).collect();
        if let Some(axis) = space.axes.iter().find(|axis| axis.when.iter().any(|(parent, _)| !given[*parent]))
        {
            let message =
                format!("rows cannot give `{}`, whose `when` depends on context; remove that", axis.name);
            return Err(vec![FieldProblem::new("candidates", message)]);
        }
        let known = study.outcomes.iter().map(|outcome| (outcome.name.clone(), Vec::new())).collect();
        let mut pool =
            Self { rows: Vec::new(), given, ids: Vec::new(), known, by_fingerprint: HashMap::new() };
        // These goals need one model of all values, which a table beside it would bypass.
        let modelled: Vec<&String> = (study.outcomes.iter())
            .filter(|own| matches!(own.goal, Some(Goal::Learn | Goal::Threshold | Goal::LogLikelihood)))
            .map(|own| &own.name)
            .collect();
        let mut rows_by_id = HashMap::new();
        let mut problems = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let mut faults = pool.add(space, row);
            faults.extend(modelled.iter().filter(|name| row.contains_key(**name)).map(|name| {
                let message = "an outcome with the goal `learn`, `threshold` or `log_likelihood` is not looked up; \
                               leave it out of the rows, and add the known values as results";
                FieldProblem::new(*name, message)
            }));
            if let Some(id) = row.get(ID)
                && let Some(first) = rows_by_id.insert(id.to_string(), index)
                && rows[first] != *row
            {
                faults
                    .push(FieldProblem::new(ID, format!("`{id}` is also the id of row {first}; change one")));
            }
            problems.extend(faults.into_iter().map(|fault| fault.under(&format!("candidates[{index}]"))));
            if problems.len() >= MOST_PROBLEMS {
                break;
            }
        }
        if problems.is_empty() { Ok(pool) } else { Err(problems) }
    }

    /// Adds the row, unless it has problems or repeats an earlier one.
    fn add(&mut self, space: &Space, row: &Params) -> Vec<FieldProblem> {
        let extra = row.keys().filter(|name| *name != ID && !self.known.contains_key(*name));
        let mut problems = space.unknown_names(extra);
        let coordinates =
            space.coordinates(row, &mut problems, |index, axis, value| match (&axis.domain, value) {
                (_, None) if !self.given[index] => Ok(Coordinate::Inactive),
                _ if !self.given[index] => Err("context is measured, not chosen; leave it out".to_owned()),
                (Domain::Numbers(scale), Some(Value::Number(number))) if scale.allows(*number) => {
                    Ok(Coordinate::Number(*number))
                }
                _ => axis.read(required(axis, value)?),
            });
        for name in self.known.keys() {
            if row.get(name).is_some_and(|value| !value.as_number().is_some_and(f64::is_finite)) {
                problems.push(FieldProblem::new(name, "give a known outcome as a number, or leave it out"));
            }
        }
        let (index, fingerprint) = (self.rows.len(), self.fingerprint(&coordinates));
        if problems.is_empty() && *self.by_fingerprint.entry(fingerprint).or_insert(index) == index {
            self.rows.push(Point::new(coordinates));
            if let Some(id) = row.get(ID) {
                self.ids.resize(index, None);
                self.ids.push(Some(id.clone()));
            }
            for (name, column) in &mut self.known {
                if let Some(value) = row.get(name) {
                    column.resize(index, None);
                    column.push(value.as_number());
                }
            }
        }
        problems
    }

    /// Sixty-four bits make a clash among a million rows a one in thirty million event.
    fn fingerprint(&self, coordinates: &[Coordinate]) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (coordinate, _) in coordinates.iter().zip(&self.given).filter(|(_, given)| **given) {
            match coordinate {
                Coordinate::Number(number) => {
                    Coordinate::Number(to_digits(*number, MATCHING_DIGITS)).hash(&mut hasher);
                }
                other => other.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    pub fn find(&self, coordinates: &[Coordinate]) -> Option<usize> {
        self.by_fingerprint.get(&self.fingerprint(coordinates)).copied()
    }

    /// Gives coordinates that name a row that row's exact values.
    pub fn snap(&self, coordinates: &mut [Coordinate]) {
        if let Some(row) = self.find(coordinates) {
            for (index, exact) in self.rows[row].coordinates().iter().enumerate() {
                if self.given[index] {
                    coordinates[index] = exact.clone();
                }
            }
        }
    }

    pub fn id(&self, point: &Point) -> Option<Value> {
        self.ids.get(self.find(point.coordinates())?)?.clone()
    }

    pub fn known(&self, point: &Point, outcome: &str) -> Option<f64> {
        let column = self.known.get(outcome).filter(|column| !column.is_empty())?;
        *column.get(self.find(point.coordinates())?)?
    }

    pub fn bytes(&self) -> usize {
        let known: usize = self.known.values().map(|column| size_of_val(column.as_slice())).sum();
        self.rows.len() * (self.rows[0].bytes() + 24) + 56 * self.ids.len() + known
    }
}

/// Whether an imposed value names the one in a row.
pub(super) fn agree(left: &Coordinate, right: &Coordinate) -> bool {
    match (left, right) {
        (Coordinate::Number(a), Coordinate::Number(b)) => {
            (a - b).abs() <= 10f64.powi(-MATCHING_DIGITS) * a.abs()
        }
        _ => left == right,
    }
}
