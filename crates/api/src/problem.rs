use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An RFC 9457 problem document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// A stable name for the kind of fault, such as `invalid_request`.
    pub code: String,
    pub title: String,
    pub status: u16,
    /// What went wrong and what to change.
    pub detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<FieldProblem>,
}

/// A fault in one field of a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FieldProblem {
    /// Where the field is, such as `parameters[2].min`.
    pub path: String,
    /// What is wrong and what to change.
    pub message: String,
}

impl FieldProblem {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }

    /// The same fault, seen from the object that holds it at `parent`.
    pub fn under(self, parent: &str) -> Self {
        let path = if self.path.is_empty() { parent.to_owned() } else { format!("{parent}.{}", self.path) };
        Self { path, ..self }
    }

    /// A name that is not among `known`, with the one that was probably meant.
    pub fn unknown<'a>(
        path: impl Into<String>,
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let remedy = match nearest_name(name, known) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "leave it out".to_owned(),
        };
        Self::new(path, format!("unknown {kind} `{name}`; {remedy}"))
    }
}

impl fmt::Display for FieldProblem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.path, self.message)
    }
}

/// The known name that is closest in spelling, ignoring letter case.
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and no real slip is longer than this.
    let comparable = |text: &str| text.chars().take(100).flat_map(char::to_lowercase).collect::<String>();
    let name = comparable(name);
    known.into_iter().min_by_key(|candidate| strsim::osa_distance(&name, &comparable(candidate)))
}
