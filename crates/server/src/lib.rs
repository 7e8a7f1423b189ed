//! The HTTP service of asktell.
pub mod tables;
