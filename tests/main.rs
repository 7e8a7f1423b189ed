//! Tests through the real executable, one module per topic.

#[macro_use]
pub mod harness;

mod cli;
mod openapi;
mod run;
mod tables;
