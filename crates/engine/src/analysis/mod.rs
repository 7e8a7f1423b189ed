//! What the results so far say: questions that change nothing.

mod best;
mod diagnostics;
mod front;
mod marginal;
mod posterior;
mod hedge;
mod predict;
mod region;
mod section;

pub use best::Recommendation;
pub(crate) use hedge::Rivals;
pub use section::Section;
