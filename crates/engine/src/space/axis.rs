use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use asktell_api::Value;
use indexmap::IndexMap;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::architecture::Architecture;
use super::constraint::Interval;
use super::described::Sets;
use super::descriptors::Descriptors;
use super::scale::Scale;
use super::{ColumnKind, Coordinate, Rng};

/// The feature of a number that is inactive or unknown.
pub(super) const NEUTRAL: f64 = 0.5;
/// A perturbation of this radius or more mutates a network for certain.
const MUTATING_RADIUS: f64 = 0.1;

/// One checked parameter.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub name: String,
    pub domain: Domain,
    /// It is active while each of these parameters has one of the coordinates beside it.
    pub when: Vec<(usize, Vec<Coordinate>)>,
    pub context: bool,
    /// Whether another parameter's `when` names it.
    pub is_parent: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Domain {
    Numbers(Scale),
    Choices(Choices),
    Networks(Architecture),
}

#[derive(Clone, Debug)]
pub(super) struct Choices {
    /// By their printed form, so that `1` and `"1"` from a table name the same choice.
    pub values: IndexMap<String, Value>,
    pub ordered: bool,
    /// From the numbers, graphs or samples that describe the choices.
    pub descriptors: Option<Descriptors>,
    pub sets: Option<Arc<Sets>>,
}

impl Choices {
    pub fn index_of(&self, value: &Value) -> Option<usize> {
        match value {
            Value::Text(text) => self.values.get_index_of(text),
            other => self.values.get_index_of(&other.to_string()),
        }
    }

    /// An index for a value that an edit removed. The length itself encodes "inactive".
    pub fn removed_index(&self, value: &Value) -> usize {
        let mut hasher = DefaultHasher::new();
        value.to_string().hash(&mut hasher);
        self.values.len() + 1 + (hasher.finish() % (1 << 22)) as usize
    }
}

impl Axis {
    pub fn scale(&self) -> Option<&Scale> {
        match &self.domain {
            Domain::Numbers(scale) => Some(scale),
            _ => None,
        }
    }

    pub fn architecture(&self) -> Option<&Architecture> {
        match &self.domain {
            Domain::Networks(architecture) => Some(architecture),
            _ => None,
        }
    }

    pub fn is_ordered(&self) -> bool {
        matches!(&self.domain, Domain::Numbers(_) | Domain::Choices(Choices { ordered: true, .. }))
    }

    /// Whether it is a number that can change a little at a time without switching others on or off.
    pub fn can_slide(&self) -> bool {
        self.scale().is_some() && !self.is_parent
    }

    /// A coordinate as constraints see it: a number, or the index of a choice. All networks are zero.
    pub fn variable(&self, coordinate: &Coordinate) -> f64 {
        match coordinate {
            Coordinate::Number(number) => *number,
            Coordinate::Choice(index) => *index as f64,
            Coordinate::Network(_) => 0.0,
            Coordinate::Inactive => self.inactive(),
        }
    }

    /// The inverse of [`Self::variable`] for an active parameter.
    pub fn coordinate(&self, variable: f64) -> Coordinate {
        match &self.domain {
            Domain::Numbers(_) => Coordinate::Number(variable + 0.0),
            _ => self.level(variable as u64),
        }
    }

    /// An absent ingredient adds nothing to a sum, and an absent choice equals none.
    pub fn inactive(&self) -> f64 {
        if self.scale().is_some() { 0.0 } else { -1.0 }
    }

    /// The variable's values while the parameter is active.
    pub fn range(&self) -> Interval {
        match &self.domain {
            Domain::Numbers(scale) => Interval::new(scale.min, scale.round(scale.max)),
            Domain::Choices(choices) => Interval::new(0.0, (choices.values.len() - 1) as f64),
            Domain::Networks(_) => Interval::point(0.0),
        }
    }

    /// Whether `when` holds, given coordinates in which the parents' own activity is settled.
    pub fn is_active(&self, coordinates: &[Coordinate]) -> bool {
        self.when.iter().all(|(parent, values)| values.contains(&coordinates[*parent]))
    }

    /// How many values there are, unless it is continuous or an architecture.
    pub fn levels(&self) -> Option<u64> {
        match &self.domain {
            Domain::Numbers(scale) => scale.levels(),
            Domain::Choices(choices) => Some(choices.values.len() as u64),
            Domain::Networks(_) => None,
        }
    }

    pub fn level(&self, index: u64) -> Coordinate {
        match &self.domain {
            Domain::Numbers(scale) => Coordinate::Number(scale.level(index)),
            Domain::Choices(_) => Coordinate::Choice(index as usize),
            Domain::Networks(architecture) => architecture.simplest(),
        }
    }

    pub fn nearest_level(&self, coordinate: &Coordinate) -> u64 {
        match (&self.domain, coordinate) {
            (Domain::Numbers(scale), Coordinate::Number(number)) => scale.nearest_level(*number),
            (_, Coordinate::Choice(index)) => *index as u64,
            _ => 0,
        }
    }

    pub fn quantile(&self, share: f64) -> Coordinate {
        match &self.domain {
            Domain::Numbers(scale) => Coordinate::Number(scale.quantile(share)),
            Domain::Choices(choices) => {
                let count = choices.values.len();
                Coordinate::Choice(((share * count as f64) as usize).min(count - 1))
            }
            Domain::Networks(architecture) => architecture.quantile(share),
        }
    }

    /// A random value about `radius` away on the unit interval. An unordered choice changes with that chance.
    pub fn perturb(&self, from: &Coordinate, radius: f64, rng: &mut Rng) -> Coordinate {
        let shift = radius * rng.sample::<f64, _>(StandardNormal);
        match (&self.domain, from) {
            (Domain::Numbers(scale), Coordinate::Number(number)) => {
                Coordinate::Number(scale.round(scale.value(scale.unit(*number) + shift)))
            }
            (Domain::Choices(choices), Coordinate::Choice(index)) if *index < choices.values.len() => {
                let last = (choices.values.len() - 1) as f64;
                if choices.ordered {
                    Coordinate::Choice((*index as f64 + shift * last).round().clamp(0.0, last) as usize)
                } else if rng.random::<f64>() < radius {
                    self.quantile(rng.random())
                } else {
                    from.clone()
                }
            }
            (Domain::Networks(architecture), Coordinate::Network(network)) if self.allows(from) => {
                let mutates = rng.random::<f64>() * MUTATING_RADIUS < radius;
                mutates.then(|| architecture.mutant(network, rng)).flatten().unwrap_or_else(|| from.clone())
            }
            _ => self.quantile(rng.random()),
        }
    }

    pub fn allows(&self, coordinate: &Coordinate) -> bool {
        match (&self.domain, coordinate) {
            (Domain::Numbers(scale), Coordinate::Number(number)) => scale.allows(*number),
            (Domain::Choices(choices), Coordinate::Choice(index)) => *index < choices.values.len(),
            (Domain::Networks(own), Coordinate::Network(network)) => own.limits.miss(network).is_none(),
            _ => false,
        }
    }

    pub fn value(&self, coordinate: &Coordinate) -> Option<Value> {
        match (&self.domain, coordinate) {
            (_, Coordinate::Number(number)) => Some(Value::Number(*number)),
            (_, Coordinate::Network(network)) => Some(Value::Graph(Arc::new(network.graph()))),
            (Domain::Choices(choices), Coordinate::Choice(index)) => {
                choices.values.get_index(*index).map(|(_, value)| value.clone())
            }
            _ => None,
        }
    }

    pub fn column_kinds(&self) -> Vec<ColumnKind> {
        match &self.domain {
            Domain::Numbers(scale) if scale.levels().is_none() => vec![ColumnKind::Continuous],
            Domain::Numbers(_) => vec![ColumnKind::Discrete],
            Domain::Choices(choices) => {
                let described = choices.descriptors.as_ref().map_or(0, Descriptors::width);
                let mut kinds = vec![ColumnKind::Discrete; described + 1];
                if !choices.ordered {
                    kinds[described] = ColumnKind::Category;
                }
                kinds
            }
            Domain::Networks(architecture) => architecture.column_kinds(),
        }
    }

    /// Writes one feature for each of [`Self::column_kinds`].
    pub fn encode(&self, coordinate: &Coordinate, features: &mut [f64]) {
        let choices = match &self.domain {
            Domain::Numbers(scale) => {
                features[0] = coordinate.as_number().map_or(NEUTRAL, |number| scale.unit(number));
                return;
            }
            Domain::Networks(architecture) => return architecture.encode(coordinate, features),
            Domain::Choices(choices) => choices,
        };
        let count = choices.values.len();
        let index = if let Coordinate::Choice(index) = coordinate { *index } else { count };
        let (own, described) = features.split_last_mut().expect("a parameter has a column");
        match &choices.descriptors {
            Some(descriptors) if index < count => described.copy_from_slice(descriptors.row(index)),
            _ => described.fill(NEUTRAL),
        }
        *own = match choices.ordered {
            false => index as f64,
            true if index < count && count > 1 => index as f64 / (count - 1) as f64,
            true => NEUTRAL,
        };
    }

    /// The inverse of [`Self::encode`] for an active parameter.
    pub fn decode(&self, features: &[f64]) -> Coordinate {
        let own = features[features.len() - 1];
        match &self.domain {
            Domain::Numbers(scale) if self.is_parent => Coordinate::Number(scale.round(scale.value(own))),
            Domain::Numbers(scale) => Coordinate::Number(scale.snap(scale.value(own))),
            Domain::Choices(choices) if choices.ordered => {
                Coordinate::Choice((own * (choices.values.len() - 1) as f64).round() as usize)
            }
            Domain::Choices(_) => Coordinate::Choice(own as usize),
            // Only constraints and costs decode, and neither can name a network.
            Domain::Networks(architecture) => architecture.simplest(),
        }
    }

    pub fn bytes(&self) -> usize {
        let held = match &self.domain {
            Domain::Numbers(scale) if scale.step().is_none() => 16 * scale.levels().unwrap_or(0) as usize,
            Domain::Numbers(_) | Domain::Networks(_) => 0,
            Domain::Choices(choices) => {
                let width = choices.descriptors.as_ref().map_or(0, Descriptors::width);
                let listed: usize = choices.values.keys().map(|key| 2 * key.len() + 72 + 8 * width).sum();
                listed + choices.sets.as_deref().map_or(0, Sets::bytes)
            }
        };
        size_of::<Self>() + self.name.len() + held
    }
}
