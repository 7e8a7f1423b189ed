//! What a caller may do, and what each route needs.

use std::sync::Arc;

use asktell_store::{Token, TokenRole};
use axum::http::Method;

use super::Refusal;

/// The rights of one request. The default, for a service without tokens, allows everything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grant(pub(super) Option<Arc<Token>>);

impl Grant {
    /// The token's name.
    pub(crate) fn actor(&self) -> Option<&str> {
        self.0.as_ref().map(|token| token.name.as_str())
    }

    /// The studies that it is limited to.
    pub(crate) fn studies(&self) -> Option<&[String]> {
        self.0.as_ref()?.studies.as_deref()
    }

    pub(crate) fn check_role(&self, needed: TokenRole) -> Result<(), Refusal> {
        match &self.0 {
            Some(token) if token.role < needed => Err(Refusal::Role { has: token.role, needed }),
            _ => Ok(()),
        }
    }

    /// The answer is the same whether or not the study exists.
    pub(crate) fn check_study(&self, name: &str) -> Result<(), Refusal> {
        match self.studies() {
            Some(names) if !names.iter().any(|allowed| allowed == name) => {
                Err(Refusal::Study(name.to_owned()))
            }
            _ => Ok(()),
        }
    }

    /// `route` is the path's template, and `study` what stands in its `{name}`.
    pub(super) fn check_route(
        &self,
        method: &Method,
        route: &str,
        study: Option<&str>,
    ) -> Result<(), Refusal> {
        self.check_role(needed_role(method, route))?;
        match study {
            Some(name) => self.check_study(name),
            None if route == "/metrics" && self.studies().is_some() => Err(Refusal::WholeService),
            // A list, or a name in a body, is checked by the service against its `Caller`.
            None => Ok(()),
        }
    }
}

/// A write that is not named here needs an admin, so a new route starts out closed.
fn needed_role(method: &Method, route: &str) -> TokenRole {
    match route.split_once("/{name}/").map_or(route, |(_, call)| call) {
        _ if method.is_safe() => TokenRole::Reader,
        "predict" | super::sign_in::SIGN_OUT => TokenRole::Reader,
        "ask" | "ask.csv" | "tell" | "results" | "trials/{id}" | "trials/{id}/heartbeat" => TokenRole::Worker,
        _ => TokenRole::Admin,
    }
}
