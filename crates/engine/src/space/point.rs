use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Network;

/// The setting of one parameter, in the user's units.
#[derive(Clone, Debug, PartialEq)]
pub enum Coordinate {
    /// Always finite.
    Number(f64),
    /// An index into the parameter's `values`. One past the end or more is a value since removed.
    Choice(usize),
    Network(Arc<Network>),
    /// The parameter's `when` does not hold.
    Inactive,
}

impl Coordinate {
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn is_active(&self) -> bool {
        *self != Self::Inactive
    }
}

impl Eq for Coordinate {}

impl Hash for Coordinate {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match self {
            // Adding zero gives -0 the bits of 0, which it equals.
            Self::Number(number) => (number + 0.0).to_bits(),
            Self::Choice(index) => *index as u64,
            Self::Network(network) => network.fingerprint,
            Self::Inactive => u64::MAX,
        });
    }
}

/// One coordinate per parameter. Equal points are the same experiment. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Point(Arc<[Coordinate]>);

impl Point {
    pub(super) fn new(coordinates: impl Into<Arc<[Coordinate]>>) -> Self {
        Self(coordinates.into())
    }

    pub fn coordinates(&self) -> &[Coordinate] {
        &self.0
    }

    pub fn bytes(&self) -> usize {
        let networks: usize = self.networks().map(Network::bytes).sum();
        size_of::<Self>() + 2 * size_of::<usize>() + size_of_val(&*self.0) + networks
    }
}
