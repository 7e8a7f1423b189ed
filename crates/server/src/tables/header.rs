//! Finds the table in a file: its sheet, separator, header row and columns.

use std::collections::HashMap;

use icu_normalizer::ComposingNormalizerBorrowed;

use super::cell::{HEAD_ROWS, Row, Sheet, trim};
use super::faults::{Faults, listed, quoted, unreadable};
use super::formula::unguard;
use super::{TableFile, TableResult, delimited, workbook};

/// A spelling that ignores letter case, stray spaces and how accents are encoded.
pub(super) fn folded(text: &str) -> String {
    let text = ComposingNormalizerBorrowed::new_nfkc().normalize(trim(text));
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Finds an entry by its exact spelling or, if only one fits, by a loose one.
#[derive(Default)]
pub(super) struct Spellings {
    exact: HashMap<String, usize>,
    loose: HashMap<String, Option<usize>>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Fit {
    Loose,
    Exact,
}

impl Spellings {
    pub(super) fn add(&mut self, spelling: &str, entry: usize) {
        self.exact.entry(spelling.to_owned()).or_insert(entry);
        let fits = self.loose.entry(folded(spelling)).or_insert(Some(entry));
        *fits = fits.filter(|&earlier| earlier == entry);
    }

    pub(super) fn find(&self, text: &str) -> Option<(usize, Fit)> {
        let plain = unguard(text);
        match [&plain, text, trim(&plain)].into_iter().find_map(|spelling| self.exact.get(spelling)) {
            Some(&entry) => Some((entry, Fit::Exact)),
            None => Some(((*self.loose.get(&folded(&plain))?)?, Fit::Loose)),
        }
    }
}

/// The rows under a header.
pub(super) struct Table {
    pub(super) header: Row,
    pub(super) rows: Vec<Row>,
    pub(super) separator: Option<u8>,
    pub(super) warnings: Vec<String>,
}

impl Table {
    /// Reads the table whose header is the row with the highest `score`, which is given the sheet and the
    /// index of one of its first rows. `missing` explains what a header should look like.
    pub(super) fn find(
        file: &TableFile,
        score: impl Fn(&Sheet, usize) -> usize,
        missing: &str,
    ) -> TableResult<Self> {
        let best_row = |sheet: &Sheet| {
            let scores = (0..sheet.rows.len().min(HEAD_ROWS)).map(|index| (score(sheet, index), index));
            scores.rev().max_by_key(|(score, _)| *score).filter(|(score, _)| *score > 0)
        };
        let mut warnings = Vec::new();
        let sheet = if workbook::is_workbook(file.bytes) {
            choose_sheet(workbook::read(file.bytes, file.sheet)?, best_row, &mut warnings)?
        } else {
            let text = delimited::decode(file)?;
            let score = |&separator: &u8| {
                delimited::split(&text, separator, HEAD_ROWS).ok().and_then(|head| Some(best_row(&head)?.0))
            };
            let separator = delimited::SEPARATORS.into_iter().rev().max_by_key(score).unwrap_or(b',');
            delimited::split(&text, separator, usize::MAX)?
        };
        let Some((_, index)) = best_row(&sheet) else {
            return Err(unreadable(match sheet.rows.first() {
                None => "the file is empty".to_owned(),
                Some(first) => {
                    let cells = listed(first.cells.iter().map(|(_, cell)| cell.text()));
                    format!("no header found: {missing}; row {} has {cells}", first.number)
                }
            }));
        };
        let mut rows = sheet.rows.into_iter().skip(index);
        let header = rows.next().expect("the header is one of the rows");
        // Files that were joined end to end repeat their header.
        let rows = rows.filter(|row| row.cells != header.cells).collect();
        Self { header, rows, separator: sheet.separator, warnings }.without_shifted_cells()
    }

    /// A separator inside a value pushes the rest of its row under the wrong names.
    fn without_shifted_cells(self) -> TableResult<Self> {
        let last_column = |row: &Row| row.cells.last().map(|(column, _)| *column);
        let mut faults = Faults::default();
        for row in &self.rows {
            if let (Some(fields), Some(expected)) = (row.fields, self.header.fields)
                && fields > expected
                && last_column(row) > last_column(&self.header)
            {
                let message = format!(
                    "it has {fields} cells, but the header has {expected}; put quotation marks around a \
                     value that holds the separator (a decimal comma, perhaps), or name the extra column"
                );
                faults.add(row.number, None, message);
            }
        }
        faults.or(self)
    }

    /// The column of each of `names` that has one. Other columns get a warning.
    pub(super) fn columns(
        &mut self,
        names: &[String],
        spellings: &Spellings,
    ) -> TableResult<Vec<Option<usize>>> {
        let mut found: Vec<Vec<(usize, Fit)>> = vec![Vec::new(); names.len()];
        let mut unknown = Vec::new();
        for (column, cell) in &self.header.cells {
            match spellings.find(&cell.text()) {
                Some((name, fit)) => found[name].push((*column, fit)),
                None => unknown.push(cell.text()),
            }
        }
        let mut faults = Faults::default();
        for (name, columns) in names.iter().zip(&mut found) {
            if columns.iter().any(|(_, fit)| *fit == Fit::Exact) {
                let loose = columns.extract_if(.., |(_, fit)| *fit == Fit::Loose);
                unknown.extend(loose.filter_map(|(column, _)| Some(self.header.get(column)?.text())));
            }
            if let [(first, _), (second, _), ..] = columns[..] {
                let message = format!(
                    "columns {} and {} both have this name; rename or delete one",
                    first + 1,
                    second + 1
                );
                faults.add(self.header.number, Some(name), message);
            }
        }
        if !unknown.is_empty() {
            self.warnings.push(format!("ignored columns that the study does not have: {}", listed(unknown)));
        }
        faults.or(found.iter().map(|columns| columns.first().map(|(column, _)| *column)).collect())
    }
}

fn choose_sheet(
    sheets: Vec<(String, Sheet)>,
    best_row: impl Fn(&Sheet) -> Option<(usize, usize)>,
    warnings: &mut Vec<String>,
) -> TableResult<Sheet> {
    let score = |sheet: &Sheet| best_row(sheet).map_or(0, |(score, _)| score);
    let filled = sheets.into_iter().filter(|(_, sheet)| !sheet.rows.is_empty());
    let mut ranked: Vec<_> = filled.map(|(name, sheet)| (score(&sheet), name, sheet)).collect();
    ranked.sort_by_key(|(score, ..)| std::cmp::Reverse(*score));
    match ranked.as_slice() {
        [(best, first, _), (next, second, _), ..] if best == next && *best > 0 => {
            let both = listed([first, second]);
            return Err(unreadable(format!("the sheets {both} both fit; choose one with `sheet`")));
        }
        [(_, first, _), others @ ..] if !others.is_empty() => {
            let others = listed(others.iter().map(|(_, name, _)| name));
            warnings.push(format!("read the sheet {} and ignored {others}", quoted(first)));
        }
        _ => {}
    }
    Ok(ranked.into_iter().next().map(|(.., sheet)| sheet).unwrap_or_default())
}
