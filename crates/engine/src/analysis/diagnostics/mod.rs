//! How far the models can be trusted, and what they have learned.

mod bounds;
mod findings;
mod importance;
mod outliers;
mod outlook;
mod refits;
mod validation;

use asktell_api::{Diagnostics, KernelSummary, Numbers, OutcomeDiagnostics};
use asktell_model::stats::quantile;
use asktell_model::{Gp, Normal};

use self::validation::Validation;
use crate::models::Model;
use crate::{Fit, Optimizer};

/// With results at fewer settings than this, a check of the model says nothing.
const FEWEST_TO_CHECK: usize = 8;

impl Optimizer {
    pub fn diagnostics(&self, fit: &Fit) -> Diagnostics {
        let fit = &fit.alone();
        let models = self.models(fit);
        let (mut report, mut is_trusted) = (Diagnostics::default(), true);
        for (index, (outcome, model)) in self.study.outcomes().iter().zip(&models.outcomes).enumerate() {
            let Some(model) = model.as_ref().filter(|model| model.warp.has_signal()) else {
                let results = model.as_ref().map_or(0, |model| model.results);
                report
                    .findings
                    .extend(outcome.steers().then(|| findings::without_model(&outcome.name, results)));
                is_trusted &= outcome.goal.is_none();
                continue;
            };
            let (checks, verdict) = self.check(fit, index, model);
            report.findings.extend(findings::of_outcome(&checks, verdict));
            report.outcomes.push(checks);
            is_trusted &=
                outcome.goal.is_none() || verdict != Verdict::TooEarly && verdict != Verdict::Guessing;
        }
        if is_trusted {
            let (recommendation, (evidence, fit)) = (self.best(fit), self.for_target(fit));
            let models = evidence.models(&fit.alone());
            report.pressed_bounds = evidence.pressed_bounds(&models, &recommendation);
            report.outlook = evidence.outlook(&models, &recommendation);
        }
        report.findings.extend(report.pressed_bounds.iter().map(findings::of_bound));
        report.findings.extend(report.outlook.iter().map(findings::of_outlook));
        report.findings.extend(models.approximation().map(findings::of_approximation));
        report.anomalous_sets = self.study.space().anomalous_sets();
        report.findings.extend(report.anomalous_sets.iter().filter_map(findings::of_anomalous_set));
        report.findings.sort_by_key(|finding| finding.level);
        report
    }

    fn check(&self, fit: &Fit, outcome: usize, model: &Model) -> (OutcomeDiagnostics, Verdict) {
        let mut checks = OutcomeDiagnostics {
            name: self.study.outcomes()[outcome].name.clone(),
            results: model.results,
            noise: model.prediction(Normal { mean: 0.0, sd: model.surrogate.noise().sqrt() }).sd,
            warp: model.warp.bend(),
            importance: self.total_effects(model),
            ..OutcomeDiagnostics::default()
        };
        let Some(process) = model.surrogate.process() else { return (checks, Verdict::Unchecked) };
        checks.kernel = Some(self.summarize(process));
        let validation = Validation::new(self, outcome, model, process);
        if validation.settings < FEWEST_TO_CHECK {
            return (checks, Verdict::TooEarly);
        }
        checks.noise = validation.repeatability.unwrap_or(checks.noise);
        let skill = self.skill(outcome, &validation);
        checks.skill = Some(skill);
        checks.calibration = validation.calibration();
        checks.outliers = self.outliers(fit, outcome, &validation);
        checks.leave_one_out = validation.rows.iter().map(|row| row.beside(model, row.belief)).collect();
        let errors = checks.leave_one_out.iter().map(|left| (left.measured - left.predicted).abs());
        checks.typical_error = Some(quantile(errors, 0.5));
        let by_chance = 0.03 + 1.0 / validation.settings as f64;
        (checks, if skill > by_chance { Verdict::Skilled } else { Verdict::Guessing })
    }

    fn summarize(&self, process: &Gp) -> KernelSummary {
        let (space, kernel) = (self.study.space(), process.kernel());
        let names: Vec<&str> = space.names().collect();
        let mut length_scales = Numbers::new();
        for (column, length) in kernel.length_scales() {
            if let Some(column) = space.columns().get(column) {
                let shortest = length_scales.entry(names[column.parameter].to_owned()).or_insert(length);
                *shortest = shortest.min(length);
            }
        }
        let shares = kernel.shares(process.inputs()).into_iter();
        KernelSummary { terms: shares.map(|(name, share)| (name.to_owned(), share)).collect(), length_scales }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    TooEarly,
    /// The model has no closed form for leaving a result out.
    Unchecked,
    Guessing,
    Skilled,
}
