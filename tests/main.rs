//! Tests through the real executable, one module per topic.

#[macro_use]
pub mod harness;

mod cli;
mod clients;
mod combinations;
mod dashboard;
mod docs;
mod faults;
mod objectives;
mod openapi;
mod operations;
mod run;
mod science;
mod service;
mod spaces;
mod structured;
mod tables;
