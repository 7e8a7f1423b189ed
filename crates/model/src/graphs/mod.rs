//! Distances between labelled acyclic graphs.

mod dag;
mod otmann;
mod transport;

pub use dag::Dag;
pub use otmann::{LabelCosts, Layer, Otmann, Profile};
pub use transport::Transport;
