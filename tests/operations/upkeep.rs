//! Backups, shutdowns and upgrades.

use std::fs;
use std::process::Command;

use asktell_testkit::{Postgres, python};
use nix::sys::signal::Signal;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{administer, complaint, eventually, printed, result};
use crate::harness::{Database, Server, Study, plane};

const NEWER_FORMAT: &str =
    "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
    SELECT 999, description, success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_of_a_busy_database_holds_all_that_was_acknowledged_before_it() {
    let server = Server::sqlite().await;
    server.post("/v1/studies", plane("s", "random")).await.expect(201);
    let http = server.clone();
    let writer = tokio::spawn(async move {
        for index in 0.. {
            http.post("/v1/studies/s/tell", result(index)).await.expect(200);
        }
    });
    eventually("there are results", async || server.trials("s").await.len() >= 10).await;
    let before = server.trials("s").await;
    let copy = Database::sqlite();
    let file = copy.url.strip_prefix("sqlite://").unwrap();
    printed(administer(&server.database, &["backup", file]));
    writer.abort();
    assert!(writer.await.unwrap_err().is_cancelled(), "no tell failed meanwhile");

    assert!(complaint(administer(&server.database, &["backup", file])).contains("exists"));
    let restored = Server::start(&copy).await;
    let trials = restored.trials("s").await;
    assert!(trials.starts_with(&before) && server.trials("s").await.starts_with(&trials));
    assert_eq!(restored.post("/v1/studies/s/tell", result(0)).await.expect(200)["number"], trials.len() + 1);
}

#[tokio::test]
async fn a_restored_backup_gives_out_no_trial_id_again() {
    let server = Server::sqlite().await;
    let study = Study::create(&server, plane("s", "random")).await;
    let backup = server.database.folder().join("backup.db");
    printed(administer(&server.database, &["backup", backup.to_str().unwrap()]));
    let mut lost = study.next().await;
    for _ in 0..2 {
        let copy = Database::sqlite();
        fs::copy(&backup, copy.folder().join("asktell.db")).unwrap();
        let mut restored = Server::start(&copy).await;
        let study = study.on(&restored);
        let first = study.next().await;
        study.post("/tell", json!({"trial": lost["id"], "outcomes": {"loss": 1}})).await.expect(404);
        restored.restart().await;
        assert_eq!(study.next().await["id"], first["id"].as_i64().unwrap() + 1, "it leaps only once");
        lost = first;
    }
}

#[test]
fn a_password_that_breaks_its_url_is_not_printed() {
    let mut database = Database::sqlite();
    let file = database.folder().join("copy.db");
    for sign in ["/", "?", "#"] {
        database.url = format!("postgres://ada:12{sign}hunter2@127.0.0.1/lab");
        let said = complaint(administer(&database, &["backup", file.to_str().unwrap()]));
        assert!(said.contains("percent-encoded") && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn a_failed_backup_leaves_no_file() {
    for (database, cause) in [(Some(Database::sqlite()), "cannot back up"), (Database::postgres(), "pg_dump")]
    {
        let Some(database) = database else { continue };
        let file = database.folder().join("copy.db");
        assert!(complaint(administer(&database, &["backup", file.to_str().unwrap()])).contains(cause));
        assert_eq!(database.folder().read_dir().unwrap().count(), 0);
    }
}

#[tokio::test]
async fn a_shutdown_answers_the_tell_that_is_under_way() {
    let mut server = Server::sqlite().await;
    server.post("/v1/studies", plane("s", "random")).await.expect(201);
    let body = result(0).to_string();
    let mut stream = TcpStream::connect(server.address()).await.unwrap();
    let head =
        "POST /v1/studies/s/tell HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length";
    stream.write_all(format!("{head}: {}\r\n\r\n", body.len()).as_bytes()).await.unwrap();
    stream.read_u8().await.unwrap();
    server.process().signal(Signal::SIGTERM);
    eventually("it is stopping", async || server.log().contains("stopping")).await;
    stream.write_all(body.as_bytes()).await.unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    assert!(reply.contains("200 OK"), "{reply}");
    assert!(server.stop().await.success());
    server.restart().await;
    assert_eq!(server.trials("s").await.len(), 1);
}

async fn check_refused_as_newer(database: &Database) {
    let said = Server::try_start(database, &[]).await.err().unwrap();
    assert!(said.contains("format 999") && said.contains("run a newer asktell"), "{said}");
    assert!(complaint(administer(database, &["token", "create", "ada"])).contains("format 999"));
}

#[tokio::test]
async fn a_newer_sqlite_file_is_refused_untouched() {
    let Some(python) = python(&["sqlite3"]) else { return };
    let mut server = Server::sqlite().await;
    server.stop().await;
    let file = server.database.folder().join("asktell.db");
    let run =
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); db.close()";
    let script = format!("PRAGMA journal_mode = DELETE; {NEWER_FORMAT}");
    printed(Command::new(python).args(["-c", run]).arg(&file).arg(script).output().unwrap());
    let before = fs::read(&file).unwrap();
    check_refused_as_newer(&server.database).await;
    assert!(fs::read(&file).unwrap() == before);
}

#[tokio::test]
async fn a_newer_postgres_database_is_refused_untouched() {
    let Some(postgres) = Postgres::shared() else { return };
    let database = Database::in_cluster(postgres);
    Server::start(&database).await;
    postgres.sql(&database.url, NEWER_FORMAT);
    // Any attempt to write would now fail with another message.
    let name = database.url.rsplit('/').next().unwrap();
    postgres.sql(&database.url, &format!("ALTER DATABASE {name} SET default_transaction_read_only = on"));
    check_refused_as_newer(&database).await;
}
