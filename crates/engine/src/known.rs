//! What an expert's `model` options settle about each outcome's model.

use std::ops::RangeInclusive;

use asktell_api::{FieldProblem, KernelType, ModelOptions};
use asktell_model::{Known, Settings, Term};
use indexmap::IndexMap;

use crate::Study;
use crate::outcome::Outcome;

const LENGTH_SCALES: RangeInclusive<f64> = 1e-3..=1e3;
const LARGEST: f64 = 1e100;

fn term(options: &ModelOptions) -> Option<Term> {
    match options.kernel? {
        KernelType::Auto => None,
        KernelType::Matern52 => Some(Term::Rough),
        KernelType::SquaredExponential => Some(Term::Smooth),
    }
}

pub(crate) fn check(options: &ModelOptions, outcomes: &[Outcome], problems: &mut Vec<FieldProblem>) {
    let mut refuse =
        |field: &str, message: String| problems.push(FieldProblem::new(format!("model.{field}"), message));
    if options.length_scale.is_some_and(|length| !LENGTH_SCALES.contains(&length)) {
        refuse("length_scale", format!("must be from {} to {}", LENGTH_SCALES.start(), LENGTH_SCALES.end()));
    }
    for (field, is_given) in
        [("length_scale", options.length_scale.is_some()), ("prior_sd", options.prior_sd.is_some())]
    {
        if is_given && term(options).is_none() {
            refuse(field, "needs `model.kernel` to be `matern52` or `squared_exponential`".to_owned());
        }
    }
    if options.warp == Some(true) && (options.prior_mean.is_some() || options.prior_sd.is_some()) {
        refuse(
            "warp",
            "an outcome with a `prior_mean` or a `prior_sd` is not warped; leave `warp` out".to_owned(),
        );
    }
    for (field, values, least) in [
        ("noise", &options.noise, 0.0),
        ("prior_mean", &options.prior_mean, -LARGEST),
        ("prior_sd", &options.prior_sd, LARGEST.recip()),
    ] {
        for (name, value) in values.iter().flatten() {
            let path = format!("{field}.{name}");
            if outcomes.iter().all(|outcome| outcome.name != *name) {
                let names: Vec<String> =
                    outcomes.iter().map(|outcome| format!("`{}`", outcome.name)).collect();
                refuse(&path, format!("is not an outcome; the study has {}", names.join(", ")));
            } else if !(least..=LARGEST).contains(value) {
                refuse(&path, format!("must be from {least:?} to {LARGEST:e}, but is {value:?}"));
            }
        }
    }
}

impl Study {
    fn given(
        &self,
        outcome: usize,
        field: fn(&ModelOptions) -> &Option<IndexMap<String, f64>>,
    ) -> Option<f64> {
        field(self.definition().model.as_ref()?).as_ref()?.get(&self.outcomes().get(outcome)?.name).copied()
    }

    /// The standard error of a measurement: the one told with it, or else the outcome's known noise.
    pub(crate) fn standard_error(&self, outcome: usize, told: f64) -> f64 {
        if told > 0.0 { told } else { self.given(outcome, |options| &options.noise).unwrap_or(0.0) }
    }

    /// `settings` with what the study's `model` options fix.
    pub(crate) fn settle(&self, outcome: usize, settings: Settings) -> Settings {
        let Some(options) = &self.definition().model else { return settings };
        let known = Known {
            term: term(options),
            length: options.length_scale,
            errors_are_complete: self.given(outcome, |options| &options.noise).is_some(),
            mean: self
                .given(outcome, |options| &options.prior_mean)
                .map(|mean| self.outcomes()[outcome].sign() * mean),
            sd: self.given(outcome, |options| &options.prior_sd),
        };
        let may_warp = settings.may_warp && options.warp != Some(false) && known.mean.or(known.sd).is_none();
        Settings { may_warp, known, ..settings }
    }
}
