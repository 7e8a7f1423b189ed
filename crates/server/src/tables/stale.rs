//! Cells that say what a trial used to say. A sheet lags behind the study, and must not undo what came since.

use asktell_api::{Event, EventType, TellRequest, Trial, Value};

use super::reconcile::is_rounded;

/// The reason in the history when a table's `_excluded` changes a trial.
pub(crate) const FROM_TABLE: &str = "An uploaded table said so.";

/// A plate repeats the suggestion, which is no news of what was really run.
pub(super) fn drop_suggested(tell: &mut TellRequest, trial: &Trial) {
    let (Some(params), Some(suggested)) = (&mut tell.params, &trial.suggested) else { return };
    params.retain(|name, cell| match (&*cell, suggested.get(name)) {
        (Value::Number(cell), Some(Value::Number(suggested))) => !is_rounded(*cell, *suggested),
        (cell, suggested) => suggested != Some(cell),
    });
}

/// Drops the cells beside the result that a correction has replaced, and says whether there were any.
pub(super) fn drop_corrected(
    tell: &mut TellRequest,
    excluded: &mut Option<bool>,
    trial: &Trial,
    history: &[(&Event, &Trial)],
) -> bool {
    let mut found = false;
    let mut is_stale = |says: &dyn Fn(&Trial) -> bool| {
        let stale = !says(trial) && history.iter().any(|&(_, earlier)| says(earlier));
        found |= stale;
        stale
    };
    let shows = |cell: f64, stored: Option<f64>| stored.is_some_and(|stored| is_rounded(cell, stored));
    tell.cost.take_if(|cell| is_stale(&|trial| shows(*cell, trial.cost)));
    tell.note.take_if(|cell| is_stale(&|trial| trial.note.as_ref() == Some(&*cell)));
    if let Some(errors) = &mut tell.std_errors {
        errors.retain(|name, cell| !is_stale(&|trial| shows(*cell, trial.std_errors.get(name).copied())));
    }
    if let Some(metadata) = &mut tell.metadata {
        metadata.retain(|key, cell| {
            !is_stale(&|trial| trial.metadata.as_ref().and_then(|stored| stored.get(key)) == Some(&*cell))
        });
    }
    // A flag has two values, so a table that set it must be able to set it back.
    let last_switch = history.windows(2).rfind(|pair| pair[0].1.excluded != pair[1].1.excluded);
    let is_settled = last_switch.map(|pair| pair[1].0).is_some_and(|event| {
        event.kind == EventType::Corrected && event.reason.as_deref() != Some(FROM_TABLE)
    });
    excluded.take_if(|excluded| is_settled && *excluded != trial.excluded).is_some() || found
}
