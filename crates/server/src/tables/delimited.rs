//! CSV and TSV.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};

use super::cell::{Cell, Row, Sheet, Size};
use super::faults::{Faults, quoted, unreadable};
use super::{TableFile, TableResult};

pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";

pub(super) fn decode<'a>(file: &TableFile<'a>) -> TableResult<Cow<'a, str>> {
    let encoding = match file.charset {
        None => UTF_8,
        Some(label) => Encoding::for_label(label.as_bytes()).ok_or_else(|| {
            unreadable(format!("unknown charset {}; use a name such as `windows-1252`", quoted(label)))
        })?,
    };
    let (text, used, malformed) = encoding.decode(file.bytes);
    if malformed {
        let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
        return Err(unreadable(format!(
            "line {line} is not valid {} text; save the file as \"CSV UTF-8\" or xlsx, or name its \
             charset, such as `windows-1252`",
            used.name()
        )));
    }
    Ok(text)
}

/// The first `limit` filled rows.
pub(super) fn split(text: &str, separator: u8, limit: usize) -> TableResult<Sheet> {
    // The parser lets a quote that is never closed swallow the rest of the file without complaint.
    // This extra line comes out as a record of its own unless that has happened.
    const LAST_LINE: &str = "\n.";
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes().chain(LAST_LINE.as_bytes()));
    let (mut record, mut size) = (csv::StringRecord::new(), Size::default());
    let (mut rows, mut number) = (Vec::new(), 0);
    while rows.len() < limit {
        number += 1 + empty_lines(text, reader.position().byte() as usize);
        reader.read_record(&mut record).map_err(|error| unreadable(error.to_string()))?;
        if reader.position().byte() as usize == text.len() + LAST_LINE.len() {
            if record.as_slice().ends_with(LAST_LINE) && limit == usize::MAX {
                let mut faults = Faults::default();
                faults.add(number, None, "a cell opens with a quotation mark that is never closed");
                return Err(faults.into_list());
            }
            break;
        }
        let mut cells = Vec::new();
        for (column, field) in record.iter().enumerate() {
            if let Some(cell) = Cell::from_text(field) {
                size.add(&cell, column, rows.len())?;
                cells.push((column, cell));
            }
        }
        if !cells.is_empty() {
            rows.push(Row { number, cells, fields: Some(record.len()) });
        }
    }
    Ok(Sheet { rows, separator: Some(separator) })
}

/// The empty lines at `start`, which the parser skips and a spreadsheet program numbers.
fn empty_lines(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    (start..bytes.len())
        .take_while(|&at| matches!(bytes[at], b'\r' | b'\n'))
        .filter(|&at| !(bytes[at] == b'\n' && at > 0 && bytes[at - 1] == b'\r'))
        .count()
}
