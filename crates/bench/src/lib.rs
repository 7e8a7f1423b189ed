//! Test problems and simulated laboratories, for benchmarks, tests and the demo.

mod electrolyte;
pub mod measure;
mod problems;

pub use electrolyte::{Electrolyte, ElectrolyteLab, Salt};
pub use problems::{Evaluation, Instance, Problem, Suite, levy, ripple, running_minimum};
