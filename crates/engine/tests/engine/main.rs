//! The optimizer's behaviour, through the calls that the server makes.

mod architectures;
mod combinations;
mod conditions;
mod described;
mod diagnostics;
mod extremes;
mod faults;
mod feasibility;
mod fidelity;
mod goals;
mod lab;
mod objectives;
mod pools;
mod posterior;
mod results;
mod stopping;
mod surrogates;
mod transfer;
