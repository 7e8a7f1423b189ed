//! Numbers as people write them, with either decimal mark.

use super::cell::{Cell, trim};
use super::faults::quoted;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Point,
    Comma,
}

/// What some text means as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Reading {
    /// It has no mark, so it means the same everywhere.
    Plain(f64),
    /// It is valid with one decimal mark only.
    Marked { value: f64, mark: Mark, grouped: bool },
    /// Like `1,234`, where `mark` could be the decimal mark or group the thousands.
    Ambiguous { mark: Mark, as_decimal: f64, as_thousands: f64 },
}

fn read(text: &str) -> Option<Reading> {
    // Normalizing would cover these, but would also turn 10² into 102.
    let to_ascii = |letter| match letter {
        '\u{2212}' => '-',
        '！'..='～' => char::from((u32::from(letter) - u32::from('！')) as u8 + b'!'),
        _ => letter,
    };
    let text: String = trim(text).chars().map(to_ascii).collect();
    Some(match (read_with(&text, Mark::Point), read_with(&text, Mark::Comma)) {
        (None, None) => return None,
        (Some((value, grouped)), None) => Reading::Marked { value, mark: Mark::Point, grouped },
        (None, Some((value, grouped))) => Reading::Marked { value, mark: Mark::Comma, grouped },
        (Some((point, _)), Some((comma, _))) if point == comma => Reading::Plain(point),
        (Some((as_decimal, false)), Some((as_thousands, _))) => {
            Reading::Ambiguous { mark: Mark::Point, as_decimal, as_thousands }
        }
        (Some((as_thousands, true)), Some((as_decimal, _))) => {
            Reading::Ambiguous { mark: Mark::Comma, as_decimal, as_thousands }
        }
    })
}

/// The value under one decimal mark, and whether its thousands are grouped.
fn read_with(text: &str, mark: Mark) -> Option<(f64, bool)> {
    let (decimal, grouping) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) =
        text.split_once(decimal).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
    let is_grouping =
        |letter| letter == grouping || matches!(letter, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’');
    let grouped = whole.contains(is_grouping);
    if grouped {
        let mut groups = whole.trim_start_matches(['+', '-']).split(is_grouping);
        let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let first = groups.next()?;
        let well_formed = (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0');
        if !(well_formed && groups.all(|group| group.len() == 3 && digits(group))) {
            return None;
        }
    }
    let mut plain = whole.replace(is_grouping, "");
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    plain.parse().ok().filter(|value: &f64| value.is_finite()).map(|value| (value, grouped))
}

pub(super) fn is_number(cell: &Cell) -> bool {
    !matches!(cell, Cell::Text(text) if read(text).is_none())
}

/// Moves the decimal point, where multiplying would turn 0.07 into 7.000000000000001.
pub(super) fn times_ten_to(power: i32, number: f64) -> f64 {
    format!("{number}e{power}").parse().expect("a finite number prints without an exponent")
}

/// What the unambiguous numbers of a column, or of a table, show about how it writes them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Habits {
    /// By decimal mark: it was seen.
    marks: [bool; 2],
    /// By decimal mark: it was seen in a number with grouped thousands.
    groups: [bool; 2],
}

impl Habits {
    pub(super) fn observe(&mut self, text: &str) {
        if let Some(Reading::Marked { mark, grouped, .. }) = read(text) {
            self.marks[mark as usize] = true;
            self.groups[mark as usize] |= grouped;
        }
    }

    /// The habits of a table, from those of its columns.
    pub(super) fn of_table(columns: impl IntoIterator<Item = Self>, separator: Option<u8>) -> Self {
        let mut marks = columns
            .into_iter()
            .fold([false; 2], |[point, comma], column| [point || column.marks[0], comma || column.marks[1]]);
        // Programs separate by semicolons where the decimal mark is a comma; other files use the point.
        if marks == [false; 2] && separator != Some(b';') {
            marks[Mark::Point as usize] = true;
        }
        Self { marks, ..Self::default() }
    }

    fn only_mark(self) -> Option<Mark> {
        match self.marks {
            [true, false] => Some(Mark::Point),
            [false, true] => Some(Mark::Comma),
            _ => None,
        }
    }

    /// Reads a number of the column that has these habits. The error says what to change.
    pub(super) fn parse(self, text: &str, table: Self) -> Result<f64, String> {
        match read(text) {
            None => Err(format!(
                "{} is not a number; write one like 12.5 or -3e-4, or leave the cell blank",
                quoted(text)
            )),
            Some(Reading::Plain(value) | Reading::Marked { value, .. }) => Ok(value),
            Some(Reading::Ambiguous { mark, as_decimal, as_thousands }) => {
                let evidence = if self.marks == [false; 2] { table } else { self };
                match evidence.only_mark() {
                    Some(decimal) if decimal == mark => Ok(as_decimal),
                    Some(decimal) if self.groups[decimal as usize] => Ok(as_thousands),
                    _ => Err(format!(
                        "{0} is ambiguous: it could mean {as_decimal} or {as_thousands}; write `{1}0` for \
                         the first or `{as_thousands}` for the second",
                        quoted(text),
                        trim(text),
                    )),
                }
            }
        }
    }
}
