use std::path::Path;
use std::sync::Arc;

use asktell_testkit::{Postgres, Scratch};

/// An empty database, and a scratch folder for the test's other files.
#[derive(Clone)]
pub struct Database {
    pub url: String,
    folder: Arc<Scratch>,
}

impl Database {
    pub fn sqlite() -> Self {
        let folder = Arc::new(Scratch::create());
        Self { url: format!("sqlite://{}", folder.path().join("asktell.db").display()), folder }
    }

    /// `None` means that PostgreSQL is not installed, and that the skip has been reported.
    pub fn postgres() -> Option<Self> {
        Postgres::shared().map(Self::in_cluster)
    }

    pub fn in_cluster(cluster: &Postgres) -> Self {
        Self { url: cluster.new_database(), folder: Arc::new(Scratch::create()) }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}
