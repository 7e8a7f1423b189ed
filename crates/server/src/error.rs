//! Everything that a request can fail with, and the problem document of each.

use asktell_api::{FieldProblem, Problem};
use asktell_store::StoreError;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::access::Refusal;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// More faults than this help nobody.
pub(crate) const MOST_PROBLEMS: usize = 100;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{}", summary(.0))]
    Invalid(Vec<FieldProblem>),
    #[error("{}", summary(.0))]
    ConflictingResult(Vec<FieldProblem>),
    #[error("there is no study named `{0}`; create it, or list the studies with GET /v1/studies")]
    NoStudy(String),
    #[error("no deleted study matches `{0}`; list them with GET /v1/studies?deleted=true")]
    NoDeletedStudy(String),
    #[error("{}", summary(.0))]
    NoTrial(Vec<FieldProblem>),
    #[error("there is nothing at this path; /docs lists the routes")]
    NoRoute,
    #[error("this path does not take that method; the Allow header lists those that it takes")]
    WrongMethod,
    #[error("another study is named `{0}`; choose another name, edit that study with PATCH, or delete it")]
    NameTaken(String),
    #[error("the definition was edited meanwhile and is now at version {0}; read it and patch again")]
    VersionChanged(u64),
    #[error("this Idempotency-Key was used for a different request; use a new key for each new request")]
    KeyReused,
    #[error("this needs an outcome with the goal `{0}`, and the study has none; see /best or /predict")]
    OtherGoal(&'static str),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("this call takes a body of at most {0} bytes; send less at a time")]
    TooLarge(usize),
    #[error("the body arrived too slowly; send the request again")]
    SlowBody,
    #[error("the body did not arrive whole; send the request again")]
    BrokenBody,
    #[error("too many requests are waiting; try again shortly")]
    QueueFull,
    #[error("the database is away or its disk is full; try again shortly")]
    DatabaseAway,
    /// What an ask or an edit was computed from has changed. The service retries these itself.
    #[error("the study changed meanwhile; try again")]
    Overtaken,
    #[error("the server met a fault of its own, and its log has the details")]
    Internal,
}

fn summary(problems: &[FieldProblem]) -> String {
    let first = problems.first().map_or_else(String::new, |problem| match problem.path.as_str() {
        "" => problem.message.clone(),
        _ => problem.to_string(),
    });
    if problems.len() > 1 { format!("{first} (and {} more)", problems.len() - 1) } else { first }
}

impl Error {
    pub(crate) fn invalid(path: &str, message: impl Into<String>) -> Self {
        Self::Invalid(vec![FieldProblem::new(path, message)])
    }

    pub(crate) fn no_trial(path: &str, id: i64) -> Self {
        let message =
            format!("this study has no trial with id {id}; use the `id` that the ask gave, not its `number`");
        Self::NoTrial(vec![FieldProblem::new(path, message)])
    }

    /// The faulty fields, if it is that kind of error.
    pub(crate) fn fields(&mut self) -> Option<&mut Vec<FieldProblem>> {
        match self {
            Self::Invalid(fields) | Self::ConflictingResult(fields) | Self::NoTrial(fields) => Some(fields),
            _ => None,
        }
    }

    fn kind(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Invalid(_) => (StatusCode::UNPROCESSABLE_ENTITY, "invalid_request"),
            Self::ConflictingResult(_) => (StatusCode::CONFLICT, "conflicting_result"),
            Self::NoStudy(_) | Self::NoDeletedStudy(_) => (StatusCode::NOT_FOUND, "study_not_found"),
            Self::NoTrial(_) => (StatusCode::NOT_FOUND, "trial_not_found"),
            Self::NoRoute => (StatusCode::NOT_FOUND, "route_not_found"),
            Self::WrongMethod => (StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed"),
            Self::NameTaken(_) => (StatusCode::CONFLICT, "name_taken"),
            Self::VersionChanged(_) => (StatusCode::CONFLICT, "version_changed"),
            Self::OtherGoal(_) => (StatusCode::CONFLICT, "other_goal"),
            Self::KeyReused => (StatusCode::CONFLICT, "idempotency_key_reused"),
            Self::Refused(refusal) => refusal.kind(),
            Self::SlowBody => (StatusCode::REQUEST_TIMEOUT, "slow_body"),
            Self::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "body_too_large"),
            Self::BrokenBody => (StatusCode::BAD_REQUEST, "incomplete_body"),
            Self::QueueFull | Self::Overtaken => (StatusCode::SERVICE_UNAVAILABLE, "busy"),
            Self::DatabaseAway => (StatusCode::SERVICE_UNAVAILABLE, "database_unavailable"),
            Self::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "internal_error"),
        }
    }

    pub(crate) fn problem(mut self) -> Problem {
        let ((status, code), detail) = (self.kind(), self.to_string());
        let mut errors = self.fields().map(std::mem::take).unwrap_or_default();
        errors.truncate(MOST_PROBLEMS);
        let title = status.canonical_reason().unwrap_or_default().to_owned();
        Problem { code: code.to_owned(), title, status: status.as_u16(), detail, errors }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, _) = self.kind();
        let content_type = [(header::CONTENT_TYPE, "application/problem+json")];
        let mut response = (status, content_type, axum::Json(self.problem())).into_response();
        if status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        } else if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<Vec<FieldProblem>> for Error {
    fn from(problems: Vec<FieldProblem>) -> Self {
        Self::Invalid(problems)
    }
}

impl From<FieldProblem> for Error {
    fn from(problem: FieldProblem) -> Self {
        Self::Invalid(vec![problem])
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        tracing::error!("{error}");
        if matches!(error, StoreError::Unavailable(_)) { Self::DatabaseAway } else { Self::Internal }
    }
}
