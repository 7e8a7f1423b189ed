//! Trials as CSV.

use std::borrow::Borrow;

use asktell_api::{StudyDefinition, Trial, Value};
use serde::Serialize;

use super::formula::guard;
use super::{
    CANDIDATE, COST, CREATED, EXCLUDED, METADATA, NOTE, NUMBER, STATE, TRIAL, WORKER, replicates_column,
    std_error_column,
};

type Getter<'a> = dyn Fn(&Trial) -> Option<Value> + 'a;

struct Column<'a> {
    name: String,
    value: Box<Getter<'a>>,
    /// It is left out when no trial has a value for it.
    optional: bool,
}

fn always<'a>(name: &str, value: impl Fn(&Trial) -> Option<Value> + 'a) -> Column<'a> {
    Column { name: name.to_owned(), value: Box::new(value), optional: false }
}

fn if_used<'a>(name: &str, value: impl Fn(&Trial) -> Option<Value> + 'a) -> Column<'a> {
    Column { optional: true, ..always(name, value) }
}

/// Trials to run, with blank cells for their outcomes.
pub fn plate_csv(definition: &StudyDefinition, trials: &[impl Borrow<Trial>]) -> String {
    let mut columns = plate_columns(definition);
    columns.extend([always(STATE, |_| None), always(NOTE, |_| None)]);
    write(columns, trials)
}

/// All that was told about each trial, in a form that reads back exactly.
pub fn trials_csv(definition: &StudyDefinition, trials: &[impl Borrow<Trial>]) -> String {
    let mut columns = plate_columns(definition);
    columns.push(always(STATE, |trial| serde_json::to_value(trial.state).ok()?.as_str().map(Value::from)));
    for name in definition.outcomes.iter().map(|outcome| &outcome.name) {
        columns.extend([
            if_used(&std_error_column(name), move |trial| {
                trial.std_errors.get(name).copied().map(Value::from)
            }),
            if_used(&replicates_column(name), move |trial| {
                trial.samples.get(name).map_or_else(|| json(trial.replicates.get(name)?), json)
            }),
        ]);
    }
    columns.extend([
        if_used(COST, |trial| trial.cost.map(Value::from)),
        if_used(EXCLUDED, |trial| trial.excluded.then_some(Value::Bool(true))),
        if_used(NOTE, |trial| trial.note.clone().map(Value::Text)),
        if_used(METADATA, |trial| json(trial.metadata.as_ref()?)),
        if_used(WORKER, |trial| trial.worker.clone().map(Value::Text)),
        always(NUMBER, |trial| Some(Value::Number(trial.number as f64))),
        always(CREATED, |trial| Some(Value::Text(trial.created_at.to_string()))),
    ]);
    write(columns, trials)
}

fn plate_columns(definition: &StudyDefinition) -> Vec<Column<'_>> {
    let mut columns = vec![
        always(TRIAL, |trial| Some(Value::Number(trial.id as f64))),
        if_used(CANDIDATE, |trial| trial.candidate.clone()),
    ];
    for name in definition.parameters.iter().map(|parameter| &parameter.name) {
        columns.push(always(name, move |trial| trial.params.get(name).cloned()));
    }
    for name in definition.outcomes.iter().map(|outcome| &outcome.name) {
        columns.push(always(name, move |trial| trial.outcomes.get(name).copied().map(Value::from)));
    }
    columns
}

fn json(value: &impl Serialize) -> Option<Value> {
    serde_json::to_string(value).ok().map(Value::Text)
}

fn write(mut columns: Vec<Column>, trials: &[impl Borrow<Trial>]) -> String {
    const IN_MEMORY: &str = "rows of one length can be written to memory";
    columns.retain(|column| {
        !column.optional || trials.iter().any(|trial| (column.value)(trial.borrow()).is_some())
    });
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.iter().map(|column| guard(&column.name))).expect(IN_MEMORY);
    for trial in trials {
        let cells = columns.iter().map(|column| match (column.value)(trial.borrow()) {
            None => String::new(),
            Some(Value::Text(text)) => guard(&text),
            Some(other) => other.to_string(),
        });
        writer.write_record(cells).expect(IN_MEMORY);
    }
    let text = String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect("every cell was text");
    // Excel garbles other letters without a byte-order mark, which trips simple scripts where it is needless.
    if text.is_ascii() { text } else { format!("\u{feff}{text}") }
}
