//! Durable storage of asktell studies on SQLite or PostgreSQL.
//!
//! Each query is written once, for both. The store knows nothing of optimization or of HTTP.

mod backup;
mod connect;
mod error;
mod events;
mod fits;
mod head;
mod ids;
mod lock;
mod replies;
mod rows;
mod studies;
mod tokens;
mod transfer;
mod trials;
mod turn;
mod versions;

pub use backup::back_up;
pub use connect::{DatabaseUrl, Store};
pub use error::StoreError;
pub use fits::{FitSlot, StoredFit};
pub use head::{Head, Turn};
pub use lock::{Commit, StudyLock};
pub use replies::{Key, Reply};
pub use studies::{Created, Listing, Moved};
pub use tokens::{Digest, Secret, Token, TokenRole};
pub use transfer::WholeStudy;
pub use turn::TURN_MILLISECONDS;
pub use versions::Version;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;
