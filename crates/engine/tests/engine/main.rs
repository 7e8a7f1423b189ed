//! The optimizer's behaviour, through the calls that the server makes.

mod conditions;
mod diagnostics;
mod faults;
mod feasibility;
mod fidelity;
mod goals;
mod lab;
mod posterior;
mod results;
mod stopping;
mod transfer;
