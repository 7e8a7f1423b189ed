//! The levels of fidelity at which one experiment can be run.

use std::sync::Arc;

use asktell_api::{FieldProblem, Parameter, Params, Value};
use asktell_model::Features;

use super::axis::Axis;
use super::shape::Shape;
use super::{Coordinate, Point, Region, Space};

const MOST_FIDELITIES: usize = 6;
/// How many values of each fidelity parameter are used, by how many such parameters there are.
const VALUES_USED: [u64; MOST_FIDELITIES] = [9, 5, 3, 3, 2, 2];
/// A parameter with a list this short uses all of it.
const SHORT_LIST: u64 = 4;

/// A value for each fidelity parameter.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Level {
    coordinates: Vec<(usize, Coordinate)>,
    features: Vec<(usize, f64)>,
}

impl Level {
    pub fn holds(&self, point: &Point) -> bool {
        self.coordinates.iter().all(|(parameter, own)| point.coordinates()[*parameter] == *own)
    }

    /// The same experiment at this level. It may break a constraint.
    pub fn of(&self, point: &Point) -> Point {
        let mut coordinates = point.coordinates().to_vec();
        self.coordinates.iter().for_each(|(parameter, own)| coordinates[*parameter] = own.clone());
        Point::new(coordinates)
    }

    /// The point's own values of the fidelity parameters.
    pub fn values_in(&self, point: &Point) -> Vec<Coordinate> {
        self.coordinates.iter().map(|(parameter, _)| point.coordinates()[*parameter].clone()).collect()
    }

    pub fn row(&self, features: &[f64]) -> Vec<f64> {
        let mut row = features.to_vec();
        self.features.iter().for_each(|(column, feature)| row[*column] = *feature);
        row
    }

    pub fn rows(&self, points: &Features) -> Features {
        Features::from_rows(points.width(), points.rows().map(|features| self.row(features)))
    }

    pub fn has_column(&self, column: usize) -> bool {
        self.features.iter().any(|(own, _)| *own == column)
    }

    /// How far the level of `features` is from this one: about one across a parameter's whole range.
    pub fn distance(&self, features: &[f64]) -> f64 {
        self.features
            .iter()
            .map(|(column, own)| (features[*column] - own).abs().min(1.0))
            .fold(0.0, f64::hypot)
    }
}

/// The target of each fidelity parameter.
pub(super) fn targets(
    axes: &[Axis],
    parameters: &[Parameter],
) -> Result<Vec<(usize, Coordinate)>, Vec<FieldProblem>> {
    let (mut targets, mut problems) = (Vec::new(), Vec::new());
    for (index, (axis, parameter)) in axes.iter().zip(parameters).enumerate() {
        let Some(fidelity) = &parameter.fidelity else { continue };
        let path = format!("parameters[{index}].fidelity");
        let is_parent = axes.iter().flat_map(|other| &other.when).any(|(parent, _)| *parent == index);
        let fault = if axis.context || parameter.prior.is_some() || parameter.descriptors.is_some() {
            "a fidelity cannot have `context`, a `prior` or `descriptors`; leave them out".to_owned()
        } else if is_parent || !axis.when.is_empty() {
            "every experiment must exist at every level, so a fidelity has no `when` and is named in none"
                .to_owned()
        } else if targets.len() == MOST_FIDELITIES {
            format!("a study has at most {MOST_FIDELITIES} fidelity parameters")
        } else {
            match axis.read_allowed(&fidelity.target) {
                Ok(target) => targets.push((index, target)),
                Err(message) => problems.push(FieldProblem::new(format!("{path}.target"), message)),
            }
            continue;
        };
        problems.push(FieldProblem::new(path, fault));
    }
    if problems.is_empty() { Ok(targets) } else { Err(problems) }
}

impl Space {
    pub(super) fn level(&self, coordinates: Vec<(usize, Coordinate)>) -> Level {
        let mut features = Vec::new();
        for (parameter, own) in &coordinates {
            let span = self.spans[*parameter].clone();
            let mut encoded = vec![0.0; span.len()];
            self.axes[*parameter].encode(own, &mut encoded);
            features.extend(span.zip(encoded));
        }
        Level { coordinates, features }
    }

    /// The level at which results count. Without fidelity parameters, every point is at it.
    pub(crate) fn target(&self) -> &Level {
        &self.target
    }

    pub(crate) fn level_of(&self, point: &Point) -> Level {
        let own =
            |(parameter, _): &(usize, Coordinate)| (*parameter, point.coordinates()[*parameter].clone());
        self.level(self.target.coordinates.iter().map(own).collect())
    }

    pub(crate) fn has_fidelity(&self) -> bool {
        !self.target.coordinates.is_empty()
    }

    /// A grid over the fidelity parameters, with their ends and their targets.
    pub(crate) fn level_grid(&self) -> Vec<Level> {
        let mut grid = vec![Vec::new()];
        for (parameter, target) in &self.target.coordinates {
            let (axis, used) = (&self.axes[*parameter], VALUES_USED[self.target.coordinates.len() - 1]);
            let mut values: Vec<Coordinate> = match axis.levels() {
                Some(count) if count <= used.max(SHORT_LIST) => {
                    (0..count).map(|index| axis.level(index)).collect()
                }
                _ => (0..used).map(|index| axis.quantile(index as f64 / (used - 1) as f64)).collect(),
            };
            values.dedup();
            values.retain(|value| value != target);
            values.insert(0, target.clone());
            let extended = |start: &Vec<_>, value: &Coordinate| {
                [start.clone(), vec![(*parameter, value.clone())]].concat()
            };
            grid = grid.iter().flat_map(|start| values.iter().map(|value| extended(start, value))).collect();
        }
        grid.into_iter().map(|coordinates| self.level(coordinates)).collect()
    }

    /// The level that a key of a table of costs names.
    pub(crate) fn read_level(&self, key: &str) -> Result<Level, String> {
        let count = self.target.coordinates.len();
        let parts: Vec<&str> =
            key.splitn(count, ',').map(|part| if count > 1 { part.trim() } else { part }).collect();
        if parts.len() < count {
            return Err(format!("give the values of all {count} fidelity parameters, joined by commas"));
        }
        let read = |((parameter, _), part): (&(usize, Coordinate), &str)| {
            let axis = &self.axes[*parameter];
            let number =
                part.parse().ok().filter(|number: &f64| number.is_finite() && axis.scale().is_some());
            Ok((*parameter, axis.read_allowed(&number.map_or_else(|| part.into(), Value::Number))?))
        };
        Ok(self.level(self.target.coordinates.iter().zip(parts).map(read).collect::<Result<_, String>>()?))
    }

    /// The level as a key of a table of costs.
    pub(crate) fn level_name(&self, level: &Level) -> String {
        let values = level.coordinates.iter().filter_map(|(parameter, own)| self.axes[*parameter].value(own));
        values.map(|value| value.to_string()).collect::<Vec<_>>().join(",")
    }
}

impl Region<'_> {
    /// Some fidelity parameter is left to be chosen.
    pub(crate) fn has_open_fidelity(&self) -> bool {
        self.space.target.coordinates.iter().any(|(parameter, _)| !self.is_fixed(*parameter))
    }

    /// The part in which each open fidelity parameter is at its target, or all of it if that is empty.
    pub(crate) fn at_target(&self) -> Self {
        if !self.has_open_fidelity() {
            return self.clone();
        }
        let mut fixed = self.shape.fixed.clone();
        for (parameter, target) in &self.space.target.coordinates {
            fixed[*parameter].get_or_insert_with(|| target.clone());
        }
        let named =
            |(axis, own): (&Axis, &Option<Coordinate>)| Some((axis.name.clone(), axis.value(own.as_ref()?)?));
        let params: Params = self.space.axes.iter().zip(&fixed).filter_map(named).collect();
        let shape = Shape::narrowed(self.space, &params).map_or_else(|_| self.shape.clone(), Arc::new);
        Self { space: self.space, shape }
    }
}
