//! The HTTP service of asktell.
pub mod tables;

mod access;
mod dashboard;
mod deadline;
mod error;
mod http;
mod net;
mod pool;
mod server;
mod service;
mod telemetry;
mod transition;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use access::TOKEN_DELAY;
pub use http::openapi;
pub use net::{Tls, TlsError, Transport};
pub use server::{Config, Role, Server, StartError};

/// Nothing that these locks guard is left half-changed by a panic.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
