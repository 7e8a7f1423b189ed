//! A retrying Rust client for asktell.
