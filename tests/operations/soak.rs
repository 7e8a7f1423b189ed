//! The time of tells, and the server's memory, while a very large study refits beside a thousand small ones.

use std::fs;
use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::json;
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::{import, loss, quantile, result, run_trial};
use crate::harness::{Http, Reply, Server, plane};

const SMALL_STUDIES: usize = 1000;
const LARGE_RESULTS: usize = 20_000;
/// The large study rests for the first half of each period, so that both halves see the same machine.
const PERIOD: Duration = Duration::from_secs(10);
const TELL_EVERY: Duration = Duration::from_millis(50);

fn small(index: usize) -> String {
    format!("small-{}", index % SMALL_STUDIES)
}

/// Tells the small studies in turn, at a steady pace, and gives the milliseconds of each tell.
async fn tell_for(http: &Http, length: Duration, told: &mut usize) -> Vec<f64> {
    let (started, mut pace, mut times) = (Instant::now(), interval(TELL_EVERY), Vec::new());
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    while started.elapsed() < length {
        pace.tick().await;
        let tell = http.request(Method::POST, &format!("/v1/studies/{}/tell", small(*told)));
        let tell = tell.header("idempotency-key", *told).json(&result(100 + *told));
        let sent = Instant::now();
        Reply::to(tell).await.expect(200);
        times.push(sent.elapsed().as_secs_f64() * 1e3);
        *told += 1;
    }
    times
}

/// Each correction forces a new fit, which the ask after it waits for. Gives how many there were.
async fn refit_for(http: &Http, length: Duration) -> usize {
    let (started, mut fits) = (Instant::now(), 0);
    while started.elapsed() < length {
        let trial = run_trial(http, "large").await;
        let correction = json!({"outcomes": {"loss": loss(&trial["params"]) + 1e-4}});
        http.patch(&format!("/v1/studies/large/trials/{}", trial["id"]), correction).await.expect(200);
        fits += 1;
    }
    run_trial(http, "large").await;
    fits
}

fn resident_megabytes(server: &Server) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process().id())).unwrap();
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB"));
    kilobytes.unwrap().parse::<f64>().unwrap() / 1024.0
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes over ten minutes"]
async fn long_soak() {
    let server = Server::sqlite().await;
    server.post("/v1/studies", plane("large", "auto")).await.expect(201);
    import(&server, "large", LARGE_RESULTS).await;
    for study in (0..SMALL_STUDIES).map(small) {
        server.post("/v1/studies", plane(&study, "auto")).await.expect(201);
        import(&server, &study, 20).await;
    }
    run_trial(&server, "large").await;

    let (mut idle, mut busy, mut memory, mut told, mut fits) = (vec![], vec![], vec![], 0, 0);
    let seconds = std::env::var("SOAK_SECONDS").map_or(600, |text| text.parse().expect("a whole number"));
    let started = Instant::now();
    while started.elapsed().as_secs() < seconds {
        // Lets a fit that was prefetched for the large study end.
        sleep(PERIOD / 10).await;
        idle.extend(tell_for(&server, PERIOD / 2, &mut told).await);
        let (times, count) =
            tokio::join!(tell_for(&server, PERIOD / 2, &mut told), refit_for(&server, PERIOD / 2));
        busy.extend(times);
        fits += count;
        memory.push(resident_megabytes(&server));
    }
    let memory: Vec<_> = memory.chunks(memory.len().div_ceil(10)).map(|tenth| quantile(tenth, 0.5)).collect();
    println!("{told} tells and {fits} refits; megabytes from start to end: {memory:.0?}");
    for (name, times) in [("idle", &idle), ("refitting", &busy)] {
        let [median, high, longest] = [0.5, 0.99, 1.0].map(|share| quantile(times, share));
        println!(
            "{name}: {} tells, median {median:.2} ms, 99% {high:.2} ms, longest {longest:.1} ms",
            times.len()
        );
    }
    assert!(quantile(&busy, 0.99) <= 3.0 * quantile(&idle, 0.99));
    // The new results are cached too, so a little growth is due.
    assert!(memory[memory.len() - 1] <= 1.15 * memory[1], "{memory:?}");
}
