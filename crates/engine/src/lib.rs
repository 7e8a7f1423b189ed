//! The optimizer of asktell: spaces, criteria, search and analysis.

pub mod space;
