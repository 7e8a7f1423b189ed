//! xlsx.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Cursor, Read};

use asktell_api::FieldProblem;
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::TableResult;
use super::cell::{Cell, Row, Sheet, Size};
use super::faults::{listed, quoted, unreadable};
use super::number::times_ten_to;

const MAX_UNPACKED_MIB: u64 = 256;

pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    const ZIP: &[u8] = b"PK\x03\x04";
    /// The container of .xls files, and of xlsx files with a password.
    const COMPOUND: &[u8] = b"\xd0\xcf\x11\xe0";
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND)
}

/// The sheet called `wanted`, or every visible one, by name.
pub(super) fn read(bytes: &[u8], wanted: Option<&str>) -> TableResult<Vec<(String, Sheet)>> {
    check_unpacked_size(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(not_xlsx)?;
    let worksheets = || workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<_> = worksheets()
        .filter(|sheet| wanted.map_or(sheet.visible == SheetVisible::Visible, |name| sheet.name == name))
        .map(|sheet| sheet.name.clone())
        .collect();
    if let (Some(name), []) = (wanted, names.as_slice()) {
        let known = listed(worksheets().map(|sheet| &sheet.name));
        return Err(unreadable(format!("there is no sheet {}; the workbook has {known}", quoted(name))));
    }
    let mut size = Size::default();
    names.into_iter().map(|name| Ok((name.clone(), read_sheet(&mut workbook, &name, &mut size)?))).collect()
}

fn not_xlsx(error: impl Display) -> Vec<FieldProblem> {
    unreadable(format!(
        "the file is not a readable xlsx workbook ({error}); save it as xlsx, with no password, or as CSV"
    ))
}

/// Unpacks into nothing, because the sizes that an archive declares need not be true.
fn check_unpacked_size(bytes: &[u8]) -> TableResult<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(not_xlsx)?;
    let mut room = MAX_UNPACKED_MIB << 20;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(not_xlsx)?;
        let length = io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(not_xlsx)?;
        room = room.checked_sub(length).ok_or_else(|| {
            unreadable(format!(
                "the workbook unpacks to more than {MAX_UNPACKED_MIB} MiB; save the one sheet as CSV"
            ))
        })?;
    }
    Ok(())
}

fn read_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str, size: &mut Size) -> TableResult<Sheet> {
    let uncalculated = uncalculated_formulas(workbook, name)?;
    let mut reader = workbook.worksheet_cells_reader(name).map_err(not_xlsx)?;
    let mut rows = Vec::<Row>::new();
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(not_xlsx)? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let percent = format.is_some_and(|format| shows_hundredths(&format.format_code));
        let lacks_value = || uncalculated.contains(&cell.get_position()).then_some(Cell::Uncalculated);
        let Some(value) = convert(cell.get_value(), percent).or_else(lacks_value) else { continue };
        let (number, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
        size.add(&value, column, rows.len())?;
        match rows.last_mut() {
            Some(row) if row.number == number => row.cells.push((column, value)),
            _ => rows.push(Row { number, cells: vec![(column, value)], fields: None }),
        }
    }
    for row in &mut rows {
        row.cells.sort_by_key(|(column, _)| *column);
    }
    Ok(Sheet { rows, separator: None })
}

/// They read as empty, and would pass for measurements that are still to come. The reader gives either a
/// cell's formula or its style, so this is a pass of its own.
fn uncalculated_formulas(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> TableResult<HashSet<(u32, u32)>> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(not_xlsx)?;
    let (mut positions, mut size) = (HashSet::new(), Size::default());
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(not_xlsx)? {
        if cell.formula.is_some() && matches!(cell.value, DataRef::Empty) {
            size.add(&Cell::Uncalculated, cell.pos.1 as usize, 0)?;
            positions.insert(cell.pos);
        }
    }
    Ok(positions)
}

/// A percent sign in a number format scales the value, unless it is quoted or escaped.
fn shows_hundredths(format: &str) -> bool {
    format.split('"').step_by(2).any(|code| code.replace("\\%", "").contains('%'))
}

fn convert(value: &DataRef, percent: bool) -> Option<Cell> {
    let number = |number: f64| match (number.is_finite(), percent) {
        (false, _) => Cell::from_text(&number.to_string()),
        (true, true) => Some(Cell::Percent(times_ten_to(2, number))),
        (true, false) => Some(Cell::Number(number)),
    };
    match value {
        DataRef::Empty => None,
        DataRef::Int(whole) => number(*whole as f64),
        DataRef::Float(float) => number(*float),
        DataRef::SharedString(text) => Cell::from_text(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Cell::from_text(text)
        }
        DataRef::Bool(flag) => Cell::from_text(&flag.to_string()),
        DataRef::Error(error) => Cell::from_text(&error.to_string()),
        // Often a number that the program mistook for a date. Its serial value must not pass for one.
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            Cell::from_text(&format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"))
        }
    }
}
