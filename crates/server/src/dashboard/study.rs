//! The study that a page is about, and the frame of its pages.

use std::sync::Arc;

use asktell_api::{Outcome, Parameter, StudyView, Trial};
use asktell_engine::{Fit, Optimizer};
use asktell_store::TokenRole;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use maud::{Markup, html};

use super::figures::is_trusted;
use super::format::{aims, segment};
use super::maps::Centre;
use super::{Failure, Page, layout};
use crate::error::Result;
use crate::http::extract::StudyPath;
use crate::pool::blocking;
use crate::service::{Caller, Service};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tab {
    Overview,
    Run,
    Trials,
    Explore,
    Model,
    Settings,
}

const TABS: [(Tab, &str, &str); 6] = [
    (Tab::Overview, "Overview", ""),
    (Tab::Run, "Run", "/run"),
    (Tab::Trials, "Trials", "/trials"),
    (Tab::Explore, "Explore", "/explore"),
    (Tab::Model, "Model", "/model"),
    (Tab::Settings, "Settings", "/settings"),
];

pub(super) struct Study {
    pub service: Service,
    caller: Caller,
    pub view: StudyView,
    /// In the order of their numbers.
    pub trials: Vec<Arc<Trial>>,
}

impl FromRequestParts<Service> for Study {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self, Failure> {
        let path = StudyPath::from_request_parts(parts, service).await?;
        let caller = Caller::from_request_parts(parts, service).await?;
        let (view, trials) = service.snapshot(&path.name).await?;
        Ok(Self { service: service.clone(), caller, view, trials })
    }
}

impl Study {
    pub fn parameters(&self) -> &[Parameter] {
        &self.view.definition.parameters
    }

    pub fn outcomes(&self) -> &[Outcome] {
        &self.view.definition.outcomes
    }

    pub fn trial(&self, number: u64) -> Option<&Trial> {
        self.trials.get((number as usize).checked_sub(1)?).map(Arc::as_ref)
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Trial> + Clone {
        self.trials.iter().map(Arc::as_ref)
    }

    /// The trial with an outcome's highest result.
    pub fn highest(&self, outcome: usize) -> Option<Centre> {
        let name = &self.outcomes()[outcome].name;
        let results = self
            .all()
            .filter(|trial| is_trusted(trial))
            .filter_map(|trial| Some((trial, trial.outcomes.get(name)?)));
        let (trial, _) = results.max_by(|a, b| a.1.total_cmp(b.1))?;
        Some(Centre { number: trial.number, params: trial.params.clone() })
    }

    /// Every fidelity of the trial is at its target.
    pub fn is_at_target(&self, trial: &Trial) -> bool {
        let mut fidelities =
            self.parameters().iter().filter_map(|own| Some((&own.name, own.fidelity.as_ref()?)));
        fidelities.all(|(name, fidelity)| trial.params.get(name) == Some(&fidelity.target))
    }

    pub fn may(&self, role: TokenRole) -> bool {
        self.caller.grant.check_role(role).is_ok()
    }

    /// The address of one of its pages.
    pub fn page(&self, rest: &str) -> String {
        format!("/studies/{}{rest}", segment(&self.view.name))
    }

    /// The address of one of its calls in the API.
    pub fn call(&self, rest: &str) -> String {
        format!("/v1{}", self.page(rest))
    }

    pub fn link(&self, trial: &Trial) -> Markup {
        html! { a href=(self.page(&format!("/trials/{}", trial.id))) aria-label={ "Trial " (trial.number) } { (trial.number) } }
    }

    /// The analysis may see a later state than this page does, and so name trials that the page lacks.
    /// `None` if the definition has changed, which also makes the page refresh.
    pub async fn analyze<T: Send + 'static>(
        &self,
        analysis: impl FnOnce(&Optimizer, &Fit) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let (parameters, outcomes) = (self.parameters().to_vec(), self.outcomes().to_vec());
        let if_unchanged = move |optimizer: &Optimizer, fit: &Fit| {
            let now = optimizer.study().definition();
            (now.parameters == parameters && now.outcomes == outcomes).then(|| analysis(optimizer, fit))
        };
        self.service.analyze(&self.view.name, if_unchanged).await
    }

    /// Renders off the async runtime, since a page may pass over every trial.
    pub async fn render(self, tab: Tab, content: impl FnOnce(&Self) -> Markup + Send + 'static) -> Page {
        Ok(blocking(move || self.frame(tab, content(&self))).await?)
    }

    fn frame(&self, tab: Tab, content: Markup) -> Markup {
        let StudyView { name, revision, paused, .. } = &self.view;
        let body = html! {
            main #main data-study=(self.call("")) data-pages=(self.page("")) data-revision=(revision) {
                header.heading {
                    div {
                        h1 { (name) @if *paused { " " span.badge.paused { "paused" } } }
                        p.muted { (aims(self.outcomes())) }
                    }
                    nav.tabs aria-label="Study" {
                        @for (own, title, rest) in TABS {
                            a href=(self.page(rest)) aria-current=[(own == tab).then_some("page")] { (title) }
                        }
                    }
                }
                (content)
            }
        };
        let title = TABS.iter().find(|(own, ..)| *own == tab).map_or("", |(_, title, _)| title);
        layout::document(&format!("{name} · {title}"), &self.caller, body)
    }
}
