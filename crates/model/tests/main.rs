//! The models against independent computations.

mod divergences;
mod gp;
mod graphs;
mod held_out;
