//! Where experiments can work at all, learned from the trials that could not.

mod failures;

use std::sync::Arc;

use asktell_api::TrialState;
use asktell_model::{Classifier, Features, Labelled, Normal, Surrogate};

use crate::criteria::Marginal;
use crate::history::Record;
use crate::search::Score;
use crate::{Fit, Optimizer, digest};

/// The classifier holds at most this many trials of each kind: the newest, and a scatter of the rest.
const MOST_PER_CLASS: usize = 112;
/// Caution follows the share of this many latest results that did not work.
const RECENT: usize = 16;
/// The margin that a suggestion must keep, in deviations, after none, one, two or more recent losses.
const MARGINS: [f64; 4] = [-0.5, 0.3, 1.2, 1.8];
/// Enough to outweigh a log expected improvement, which falls to minus hundreds once a study is solved.
const STEEPNESS: f64 = 300.0;

/// The belief about which settings can work.
#[derive(Clone)]
pub(crate) struct Feasibility {
    /// Positive where they can.
    hidden: Arc<dyn Surrogate>,
    /// How many of the latest results did not work.
    losses: usize,
    /// What the user should know of it.
    pub note: Option<String>,
}

impl Feasibility {
    /// The log of the chance that settings work.
    pub fn log_chance<'a>(&self) -> Box<dyn Score + 'a> {
        self.score(|belief| belief.log_within(0.0, f64::INFINITY))
    }

    /// A wall around the settings that probably work. Weighting by the chance is not enough: nothing
    /// is ever measured beyond the boundary, so the promise there never fades.
    pub fn wall<'a>(&self, pending: usize) -> Box<dyn Score + 'a> {
        // Pending trials may be losses too, so that only a few of a large batch take a risk.
        let margin = MARGINS[(self.losses + pending / 3).min(MARGINS.len() - 1)];
        self.score(move |belief| {
            let z = belief.mean / belief.sd;
            let shortfall = (margin - z).max(0.0);
            let slope = 2.0 * STEEPNESS * shortfall / belief.sd;
            (-STEEPNESS * shortfall * shortfall, Normal { mean: slope, sd: -slope * z })
        })
    }

    fn score<'a>(&self, utility: impl Fn(Normal) -> (f64, Normal) + 'a) -> Box<dyn Score + 'a> {
        let noise = self.hidden.noise();
        Marginal::of(&self.hidden, move |belief| {
            let sd = (belief.sd * belief.sd + noise).sqrt();
            let (value, slope) = utility(Normal { sd, ..belief });
            (value, Normal { sd: slope.sd * belief.sd / sd, ..slope })
        })
    }
}

/// Whether each trial worked, oldest first. A failure has a verdict only as part of a cluster.
struct Verdicts<'a> {
    trials: Vec<(&'a Record, bool)>,
    note: Option<String>,
}

impl Optimizer {
    /// The classifier for the first `results` results, unless all of them worked.
    pub(crate) fn refit_classifier(&self, results: usize, start: Option<&Classifier>) -> Option<Classifier> {
        Some(start.cloned().unwrap_or_default().refit(&self.labelled(&self.verdicts(results)?)))
    }

    /// `None` while everything has worked.
    pub(crate) fn feasibility(&self, fit: &Fit) -> Option<Feasibility> {
        let verdicts = self.verdicts(self.history.results().len())?;
        let hidden = fit.classifier.clone().unwrap_or_default().hidden(&self.labelled(&verdicts));
        let losses = verdicts.trials.iter().rev().take(RECENT).filter(|(_, worked)| !worked).count();
        Some(Feasibility { hidden: Arc::new(hidden), losses, note: verdicts.note })
    }

    fn verdicts(&self, results: usize) -> Option<Verdicts<'_>> {
        let records: Vec<&Record> = self.history.results().take(results).collect();
        let suspects = failures::suspects(&records);
        let trials: Vec<_> = (records.into_iter())
            .filter(|record| record.state != TrialState::Failed || suspects.numbers.contains(&record.number))
            .map(|record| (record, !matches!(record.state, TrialState::Infeasible | TrialState::Failed)))
            .collect();
        trials.iter().any(|(_, worked)| !worked).then_some(Verdicts { trials, note: suspects.note })
    }

    fn labelled(&self, verdicts: &Verdicts) -> Labelled {
        let kept = |class: bool| {
            let mut kept: Vec<_> =
                verdicts.trials.iter().rev().filter(|(_, worked)| *worked == class).collect();
            if kept.len() > MOST_PER_CLASS {
                kept[MOST_PER_CLASS / 2..].sort_by_cached_key(|(record, _)| digest(record.number));
                kept.truncate(MOST_PER_CLASS);
            }
            kept
        };
        let kept = [kept(true), kept(false)].concat();
        let features = self.features();
        Labelled {
            inputs: Features::from_rows(features.len(), kept.iter().map(|(record, _)| &record.features)),
            labels: kept.iter().map(|(_, worked)| *worked).collect(),
            features,
        }
    }
}
