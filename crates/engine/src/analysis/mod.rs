//! What the results so far say: questions that change nothing.

mod best;
mod predict;

pub use best::Recommendation;
