//! What the pages show, to whom, and at what size.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};

use super::browser::Browser;
use crate::harness::{Database, Reply, Server, Study, asktell, plane};

pub const TABS: [&str; 6] = ["", "/run", "/trials", "/explore", "/model", "/settings"];

pub fn results(count: usize, outcomes: impl Fn(f64, f64) -> Value) -> Vec<Value> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let result = |_| {
        let [x, y]: [f64; 2] = rng.random();
        json!({"params": {"x": x, "y": y}, "outcomes": outcomes(x, y)})
    };
    (0..count).map(result).collect()
}

fn bowl(x: f64, y: f64) -> Value {
    json!({"loss": 5.0 * (x - 0.3).powi(2) + (y - 0.6).powi(2)})
}

#[tokio::test]
async fn diagnostics_name_what_matters_and_a_wrong_result() {
    let server = Server::sqlite().await;
    let study = Study::create(&server, plane("plane", "auto")).await;
    assert_eq!(study.get("/diagnostics").await.expect(200)["findings"][0]["type"], "too_few_results");
    study.import(results(30, bowl)).await;
    let wrong = study.tell(json!({"params": {"x": 0.35, "y": 0.5}, "outcomes": {"loss": 2.4}})).await;
    let checks = &study.get("/diagnostics").await.expect(200)["outcomes"][0];
    assert_eq!(
        checks["outliers"].as_array().unwrap().iter().map(|own| &own["trial"]).collect::<Vec<_>>(),
        [&wrong["id"]]
    );
    assert_eq!(checks["leave_one_out"].as_array().unwrap().len(), 31);
    assert!(checks["importance"]["x"].as_f64() > Some(0.7), "{checks}");
}

#[tokio::test]
async fn every_page_stands_with_no_result_one_result_or_equal_ones() {
    let server = Server::sqlite().await;
    let study = Study::create(&server, plane("plane", "auto")).await;
    for count in [0, 1, 10] {
        if count > 0 {
            study.import(results(count, |_, _| json!({"loss": 0}))).await;
        }
        for tab in TABS {
            server
                .get(&format!("/studies/plane{tab}?outcome=gone&x=gone&trial=99&page=7&sort=gone"))
                .await
                .expect(200);
        }
    }
    for path in ["/studies/other", "/studies/plane/trials/999"] {
        let reply = server.get(path).await;
        assert_eq!((reply.status, reply.header("content-type")), (404, "text/html; charset=utf-8"));
    }
}

#[tokio::test]
async fn pages_need_a_token_and_offer_only_what_it_may_do() {
    let database = Database::sqlite();
    let token = |role: &str, limit: &[&str]| {
        let arguments = ["token", "create", role, "--role", role, "--database", &database.url];
        String::from_utf8(asktell().args(arguments).args(limit).output().unwrap().stdout).unwrap()
    };
    let tokens = [token("admin", &[]), token("worker", &[]), token("reader", &["--study", "open"])];
    let server = Server::start(&database).await;
    let [admin, worker, reader] = tokens.map(|token| server.with_token(token.trim()));
    Study::create(&admin, plane("open", "sobol")).await.next().await;
    Study::create(&admin, plane("secret", "sobol")).await;

    for tab in TABS {
        let request =
            server.request(Method::GET, &format!("/studies/open{tab}")).header("accept", "text/html");
        assert!(Reply::to(request).await.header("location").starts_with("/sign-in"));
        let page = reader.get(&format!("/studies/open{tab}")).await;
        assert!(page.status == 200 && page.header("content-security-policy").contains("default-src 'self'"));
        reader.get(&format!("/studies/secret{tab}")).await.expect(403);
    }
    let list = reader.get("/").await.text;
    assert!(list.contains("/studies/open") && !list.contains("secret"));
    for (http, may_tell, may_edit) in [(&reader, false, false), (&worker, true, false), (&admin, true, true)]
    {
        assert_eq!(http.get("/studies/open/run").await.text.contains("Save results"), may_tell);
        assert_eq!(http.get("/studies/open/settings").await.text.contains("Save changes"), may_edit);
        assert_eq!(http.get("/new").await.status == 200, may_edit);
    }
}

#[tokio::test]
async fn twenty_thousand_trials_are_paged_and_sampled() {
    let server = Server::sqlite().await;
    let Some(browser) = Browser::start(&server).await else { return };
    let study = Study::create(&server, plane("plane", "auto")).await;
    let mut all = results(20_000, bowl);
    all[12_344] = json!({"params": {"x": 0.3, "y": 0.6}, "outcomes": {"loss": 0}});
    study.import(all).await;

    browser.open("/studies/plane").await;
    assert_eq!(browser.charts().await, ["progress"]);
    browser.sees("#progress-0", "Of 20,000 results, a sample").await;
    let line = browser.script(
        "const { x, y } = document.querySelector('[data-chart]').data[1]; return [x.at(-2), y.at(-1)]",
    );
    assert_eq!(line.await, json!([12_345, 0]));
    for tab in ["/explore", "/model"] {
        browser.open(&format!("/studies/plane{tab}")).await;
        assert_eq!(browser.charts().await.len(), 3);
        assert!(browser.script("return document.querySelectorAll('*').length").await.as_u64() < Some(6000));
    }
    browser.open("/studies/plane/trials?sort=loss").await;
    browser.press("loss").await;
    browser.sees("tbody th", "12345").await;
    browser.press("Last").await;
    browser.sees("nav[aria-label=Pages]", "20,000 trials, page 400 of 400").await;
    assert_eq!(browser.count("tbody tr").await, 50);
    browser.finish().await;
}
