//! What the results so far say: questions that change nothing.

mod best;
mod front;
mod predict;

pub use best::Recommendation;
