//! What the results so far say: questions that change nothing.

mod best;
mod diagnostics;
mod front;
mod marginal;
mod posterior;
mod predict;
mod region;
mod section;

pub use best::Recommendation;
pub use section::Section;
