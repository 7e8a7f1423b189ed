//! The optimizer of asktell: spaces, criteria, search and analysis.
//!
//! It is synchronous, and reads no clock, file or global generator: every answer is a function of
//! the study, its trials and a [`Fit`].

mod analysis;
mod context;
mod cost;
mod criteria;
mod feasibility;
mod fit;
mod gain;
mod history;
mod known;
mod likelihood;
mod lookup;
mod models;
mod optimizer;
mod outcome;
mod pareto;
mod penalty;
mod policy;
mod purpose;
mod regression;
mod sampler;
mod search;
pub mod space;
mod stopping;
mod strategy;
mod study;
mod training;
mod transfer;

pub use analysis::{Recommendation, Section};
pub use fit::{Fit, Horizon};
pub use optimizer::Optimizer;
pub use penalty::{OutcomeOutlook, Outlook, Penalty};
pub use policy::{Suggestion, Suggestions};
pub use study::Study;

fn knob(name: &str, default: f64) -> f64 {
    static KNOBS: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_owned(), v.parse().ok()?))).collect());
    KNOBS.iter().find(|(k, _)| k == name).map_or(default, |k| k.1)
}

/// A hash that is the same in every process of one build.
fn digest(value: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
