//! A table of results.

use asktell_api::{FieldProblem, Measurement, Outcome, StudyDefinition, TellRequest, TrialState};
use serde::de::DeserializeOwned;

use super::cell::{Row, trim};
use super::column::{StudyTable, read_flag};
use super::faults::{Faults, listed, quoted, unreadable};
use super::header::folded;
use super::{
    CANDIDATE, COST, CREATED, EXCLUDED, METADATA, NOTE, NUMBER, STATE, TRIAL, TableFile, TableResult, WORKER,
    replicates_column, std_error_column,
};
use crate::transition::mean;

/// What a table says, before it is compared with what the study already knows.
#[derive(Debug)]
pub struct ResultTable {
    pub rows: Vec<ResultRow>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ResultRow {
    /// As a spreadsheet program shows it.
    pub number: usize,
    pub tell: TellRequest,
    /// When the trial was created. It tells this study's trial ids from another's.
    pub created: Option<String>,
    pub excluded: Option<bool>,
}

/// Reads one result from each row. A blank cell is left out of it.
pub fn read_results(definition: &StudyDefinition, file: &TableFile) -> TableResult<ResultTable> {
    let outcomes = || definition.outcomes.iter().map(|outcome| outcome.name.as_str());
    let reserved = [TRIAL, STATE, COST, NOTE, METADATA, EXCLUDED, CREATED, NUMBER, WORKER, CANDIDATE]
        .map(str::to_owned)
        .into_iter()
        .chain(outcomes().flat_map(|name| [std_error_column(name), replicates_column(name)]));
    let table = StudyTable::read(definition, reserved, file)?;

    let mut faults = Faults::default();
    if table.column(TRIAL).is_none() {
        table.require_parameters(|_| false, &mut faults);
    }
    let absent: Vec<_> = outcomes().filter(|name| table.column(name).is_none()).collect();
    if absent.len() == definition.outcomes.len() && table.column(STATE).is_none() {
        faults.add(table.header_row, absent.first().copied(), table.missing_column());
    }
    faults.or(())?;
    if table.rows.is_empty() {
        return Err(unreadable(format!("there are no rows below the header in row {}", table.header_row)));
    }

    let mut faults = Faults::default();
    let rows = table.rows.iter().map(|row| read_row(definition, &table, row, &mut faults)).collect();
    let mut warnings = table.warnings;
    if !absent.is_empty() {
        warnings.push(format!("the table has no column for {}", listed(absent)));
    }
    faults.or(ResultTable { rows, warnings })
}

/// Points a fault found at `row 3.outcomes.y` to the table's own column.
pub(crate) fn locate_result(problem: FieldProblem) -> FieldProblem {
    let Some((row, field)) = problem.path.split_once('.') else { return problem };
    let column = match field.split_once('.') {
        Some(("std_errors", outcome)) => std_error_column(outcome),
        Some((_, name)) => name.to_owned(),
        None if matches!(field, "params" | "outcomes") => return FieldProblem::new(row, problem.message),
        None => format!("_{field}"),
    };
    FieldProblem::new(format!("{row}, column `{column}`"), problem.message)
}

fn read_row(definition: &StudyDefinition, table: &StudyTable, row: &Row, faults: &mut Faults) -> ResultRow {
    let params = table.params(row, faults);
    let mut tell = TellRequest {
        trial: table.number(row, TRIAL, faults).and_then(|id| faults.check(row.number, TRIAL, read_id(id))),
        params: (!params.is_empty()).then_some(params),
        cost: table.number(row, COST, faults),
        state: parse(table, row, STATE, read_state, faults),
        note: table.text(row, NOTE),
        metadata: parse(table, row, METADATA, |text| read_json(text, r#"{"batch": 7}"#), faults),
        ..Default::default()
    };
    for outcome in &definition.outcomes {
        if let Some(measurement) = read_measurement(table, row, outcome, faults) {
            tell.outcomes.get_or_insert_default().insert(outcome.name.clone(), measurement);
        }
        if let Some(error) = table.number(row, &std_error_column(&outcome.name), faults) {
            tell.std_errors.get_or_insert_default().insert(outcome.name.clone(), error);
        }
    }
    let flag = |text: &str| read_flag(text).ok_or(format!("{} is neither `true` nor `false`", quoted(text)));
    let excluded = parse(table, row, EXCLUDED, flag, faults);
    let created = table.text(row, CREATED).map(|text| trim(&text).to_owned());
    ResultRow { number: row.number, tell, created, excluded }
}

fn parse<T>(
    table: &StudyTable,
    row: &Row,
    column: &str,
    read: impl Fn(&str) -> Result<T, String>,
    faults: &mut Faults,
) -> Option<T> {
    faults.check(row.number, column, table.text(row, column).map(|text| read(trim(&text))).transpose())
}

fn read_measurement(
    table: &StudyTable,
    row: &Row,
    outcome: &Outcome,
    faults: &mut Faults,
) -> Option<Measurement> {
    /// A spreadsheet program may have rounded the mean to this much of the largest replicate.
    const ROUNDING: f64 = 1e-5;
    let column = replicates_column(&outcome.name);
    if outcome.samples.is_some() {
        // A plate has only the outcome's own column to take them.
        let is_list = |name: &&String| table.text(row, name).is_some_and(|text| trim(&text).starts_with('['));
        if let Some(column) = [&outcome.name, &column].into_iter().find(is_list) {
            return parse(
                table,
                row,
                column,
                |text| read_json(text, "[1.5, 1.7] or [[1, 2], [3, 4]]"),
                faults,
            );
        }
    }
    let value = table.number(row, &outcome.name, faults);
    let Some(replicates) =
        parse(table, row, &column, |text| read_json::<Vec<f64>>(text, "[1.5, 1.7]"), faults)
    else {
        return value.map(Measurement::Single);
    };
    let mean = mean(&replicates);
    if value.is_some_and(|value| replicates.iter().all(|one| (value - mean).abs() > ROUNDING * one.abs())) {
        let message = format!("this is not the mean of `{column}`, {mean}; clear one of the two cells");
        faults.add(row.number, Some(&outcome.name), message);
    }
    Some(Measurement::Replicates(replicates))
}

fn read_id(number: f64) -> Result<Option<i64>, String> {
    match number as i64 {
        id if id as f64 == number => Ok(Some(id)),
        _ => Err(format!("{number} is not a trial's id; keep the whole number that the plate came with")),
    }
}

fn read_state(text: &str) -> Result<TrialState, String> {
    const STATES: [&str; 8] =
        ["running", "measuring", "completed", "failed", "infeasible", "stopped", "cancelled", "expired"];
    serde_json::from_value(folded(text).into())
        .map_err(|_| FieldProblem::unknown("", "state", &quoted(text).replace('`', ""), STATES).message)
}

fn read_json<T: DeserializeOwned>(text: &str, example: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|_| format!("{} is not JSON like {example}", quoted(text)))
}
