//! What the results so far say: questions that change nothing.

mod best;
mod diagnostics;
mod front;
mod hedge;
mod marginal;
mod posterior;
mod predict;
mod region;
mod section;
mod spending;

pub use best::Recommendation;
pub(crate) use hedge::Rivals;
pub use section::Section;
pub use spending::{LevelSpending, Spending};
