//! A study's columns in a table, and the values of their cells.

use std::collections::{HashMap, HashSet};

use asktell_api::{Parameter, ParameterType, Params, StudyDefinition, Value, from_json};

use super::cell::{Cell, Row, Sheet, trim};
use super::faults::{Faults, listed, quoted};
use super::formula::unguard;
use super::header::{Spellings, Table, folded};
use super::number::{Habits, is_number, times_ten_to};
use super::{CANDIDATE, CANDIDATE_ID, NOTE, TableFile, TableResult, WORKER};

/// What programs and people write for a value that they do not have.
const NO_VALUE: [&str; 9] = ["na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"];

/// Free text, which says nothing about how the table writes numbers.
const TEXT_COLUMNS: [&str; 4] = [NOTE, WORKER, CANDIDATE, CANDIDATE_ID];

/// One column, and what is needed to read it.
#[derive(Default)]
pub(super) struct Column<'a> {
    name: String,
    position: usize,
    unit: Option<&'a str>,
    /// The parameter lies between 0 and 1, so 45% can only be 0.45.
    is_fraction: bool,
    holds_graphs: bool,
    choices: &'a [Value],
    spellings: Spellings,
    habits: Habits,
    table_habits: Habits,
}

impl<'a> Column<'a> {
    fn named(name: impl Into<String>, unit: Option<&'a str>) -> Self {
        Self { name: name.into(), unit, ..Self::default() }
    }

    fn of_parameter(parameter: &'a Parameter) -> Self {
        let choices = parameter.values.as_deref().unwrap_or_default();
        let mut spellings = Spellings::default();
        for (index, choice) in choices.iter().enumerate() {
            spellings.add(&choice.to_string(), index);
        }
        let is_fraction = parameter.min >= Some(0.0) && parameter.max.is_some_and(|max| max <= 1.0);
        let holds_graphs = parameter.kind == ParameterType::Architecture;
        Self {
            is_fraction,
            holds_graphs,
            choices,
            spellings,
            ..Self::named(&parameter.name, parameter.unit.as_deref())
        }
    }

    /// The cell's text, exactly as it was before it was written.
    pub(super) fn text(&self, row: &Row) -> Option<String> {
        row.get(self.position).map(|cell| unguard(&cell.text()))
    }

    pub(super) fn number(&self, row: &Row) -> Result<Option<f64>, String> {
        let (number, percent) = match row.get(self.position) {
            None => return Ok(None),
            Some(Cell::Number(number)) => (*number, false),
            Some(Cell::Percent(number)) => (*number, true),
            Some(Cell::Uncalculated) => {
                return Err(
                    "its formula has no value yet; open the file in a spreadsheet program and save it".into(),
                );
            }
            Some(Cell::Text(text)) if means_no_value(text) => return Ok(None),
            Some(Cell::Text(text)) => {
                let (digits, percent) = self.without_unit(text);
                (self.habits.parse(digits, self.table_habits)?, percent)
            }
        };
        if !percent || self.name.contains('%') || self.unit.is_some_and(|unit| unit.contains('%')) {
            return Ok(Some(number));
        }
        let fraction = times_ten_to(-2, number);
        if self.is_fraction {
            return Ok(Some(fraction));
        }
        Err(format!(
            "`{number}%` is ambiguous: it could mean {number} or {fraction}; write a plain number, or give {} \
             the unit `%`",
            quoted(&self.name)
        ))
    }

    /// The number in `25 °C` or `45%`, and whether it was a percentage.
    fn without_unit<'t>(&self, text: &'t str) -> (&'t str, bool) {
        let text = trim(text);
        let unit = self.unit.filter(|unit| !unit.ends_with(|letter: char| letter.is_ascii_digit()));
        match unit.and_then(|unit| text.strip_suffix(unit)).filter(|digits| !digits.is_empty()) {
            Some(digits) => (digits, false),
            None => text.strip_suffix('%').map_or((text, false), |digits| (digits, true)),
        }
    }

    /// A parameter's value. A choice that the study lacks is passed on, for its space to judge.
    fn setting(&self, row: &Row) -> Result<Option<Value>, String> {
        let Some(cell) = row.get(self.position) else { return Ok(None) };
        if self.holds_graphs && !means_no_value(&cell.text()) {
            let fault = |problem| format!("this is not a graph of `nodes` and `edges` in JSON ({problem})");
            return from_json(trim(&cell.text()).as_bytes()).map(Some).map_err(fault);
        }
        // `1.250` may be written like the choice 1.25 and still mean 1250, so numbers are always parsed.
        let choice = self.spellings.find(&cell.text()).map(|(index, _)| &self.choices[index]);
        if let Some(choice @ (Value::Text(_) | Value::Bool(_))) = choice {
            return Ok(Some(choice.clone()));
        }
        if self.is_numeric()
            || (is_number(cell) && self.choices.iter().any(|choice| choice.as_number().is_some()))
        {
            return Ok(self.number(row)?.map(Value::Number));
        }
        let text = unguard(trim(&cell.text()));
        Ok(match read_flag(&text).map(Value::Bool).filter(|flag| self.choices.contains(flag)) {
            Some(flag) => Some(flag),
            None => (!means_no_value(&text)).then_some(Value::Text(text)),
        })
    }

    fn learn_habits(&mut self, rows: &[Row]) {
        for row in rows {
            if let Some(Cell::Text(text)) = row.get(self.position) {
                self.habits.observe(self.without_unit(text).0);
            }
        }
    }

    fn is_numeric(&self) -> bool {
        self.choices.iter().all(|choice| choice.as_number().is_some())
    }

    fn holds_its_unit(&self, row: &Row) -> Option<bool> {
        let text = row.get(self.position)?.text();
        let unit = trim(&text).trim_start_matches(['(', '[']).trim_end_matches([')', ']']);
        Some(means_no_value(unit) || self.unit.is_some_and(|own| own == unit || own == trim(&text)))
    }
}

pub(super) fn means_no_value(text: &str) -> bool {
    NO_VALUE.iter().any(|marker| trim(text).eq_ignore_ascii_case(marker))
}

pub(super) fn read_flag(text: &str) -> Option<bool> {
    match folded(text).as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// A table whose columns have been matched to a study's.
pub(super) struct StudyTable<'a> {
    definition: &'a StudyDefinition,
    columns: HashMap<String, Column<'a>>,
    pub(super) header_row: usize,
    pub(super) rows: Vec<Row>,
    pub(super) warnings: Vec<String>,
}

impl<'a> StudyTable<'a> {
    /// Finds the columns of the study's parameters and outcomes, and the `reserved` ones.
    pub(super) fn read(
        definition: &'a StudyDefinition,
        reserved: impl IntoIterator<Item = String>,
        file: &TableFile,
    ) -> TableResult<Self> {
        let outcomes =
            definition.outcomes.iter().map(|outcome| Column::named(&outcome.name, outcome.unit.as_deref()));
        let mut wanted: Vec<_> =
            definition.parameters.iter().map(Column::of_parameter).chain(outcomes).collect();
        let own_names = listed(wanted.iter().map(|column| &column.name));
        wanted.extend(reserved.into_iter().map(|name| Column::named(name, None)));

        let spellings = header_spellings(&wanted);
        let names_in_row = |sheet: &Sheet, index: usize| {
            let cells = sheet.rows[index].cells.iter();
            cells.filter_map(|(_, cell)| Some(spellings.find(&cell.text())?.0)).collect::<HashSet<_>>().len()
        };
        let missing =
            format!("no row names the study's columns ({own_names}), separated by `,`, `;` or tabs");
        let mut table = Table::find(file, names_in_row, &missing)?;
        let names: Vec<_> = wanted.iter().map(|column| column.name.clone()).collect();
        let positions = table.columns(&names, &spellings)?;
        let columns = wanted.into_iter().zip(positions);
        Ok(Self::new(
            definition,
            table,
            columns.filter_map(|(column, at)| Some(Column { position: at?, ..column })),
        ))
    }

    fn new(definition: &'a StudyDefinition, table: Table, columns: impl Iterator<Item = Column<'a>>) -> Self {
        let mut columns: Vec<_> = columns.collect();
        let mut rows = table.rows;
        rows.retain(|row| columns.iter().any(|column| row.get(column.position).is_some()));
        let is_row_of_units =
            |row: &mut Row| columns.iter().filter_map(|column| column.holds_its_unit(row)).all(|holds| holds);
        if rows.first_mut().is_some_and(is_row_of_units) {
            rows.remove(0);
        }
        for column in
            columns.iter_mut().filter(|column| column.is_numeric() && !TEXT_COLUMNS.contains(&&*column.name))
        {
            column.learn_habits(&rows);
        }
        let table_habits = Habits::of_table(columns.iter().map(|column| column.habits), table.separator);
        let columns =
            columns.into_iter().map(|column| (column.name.clone(), Column { table_habits, ..column }));
        Self {
            definition,
            columns: columns.collect(),
            header_row: table.header.number,
            rows,
            warnings: table.warnings,
        }
    }

    pub(super) fn column(&self, name: &str) -> Option<&Column<'a>> {
        self.columns.get(name)
    }

    pub(super) fn text(&self, row: &Row, name: &str) -> Option<String> {
        self.column(name)?.text(row)
    }

    pub(super) fn number(&self, row: &Row, name: &str, faults: &mut Faults) -> Option<f64> {
        faults.check(row.number, name, self.column(name)?.number(row))
    }

    pub(super) fn params(&self, row: &Row, faults: &mut Faults) -> Params {
        let columns = self.definition.parameters.iter().filter_map(|parameter| self.column(&parameter.name));
        columns
            .filter_map(|column| {
                Some((column.name.clone(), faults.check(row.number, &column.name, column.setting(row))?))
            })
            .collect()
    }

    /// Reports each parameter that every row needs and that has no column.
    pub(super) fn require_parameters(&self, exempt: impl Fn(&Parameter) -> bool, faults: &mut Faults) {
        let is_fixed = |name| self.definition.fixed.as_ref().is_some_and(|fixed| fixed.contains_key(name));
        for parameter in &self.definition.parameters {
            let needed = parameter.when.is_none() && !is_fixed(&parameter.name) && !exempt(parameter);
            if needed && self.column(&parameter.name).is_none() {
                faults.add(self.header_row, Some(&parameter.name), self.missing_column());
            }
        }
    }

    pub(super) fn missing_column(&self) -> String {
        let hints: String = self.warnings.iter().map(|warning| format!(" ({warning})")).collect();
        format!("the header lacks this column; add it, or rename the one that holds it{hints}")
    }
}

/// A header may add the declared unit to a name.
fn header_spellings(columns: &[Column]) -> Spellings {
    let mut spellings = Spellings::default();
    for (index, column) in columns.iter().enumerate() {
        spellings.add(&column.name, index);
    }
    for (index, Column { name, unit, .. }) in columns.iter().enumerate() {
        let Some(unit) = unit else { continue };
        for spelling in [" ({})", "({})", " [{}]", "[{}]", " / {}"] {
            spellings.add(&format!("{name}{}", spelling.replace("{}", unit)), index);
        }
    }
    spellings
}
