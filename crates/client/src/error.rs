use asktell_api::Problem;

/// Why a call failed, after any retries.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not a server address; write one like http://127.0.0.1:8080")]
    Address(String),
    /// The address is faulty, and is not repeated because it seems to hold a password.
    #[error(
        "the server's address must be like http://USER:PASSWORD@HOST:8080, with any other / ? # or @ in a name, \
         password or folder percent-encoded"
    )]
    Password,
    #[error("the token holds characters that no token has; copy it again")]
    Token,
    #[error("cannot set up an HTTP client")]
    Setup(#[source] reqwest::Error),
    /// No reply arrived, so a write may or may not have taken effect.
    #[error("no answer from {server}; check the address and that `asktell serve` is running")]
    Unreachable { server: String, source: reqwest::Error },
    /// The service said what is wrong.
    #[error("{}", describe(.0))]
    Refused(Box<Problem>),
    /// The reply is not one of asktell's: a proxy's error page, perhaps.
    #[error("unexpected reply with status {status}: {detail}")]
    Unexpected { status: u16, detail: String },
}

impl Error {
    /// The HTTP status, if there was a reply.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused(problem) => Some(problem.status),
            Self::Unexpected { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// The same call may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable { .. }) || matches!(self.status(), Some(408 | 429 | 502..=504))
    }
}

fn describe(problem: &Problem) -> String {
    let mut text = problem.detail.clone();
    for error in problem.errors.iter().filter(|error| !problem.detail.contains(&error.message)) {
        text += &format!("\n  {error}");
    }
    text
}
