//! A client for asktell that rides out restarts and lost replies.
//!
//! Every write carries an `Idempotency-Key` that its retries repeat, so it takes effect once.
//!
//! ```no_run
//! use asktell_client::Client;
//! use asktell_client::api::{AskRequest, Measurement, TellRequest};
//!
//! # async fn work() -> Result<(), asktell_client::Error> {
//! let study = Client::new("http://127.0.0.1:8080")?.study("electrolyte");
//! for trial in study.ask(&AskRequest::default()).await?.trials {
//!     let outcomes = [("conductivity".to_owned(), Measurement::Single(11.2))].into();
//!     let result = TellRequest { trial: Some(trial.id), outcomes: Some(outcomes), ..Default::default() };
//!     study.tell(&result).await?;
//! }
//! # Ok(())
//! # }
//! ```

mod error;
mod files;
mod study;
#[cfg(test)]
mod tests;
mod transport;

pub use asktell_api as api;
pub use error::Error;
pub use files::TableUpload;
pub use study::StudyClient;
pub use transport::{Client, Options};
