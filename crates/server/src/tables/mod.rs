//! Spreadsheets in and out. Everything here is a pure function of its input.
//!
//! A file becomes sheets of cells (`delimited`, `workbook`), the study's own names find the table in
//! them (`header`), and its cells become typed values (`column`, `number`). Rows of results
//! are then compared with the trials that the study has (`reconcile`).

mod candidates;
mod cell;
mod column;
mod delimited;
mod faults;
mod formula;
mod header;
mod lineup;
mod number;
mod propose;
mod reconcile;
mod results;
mod stale;
#[cfg(test)]
mod tests;
mod workbook;
mod write;

pub use candidates::{Candidates, read_candidates};
pub use propose::{Proposal, propose_study};
pub(crate) use reconcile::{Known, reconcile};
pub(crate) use results::locate_result;
pub use results::{ResultRow, ResultTable, read_results};
pub(crate) use stale::FROM_TABLE;
pub use write::{plate_csv, trials_csv};

use asktell_api::FieldProblem;

/// A CSV, TSV or xlsx file as it was received.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableFile<'a> {
    pub bytes: &'a [u8],
    /// The encoding of a text file that has no byte-order mark; UTF-8 by default.
    pub charset: Option<&'a str>,
    /// The sheet of a workbook; by default, the one that holds the study's columns.
    pub sheet: Option<&'a str>,
}

impl<'a> TableFile<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, ..Self::default() }
    }
}

/// What is wrong with a table. Each path reads like ``row 3, column `T` ``.
pub type TableResult<T> = Result<T, Vec<FieldProblem>>;

// The columns that are not the user's own.
const TRIAL: &str = "_trial";
const STATE: &str = "_state";
const COST: &str = "_cost";
const NOTE: &str = "_note";
const METADATA: &str = "_metadata";
const EXCLUDED: &str = "_excluded";
const CREATED: &str = "_created";
const NUMBER: &str = "_number";
const WORKER: &str = "_worker";
const CANDIDATE: &str = "_candidate";
const CANDIDATE_ID: &str = "_id";

fn std_error_column(outcome: &str) -> String {
    format!("_std_error:{outcome}")
}

fn replicates_column(outcome: &str) -> String {
    format!("_replicates:{outcome}")
}
