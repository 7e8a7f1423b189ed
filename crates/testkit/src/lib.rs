//! Outside programs for tests: finding them, saying when one is missing, and never leaving one running.

mod postgres;
mod process;
mod tools;

pub use postgres::Postgres;
pub use process::{Process, Scratch, free_port};
pub use tools::{program, python, skip};
