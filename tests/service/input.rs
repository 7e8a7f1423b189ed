use reqwest::Method;

use super::*;

#[tokio::test]
async fn a_faulty_definition_names_its_field_and_creates_nothing() {
    let server = Server::sqlite().await;
    let float = |fields: Value| {
        let mut parameter = json!({"name": "x", "type": "float", "min": 0, "max": 1});
        parameter.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        json!({"parameters": [parameter]})
    };
    for (changes, path, words) in [
        (json!({"max_trails": 5}), "max_trails", "did you mean `max_trials`?"),
        (json!({"name": "a/b"}), "name", "slash"),
        (json!({"name": " plane"}), "name", "space"),
        (json!({"parameters": null}), "parameters", "required"),
        (json!({"seed": -1}), "seed", "not negative"),
        (json!({"strategy": {"type": "sobel"}}), "strategy.type", "did you mean `sobol`?"),
        (json!({"outcomes": [{"name": "y", "goal": "minimise"}]}), "outcomes[0].goal", "`minimize`"),
        (float(json!({"min": 2})), "parameters[0].min", "max"),
        (float(json!({"log": true})), "parameters[0].min", "log"),
        (float(json!({"min": "0"})), "parameters[0].min", "a number"),
        (float(json!({"name": " temp"})), "parameters[0].name", "space"),
    ] {
        invalid(server.post("/v1/studies", plane_with(changes)).await, path, words);
    }
    assert_eq!(server.get("/v1/studies").await.json["studies"], json!([]));
}

#[tokio::test]
async fn a_faulty_request_names_its_field_and_changes_nothing() {
    let parameters = json!([{"name": "salt", "type": "categorical", "values": ["LiPF6", "LiFSI"]}]);
    let (server, study) = start(&Database::sqlite(), json!({"parameters": parameters})).await;
    study.next().await;
    let before = study.view().await;
    for (route, body, path, words) in [
        ("/ask", r#"{"count": 1"#, "", "send valid JSON"),
        ("/ask", r#"{"cont": 1}"#, "cont", "did you mean `count`?"),
        ("/ask", r#"{"count": 0}"#, "count", "from 1 to"),
        ("/ask", r#"{"lease_seconds": 0}"#, "lease_seconds", "above 0"),
        ("/ask", r#"{"worker": ""}"#, "worker", "characters"),
        ("/ask", r#"{"fixed": {"slat": "LiPF6"}}"#, "fixed.slat", "did you mean `salt`?"),
        ("/tell", r#"{"outcomes": {"loss": 1}}"#, "trial", "the `id` from the ask"),
        ("/tell", r#"{"trial": 1}"#, "outcomes", "what was measured"),
        ("/tell", r#"{"trial": 1, "outcomes": {"loss": NaN}}"#, "outcomes.loss", "must be finite"),
        ("/tell", r#"{"trial": 1, "outcomes": {"loss": "1"}}"#, "outcomes.loss", "a number"),
        ("/tell", r#"{"trial": 1, "outcomes": {"loss": []}}"#, "outcomes.loss", "empty"),
        ("/tell", r#"{"trial": 1, "outcomes": {"Loss": 1}}"#, "outcomes.Loss", "did you mean `loss`?"),
        ("/tell", r#"{"trial": 1, "outcomes": {"loss": 1}, "cost": -1}"#, "cost", "negative"),
        ("/tell", r#"{"trial": 1, "std_errors": {"loss": 1}}"#, "std_errors.loss", "in `outcomes` too"),
        ("/tell", r#"{"trial": 1, "state": "expired"}"#, "state", "only a lease"),
        ("/tell", r#"{"params": {"salt": "LiFS"}, "state": "failed"}"#, "params.salt", "`LiFSI`"),
        ("/tell", r#"{"params": {}, "state": "failed"}"#, "params.salt", "missing"),
        ("/predict", r#"{"points": [{"salt": "NaCl"}]}"#, "points[0].salt", "unknown category"),
        ("/trials/first/heartbeat", "{}", "id", "whole number"),
    ] {
        let request = server.request(Method::POST, &format!("{}{route}", study.path));
        invalid(Reply::to(request.header("content-type", "application/json").body(body)).await, path, words);
    }
    invalid(study.get("/trials?limit=1001").await, "limit", "from 1 to 1000");
    invalid(study.get("/trials?state=done").await, "state", "unknown value");
    invalid(study.get("/events?wait=NaN").await, "wait", "from 0 to 60");
    invalid(study.patch("", json!({"pause": true})).await, "pause", "did you mean `paused`?");
    invalid(study.patch("", json!({"unset": ["outcomes"]})).await, "outcomes", "required");
    invalid(study.keyed(&"k".repeat(201), Method::POST, "/ask", json!({})).await, "Idempotency-Key", "200");
    refused(study.post("/tell", json!({"trial": 2, "state": "failed"})).await, 404, "trial_not_found");
    refused(server.post("/v1/studies/plain/ask", json!({})).await, 404, "study_not_found");
    refused(study.get("/bets").await, 404, "route_not_found");
    let wrong_method = study.get("/ask").await;
    assert_eq!(wrong_method.header("allow"), "POST");
    refused(wrong_method, 405, "method_not_allowed");
    assert_eq!(study.view().await, before);

    let bare = Reply::to(server.request(Method::POST, &format!("{}/ask", study.path))).await;
    assert_eq!(bare.expect(200)["status"], "ok", "an ask needs no body");
}
