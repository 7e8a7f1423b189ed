//! The HTTP service of asktell.
pub mod tables;

mod error;
mod http;
mod pool;
mod server;
mod service;
mod transition;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use http::openapi;
pub use server::{Config, Role, Server, StartError};

/// Nothing that these locks guard is left half-changed by a panic.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
