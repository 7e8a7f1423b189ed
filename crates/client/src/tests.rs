use std::time::Duration;

use asktell_api::{AskRequest, AskStatus};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::{Client, Error, Options, StudyClient};

const NOTHING_LEFT: &str = "200 OK\r\n\r\n{\"trials\": [], \"status\": \"exhausted\"}";

/// A server that gives these replies in turn, hanging up for an empty one, and then the requests it saw.
async fn scripted(replies: &'static [&str]) -> (StudyClient, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}/behind/a/proxy/", listener.local_addr().unwrap());
    let server = tokio::spawn(async move {
        let mut requests = Vec::new();
        for reply in replies {
            let (mut stream, _) = listener.accept().await.unwrap();
            let mut request = Vec::new();
            while !request.ends_with(b"{}") {
                request.push(stream.read_u8().await.unwrap());
            }
            requests.push(String::from_utf8(request).unwrap());
            if !reply.is_empty() {
                stream.write_all(format!("HTTP/1.0 {reply}").as_bytes()).await.unwrap();
            }
        }
        requests
    });
    let options =
        Options { token: Some("secret".into()), retry_for: Duration::from_secs(900), ..Default::default() };
    (Client::with_options(&address, options).unwrap().study("a/b c"), server)
}

#[tokio::test]
async fn retries_repeat_the_key_and_the_next_call_has_another() {
    let (study, server) =
        scripted(&["", "503 Busy\r\nRetry-After: 0\r\n\r\n", NOTHING_LEFT, NOTHING_LEFT]).await;
    for _ in 0..2 {
        assert_eq!(study.ask(&AskRequest::default()).await.unwrap().status, AskStatus::Exhausted);
    }
    let requests = server.await.unwrap();
    assert!(requests[0].starts_with("POST /behind/a/proxy/v1/studies/a%2Fb%20c/ask "), "{}", requests[0]);
    assert!(
        requests[0].contains("authorization: Bearer secret") && requests[0].contains("idempotency-key: ")
    );
    assert_eq!([&requests[1], &requests[2]], [&requests[0]; 2]);
    assert_ne!(requests[3], requests[0]);
    assert!(!format!("{study:?}").contains("secret"));
}

#[tokio::test]
async fn a_refusal_is_final_and_says_what_to_change() {
    let (study, _) = scripted(&[concat!(
        "422 No\r\n\r\n",
        r#"{"code": "c", "title": "t", "status": 422, "detail": "Bad.", "errors": [{"path": "count", "message": "low"}]}"#
    )])
    .await;
    assert_eq!(study.ask(&AskRequest::default()).await.unwrap_err().to_string(), "Bad.\n  count: low");
}

#[tokio::test]
async fn a_longer_wait_than_allowed_ends_the_call() {
    let (study, _) = scripted(&["503 Busy\r\nRetry-After: 1000\r\n\r\nlater"]).await;
    let error = study.ask(&AskRequest::default()).await.unwrap_err();
    assert!(error.is_transient() && matches!(error, Error::Unexpected { status: 503, .. }), "{error}");
}

#[test]
fn an_address_needs_its_scheme() {
    assert!(matches!(Client::new("localhost:8080"), Err(Error::Address(_))));
}
