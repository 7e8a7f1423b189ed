//! Tests through the real executable, one module per topic.

#[macro_use]
pub mod harness;

mod openapi;
