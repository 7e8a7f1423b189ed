//! The OpenAPI document, and the page that shows it.

use std::collections::HashSet;
use std::fs;

use serde_json::Value;

use crate::harness::Server;

const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../openapi/openapi.json");

#[tokio::test]
async fn the_committed_document_is_the_served_one() {
    let served = Server::sqlite().await.get("/openapi.json").await.expect(200);
    let served = format!("{served:#}\n");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        fs::write(COMMITTED, &served).unwrap();
    }
    assert!(
        fs::read_to_string(COMMITTED).unwrap() == served,
        "openapi/openapi.json is out of date; run `UPDATE_OPENAPI=1 cargo test -p asktell openapi`"
    );
}

#[tokio::test]
async fn references_resolve_and_operations_have_their_own_names() {
    let reply = Server::sqlite().await.get("/openapi.json").await;
    for rest in reply.text.split(r##""$ref":"#"##).skip(1) {
        let pointer = rest.split_once('"').unwrap().0;
        assert!(reply.json.pointer(pointer).is_some(), "nothing is at {pointer}");
    }
    let values = |object: &Value| object.as_object().unwrap().values().cloned().collect::<Vec<_>>();
    let mut names = HashSet::new();
    for operation in values(&reply.json["paths"]).iter().flat_map(values) {
        assert!(names.insert(operation["operationId"].as_str().unwrap().to_owned()), "{operation}");
    }
    assert!(reply.text.contains(r##""$ref":"#"##) && names.contains("ask"));
}

#[tokio::test]
async fn the_docs_page_needs_no_internet() {
    let server = Server::sqlite().await;
    assert_eq!(server.get("/docs").await.header("location"), "/docs/");
    let page = server.get("/docs/").await.text;
    let links = ["src=\"", "href=\""].into_iter().flat_map(|attribute| page.split(attribute).skip(1));
    let links: Vec<_> = links.map(|rest| rest.split_once('"').unwrap().0).collect();
    assert!(links.iter().any(|link| link.ends_with(".js")), "{page}");
    for link in links {
        assert!(!link.contains("//"), "{link}");
        assert_eq!(server.get(&format!("/docs/{link}")).await.status, 200, "{link}");
    }
    let settings = server.get("/docs/swagger-initializer.js").await.text;
    assert!(
        settings.contains("/openapi.json") && settings.contains(r#""validatorUrl": "none""#),
        "{settings}"
    );
}
