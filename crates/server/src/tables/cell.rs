//! The cells of a file, before any meaning is given to them.

use std::borrow::Cow;

use asktell_api::Value;

use super::TableResult;
use super::faults::unreadable;

/// The header must be among this many filled rows from the top.
pub(super) const HEAD_ROWS: usize = 100;
const MAX_ROWS: usize = 200_000;
const MAX_CELLS: usize = 5_000_000;
const MAX_COLUMNS: usize = 16_384;
const MAX_TEXT_MIB: usize = 128;

/// A cell that is not blank.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cell {
    Text(Box<str>),
    Number(f64),
    /// A workbook's number that is shown with a percent sign; 45% is held as 45.
    Percent(f64),
    /// A formula that a script wrote, and whose value no spreadsheet program has worked out yet.
    Uncalculated,
}

impl Cell {
    pub(super) fn from_text(text: &str) -> Option<Self> {
        (!trim(text).is_empty()).then(|| Self::Text(text.into()))
    }

    pub(super) fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Number(number) => Value::Number(*number).to_string().into(),
            Self::Percent(number) => format!("{number}%").into(),
            Self::Uncalculated => "#UNCALCULATED".into(),
        }
    }
}

/// Drops the spaces and invisible padding that pasting and fixed-width exports leave around a value.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|letter: char| {
        letter.is_whitespace() || matches!(letter, '\0' | '\u{200b}' | '\u{feff}')
    })
}

#[derive(Debug)]
pub(super) struct Row {
    /// As a spreadsheet program shows it, from 1.
    pub(super) number: usize,
    /// By rising column. A workbook's cells may lie far apart, so blanks are not stored.
    pub(super) cells: Vec<(usize, Cell)>,
    /// In a text file, the number of fields, blank ones included.
    pub(super) fields: Option<usize>,
}

impl Row {
    pub(super) fn get(&self, column: usize) -> Option<&Cell> {
        let found = self.cells.binary_search_by_key(&column, |(at, _)| *at).ok()?;
        Some(&self.cells[found].1)
    }
}

/// The filled rows of a text file or of one worksheet.
#[derive(Debug, Default)]
pub(super) struct Sheet {
    pub(super) rows: Vec<Row>,
    pub(super) separator: Option<u8>,
}

/// Counts what has been read, to refuse a table as soon as it passes a limit.
#[derive(Default)]
pub(super) struct Size {
    cells: usize,
    text: usize,
}

impl Size {
    pub(super) fn add(&mut self, cell: &Cell, column: usize, rows_so_far: usize) -> TableResult<()> {
        self.cells += 1;
        if let Cell::Text(text) = cell {
            self.text += text.len();
        }
        let passed = if rows_so_far > MAX_ROWS {
            format!("{MAX_ROWS} rows")
        } else if column >= MAX_COLUMNS {
            format!("{MAX_COLUMNS} columns")
        } else if self.cells > MAX_CELLS {
            format!("{MAX_CELLS} filled cells")
        } else if self.text > MAX_TEXT_MIB << 20 {
            format!("{MAX_TEXT_MIB} MiB of text")
        } else {
            return Ok(());
        };
        Err(unreadable(format!("the table has more than {passed}; split it, or delete what is not needed")))
    }
}
