//! The models against independent computations.

mod gp;
