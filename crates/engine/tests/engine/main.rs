//! The optimizer's behaviour, through the calls that the server makes.

mod architectures;
mod conditions;
mod described;
mod diagnostics;
mod faults;
mod feasibility;
mod fidelity;
mod goals;
mod lab;
mod objectives;
mod posterior;
mod results;
mod stopping;
mod surrogates;
mod transfer;
