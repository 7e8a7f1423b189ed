//! A first draft of a study, from a sheet of past runs.

use std::collections::HashSet;

use asktell_api::{FieldProblem, Goal, Outcome, Parameter, ParameterType, StudyDefinition, Value};

use super::cell::{Cell, HEAD_ROWS, Sheet, trim};
use super::column::{StudyTable, means_no_value};
use super::faults::{Faults, quoted, unreadable};
use super::formula::unguard;
use super::header::{Spellings, Table, folded};
use super::number::is_number;
use super::{TableFile, TableResult};

/// Fewer rows than this say too little to tell a label or a row number from a parameter.
const ENOUGH_ROWS: usize = 8;
const MOST_CATEGORIES: usize = 200;
const MOST_COLUMNS: usize = 200;

/// A study for a person to check, into which the sheet imports.
#[derive(Debug)]
pub struct Proposal {
    pub definition: StudyDefinition,
    /// Each guess that was made, and each column that was left out, in plain sentences.
    pub notes: Vec<String>,
}

/// Proposes a study with the given `outcomes` whose parameters are the sheet's other columns, bounded by
/// the values seen. With no outcomes given, the last column of numbers is maximized.
pub fn propose_study(name: &str, outcomes: &[Outcome], file: &TableFile) -> TableResult<Proposal> {
    let mut notes = Vec::new();
    let table = Table::find(file, header_score, "no row holds two or more column names and no numbers")?;
    if table.header.cells.len() > MOST_COLUMNS {
        return Err(unreadable(format!(
            "the sheet has more than {MOST_COLUMNS} columns; delete those not needed"
        )));
    }
    let mut definition = StudyDefinition {
        name: name.to_owned(),
        parameters: untyped_parameters(&table),
        ..Default::default()
    };
    drop(table);
    choose_outcomes(&mut definition, outcomes, &mut notes)?;

    let table = StudyTable::read(&definition, [], file)?;
    let mut faults = Faults::default();
    let runs: Vec<_> = table.rows.iter().map(|row| table.params(row, &mut faults)).collect();
    faults.or(())?;
    let (mut parameters, mut columns) = (Vec::new(), Vec::new());
    for (position, parameter) in definition.parameters.iter().enumerate() {
        let values: Vec<_> = runs.iter().filter_map(|run| run.get(&parameter.name)).collect();
        match describe(parameter, &values, runs.len(), position == 0) {
            Ok(parameter) => {
                parameters.push(parameter);
                columns.push(values.into_iter().filter_map(Value::as_number).collect());
            }
            Err(reason) => notes.push(format!("{} is left out: {reason}.", quoted(&parameter.name))),
        }
    }
    if parameters.is_empty() {
        return Err(unreadable(
            format!("no column can serve as a parameter. {}", notes.join(" ")).trim_end(),
        ));
    }
    let constraints = find_mixture(&parameters, &columns).map(|mixture| {
        notes.push(format!("Every row meets {mixture}, so these columns are taken to be a mixture."));
        vec![mixture]
    });
    notes.push("Bounds and categories are those seen in the sheet; widen them to search further.".to_owned());
    Ok(Proposal { definition: StudyDefinition { parameters, constraints, ..definition }, notes })
}

/// A header is wide, holds no numbers and, under the right separator, has as many fields as other rows.
fn header_score(sheet: &Sheet, index: usize) -> usize {
    let row = &sheet.rows[index];
    let names: HashSet<_> = row.cells.iter().map(|(_, cell)| cell.text()).collect();
    if names.len() < 2 || row.cells.iter().any(|(_, cell)| is_number(cell)) {
        return 0;
    }
    names.len() * sheet.rows.iter().take(HEAD_ROWS).filter(|other| other.fields == row.fields).count()
}

/// A float for each column that is mostly numbers, and a categorical for the others.
fn untyped_parameters(table: &Table) -> Vec<Parameter> {
    let mut columns: Vec<Vec<&Cell>> = vec![Vec::new(); table.header.cells.len()];
    for (position, cell) in table.rows.iter().flat_map(|row| &row.cells) {
        if let Ok(index) = table.header.cells.binary_search_by_key(position, |(at, _)| *at) {
            columns[index].push(cell);
        }
    }
    let describe = |((_, name), mut cells): (&(usize, Cell), Vec<&Cell>)| {
        let name = unguard(trim(&name.text()));
        cells.retain(|cell| !means_no_value(&cell.text()) || folded(&cell.text()) == "none");
        let counts = |cell: &Cell| {
            is_number(cell)
                || cell
                    .text()
                    .strip_suffix('%')
                    .and_then(Cell::from_text)
                    .is_some_and(|cell| is_number(&cell))
        };
        if 2 * cells.iter().filter(|cell| counts(cell)).count() > cells.len() {
            let unit = cells.iter().any(|cell| cell.text().ends_with('%')).then(|| "%".to_owned());
            return Parameter { name, unit, ..Default::default() };
        }
        // Letter case can matter in a category (CO and Co), so only stray spaces are ignored.
        let mut seen = HashSet::new();
        let texts = cells.iter().map(|cell| unguard(trim(&cell.text())));
        let values = texts.filter(|text| seen.insert(text.clone())).map(Value::Text).collect();
        Parameter { name, kind: ParameterType::Categorical, values: Some(values), ..Default::default() }
    };
    table
        .header
        .cells
        .iter()
        .zip(columns)
        .map(describe)
        .filter(|column| !column.name.starts_with('_'))
        .collect()
}

/// Moves the outcomes' columns out of the parameters.
fn choose_outcomes(
    definition: &mut StudyDefinition,
    given: &[Outcome],
    notes: &mut Vec<String>,
) -> TableResult<()> {
    let columns = &mut definition.parameters;
    for outcome in given {
        let mut spellings = Spellings::default();
        columns.iter().enumerate().for_each(|(index, column)| spellings.add(&column.name, index));
        let Some((index, _)) = spellings.find(&outcome.name) else {
            let names = columns.iter().map(|column| column.name.as_str());
            return Err(vec![FieldProblem::unknown("outcomes", "column", &outcome.name, names)]);
        };
        let Parameter { name, unit, .. } = columns.remove(index);
        definition.outcomes.push(Outcome { name, unit: outcome.unit.clone().or(unit), ..outcome.clone() });
    }
    if given.is_empty() {
        let last = columns.iter().rposition(|column| column.values.is_none());
        let Parameter { name, unit, .. } = columns
            .remove(last.ok_or_else(|| unreadable("no column holds numbers, so none can be the outcome"))?);
        notes.push(format!(
            "{}, the last column of numbers, is taken as the outcome to maximize.",
            quoted(&name)
        ));
        definition.outcomes.push(Outcome { name, unit, goal: Some(Goal::Maximize), ..Default::default() });
    }
    Ok(())
}

/// The parameter that fits a column's values, or why there is none.
fn describe(
    column: &Parameter,
    values: &[&Value],
    rows: usize,
    is_first: bool,
) -> Result<Parameter, &'static str> {
    if values.len() < rows {
        return Err("some of its cells are blank");
    }
    if values.iter().all(|value| *value == values[0]) {
        return Err("its value never changes");
    }
    if let Some(categories) = &column.values {
        return match categories.len() {
            count if count == rows && rows >= ENOUGH_ROWS => {
                Err("its text differs in every row, like a label")
            }
            count if count > MOST_CATEGORIES => Err("it has too many different texts to be categories"),
            _ => Ok(column.clone()),
        };
    }
    let mut numbers: Vec<_> = values.iter().filter_map(|value| value.as_number()).collect();
    if is_first && rows >= ENOUGH_ROWS && numbers.windows(2).all(|pair| pair[1] - pair[0] == 1.0) {
        return Err("it counts the rows");
    }
    numbers.sort_by(f64::total_cmp);
    let (min, median, max) = (numbers[0], numbers[rows / 2], numbers[rows - 1]);
    let is_whole = numbers.iter().all(|number| number.fract() == 0.0 && number.abs() < 1e9);
    let spans_decades = min > 0.0 && max >= 100.0 * min && median < max / 5.0;
    Ok(Parameter {
        kind: if is_whole { ParameterType::Int } else { ParameterType::Float },
        min: Some(min),
        max: Some(max),
        log: spans_decades.then_some(true),
        ..column.clone()
    })
}

/// The constraint for the first neighbouring columns that add up to 1 or 100 in every row.
fn find_mixture(parameters: &[Parameter], columns: &[Vec<f64>]) -> Option<String> {
    /// Published recipes are rounded, and miss their total by about this share.
    const ROUNDING: f64 = 0.011;
    let is_part = |parameter: &Parameter| parameter.min >= Some(0.0) && !parameter.name.contains('`');
    let (parts, total) = (0..columns.len()).find_map(|first| {
        let mut sums = vec![0.0; columns[first].len()];
        let mut found = None;
        for last in (first..columns.len()).take_while(|&index| is_part(&parameters[index])) {
            sums.iter_mut().zip(&columns[last]).for_each(|(sum, part)| *sum += part);
            let fits = |total: &f64| sums.iter().all(|sum| (sum - total).abs() <= ROUNDING * total);
            match [1.0, 100.0].into_iter().find(fits) {
                Some(total) if last > first => found = Some((first..=last, total)),
                _ if sums.iter().any(|sum| *sum > 100.0 * (1.0 + ROUNDING)) => break,
                _ => {}
            }
        }
        found
    })?;
    let names: Vec<_> = parameters[parts].iter().map(|part| format!("`{}`", part.name)).collect();
    Some(format!("{} == {total}", names.join(" + ")))
}
