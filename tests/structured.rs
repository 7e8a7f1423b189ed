//! Architectures, graphs and sets of samples, as docs/structured.md shows them.

use asktell_testkit::python;
use reqwest::Method;
use serde_json::{Value, json};

use crate::docs::check_example;
use crate::harness::{Database, Reply, Server, Study};

on_both_databases!(networks_survive_a_restart_a_table_and_an_export, samples_are_kept_and_measured_again);

const PAGE: &str = include_str!("../docs/structured.md");
const NETS: usize = 0;
const GRAPH: usize = 1;
const CELLS: usize = 2;
const POWDERS: usize = 3;
const QUEUE: usize = 4;

fn example(index: usize) -> Value {
    let block = PAGE.split("```json").nth(index + 1).unwrap();
    serde_json::from_str(block.split("```").next().unwrap()).unwrap()
}

async fn upload(study: &Study, table: String) -> Value {
    let request = study.http.request(Method::POST, &format!("{}/results", study.path));
    Reply::to(request.header("Content-Type", "text/csv").body(table)).await.expect(200)
}

fn fault(reply: Reply) -> String {
    let first = &reply.expect(422)["errors"][0];
    format!("{}: {}", first["path"].as_str().unwrap(), first["message"].as_str().unwrap())
}

async fn check_dashboard(study: &Study) {
    let trial = format!("/trials/{}", study.trials().await[0]["id"]);
    for page in ["", "/run", "/trials", "/explore", "/model", "/settings", &trial] {
        let reply = study.http.get(&format!("{}{page}", study.path.trim_start_matches("/v1"))).await;
        assert_eq!(reply.status, 200, "{page}: {}", reply.text);
    }
}

/// Its trials in a new study of the same definition, through `trials.csv`, which adds nothing to its own study.
async fn through_a_table(study: &Study) -> Vec<Value> {
    let table = study.get("/trials.csv").await.text;
    let again = upload(study, table.clone()).await;
    assert_eq!((&again["added"], &again["updated"]), (&json!(0), &json!(0)));
    let mut definition = study.view().await["definition"].clone();
    definition["name"] = json!("copy");
    let copy = Study::create(&study.http, definition).await;
    upload(&copy, table.clone()).await;
    assert_eq!(upload(&copy, table).await["added"], 0);
    copy.trials().await
}

fn column(trials: &[Value], field: &str) -> Vec<Value> {
    trials.iter().map(|trial| trial[field].clone()).collect()
}

async fn networks_survive_a_restart_a_table_and_an_export(database: Database) {
    let mut server = Server::start(&database).await;
    let study = Study::create(&server, example(NETS)).await;
    let own =
        study.tell(json!({"params": {"net": example(GRAPH), "rate": 0.01}, "outcomes": {"loss": 2}})).await;
    assert_eq!((&own["params"]["net"], &own["warnings"]), (&example(GRAPH), &Value::Null));
    for _ in 0..4 {
        for trial in study.ask(json!({"count": 3})).await.0 {
            let edges = trial["params"]["net"]["edges"].as_array().unwrap().len();
            let told = study.finish(&trial, json!({"loss": edges.abs_diff(9)})).await;
            assert!(told["warnings"].is_null(), "{told}");
        }
    }
    let trials = study.trials().await;
    assert_eq!(column(&through_a_table(&study).await, "params"), column(&trials, "params"));
    check_dashboard(&study).await;

    let points = json!({"points": [own["params"]]});
    let before = study.post("/predict", points.clone()).await.expect(200);
    server.restart().await;
    let study = study.on(&server);
    assert_eq!(study.post("/predict", points).await.expect(200), before);
    let export = study.get("/export").await.expect(200);
    server.delete(&study.path).await;
    server.post("/v1/studies/nets/import", export).await.expect(201);
    assert_eq!(column(&study.trials().await, "params"), column(&trials, "params"));
    assert!(study.next().await["predicted"]["loss"]["sd"].is_number());
}

async fn samples_are_kept_and_measured_again(database: Database) {
    let server = Server::start(&database).await;
    let study = Study::create(&server, example(QUEUE)).await;
    let (trial, waits) = (study.next().await, json!([5.5, 7.5, 6.5, 9.5, 8.5, 10.5, 6.25]));
    let short = study.post("/tell", json!({"trial": trial["id"], "outcomes": {"waits": [1, 2]}})).await;
    assert_eq!(
        fault(short),
        "outcomes.waits: 2 samples are too few; give more than `divergence.k`, which is 5"
    );
    let told = study.finish(&trial, json!({"waits": waits})).await;
    assert!(told["outcomes"]["waits"].as_f64() > Some(0.5), "{told}");
    assert_eq!((&told["state"], &told["samples"]["waits"]), (&json!("completed"), &waits));
    assert_eq!(study.finish(&trial, json!({"waits": waits})).await, told);
    study
        .post("/tell", json!({"trial": trial["id"], "outcomes": {"waits": [1, 2, 3, 4, 5, 6]}}))
        .await
        .expect(409);

    let plate = format!("_trial,waits\n{},\"[0.3, 1.2, 0.6, 0.15, 2.5, 0.8]\"\n", study.next().await["id"]);
    let close = upload(&study, plate).await["trials"][0].clone();
    assert_eq!(study.get("/best").await.expect(200)["trials"][0]["id"], close["id"]);
    let (trials, copies) = (study.trials().await, through_a_table(&study).await);
    for field in ["samples", "outcomes"] {
        assert_eq!(column(&copies, field), column(&trials, field));
    }
    check_dashboard(&study).await;

    let pairs = json!([{"name": "waits", "samples": vec![[0, 1]; 9]}]);
    assert!(fault(study.patch("", json!({"outcomes": pairs})).await).contains("would no longer fit"));
    study.patch("", json!({"outcomes": [{"name": "waits", "samples": waits}]})).await.expect(200);
    let best = &study.get("/best").await.expect(200)["trials"][0];
    assert_eq!((&best["id"], best["outcomes"]["waits"].as_f64()), (&trial["id"], Some(0.0)));
}

#[tokio::test]
async fn faulty_graphs_are_refused_in_the_words_of_the_manual() {
    let server = Server::sqlite().await;
    assert_eq!(Study::create(&server, example(CELLS)).await.ask(json!({"count": 4})).await.0.len(), 3);
    let mut cyclic = example(CELLS);
    cyclic["parameters"][0]["graphs"]["short"]["edges"] = json!([[0, 1], [1, 2], [2, 0]]);
    let line = fault(server.post("/v1/studies", cyclic).await);
    assert!(PAGE.lines().any(|own| own == line), "{line}");

    let (study, mut graph) = (Study::create(&server, example(NETS)).await, example(GRAPH));
    graph["nodes"][1] = json!({"label": "relu", "unit": 64});
    let reply =
        study.post("/tell", json!({"params": {"net": graph, "rate": 0.01}, "outcomes": {"loss": 1}})).await;
    assert_eq!(fault(reply), "params.net.nodes[1].unit: unknown field `unit`; did you mean `units`?");
}

#[tokio::test]
async fn a_set_that_is_added_later_is_predicted_and_ranked() {
    let server = Server::sqlite().await;
    let study = Study::create(&server, example(POWDERS)).await;
    let result = |(powder, density)| json!({"params": {"powder": powder}, "outcomes": {"density": density}});
    study.import([("fine", 1.0), ("coarse", 3.0), ("blend", 2.0)].map(result)).await;
    let mut parameter = example(POWDERS)["parameters"][0].clone();
    parameter["values"] = json!(["fine", "coarse", "blend", "grit", "dust"]);
    parameter["samples"]["grit"] = json!([43, 50, 39, 46, 58, 45, 51]);
    parameter["samples"]["dust"] = json!([10, 12, 9, 13, 11, 8, 12]);
    study.patch("", json!({"parameters": [parameter]})).await.expect(200);
    let reply =
        study.post("/predict", json!({"points": [{"powder": "grit"}, {"powder": "dust"}]})).await.expect(200);
    let [grit, dust] = [0, 1].map(|index| reply["predictions"][index]["density"]["mean"].as_f64().unwrap());
    assert!(grit > dust + 0.5, "{reply}");
    assert_eq!(study.get("/diagnostics").await.expect(200)["anomalous_sets"].as_array().unwrap().len(), 5);
    check_dashboard(&study).await;
}

#[tokio::test]
async fn a_forest_and_a_network_serve_every_page() {
    let server = Server::sqlite().await;
    for model in ["forest", "neural"] {
        let mut definition = example(NETS);
        (definition["name"], definition["model"]) = (json!(model), json!({"type": model}));
        let study = Study::create(&server, definition).await;
        for trial in study.ask(json!({"count": 9})).await.0 {
            study.finish(&trial, json!({"loss": trial["params"]["rate"]})).await;
        }
        assert!(study.next().await["reason"].as_str().unwrap().contains("improvement"));
        check_dashboard(&study).await;
    }
}

#[tokio::test]
async fn the_example_trains_what_is_suggested() {
    if python(&["sklearn"]).is_some() {
        check_example("OMP_NUM_THREADS=1 python3 examples/perceptrons.py 12", "perceptrons", 12).await;
    }
}
