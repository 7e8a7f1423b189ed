//! Divergences between distributions that are known only through samples.

mod divergence;
mod neighbours;
mod scaling;

pub use divergence::{Divergence, SampleSet};
pub use scaling::Scaling;
