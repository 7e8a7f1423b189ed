//! Surrogate models and numerics for asktell.
