//! The optimizer of asktell: spaces, criteria, search and analysis.
//!
//! It is synchronous, and reads no clock, file or global generator: every answer is a function of
//! the study, its trials and a [`Fit`].

mod analysis;
mod charting;
mod comparison;
mod context;
mod cost;
mod criteria;
mod feasibility;
mod fit;
mod funds;
mod gain;
mod history;
mod known;
mod likelihood;
mod lookup;
mod models;
mod names;
mod optimizer;
mod outcome;
mod pareto;
mod penalty;
mod policy;
mod purpose;
mod regression;
mod relation;
mod sampler;
mod search;
pub mod space;
mod stopping;
mod strategy;
mod study;
mod surrogates;
mod training;
mod transfer;

pub use analysis::{LevelSpending, Recommendation, Section, Spending};
pub use fit::{Fit, Horizon};
pub use funds::Funds;
pub use optimizer::Optimizer;
pub use penalty::{OutcomeOutlook, Outlook, Penalty};
pub use policy::{Suggestion, Suggestions};
pub use study::Study;

/// A hash that is the same in every process of one build.
fn digest(value: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
