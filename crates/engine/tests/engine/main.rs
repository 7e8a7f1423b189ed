//! The optimizer's behaviour, through the calls that the server makes.

mod conditions;
mod faults;
mod feasibility;
mod lab;
mod results;
mod stopping;
mod transfer;
