//! The quality of the search, and the benchmarks' own executable.

mod commands;
mod diagnostics;
mod quality;
