//! Access tokens. Only the hash of a secret ever reaches the database.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::rows::{decode, encode, timestamp};
use crate::{Result, Store};

/// What a token allows. Each role includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenRole {
    Reader,
    Worker,
    Admin,
}

impl fmt::Display for TokenRole {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Token {
    pub name: String,
    pub role: TokenRole,
    /// The studies that it is limited to.
    pub studies: Option<Vec<String>>,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
    #[serde(skip)]
    pub digest: Digest,
}

/// A new token's text. It cannot be printed by accident.
pub struct Secret(String);

impl Secret {
    fn new() -> Self {
        Self(format!("asktell_{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

/// What is kept of a secret. With 256 random bits behind it, it needs no salt and no slow hash.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Digest(String);

impl Digest {
    pub fn of(secret: &str) -> Self {
        Self(Sha256::digest(secret).iter().map(|byte| format!("{byte:02x}")).collect())
    }
}

impl Store {
    /// Gives nothing if a live token has this name.
    pub async fn create_token(
        &self,
        name: &str,
        role: TokenRole,
        studies: Option<&[String]>,
    ) -> Result<Option<Secret>> {
        self.insert_token(name, role, studies, false).await
    }

    /// Makes the token `admin` if there has never been any. Of replicas that try at once, one succeeds.
    pub async fn create_first_token(&self) -> Result<Option<Secret>> {
        self.insert_token("admin", TokenRole::Admin, None, true).await
    }

    async fn insert_token(
        &self,
        name: &str,
        role: TokenRole,
        studies: Option<&[String]>,
        only_as_first: bool,
    ) -> Result<Option<Secret>> {
        let secret = Secret::new();
        let insert = sqlx::query(
            "INSERT INTO tokens (name, digest, role, studies, created_at) SELECT $1, $2, $3, $4, now FROM clock
             WHERE $5 = 0 OR NOT EXISTS (SELECT 1 FROM tokens) ON CONFLICT DO NOTHING",
        )
        .bind(name)
        .bind(Digest::of(secret.reveal()).0)
        .bind(role.to_string())
        .bind(studies.map(|names| encode(&names)))
        .bind(i64::from(only_as_first));
        Ok((insert.execute(&self.writers).await?.rows_affected() == 1).then_some(secret))
    }

    /// Says whether a live token had this name.
    pub async fn revoke_token(&self, name: &str) -> Result<bool> {
        let revoke =
            "UPDATE tokens SET revoked_at = (SELECT now FROM clock) WHERE name = $1 AND revoked_at IS NULL";
        Ok(sqlx::query(revoke).bind(name).execute(&self.writers).await?.rows_affected() == 1)
    }

    /// All of them, revoked ones too, oldest first.
    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let select = "SELECT name, role, studies, created_at, revoked_at, digest FROM tokens ORDER BY id";
        sqlx::query(select).fetch_all(&self.readers).await?.iter().map(read).collect()
    }

    /// How many times a token has been made or revoked.
    pub async fn token_changes(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT count(*) + count(revoked_at) FROM tokens")
            .fetch_one(&self.readers)
            .await?)
    }
}

fn read(row: &AnyRow) -> Result<Token> {
    Ok(Token {
        name: row.try_get(0)?,
        role: serde_json::from_value(row.try_get::<String, _>(1)?.into())?,
        studies: row.try_get::<Option<String>, _>(2)?.as_deref().map(decode).transpose()?,
        created_at: timestamp(row.try_get(3)?),
        revoked_at: row.try_get::<Option<i64>, _>(4)?.map(timestamp),
        digest: Digest(row.try_get(5)?),
    })
}
