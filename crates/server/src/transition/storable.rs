//! What is stored must read back, or its whole study could not be loaded again. JSON has no infinity or NaN, and
//! its readers limit nesting.

use asktell_api::{Metadata, Predictions, Trial};
use serde_json::Value;

use crate::error::{Error, Result};

/// Half of what the reader takes, which leaves room for the events and exports around a trial.
const DEEPEST_METADATA: usize = 64;

pub(crate) fn check_metadata(metadata: Option<&Metadata>) -> Result<()> {
    if metadata.into_iter().flat_map(Metadata::values).all(|value| fits(value, DEEPEST_METADATA - 1)) {
        return Ok(());
    }
    let message =
        format!("is nested more than {DEEPEST_METADATA} levels deep; flatten it, or give it as text");
    Err(Error::invalid("metadata", message))
}

fn fits(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|field| fits(field, levels - 1)),
        _ => true,
    }
}

/// Told numbers are finite, but one that is computed from them, such as a divergence, may overflow.
pub(super) fn check_numbers(trial: &Trial) -> Result<()> {
    match trial.outcomes.iter().chain(&trial.std_errors).find(|(_, value)| !value.is_finite()) {
        Some((name, _)) => Err(Error::invalid(
            &format!("outcomes.{name}"),
            "is too large to compute with; use a larger unit",
        )),
        None => Ok(()),
    }
}

/// Leaves out those that have overflowed, as they may beside results near the largest floats.
pub(crate) fn finite_predictions(mut predictions: Predictions) -> Option<Predictions> {
    predictions.retain(|_, one| {
        [one.mean, one.sd, one.low, one.high].into_iter().chain(one.probability).all(f64::is_finite)
    });
    Some(predictions).filter(|predictions| !predictions.is_empty())
}
