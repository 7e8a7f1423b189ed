//! The calls that send or fetch a file.

use asktell_api::{CandidatesResponse, ImportResponse, ResultsResponse};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder};

use crate::{Error, StudyClient};

/// A CSV, TSV or xlsx file.
#[derive(Clone, Debug, Default)]
pub struct TableUpload {
    pub bytes: Vec<u8>,
    /// The sheet of a workbook; by default, the one that holds the study's columns.
    pub sheet: Option<String>,
    /// The encoding of a text file; UTF-8 by default.
    pub charset: Option<String>,
}

impl StudyClient {
    /// Stores the results in a table that the study does not have yet, all or none.
    pub async fn upload(&self, table: TableUpload, dry_run: bool) -> Result<ResultsResponse, Error> {
        self.client.json(self.with_table("results", table).query(&[("dry_run", dry_run)])).await
    }

    /// Replaces the study's candidates with the rows of a table.
    pub async fn upload_candidates(&self, table: TableUpload) -> Result<CandidatesResponse, Error> {
        self.client.json(self.with_table("candidates", table)).await
    }

    /// Every trial, as CSV that uploads again exactly.
    pub async fn trials_csv(&self) -> Result<Vec<u8>, Error> {
        self.client.bytes(self.request(Method::GET, &["trials.csv"])).await
    }

    /// The whole study, as the JSON of a [`StudyExport`](asktell_api::StudyExport).
    pub async fn export(&self) -> Result<Vec<u8>, Error> {
        self.client.bytes(self.request(Method::GET, &["export"])).await
    }

    /// Recreates an exported study under this handle's name.
    pub async fn import(&self, export: Vec<u8>) -> Result<ImportResponse, Error> {
        let request = self.request(Method::POST, &["import"]).header(CONTENT_TYPE, "application/json");
        self.client.json(request.body(export)).await
    }

    fn with_table(&self, route: &str, TableUpload { bytes, sheet, charset }: TableUpload) -> RequestBuilder {
        let request = self.request(Method::POST, &[route]).query(&[("sheet", sheet), ("charset", charset)]);
        request.header(CONTENT_TYPE, "application/octet-stream").body(bytes)
    }
}
