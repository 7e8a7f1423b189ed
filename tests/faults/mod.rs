//! Robots work through crashes, cut connections and a full disk; then their history is checked.
//!
//! The seed fixes the robots' choices and the order of the faults, but not the system's timing.

mod history;
mod network;
mod robot;

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use asktell_testkit::{Postgres, Scratch, program, skip};
use history::{Findings, Violation};
use network::{Loss, Relay};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use reqwest::Url;
use robot::{BUDGET, Lab, Robot};
use tokio::task::{JoinSet, block_in_place};

use crate::harness::{Database, Http, Server};

const ROBOTS: u64 = 8;
const CLIENT_LOSS: Loss = Loss { share: 0.03, spared: 0 };
/// A server whose very first connection is cut refuses to start.
const DATABASE_LOSS: Loss = Loss { share: 0.004, spared: 100 };

fn seed() -> u64 {
    std::env::var("FAULT_SEED").map_or(1, |seed| seed.parse().expect("FAULT_SEED is a whole number"))
}

/// Two servers on one database, and the robots that work against them.
struct Campaign {
    robots: JoinSet<()>,
    lab: Arc<Lab>,
    relay: Relay,
    /// Between the servers and PostgreSQL, where a cut leaves a commit in doubt.
    database_relay: Option<Relay>,
    servers: Vec<Server>,
    postgres: Option<Postgres>,
    random: ChaCha8Rng,
    kills: usize,
    crashes: usize,
}

impl Campaign {
    /// On SQLite unless there is a cluster.
    async fn start(postgres: Option<Postgres>, lab: Lab) -> Self {
        let mut database = postgres.as_ref().map_or_else(Database::sqlite, Database::in_cluster);
        let mut database_relay = None;
        if postgres.is_some() {
            let cluster = format!("127.0.0.1:{}", Url::parse(&database.url).unwrap().port().unwrap());
            let relay = Relay::start(vec![cluster.clone()], DATABASE_LOSS, seed()).await;
            database.url = database.url.replace(&cluster, &relay.address);
            database_relay = Some(relay);
        }
        let servers = vec![Server::start(&database).await, Server::start(&database).await];
        let addresses = servers.iter().map(|server| server.address().to_owned()).collect();
        let relay = Relay::start(addresses, CLIENT_LOSS, seed()).await;
        let lab = Arc::new(lab);
        let robot =
            |index| Robot::new(index, seed(), Http::new(format!("http://{}", relay.address)), lab.clone());
        let robots = (0..ROBOTS).map(|index| robot(index).run()).collect();
        let random = ChaCha8Rng::seed_from_u64(seed());
        Self { robots, lab, relay, database_relay, servers, postgres, random, kills: 0, crashes: 0 }
    }

    async fn until(&self, what: &str, reached: impl Fn(&Lab) -> bool) {
        let started = Instant::now();
        while !reached(&self.lab) {
            let refusal = self.lab.history.lock().unwrap().refusals.first().cloned();
            assert!(started.elapsed().as_secs() < 300, "still waiting for {what}; refused: {refusal:?}");
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }

    /// Faults are spaced by writes, not by time, so that they strike busy servers on any machine.
    async fn let_robots_work(&mut self) {
        let goal = self.lab.writes() + self.random.random_range(20..80);
        self.until("more writes", |lab| lab.writes() >= goal).await;
    }

    /// Kills one server, or both at once, until there have been `kills`, and crashes any cluster in between.
    async fn strike(&mut self, kills: usize, kills_per_crash: usize) {
        while self.kills < kills {
            self.let_robots_work().await;
            let victims = [0..1, 1..2, 0..2][self.random.random_range(..3_usize)].clone();
            self.kills += victims.len();
            self.servers[victims.clone()].iter_mut().for_each(Server::kill);
            for server in &mut self.servers[victims] {
                server.restart().await;
            }
            if self.postgres.is_some() && self.kills / kills_per_crash > self.crashes {
                self.let_robots_work().await;
                self.crash_postgres();
            }
        }
    }

    fn crash_postgres(&mut self) {
        if let Some(postgres) = &self.postgres {
            self.crashes += 1;
            block_in_place(|| {
                postgres.stop();
                postgres.start();
            });
        }
    }

    /// Keeps the disk full until writes are refused, and then frees it. The servers are not restarted.
    async fn fill_disk(&mut self) {
        self.let_robots_work().await;
        let path = self.servers[0].database.folder().join("ballast");
        let mut ballast = File::create(&path).unwrap();
        block_in_place(|| while ballast.write_all(&[1; 1 << 16]).is_ok() {});
        let goal = self.lab.unavailable.load(Ordering::Relaxed) + 30;
        self.until("503s", |lab| {
            let _ = (&ballast).write_all(&[1; 1 << 12]);
            lab.unavailable.load(Ordering::Relaxed) >= goal
        })
        .await;
        drop(ballast);
        fs::remove_file(path).unwrap();
        // PostgreSQL shuts down if it cannot write its log.
        self.crash_postgres();
    }

    async fn finish(mut self) -> Findings {
        self.let_robots_work().await;
        self.lab.closing.store(true, Ordering::Relaxed);
        self.robots.join_all().await;
        // What is read must come from the disk, not from a server's memory.
        self.servers.iter_mut().for_each(Server::kill);
        let mut database = self.servers[0].database.clone();
        if let Some(relay) = &self.database_relay {
            database.url = database.url.replace(&relay.address, &relay.servers[0]);
        }
        let server = Server::start(&database).await;

        let mut history = self.lab.history.lock().unwrap().clone();
        history.budget = BUDGET;
        history.stored = history.writes.iter().map(|write| (write.study.clone(), Vec::new())).collect();
        for (study, trials) in &mut history.stored {
            if server.get(&format!("/v1/studies/{study}")).await.status != 404 {
                *trials = serde_json::from_value(server.trials(study).await.into()).unwrap();
            }
        }
        println!(
            "{} kills, {} PostgreSQL crashes, {} writes to {} studies, {} client and {} database connections cut, \
             {} retries, {} of them after a 503",
            self.kills,
            self.crashes,
            history.writes.len(),
            history.stored.len(),
            self.relay.cuts(),
            self.database_relay.as_ref().map_or(0, Relay::cuts),
            self.lab.retries.load(Ordering::Relaxed),
            self.lab.unavailable.load(Ordering::Relaxed),
        );
        history.check()
    }
}

async fn survive_kills(postgres: Option<Postgres>, kills: usize, kills_per_crash: usize) {
    let mut campaign = Campaign::start(postgres, Lab::default()).await;
    campaign.strike(kills, kills_per_crash).await;
    assert_eq!(campaign.finish().await, Findings::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_on_sqlite() {
    survive_kills(None, 6, 3).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_on_postgres() {
    let Some(postgres) = Postgres::private() else { return };
    survive_kills(Some(postgres), 4, 2).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes minutes"]
async fn long_on_sqlite() {
    survive_kills(None, 200, 10).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes minutes"]
async fn long_on_postgres() {
    let Some(postgres) = Postgres::private() else { return };
    survive_kills(Some(postgres), 200, 10).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes minutes"]
async fn long_silent_failovers() {
    let Some(postgres) = Postgres::private() else { return };
    let mut campaign = Campaign::start(Some(postgres), Lab::default()).await;
    for _ in 0..3 {
        campaign.let_robots_work().await;
        campaign.database_relay.as_ref().unwrap().fail_over();
    }
    assert_eq!(campaign.finish().await, Findings::new());
}

#[tokio::test]
async fn silent_connections_give_up_their_places() {
    let Some(postgres) = Postgres::shared() else { return };
    let mut database = Database::in_cluster(postgres);
    let cluster = format!("127.0.0.1:{}", Url::parse(&database.url).unwrap().port().unwrap());
    let relay = Relay::start(vec![cluster.clone()], Loss { share: 0.0, spared: 0 }, seed()).await;
    database.url = database.url.replace(&cluster, &relay.address);
    let server = Server::start(&database).await;
    let crowd = || futures_util::future::join_all((0..16).map(|_| server.get("/readyz")));
    crowd().await;
    // Long enough for the connections to be returned, and too short for them to be checked before their next use.
    tokio::time::sleep(Duration::from_millis(100)).await;
    relay.fail_over();
    assert!(tokio::time::timeout(Duration::from_millis(500), crowd()).await.is_err());
    let recovery = async { while server.get("/readyz").await.status != 200 {} };
    tokio::time::timeout(Duration::from_secs(300), recovery).await.expect("the server connects anew");
}

/// Runs itself again, in a mount namespace where its temporary folder is a small file system.
#[tokio::test(flavor = "multi_thread")]
async fn full_disk() {
    const MARK: &str = "ON_SMALL_DISK";
    if std::env::var_os(MARK).is_some() {
        for postgres in [None].into_iter().chain(Postgres::private().map(Some)) {
            let mut campaign = Campaign::start(postgres, Lab::default()).await;
            campaign.fill_disk().await;
            campaign.fill_disk().await;
            assert_eq!(campaign.finish().await, Findings::new());
        }
        return;
    }
    let Some(unshare) = program("unshare") else { return };
    let folder = Scratch::create();
    let on_small_disk = || {
        let mut command = Command::new(&unshare);
        if !nix::unistd::Uid::effective().is_root() {
            command.args(["--map-current-user", "--keep-caps"]);
        }
        command.args([
            "--mount",
            "sh",
            "-c",
            r#"mount -t tmpfs -o size=128m small "$TMPDIR" && exec "$@""#,
            "sh",
        ]);
        command.env("TMPDIR", folder.path()).env(MARK, "yes");
        command
    };
    if !on_small_disk().arg("true").output().unwrap().status.success() {
        skip::<()>("the right to mount a small file system");
        return;
    }
    let test = std::env::current_exe().unwrap();
    let run =
        on_small_disk().arg(test).args(["--exact", "faults::full_disk", "--nocapture"]).output().unwrap();
    let report = String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned();
    println!("{report}");
    assert!(report.contains("ok. 1 passed"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_checker_catches_a_disk_that_forgets() {
    let mut campaign = Campaign::start(None, Lab::default()).await;
    let files = ["asktell.db", "asktell.db-wal"].map(|name| campaign.servers[0].database.folder().join(name));
    let mut earlier = None;
    for _ in 0..2 {
        campaign.let_robots_work().await;
        campaign.servers.iter_mut().for_each(Server::kill);
        for (file, bytes) in files.iter().zip(earlier.get_or_insert_with(|| files.clone().map(fs::read))) {
            fs::write(file, bytes.as_ref().unwrap()).unwrap();
        }
        for server in &mut campaign.servers {
            server.restart().await;
        }
    }
    let findings = campaign.finish().await;
    assert!(
        findings.contains_key(&Violation::Lost) || findings.contains_key(&Violation::TwoWorkers),
        "{findings:?}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_checker_catches_retries_that_are_applied_again() {
    let campaign = Campaign::start(None, Lab::forgetting_keys()).await;
    campaign.until("enough writes for some to be repeated", |lab| lab.writes() >= 400).await;
    let findings = campaign.finish().await;
    assert!(findings.contains_key(&Violation::AppliedTwice), "{findings:?}");
}
