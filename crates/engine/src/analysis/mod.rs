//! What the results so far say: questions that change nothing.

mod best;
mod diagnostics;
mod front;
mod predict;
mod section;

pub use best::Recommendation;
pub use section::Section;
