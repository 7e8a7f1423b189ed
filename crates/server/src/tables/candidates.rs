//! A table of candidates.

use asktell_api::{FieldProblem, Params, StudyDefinition, Value};

use super::cell::trim;
use super::column::StudyTable;
use super::faults::{Faults, place, unreadable};
use super::{CANDIDATE_ID, TableFile, TableResult};

/// The rows of a table, as a study's `candidates`.
#[derive(Debug)]
pub struct Candidates {
    pub candidates: Vec<Params>,
    pub warnings: Vec<String>,
    row_numbers: Vec<usize>,
}

impl Candidates {
    /// Points a fault found at `candidates[2].x` to the table's own row and column.
    pub fn locate(&self, problem: FieldProblem) -> FieldProblem {
        let located = problem.path.strip_prefix("candidates[").and_then(|rest| {
            let (index, field) = rest.split_once(']')?;
            Some(place(*self.row_numbers.get(index.parse::<usize>().ok()?)?, field.strip_prefix('.')))
        });
        FieldProblem { path: located.unwrap_or(problem.path), ..problem }
    }
}

/// Reads one candidate from each row: its settings, its `_id`, and the outcomes that are already known.
pub fn read_candidates(definition: &StudyDefinition, file: &TableFile) -> TableResult<Candidates> {
    let table = StudyTable::read(definition, [CANDIDATE_ID.to_owned()], file)?;
    let mut faults = Faults::default();
    table.require_parameters(|parameter| parameter.context == Some(true), &mut faults);
    if table.rows.is_empty() {
        return Err(unreadable(format!("there are no rows below the header in row {}", table.header_row)));
    }
    let mut candidates = Vec::with_capacity(table.rows.len());
    for row in &table.rows {
        let mut candidate = table.params(row, &mut faults);
        for outcome in &definition.outcomes {
            let known = table.number(row, &outcome.name, &mut faults);
            candidate.extend(known.map(|value| (outcome.name.clone(), value.into())));
        }
        let id = table.text(row, CANDIDATE_ID);
        candidate.extend(id.map(|id| (CANDIDATE_ID.to_owned(), read_id(trim(&id)))));
        candidates.push(candidate);
    }
    let row_numbers = table.rows.iter().map(|row| row.number).collect();
    faults.or(Candidates { candidates, warnings: table.warnings, row_numbers })
}

/// `17` is a number, as it would be in JSON, while `017` and `1E5` are labels.
fn read_id(text: &str) -> Value {
    match text.parse::<u32>() {
        Ok(number) if number.to_string() == text => f64::from(number).into(),
        _ => text.into(),
    }
}
