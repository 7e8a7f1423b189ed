//! Test problems, simulated laboratories and benchmarks for asktell.
