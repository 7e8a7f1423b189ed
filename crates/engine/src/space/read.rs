//! Reads settings that were really run, which need not lie in the space.

use asktell_api::{FieldProblem, Params, Value};

use super::axis::{Axis, Domain};
use super::scale::Scale;
use super::{Coordinate, Point, Space};

/// Up to this share of a range, a miss is put down to rounding.
pub(super) const ROUNDING: f64 = 0.005;
/// This many ranges beyond a bound, a value is more likely a wrong unit than an experiment.
const GROSS: f64 = 2.0;
/// More unknown names than this help nobody, and each costs a search for the nearest.
const MOST_UNKNOWN: usize = 20;

/// Settings as the space understands them.
#[derive(Clone, Debug)]
pub struct Reading {
    pub point: Point,
    /// The settings in canonical form and order.
    pub params: Params,
    pub warnings: Vec<String>,
    pub placement: Placement,
}

/// Where settings lie, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Placement {
    Inside,
    /// Only rounding away from feasible. May be recommended.
    Near,
    /// Trains the model, but is never recommended.
    Outside,
    /// So far outside that it is probably a mistake.
    Slip,
}

/// How one setting or constraint misses the space, in words for the user.
pub(super) type Miss = (Placement, String);

impl Space {
    /// Reads settings from a user. The problems' paths are parameter names.
    pub fn read(&self, params: &Params) -> Result<Reading, Vec<FieldProblem>> {
        let mut problems = self.unknown_names(params.keys());
        let coordinates =
            self.coordinates(params, &mut problems, |_, axis, value| axis.read(required(axis, value)?));
        if problems.is_empty() { Ok(self.place(coordinates, params)) } else { Err(problems) }
    }

    /// Reads a trial that was stored under an earlier definition. It was accepted then, so it is no slip now.
    pub fn read_stored(&self, params: &Params) -> Option<Reading> {
        let mut problems = Vec::new();
        let coordinates =
            self.coordinates(params, &mut problems, |_, axis, value| match (&axis.domain, value) {
                (_, None) => Err(String::new()),
                (Domain::Choices(choices), Some(value)) => Ok(Coordinate::Choice(
                    choices.index_of(value).unwrap_or_else(|| choices.removed_index(value)),
                )),
                (_, Some(value)) => axis.read(value),
            });
        let reading = problems.is_empty().then(|| self.place(coordinates, params))?;
        Some(Reading { placement: reading.placement.min(Placement::Outside), ..reading })
    }

    pub(super) fn unknown_names<'a>(&self, names: impl Iterator<Item = &'a String>) -> Vec<FieldProblem> {
        (names.filter(|name| !self.names.contains(*name)).take(MOST_UNKNOWN))
            .map(|name| FieldProblem::unknown(name, "parameter", name, self.names.iter().map(String::as_str)))
            .collect()
    }

    /// Reads each active parameter with `read`.
    pub(super) fn coordinates(
        &self,
        params: &Params,
        problems: &mut Vec<FieldProblem>,
        read: impl Fn(usize, &Axis, Option<&Value>) -> Result<Coordinate, String>,
    ) -> Vec<Coordinate> {
        let mut coordinates = vec![Coordinate::Inactive; self.axes.len()];
        for &index in &self.order {
            let axis = &self.axes[index];
            if axis.is_active(&coordinates) {
                match read(index, axis, params.get(&axis.name)) {
                    Ok(coordinate) => coordinates[index] = coordinate,
                    Err(message) => problems.push(FieldProblem::new(&axis.name, message)),
                }
            }
        }
        coordinates
    }

    fn place(&self, mut coordinates: Vec<Coordinate>, given: &Params) -> Reading {
        if let Some(pool) = &self.pool {
            pool.snap(&mut coordinates);
        }
        let mut params = Params::with_capacity(self.axes.len());
        let mut misses: Vec<Miss> = Vec::new();
        for (axis, coordinate) in self.axes.iter().zip(&coordinates) {
            let Some(given) = given.get(&axis.name) else { continue };
            if coordinate.is_active() {
                params.insert(axis.name.clone(), axis.value(coordinate).unwrap_or_else(|| given.clone()));
                misses.extend(axis.miss(coordinate, given));
            } else {
                let warning = format!("`{}` = {given} is left out, as its `when` does not hold", axis.name);
                misses.push((Placement::Inside, warning));
            }
        }
        misses.extend(self.rules.misses(&self.axes, &coordinates));
        let placement = misses.iter().map(|(placement, _)| *placement).max().unwrap_or(Placement::Inside);
        let warnings = misses.into_iter().map(|(_, warning)| warning).collect();
        Reading { point: Point::new(coordinates), params, warnings, placement }
    }
}

pub(super) fn required<'a>(axis: &Axis, value: Option<&'a Value>) -> Result<&'a Value, String> {
    value.ok_or_else(|| format!("`{}` is missing; give its value", axis.name))
}

impl Axis {
    /// Any value of the right kind, in bounds or not.
    pub(super) fn read(&self, value: &Value) -> Result<Coordinate, String> {
        match (&self.domain, value) {
            (Domain::Numbers(scale), Value::Number(number)) if number.is_finite() => {
                Ok(Coordinate::Number(scale.snap(*number) + 0.0))
            }
            (Domain::Numbers(_), Value::Text(text)) => Err(format!(
                "`{}` takes a number, not the text \"{text}\"; give it without quotes",
                self.name
            )),
            (Domain::Numbers(_), _) => Err(format!("`{}` takes a finite number, not {value}", self.name)),
            (Domain::Networks(architecture), _) => architecture.read(value),
            (Domain::Choices(choices), _) => {
                choices.index_of(value).map(Coordinate::Choice).ok_or_else(|| {
                    let known = choices.values.keys().map(String::as_str);
                    FieldProblem::unknown("", "category", &value.to_string(), known).message
                })
            }
        }
    }

    /// Only a value that may be suggested.
    pub(super) fn read_allowed(&self, value: &Value) -> Result<Coordinate, String> {
        let coordinate = self.read(value)?;
        match (self.miss(&coordinate, value), self.scale().zip(coordinate.as_number())) {
            (Some((_, miss)), Some((scale, number))) => {
                Err(format!("{miss}; the nearest allowed value is {}", Value::Number(scale.round(number))))
            }
            (Some((_, miss)), None) => Err(miss),
            (None, _) => Ok(coordinate),
        }
    }

    fn miss(&self, coordinate: &Coordinate, given: &Value) -> Option<Miss> {
        if self.allows(coordinate) {
            return None;
        }
        if let Some((architecture, network)) = self.architecture().zip(coordinate.as_network()) {
            return Some((
                Placement::Outside,
                format!("`{}` {}", self.name, architecture.limits.miss(network)?),
            ));
        }
        let (placement, how) = match self.scale().zip(coordinate.as_number()) {
            Some((scale, number)) => numeric_miss(scale, number),
            None => (Placement::Outside, "is no longer among its `values`".to_owned()),
        };
        // Nobody chose a context reading, so one beyond the bounds does not discredit the settings.
        let excused = self.context && placement == Placement::Outside;
        Some((if excused { Placement::Near } else { placement }, format!("`{}` = {given} {how}", self.name)))
    }
}

fn numeric_miss(scale: &Scale, number: f64) -> Miss {
    let distance = (scale.unit(number) - scale.unit(scale.round(number))).abs();
    let placement = if distance <= ROUNDING { Placement::Near } else { Placement::Outside };
    let (side, bound) = match scale.step() {
        _ if number < scale.min => ("below its minimum", scale.min),
        _ if number > scale.max => ("above its maximum", scale.max),
        Some(step) => return (Placement::Near, format!("is off its step of {}", Value::Number(step))),
        None => return (placement, "is not among its `values`".to_owned()),
    };
    let (placement, degree) = if distance > GROSS { (Placement::Slip, "far ") } else { (placement, "") };
    (placement, format!("is {degree}{side} of {}", Value::Number(bound)))
}
