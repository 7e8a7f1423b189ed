//! Learning from related studies through one Gaussian process over all of them (Swersky et al. 2013).
//!
//! Each source's results are aligned with this study's, and get a level column of their own, whose
//! length-scale says how alike the two functions are. A source is used only while the joint model predicts
//! this study's results better than they predict each other, so a misleading one is soon dropped.

mod alignment;
mod source;

use std::sync::Arc;

use asktell_model::stats::extent;
use asktell_model::{Data, Feature, Gp, Hyperparameters, Settings, Warp};
use serde::{Deserialize, Serialize};

use alignment::{Alignment, Overlay};
use source::Guide;
pub(crate) use source::{Sources, check};

use crate::models::Model;
use crate::regression::Line;
use crate::training::thinned;
use crate::{Fit, Optimizer};

/// Two results fit any source perfectly.
const FEWEST_OWN: usize = 3;
/// Beyond this many results of its own a study has little left to borrow.
const MOST_OWN: usize = 128;
const MOST_LOANS: usize = 4;
/// The loans share this many rows.
const MOST_BORROWED: usize = 128;
/// How far a source lies along its level column. The prior then expects a correlation near 0.97.
const DISTANCE: f64 = 0.3;
/// In favour of the sources, in nats: the user has said that they are related.
const TRUST: f64 = 2.0;
/// No single result counts for more than this, in nats.
const LOUDEST: f64 = 3.0;

/// The joint model of one outcome.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Borrowing {
    loans: Vec<Loan>,
    hyperparameters: Hyperparameters,
    /// It predicts better than the study's own model.
    is_better: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Loan {
    source: String,
    alignment: Alignment,
}

impl Fit {
    fn borrowing(&self, outcome: usize) -> Option<&Borrowing> {
        self.borrowings.get(outcome)?.as_ref().filter(|borrowing| borrowing.is_better)
    }

    /// Without the sources, for checks that need a model's rows to be the study's own results.
    pub(crate) fn alone(&self) -> Self {
        let mut alone = self.clone();
        if !self.lenders().is_empty() {
            (alone.borrowings, alone.key) = (Vec::new(), !self.key);
        }
        alone
    }

    /// The sources that any model learns from.
    pub(crate) fn lenders(&self) -> Vec<&str> {
        let loans =
            (0..self.borrowings.len()).filter_map(|outcome| self.borrowing(outcome)).flat_map(|b| &b.loans);
        let names: indexmap::IndexSet<&str> = loans.map(|loan| loan.source.as_str()).collect();
        names.into_iter().collect()
    }
}

impl Optimizer {
    /// There are enough results to tell whether a source is related.
    pub(crate) fn can_judge_sources(&self) -> bool {
        self.history.results().len() >= FEWEST_OWN
    }

    /// The joint model of an outcome, if any source resembles it. `fit` has the study's own models.
    pub(crate) fn borrow(&self, outcome: usize, fit: &Fit, previous: Option<&Fit>) -> Option<Borrowing> {
        self.sources.useful(&self.study).next()?;
        let (alone, own) = (fit.hyperparameters.get(outcome)?.as_ref()?, self.data(outcome, fit.checkpoint));
        if !(FEWEST_OWN..=MOST_OWN).contains(&own.len()) {
            return None;
        }
        let alone = alone.model(&self.settings(outcome), &own, None);
        // Stand-ins for failures are pulled in, or they alone would set the scale.
        let values: Vec<f64> =
            own.values.iter().map(|value| alone.1.restore(alone.1.target(*value))).collect();
        let mut loans: Vec<(f64, Loan, &Guide)> = (self.sources.useful(&self.study))
            .filter_map(|(name, source)| {
                let guide = source.guide(self, outcome)?;
                let (likeness, alignment) = alignment(guide, &own, &values)?;
                Some((likeness, Loan { source: name.clone(), alignment }, guide))
            })
            .collect();
        loans.sort_by(|a, b| b.0.total_cmp(&a.0));
        let closest = loans.first()?.2;
        let loans: Vec<Loan> = loans.into_iter().take(MOST_LOANS).map(|(_, loan, _)| loan).collect();

        let (settings, pooled) = self.pooled(outcome, &own, &loans)?;
        let earlier = previous.and_then(|fit| fit.borrowings.get(outcome)?.as_ref());
        let start = earlier.map_or(&closest.hyperparameters, |earlier| &earlier.hyperparameters);
        let hyperparameters =
            start.refit(&settings, &pooled, &mut self.study.rng("borrow", own.len() as u64));
        let together = hyperparameters.model(&settings, &pooled, None);
        let gains = foresight(&together, &values)
            .zip(foresight(&alone, &values))
            .map(|(with, without)| with - without);
        let gain: f64 = gains.map(|gain| gain.clamp(-LOUDEST, LOUDEST)).sum();
        Some(Borrowing { loans, hyperparameters, is_better: gain + TRUST > 0.0 })
    }

    /// The joint model, if the fit prefers it. The study's own results are its first rows.
    pub(crate) fn borrowing_model(&self, fit: &Fit, outcome: usize) -> Option<Model> {
        let borrowing = fit.borrowing(outcome)?;
        let own = self.data(outcome, self.history.results().len());
        let (settings, pooled) = self.pooled(outcome, &own, &borrowing.loans)?;
        let (process, warp) = borrowing.hyperparameters.model(&settings, &pooled, None);
        let sign = self.study.outcomes()[outcome].sign();
        Some(Model { surrogate: Arc::new(process), warp, sign, results: own.len() })
    }

    fn pooled(&self, outcome: usize, own: &Data, loans: &[Loan]) -> Option<(Settings, Data)> {
        let (mut settings, width) = (self.settings(outcome), own.inputs.width());
        settings.features.extend(loans.iter().map(|_| Feature::Level));
        let mut pooled = Data::new(width + loans.len());
        let mut append = |data: &Data, levels: &[f64], Alignment { scale, offset, shift }: &Alignment| {
            for (index, x) in data.inputs.rows().enumerate() {
                let row: Vec<f64> =
                    x.iter().zip(shift).map(|(x, shift)| x - shift).chain(levels.iter().copied()).collect();
                let value = (offset + scale * data.values[index]).clamp(f64::MIN, f64::MAX);
                pooled.push(&row, value, scale.abs() * data.errors[index]);
            }
        };
        append(own, &vec![0.0; loans.len()], &Alignment { scale: 1.0, offset: 0.0, shift: vec![0.0; width] });
        for (index, loan) in loans.iter().enumerate() {
            let (_, source) = self.sources.useful(&self.study).find(|(name, _)| **name == loan.source)?;
            let data = source.guide(self, outcome)?.data.clone();
            let data = thinned(data, MOST_BORROWED / loans.len(), self.study.space().target());
            let mut levels = vec![0.0; loans.len()];
            levels[index] = DISTANCE;
            append(&data, &levels, &loan.alignment);
        }
        Some((settings, pooled))
    }
}

/// The rows of a process that are the study's own, oldest first, given how many columns its space has.
pub(crate) fn own_rows(process: &Gp, columns: usize) -> Vec<usize> {
    let is_own = |row: &usize| process.inputs().row(*row)[columns..].iter().all(|level| *level == 0.0);
    (0..process.inputs().len()).filter(is_own).collect()
}

/// How well a source's predictions correlate with the `values` of `own`, and the alignment of the two.
/// `None` if they correlate too little.
fn alignment(guide: &Guide, own: &Data, values: &[f64]) -> Option<(f64, Alignment)> {
    let line = Line::through(guide.expected(&own.inputs).into_iter().zip(values.iter().copied()))?;
    // A source that is upside down is useful too, but takes more to believe.
    let (likeness, needed) = (line.correlation(), (1.6 / (values.len() as f64).sqrt()).max(0.4));
    let overlay = Overlay { guide, inputs: &own.inputs, values, sign: likeness.signum() };
    (likeness > needed || -likeness > needed + 0.3).then(|| Some((likeness.abs(), overlay.align()?)))?
}

/// The log chance that a model gives to each of the first `values` when it is left out. Chances of small
/// intervals, unlike densities, can be compared between warps.
fn foresight<'a>((process, warp): &'a (Gp, Warp), values: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    let [low, high] = extent(values.iter().copied());
    let half = 1e-4 * (high - low);
    let chance = move |(belief, value): (asktell_model::Normal, &f64)| {
        belief.log_within(warp.apply(value - half), warp.apply(value + half)).0
    };
    process.leave_one_out().into_iter().zip(values).map(chance)
}
