//! The overview of studies that want something other than a plain optimum.

use serde_json::{Value, json};

use super::browser::Browser;
use super::pages::{TABS, results};
use crate::harness::{Server, Study, plane};

async fn study(server: &Server, name: &str, outcome: Value, truth: impl Fn(f64, f64) -> f64) -> Study {
    let mut definition = plane(name, "auto");
    definition["outcomes"] = json!([outcome]);
    let study = Study::create(server, definition).await;
    for tab in TABS {
        server.get(&format!("/studies/{name}{tab}")).await.expect(200);
    }
    study.import(results(30, |x, y| json!({"z": truth(x, y)}))).await;
    for tab in TABS {
        server.get(&format!("/studies/{name}{tab}")).await.expect(200);
    }
    study
}

#[tokio::test]
async fn posteriors_regions_maps_and_costs_are_drawn() {
    let server = Server::sqlite().await;
    let Some(browser) = Browser::start(&server).await else { return };
    let text = async |selector: &str| browser.find(selector).await.text().await.unwrap();

    let normal = |x: f64, y: f64| -0.5 * (((x - 0.4) / 0.1).powi(2) + ((y - 0.6) / 0.1).powi(2));
    study(&server, "fit", json!({"name": "z", "goal": "log_likelihood"}), normal).await;
    browser.open("/studies/fit").await;
    assert_eq!(browser.charts().await, ["corner", "progress"]);
    let median: f64 = text("#marginals dd").await.split(' ').next().unwrap().parse().unwrap();
    assert!((median - 0.4).abs() < 0.03, "{median}");
    // The inner contour of a round normal law holds 68% within 1.5 deviations of the centre.
    let script = "const { x, y, z, contours } = document.querySelector('.corner').data.filter((own) => own.contours)[1];
        const cells = z.flat().filter((density) => density >= contours.value).length;
        return Math.sqrt(cells * (x[1] - x[0]) * (y[1] - y[0]) / Math.PI)";
    let radius = browser.script(script).await.as_f64().unwrap();
    assert!((radius - 0.151).abs() < 0.02, "{radius}");

    study(&server, "edge", json!({"name": "z", "goal": "threshold", "value": 1.5}), |x, y| x + y).await;
    browser.open("/studies/edge").await;
    assert_eq!(browser.charts().await, ["plane", "corner", "progress"]);
    let percentage: f64 = text(".tile .value").await.trim_end_matches('%').parse().unwrap();
    assert!((percentage - 12.5).abs() < 1.5, "{percentage}");
    let script = "const { z } = document.querySelector('.plane').data[0]; return [z[0][0], z.at(-1).at(-1)].map(Math.round)";
    assert_eq!(browser.script(script).await, json!([0, 1]));

    study(&server, "map", json!({"name": "z", "goal": "learn"}), |x, y| x * y).await;
    browser.open("/studies/map").await;
    assert_eq!(browser.charts().await, ["plane", "progress"]);

    let mut definition = plane("mesh", "auto");
    let mesh = json!({"name": "mesh", "type": "ordinal", "values": [2, 50], "fidelity": {"target": 50}});
    definition["parameters"].as_array_mut().unwrap().push(mesh);
    (definition["cost"], definition["max_cost"]) = (json!("mesh"), json!(500));
    let mut all = results(12, |x, y| json!({"loss": x + y}));
    for (index, result) in all.iter_mut().enumerate() {
        result["params"]["mesh"] = json!(if index < 9 { 2 } else { 50 });
    }
    Study::create(&server, definition).await.import(all).await;
    browser.open("/studies/mesh").await;
    assert_eq!(browser.charts().await, ["progress", "costs"]);
    browser.sees("#tiles", "Cost168of a budget of 500").await;
    let captions = browser.script("return document.querySelector('.costs').data[0].text").await;
    assert_eq!(captions, json!(["3 trials, cost 150", "9 trials, cost 18"]));
    let script =
        "return document.querySelector('.progress').data.slice(0, 2).map((own) => [own.name, own.x.length])";
    assert_eq!(browser.script(script).await, json!([["Lower fidelity", 9], ["Result", 3]]));
    browser.finish().await;
}
