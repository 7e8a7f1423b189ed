//! The models against independent computations.

mod gp;
mod held_out;
