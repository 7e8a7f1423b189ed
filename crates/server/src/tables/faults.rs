//! Messages that point into a table.

use asktell_api::FieldProblem;

use super::TableResult;

/// Enough to show a pattern, and few enough to read.
const MOST_LISTED: usize = 20;

/// A fault of the file as a whole.
pub(super) fn unreadable(message: impl Into<String>) -> Vec<FieldProblem> {
    vec![FieldProblem::new("table", message)]
}

pub(crate) fn place(row: usize, column: Option<&str>) -> String {
    match column {
        Some(column) => format!("row {row}, column `{column}`"),
        None => format!("row {row}"),
    }
}

/// The user's text in backticks, cut short and with control characters made visible.
pub(super) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let visible = |letter: char| match letter.is_control() {
        true => letter.escape_debug().to_string(),
        false => letter.to_string(),
    };
    let head: String = text.chars().take(LONGEST).map(visible).collect();
    format!("`{head}{}`", if text.chars().nth(LONGEST).is_some() { "…" } else { "" })
}

/// The first few names, quoted.
pub(super) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let head: Vec<_> = names.by_ref().take(MOST_LISTED).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => head.join(", "),
        rest => format!("{} and {rest} more", head.join(", ")),
    }
}

/// `row 3`, or `rows 3, 4 and 9 more`.
pub(super) fn rows_named(numbers: &[usize]) -> String {
    format!(
        "{} {}",
        if numbers.len() == 1 { "row" } else { "rows" },
        listed(numbers.iter().map(usize::to_string))
    )
    .replace('`', "")
}

/// Collects the faults of a table, so that one upload reports many.
#[derive(Default)]
pub(crate) struct Faults {
    listed: Vec<FieldProblem>,
    unlisted: usize,
}

impl Faults {
    pub(crate) fn add(&mut self, row: usize, column: Option<&str>, message: impl Into<String>) {
        if self.listed.len() < MOST_LISTED {
            self.listed.push(FieldProblem::new(place(row, column), message));
        } else {
            self.unlisted += 1;
        }
    }

    /// The value of a cell, or nothing if it is blank or faulty.
    pub(super) fn check<T>(
        &mut self,
        row: usize,
        column: &str,
        read: Result<Option<T>, String>,
    ) -> Option<T> {
        read.map_err(|message| self.add(row, Some(column), message)).ok().flatten()
    }

    pub(crate) fn into_list(mut self) -> Vec<FieldProblem> {
        if self.unlisted > 0 {
            self.listed.push(FieldProblem::new("table", format!("and {} more", self.unlisted)));
        }
        self.listed
    }

    pub(crate) fn or<T>(self, value: T) -> TableResult<T> {
        if self.listed.is_empty() { Ok(value) } else { Err(self.into_list()) }
    }
}
