//! Test problems and simulated laboratories, for benchmarks, tests and the demo.

mod campaign;
pub mod diagnostics;
mod electrolyte;
pub mod measure;
mod problems;
mod table;

pub use campaign::{Campaign, Schedule};
pub use electrolyte::{Electrolyte, ElectrolyteLab, Salt};
pub use problems::{
    Evaluation, Instance, Problem, SOLVED, Suite, dominated_volume, levy, ripple, running_minimum,
};
pub use table::{Replay, Table};
