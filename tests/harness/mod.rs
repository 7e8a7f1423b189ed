//! Starts the real executable on loopback and talks to it.

mod database;
mod http;
mod server;
mod study;

pub use database::Database;
pub use http::{Http, Reply};
use serde_json::{Value, json};
pub use server::{Server, asktell};
pub use study::Study;

/// Makes two tests of each `async fn name(database: Database)`: `name::sqlite` and `name::postgres`.
#[macro_export]
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use $crate::harness::Database;

            #[tokio::test]
            async fn sqlite() {
                super::$test(Database::sqlite()).await;
            }

            #[tokio::test]
            async fn postgres() {
                if let Some(database) = Database::postgres() {
                    super::$test(database).await;
                }
            }
        }
    )+};
}

/// A study that minimizes `loss` over the floats `x` and `y` in 0..1.
pub fn plane(name: &str, strategy: &str) -> Value {
    json!({
        "name": name,
        "parameters": [
            {"name": "x", "type": "float", "min": 0, "max": 1},
            {"name": "y", "type": "float", "min": 0, "max": 1},
        ],
        "outcomes": [{"name": "loss", "goal": "minimize"}],
        "strategy": {"type": strategy},
        "seed": 1,
    })
}
