//! Surrogate models and numerics for asktell. This crate knows matrices, and nothing of studies.
//!
//! Inputs are features scaled to about [0, 1], and larger outputs are better.

mod eigen;
mod embedding;
mod evidence;
mod factor;
mod features;
mod fit;
mod forest;
mod gp;
pub mod graphs;
mod kernel;
mod known;
mod lanes;
mod lbfgs;
mod neural;
pub mod normal;
mod prior;
pub mod samples;
mod sobol;
pub mod stats;
mod surrogate;
mod terms;
mod warp;

pub use embedding::Embedding;
pub use features::{Feature, Features};
pub use fit::{Data, Hyperparameters, Settings};
pub use forest::Forest;
pub use gp::{Classifier, Draws, Gp, Joint, Labelled, Pair, Path};
pub use kernel::Kernel;
pub use known::{Known, Term};
pub use lbfgs::{Lbfgs, Stop};
pub use neural::Neural;
pub use normal::Normal;
pub use sobol::sobol_point;
pub use surrogate::{Scratch, Surrogate};
pub use warp::Warp;

/// The one generator of random numbers, whose stream is stable between releases of `rand`.
pub type Rng = rand::rngs::ChaCha8Rng;
