//! Test problems and simulated laboratories, for benchmarks, tests and the demo.

mod campaign;
pub mod diagnostics;
mod electrolyte;
mod levels;
pub mod measure;
mod muse;
mod problems;
mod supernova;
mod table;

pub use campaign::{Campaign, Schedule};
pub use electrolyte::{Electrolyte, ElectrolyteLab, Salt};
pub use levels::{Levelled, Trace};
pub use muse::MuseLab;
pub use problems::{
    Evaluation, Instance, Problem, SOLVED, Suite, dominated_volume, levy, ripple, running_minimum,
};
pub use supernova::Supernovae;
pub use table::{Replay, Table};
