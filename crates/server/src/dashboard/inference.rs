//! The parts of the overview for posteriors, thresholds and fidelities.

use asktell_engine::{Fit, Optimizer};
use maud::{Markup, html};

use super::study::Study;

pub(super) struct Inference;

impl Inference {
    pub fn new(_: &Optimizer, _: &Fit) -> Self {
        Self
    }

    pub fn cards(&self, _: &Study) -> Markup {
        html! {}
    }
}

pub(super) fn costs(_: &Study) -> Markup {
    html! {}
}
