//! Spreadsheets and whole studies, in and out.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Database, Http, Reply, Server};

on_both_databases!(a_sheet_adds_nothing_twice, an_export_restores_the_whole_study);

fn study(name: &str) -> Value {
    json!({
        "name": name,
        "parameters": [
            {"name": "T", "type": "float", "min": 20, "max": 80},
            {"name": "salt", "type": "categorical", "values": ["LiPF6", "=1+1"]},
        ],
        "outcomes": [{"name": "y", "goal": "maximize"}, {"name": "z", "max": 5}],
    })
}

async fn serve(database: &Database) -> Server {
    let server = Server::start(database).await;
    server.post("/v1/studies", study("s")).await.expect(201);
    server
}

async fn send(http: &Http, path: &str, kind: &str, body: impl Into<reqwest::Body>) -> Reply {
    let request = http.request(Method::POST, &format!("/v1/studies/{path}"));
    Reply::to(request.header("Content-Type", kind).body(body)).await
}

async fn upload(http: &Http, table: &str) -> Reply {
    send(http, "s/results", "text/csv", table.to_owned()).await
}

/// How many trials the table added, and how many it updated.
async fn counts(http: &Http, table: &str) -> [u64; 2] {
    let reply = upload(http, table).await.expect(200);
    ["added", "updated"].map(|count| reply[count].as_u64().unwrap())
}

async fn column(http: &Http, pointer: &str) -> Value {
    http.trials("s").await.iter().map(|trial| trial.pointer(pointer).cloned().unwrap_or_default()).collect()
}

async fn a_sheet_adds_nothing_twice(database: Database) {
    let server = serve(&database).await;
    let monday = "T,salt,y,z,_state\n30,LiPF6,1,\n30,LiPF6,1,\n40,LiPF6,,,infeasible\n50,LiPF6,,\n";
    let checked = send(&server, "s/results?dry_run=true", "text/csv", monday).await.expect(200);
    assert_eq!((&checked["added"], server.trials("s").await.len()), (&json!(3), 0));
    assert!(checked["warnings"][0].as_str().unwrap().starts_with("left out row 5: nothing is measured"));
    let (first, second) = tokio::join!(counts(&server, monday), counts(&server, monday));
    assert_eq!([first.min(second), first.max(second)], [[0, 0], [3, 0]]);

    // The same sheet later: sorted, saved another way, with more cells filled and a third replicate.
    let friday = "salt;T;z;y\nlipf6;50;1;2,5\nLiPF6;30;;1\nLiPF6;30,0;4;1\nLiPF6;30;3;1\n";
    assert_eq!(counts(&server, friday).await, [2, 1]);
    assert_eq!([counts(&server, friday).await, counts(&server, monday).await], [[0, 0]; 2]);
    assert_eq!(column(&server, "/outcomes/z").await, json!([null, 4.0, null, 1.0, 3.0]));

    let correction = json!({"outcomes": {"y": 25}, "params": {"T": 55}});
    server.patch("/v1/studies/s/trials/4", correction).await.expect(200);
    let again = upload(&server, friday).await.expect(200);
    assert!(again["warnings"][0].as_str().unwrap().contains("row 2: the result was told before"), "{again}");
    assert_eq!(column(&server, "/outcomes/y").await, json!([1.0, 1.0, null, 25.0, 1.0]));
}

#[tokio::test]
async fn a_plate_is_filled_in_over_several_days() {
    let server = serve(&Database::sqlite()).await;
    let plate = server.post("/v1/studies/s/ask.csv", json!({"count": 4})).await;
    assert_eq!(
        (plate.header("asktell-status"), plate.header("content-type")),
        ("ok", "text/csv; charset=utf-8")
    );
    assert_eq!(server.get("/v1/studies/s/plate.csv").await.text, plate.text);
    assert_eq!(counts(&server, &plate.text).await, [0, 0]);

    let filled = |cells: [&str; 4]| {
        let rows =
            plate.text.lines().skip(1).zip(cells).map(|(row, cells)| row.replace(",,,,", cells) + "\n");
        format!("{}\n{}", plate.text.lines().next().unwrap(), rows.collect::<String>())
    };
    assert_eq!(counts(&server, &filled([",1,2,,", ",0,,,", ",,,failed,spilt", ",,,,"])).await, [0, 3]);
    assert_eq!(column(&server, "/state").await, json!(["completed", "measuring", "failed", "running"]));
    assert_eq!(counts(&server, &filled([",1,2,,", ",0,3,,", ",,,failed,spilt", ",,,,"])).await, [0, 1]);

    let conflict = upload(&server, &filled([",9,2,,", ",,,,", ",,,,", ",4,4,,"])).await.expect(409);
    assert_eq!(conflict["errors"][0]["path"], "row 2, column `y`");
    let without_ids = filled([",,,,", ",,,,", ",,,,", ",4,4,,"]).replace("_trial", "well");
    assert_eq!(counts(&server, &without_ids).await, [0, 1]);
    assert_eq!(column(&server, "/state").await, json!(["completed", "completed", "failed", "completed"]));
}

#[tokio::test]
async fn a_value_out_of_range_is_kept_and_named() {
    let server = serve(&Database::sqlite()).await;
    let reply = upload(&server, "T;salt;y;z\n20,5;LiPF6;1;1\n85;LiPF6;2;1\n").await.expect(200);
    assert_eq!(reply["warnings"], json!(["row 3: `T` = 85 is above its maximum of 80"]));
    assert_eq!(column(&server, "/excluded").await, json!([false, false]));
}

#[tokio::test]
async fn a_faulty_table_changes_nothing_and_says_where() {
    let server = serve(&Database::sqlite()).await;
    for (table, status, path, words) in [
        ("T,salt,y\n30,LiPF6,1\n30,LiFP6,2", 422, "row 3, column `salt`", "did you mean `LiPF6`?"),
        ("T,salt,y\n30,LiPF6,1\n,LiPF6,2", 422, "row 3, column `T`", "missing"),
        ("T,salt,y,_cost\n30,LiPF6,1,-1", 422, "row 2, column `_cost`", "negative"),
        ("_trial,y\n99,1", 404, "row 2, column `_trial`", "no trial with id 99"),
        ("", 422, "table", "empty"),
    ] {
        let fault = &upload(&server, table).await.expect(status)["errors"][0];
        assert!(fault["path"] == path && fault["message"].as_str().unwrap().contains(words), "{fault}");
    }
    assert_eq!(server.trials("s").await.len(), 0);
    let latin = &b"T,salt,y,_note\n30,LiPF6,1,5 \xb5l"[..];
    send(&server, "s/results", "text/csv", latin).await.expect(422);
    send(&server, "s/results", "text/csv; charset=windows-1252", latin).await.expect(200);
    assert_eq!(column(&server, "/note").await, json!(["5 µl"]));
}

#[tokio::test]
async fn a_name_that_a_table_would_change_is_refused() {
    let server = Server::sqlite().await;
    let mut study = study("s");
    study["parameters"][0]["name"] = " temp".into();
    assert_eq!(
        server.post("/v1/studies", study).await.expect(422)["errors"][0]["path"],
        "parameters[0].name"
    );
}

#[tokio::test]
async fn imported_results_lead_straight_to_the_model() {
    let server = serve(&Database::sqlite()).await;
    let rows = (0..30)
        .map(|run| format!("{},{},{},1\n", 20 + 2 * run, ["LiPF6", "=1+1"][run % 2], run * (40 - run)));
    assert_eq!(counts(&server, &format!("T,salt,y,z\n{}", rows.collect::<String>())).await, [30, 0]);
    let trial = &server.post("/v1/studies/s/ask", json!({})).await.expect(200)["trials"][0];
    assert!(trial["predicted"]["y"]["mean"].as_f64().unwrap() > 300.0, "{trial}");
}

/// A study with a trial of every kind, which is left with trial 2 running.
async fn varied(database: &Database) -> Server {
    let server = serve(database).await;
    server.post("/v1/studies/s/ask", json!({"count": 4})).await.expect(200);
    let results = json!({"results": [
        {"trial": 1, "outcomes": {"y": [0.1, 0.2, 0.4], "z": 1e-300}, "note": "=cmd|' /C calc'!A0\n\"µ\"", "cost": 3},
        {"trial": 3, "state": "failed", "metadata": {"rig": [1, null]}},
        {"trial": 4, "outcomes": {"y": -2}, "std_errors": {"y": 0.5}},
        {"params": {"T": 100.0 / 3.0, "salt": "=1+1"}, "outcomes": {"y": 2.0 / 3.0, "z": 1}},
    ]});
    server.post("/v1/studies/s/results", results).await.expect(200);
    server
        .patch("/v1/studies/s/trials/4", json!({"outcomes": {"y": -3}, "excluded": true}))
        .await
        .expect(200);
    server
}

#[tokio::test]
async fn trials_csv_round_trips_exactly() {
    let server = varied(&Database::sqlite()).await;
    let (before, table) = (server.trials("s").await, server.get("/v1/studies/s/trials.csv").await.text);
    assert!(table.contains(",'=1+1,") && table.contains("\"'=cmd"), "{table}");
    let as_excel_saves_it =
        table.replace("33.333333333333336", "33.33333333").replace("0.6666666666666666", "0.666666667");
    assert_ne!(as_excel_saves_it, table);
    assert_eq!([counts(&server, &table).await, counts(&server, &as_excel_saves_it).await], [[0, 0]; 2]);
    assert_eq!(server.trials("s").await, before);

    // Here the same ids belong to other trials.
    let other = serve(&Database::sqlite()).await;
    assert_eq!(counts(&other, "T,salt,y\n21,LiPF6,1").await, [1, 0]);
    assert_eq!([counts(&other, &table).await, counts(&other, &table).await], [[5, 0], [0, 0]]);
    for (copy, trial) in other.trials("s").await[1..].iter().zip(&before) {
        for field in "state params outcomes std_errors replicates cost excluded note metadata".split(' ') {
            assert_eq!(copy[field], trial[field], "{field}");
        }
    }
}

async fn an_export_restores_the_whole_study(database: Database) {
    let source = varied(&Database::sqlite()).await;
    let edit = json!({"outcomes": [{"name": "y", "goal": "maximize"}], "paused": true});
    source.patch("/v1/studies/s", edit).await.expect(200);
    let export = source.get("/v1/studies/s/export").await.expect(200);

    let target = Server::start(&database).await;
    let mut broken = export.clone();
    broken["trials"].as_array_mut().unwrap().remove(1);
    assert_eq!(
        target.post("/v1/studies/s/import", broken).await.expect(422)["errors"][0]["path"],
        "trials[1]"
    );
    assert_eq!(target.post("/v1/studies/s/import", export.clone()).await.expect(201)["warnings"], json!([]));
    target.post("/v1/studies/s/import", export.clone()).await.expect(409);
    let mut copy = target.get("/v1/studies/s/export").await.expect(200);
    assert_eq!(copy["events"].as_array_mut().unwrap().pop().unwrap()["type"], "restored");
    copy["revision"] = export["revision"].clone();
    assert_eq!(copy, export);

    // A robot carries on where it was, even with an outcome that has since been removed.
    target.post("/v1/studies", study("s")).await.expect(200);
    target.post("/v1/studies/s/tell", json!({"trial": 2, "outcomes": {"y": 1, "z": 1}})).await.expect(200);
    target.patch("/v1/studies/s", json!({"paused": false})).await.expect(200);
    assert_eq!(target.post("/v1/studies/s/ask", json!({})).await.expect(200)["trials"][0]["id"], 6);

    let twin = target.post("/v1/studies/twin/import", export).await.expect(201);
    assert!(twin["warnings"][0].as_str().unwrap().contains("new ids"));
    target.post("/v1/studies/twin/tell", json!({"trial": 2, "outcomes": {"y": 1}})).await.expect(404);
    let history = target.get("/v1/studies/twin/trials/10/history").await.expect(200);
    assert_eq!(history["events"][1]["trial"]["outcomes"]["y"], -2.0);
}

#[tokio::test]
async fn candidates_come_from_a_table() {
    let server = serve(&Database::sqlite()).await;
    let misspelt =
        send(&server, "s/candidates", "text/csv", "Stock\nT,salt\n30,LiPF6\n40,NaCl").await.expect(422);
    assert_eq!(misspelt["errors"][0]["path"], "row 4, column `salt`");
    let table = "_id\tT\tsalt\tshelf\nA1\t30.5\tLiPF6\t3\nA2\t41\t=1+1\t4";
    let reply = send(&server, "s/candidates", "text/tab-separated-values", table).await.expect(200);
    assert_eq!(reply["study"]["candidate_count"], 2);
    let plate = server.post("/v1/studies/s/ask.csv", json!({"count": 3})).await;
    assert!(plate.text.contains(",A1,30.5,LiPF6,") && plate.text.contains(",A2,41,'=1+1,"), "{}", plate.text);
    assert_eq!(plate.header("asktell-status"), "waiting");
}

#[tokio::test]
async fn a_plate_does_not_erase_what_was_really_run() {
    let server = serve(&Database::sqlite()).await;
    let plate = server.post("/v1/studies/s/ask.csv", json!({"count": 2})).await.text;
    for told in [
        json!({"trial": 1, "params": {"T": 79.5}}),
        json!({"trial": 2, "params": {"T": 78.5}, "outcomes": {"y": 2, "z": 2}}),
    ] {
        server.post("/v1/studies/s/tell", told).await.expect(200);
    }
    assert_eq!(counts(&server, &plate.replacen(",,,,", ",1,1,,", 1)).await, [0, 1]);
    assert_eq!(column(&server, "/params/T").await, json!([79.5, 78.5]));
    assert_eq!(column(&server, "/outcomes/y").await, json!([1.0, 2.0]));
}

#[tokio::test]
async fn a_sheet_undoes_no_correction() {
    let server = serve(&Database::sqlite()).await;
    let sheet = |z: &str, excluded: bool| {
        format!("T,salt,y,z,_excluded,_cost,_std_error:y,_note\n30,LiPF6,1,{z},{excluded},3,0.5,old\n")
    };
    for excluded in [false, true, false] {
        upload(&server, &sheet("", excluded)).await.expect(200);
        assert_eq!(column(&server, "/excluded").await, json!([excluded]), "a sheet may change its own mind");
    }
    let correction = json!({"excluded": true, "cost": 4, "std_errors": {"y": 0.25}, "note": "new"});
    let corrected = server.patch("/v1/studies/s/trials/1", correction).await.expect(200);
    let again = upload(&server, &sheet("2", false)).await.expect(200);
    assert!(again["warnings"][0].as_str().unwrap().starts_with("left out cells of row 2"), "{again}");
    for field in ["excluded", "cost", "std_errors", "note"] {
        assert_eq!(again["trials"][0][field], corrected[field], "{field}");
    }
    assert_eq!(again["trials"][0]["outcomes"]["z"], 2.0);
}

#[tokio::test]
async fn rows_that_are_matched_by_their_settings_are_named() {
    let server = serve(&Database::sqlite()).await;
    let first = upload(&server, "T,salt,y,z\n30,LiPF6,0,1\n40,LiPF6,1,1\n").await.expect(200);
    assert_eq!(first["warnings"], json!([]));
    let second = upload(&server, "T,salt,y,z\n30,LiPF6,0,1\n40,LiPF6,7,1\n50,LiPF6,2,1\n").await.expect(200);
    let warnings = second["warnings"].as_array().unwrap().iter();
    let heads: Vec<_> =
        warnings.map(|warning| warning.as_str().unwrap().split_once(':').unwrap().0).collect();
    assert_eq!(heads, ["added no trial for row 2", "added a replicate for row 3"]);
}

#[tokio::test]
async fn replicates_that_share_a_value_each_find_their_own_trial() {
    let server = serve(&Database::sqlite()).await;
    let sheet = |rows: &[&str]| format!("T,salt,y,z\n30,LiPF6,{}", rows.join("\n30,LiPF6,"));
    assert_eq!(counts(&server, &sheet(&["1,1", "2,1", ",1", "3,", "4,", "5,"])).await, [6, 0]);
    assert_eq!(counts(&server, &sheet(&["5,2", "6,1", "7,1", "3,2"])).await, [1, 3]);
    assert_eq!(column(&server, "/outcomes/y").await, json!([1.0, 2.0, 6.0, 3.0, 4.0, 5.0, 7.0]));
    assert_eq!(column(&server, "/outcomes/z").await, json!([1.0, 1.0, 1.0, 2.0, null, 2.0, 1.0]));
}

#[tokio::test]
async fn a_retried_upload_gets_its_first_answer_after_an_edit() {
    let server = serve(&Database::sqlite()).await;
    let send_both = async || {
        let mut answers = Vec::new();
        for (route, table) in
            [("results", "T,salt,y,z\n30,LiPF6,1,1"), ("candidates", "T,salt\n30,LiPF6\n40,LiPF6")]
        {
            let request = server.request(Method::POST, &format!("/v1/studies/s/{route}"));
            answers.push(Reply::to(request.header("idempotency-key", route).body(table)).await.expect(200));
        }
        answers
    };
    let first = send_both().await;
    let parameters = json!([{"name": "heat", "type": "float", "min": 0, "max": 1}]);
    let edit = json!({"parameters": parameters, "past_values": {"heat": 0}, "unset": ["candidates"]});
    server.patch("/v1/studies/s", edit).await.expect(200);
    assert_eq!(send_both().await, first);
}

#[tokio::test]
async fn its_own_trials_change_nothing_in_a_study_that_was_narrowed() {
    let server = varied(&Database::sqlite()).await;
    let mut parameters = study("s")["parameters"].take();
    parameters[0]["max"] = 20.001.into();
    server.patch("/v1/studies/s", json!({"parameters": parameters})).await.expect(200);
    let (before, table) = (server.trials("s").await, server.get("/v1/studies/s/trials.csv").await.text);
    assert_eq!(counts(&server, &table).await, [0, 0]);
    assert_eq!(server.trials("s").await, before);
}
