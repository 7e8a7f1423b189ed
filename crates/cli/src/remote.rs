//! The options shared by the commands that talk to a server.

use std::time::Duration;

use asktell_client::{Client, Options, StudyClient};
use serde::Serialize;

use crate::show;

const COMMON: &str = "Common options";
const DEFAULT_SERVER: &str = "http://127.0.0.1:8080";
/// Long enough for a restart, and short enough for a person who forgot to start the server.
const RETRY_FOR: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub(crate) struct Remote {
    /// The server's address [default: http://127.0.0.1:8080]
    #[arg(long, env = "ASKTELL_SERVER", hide_env_values = true, value_name = "URL", help_heading = COMMON)]
    pub(crate) server: Option<String>,
    /// An access token; prefer the variable, since other users can read a command line
    #[arg(long, env = "ASKTELL_TOKEN", hide_env_values = true, help_heading = COMMON)]
    token: Option<String>,
    /// Print JSON, for scripts
    #[arg(long, help_heading = COMMON)]
    pub(crate) json: bool,
}

impl Remote {
    pub(crate) fn client(&self) -> anyhow::Result<Client> {
        self.client_of(self.server.as_deref().unwrap_or(DEFAULT_SERVER))
    }

    pub(crate) fn client_of(&self, server: &str) -> anyhow::Result<Client> {
        let token = self.token.clone().filter(|token| !token.is_empty());
        Ok(Client::with_options(server, Options { token, retry_for: RETRY_FOR, ..Options::default() })?)
    }

    /// Prints a reply as JSON, or as `for_people` words it.
    pub(crate) fn print<T: Serialize>(
        &self,
        reply: &T,
        for_people: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        if self.json {
            show::write(format!("{}\n", serde_json::to_string_pretty(reply)?).as_bytes())
        } else {
            show::print(&for_people(reply))
        }
    }
}

/// One study on one server.
#[derive(clap::Args)]
pub(crate) struct Target {
    /// The study's name
    pub(crate) study: String,
    #[command(flatten)]
    pub(crate) remote: Remote,
}

impl Target {
    pub(crate) fn client(&self) -> anyhow::Result<StudyClient> {
        Ok(self.remote.client()?.study(&self.study))
    }
}
