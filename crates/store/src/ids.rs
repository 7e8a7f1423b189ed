//! Trial ids are never reused, even by a database that has gone back in time. Otherwise the late result of a
//! trial that was lost would be stored for another experiment.

use std::ops::Range;

use sqlx::AnyConnection;

use crate::connect::Dialect;
use crate::{Result, Store};

/// More ids than were lost, yet few enough digits for a spreadsheet to show. The length is drawn at random, so
/// that two restorations of one backup do not meet either.
const LEAP: Range<i64> = 1_000_000_000..2_000_000_000;

impl Store {
    /// Leaps over the ids that were lost, if the database would give out `known` again.
    pub async fn skip_lost_trial_ids(&self, known: i64) -> Result<()> {
        let mut transaction = self.begin().await?;
        if next(&mut transaction, self.dialect).await? <= known {
            leap(&mut transaction, self.dialect, known).await?;
        }
        Ok(transaction.commit().await?)
    }
}

/// The first id that is free. Nobody else can draw one until the transaction ends.
pub(crate) async fn next(connection: &mut AnyConnection, dialect: Dialect) -> Result<i64> {
    let select = match dialect {
        Dialect::Sqlite => "SELECT COALESCE(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'trials'",
        Dialect::Postgres => {
            sqlx::query("LOCK TABLE trials IN SHARE ROW EXCLUSIVE MODE").execute(&mut *connection).await?;
            "SELECT nextval(pg_get_serial_sequence('trials', 'id'))"
        }
    };
    Ok(sqlx::query_scalar(select).fetch_one(connection).await?)
}

/// Counts every id up to `last` as given out.
pub(crate) async fn spend(connection: &mut AnyConnection, dialect: Dialect, last: i64) -> Result<()> {
    let advance = match dialect {
        Dialect::Sqlite => {
            // There is no row to update until the first trial is stored.
            sqlx::query("DELETE FROM sqlite_sequence WHERE name = 'trials'")
                .execute(&mut *connection)
                .await?;
            "INSERT INTO sqlite_sequence (name, seq) VALUES ('trials', $1)"
        }
        Dialect::Postgres => "SELECT setval(pg_get_serial_sequence('trials', 'id'), $1)",
    };
    sqlx::query(advance).bind(last).execute(connection).await?;
    Ok(())
}

pub(crate) async fn leap(connection: &mut AnyConnection, dialect: Dialect, from: i64) -> Result<()> {
    spend(connection, dialect, from + rand::random_range(LEAP)).await
}
