//! The figures as plain sentences.

use asktell_api::FindingLevel::{Good, Note, Warning};
use asktell_api::{
    AnomalousSet, Bound, Finding, FindingLevel, FindingType, LeftOut, OutcomeDiagnostics, Outlook,
    PressedBound, Value,
};

use super::{FEWEST_TO_CHECK, Verdict};

/// Calibration is not judged on fewer results than this.
const FEWEST_TO_CALIBRATE: usize = 15;
/// A warp that stretches one end this many times more than the other is worth knowing of.
const STRONG_WARP: f64 = 10.0;

fn finding(kind: FindingType, level: FindingLevel, message: String) -> Finding {
    Finding { kind, level, outcome: None, message }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn roughly(number: f64) -> Value {
    Value::rounded(number, number)
}

pub(super) fn without_model(name: &str, results: usize) -> Finding {
    let found = match results {
        0 | 1 => too_few(name),
        _ => {
            let message = format!(
                "All {results} results for `{name}` are the same, so there is nothing to learn yet. \
                 Suggestions keep spreading over the space."
            );
            finding(FindingType::NoSignal, Warning, message)
        }
    };
    Finding { outcome: Some(name.to_owned()), ..found }
}

/// Only for a set that stands out: by several times the usual score, and by more than an estimate's noise.
pub(super) fn of_anomalous_set(set: &AnomalousSet) -> Option<Finding> {
    let AnomalousSet { parameter, value, score, usual_score } = set;
    let message = format!(
        "The samples of `{parameter}` = {value} are unlike any others: they diverge from the nearest sets by {}, \
         where {} is usual. Check them, and expect the other sets' results to say little about this one.",
        roughly(*score),
        roughly(*usual_score)
    );
    (*score > 4.0 * usual_score + 0.05).then(|| finding(FindingType::AnomalousSet, Note, message))
}

fn too_few(name: &str) -> Finding {
    let message = format!(
        "It is too early to judge the model of `{name}`: that takes results at {FEWEST_TO_CHECK} different settings."
    );
    finding(FindingType::TooFewResults, Note, message)
}

pub(super) fn of_outcome(checks: &OutcomeDiagnostics, verdict: Verdict) -> Vec<Finding> {
    let name = &checks.name;
    let mut found = match verdict {
        Verdict::TooEarly => vec![too_few(name)],
        Verdict::Guessing => {
            let message = format!(
                "The model of `{name}` is no better than guessing the average, so do not trust its predictions \
                 yet. Either it needs more results, or noise or something unrecorded outweighs the parameters."
            );
            vec![finding(FindingType::NoBetterThanGuessing, Warning, message)]
        }
        Verdict::Unchecked => importance(checks).into_iter().collect(),
        Verdict::Skilled => {
            [accuracy(checks), calibration(checks), importance(checks), noise(checks), warp(checks)]
                .into_iter()
                .flatten()
                .collect()
        }
    };
    found.extend(checks.outliers.iter().map(|outlier| of_outlier(name, outlier)));
    found.into_iter().map(|found| Finding { outcome: Some(name.clone()), ..found }).collect()
}

fn accuracy(checks: &OutcomeDiagnostics) -> Option<Finding> {
    let (skill, error) = (checks.skill?, roughly(checks.typical_error?));
    let (level, manner) = match skill {
        0.7.. => (Good, "well"),
        0.3.. => (Note, "only roughly"),
        _ => (Note, "poorly so far"),
    };
    let message = format!(
        "The model predicts `{}` {manner}: it explains {} of the variation in results that it has not seen, \
         and typically misses by {error}.",
        checks.name,
        percent(skill.min(0.99)),
    );
    Some(finding(FindingType::Accuracy, level, message))
}

fn calibration(checks: &OutcomeDiagnostics) -> Option<Finding> {
    let count = Some(checks.leave_one_out.len()).filter(|count| *count >= FEWEST_TO_CALIBRATE)?;
    let widest = checks.calibration.last()?;
    let scatter = (widest.nominal * (1.0 - widest.nominal) / count as f64).sqrt();
    let (level, judgement) = match widest.observed < widest.nominal - (2.0 * scatter).max(0.05) {
        true => (Warning, "are too narrow"),
        false => (Good, "can be relied on"),
    };
    let message = format!(
        "The error bars of `{}` {judgement}: the {} intervals hold {} of the results left out.",
        checks.name,
        percent(widest.nominal),
        percent(widest.observed),
    );
    Some(finding(FindingType::Calibration, level, message))
}

fn importance(checks: &OutcomeDiagnostics) -> Option<Finding> {
    let fair = 1.0 / Some(checks.importance.len()).filter(|count| *count > 1)? as f64;
    let chief = checks.importance.iter().take(4).filter(|(_, share)| **share >= fair.min(0.15));
    let chief = list(chief.map(|(name, share)| format!("`{name}` ({})", percent(*share))).collect())?;
    let mut message = format!("`{}` depends most on {chief}.", checks.name);
    let idle: Vec<_> =
        checks.importance.iter().filter(|(_, share)| **share < (0.1 * fair).min(0.01)).collect();
    let idle = match idle.len() {
        ..=4 => list(idle.iter().map(|(name, _)| format!("`{name}`")).collect()),
        count => Some(format!("{count} of the parameters")),
    };
    message.extend(idle.map(|idle| format!(" So far it barely responds to {idle}.")));
    Some(finding(FindingType::Importance, Note, message))
}

fn list(mut items: Vec<String>) -> Option<String> {
    let last = items.pop()?;
    Some(if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) })
}

fn noise(checks: &OutcomeDiagnostics) -> Option<Finding> {
    (checks.noise > 0.3 * checks.typical_error?).then(|| {
        let message =
            format!("Repeating an experiment changes `{}` by about {}.", checks.name, roughly(checks.noise));
        finding(FindingType::Noise, Note, message)
    })
}

fn warp(checks: &OutcomeDiagnostics) -> Option<Finding> {
    (checks.warp.ln().abs() > STRONG_WARP.ln()).then(|| {
        let message = format!(
            "The results for `{}` are skewed, so they are modelled on a bent scale and their intervals are lopsided.",
            checks.name
        );
        finding(FindingType::Warp, Note, message)
    })
}

fn of_outlier(name: &str, outlier: &LeftOut) -> Finding {
    let miss = outlier.measured - outlier.predicted;
    let [predicted, low, high] = [outlier.predicted, outlier.low, outlier.high]
        .map(|number| Value::rounded(number, miss.abs().min(outlier.high - outlier.low)));
    let message = format!(
        "Trial {} may be an outlier: `{name}` is {}, where the other results suggest {predicted} ({low} to {high}). \
         Check it, then correct, exclude or repeat it.",
        outlier.number,
        Value::rounded(outlier.measured, miss / 100.0),
    );
    finding(FindingType::Outlier, Warning, message)
}

pub(super) fn of_bound(pressed: &PressedBound) -> Finding {
    let PressedBound { parameter, bound, value } = pressed;
    if *bound == Bound::Min && value.as_number() == Some(0.0) {
        let message = format!("The best settings have `{parameter}` at its lower bound of 0.");
        return finding(FindingType::PressedBound, Note, message);
    }
    let side = if *bound == Bound::Min { "lower" } else { "upper" };
    let message = format!(
        "The best settings press against the {side} bound of `{parameter}`, {value}. \
         If experiments can go further, widen it."
    );
    finding(FindingType::PressedBound, Warning, message)
}

pub(super) fn of_outlook(outlook: &Outlook) -> Finding {
    let (level, verdict) = match outlook.chance {
        0.6.. => (Good, "are likely to pay"),
        0.2.. => (Note, "may still pay"),
        _ => (Note, "are unlikely to pay within these bounds"),
    };
    let message = format!(
        "More experiments {verdict}: the model sees a chance of {} that some settings beat the best trial by more \
         than {}, and expects a gain of about {}.",
        percent(outlook.chance.clamp(0.01, 0.99)),
        roughly(outlook.worthwhile_gain),
        roughly(outlook.expected_gain),
    );
    finding(FindingType::Outlook, level, message)
}

pub(super) fn of_approximation(message: String) -> Finding {
    finding(FindingType::Approximation, Note, message)
}
