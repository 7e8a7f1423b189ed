use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, ClientBuilder, Method, RequestBuilder};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// A plain HTTP client for one server. It neither retries nor follows redirects.
#[derive(Clone)]
pub struct Http {
    /// Such as `http://127.0.0.1:41234`.
    pub url: String,
    client: Client,
    token: Option<String>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Http {
    pub fn new(url: String) -> Self {
        Self::trusting(url, [])
    }

    pub fn trusting(url: String, certificates: impl IntoIterator<Item = reqwest::Certificate>) -> Self {
        // Only the first call in a process succeeds.
        #[allow(deprecated, reason = "the other provider is a large C library")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = ClientBuilder::new()
            .no_proxy()
            .tls_certs_only(certificates)
            .redirect(reqwest::redirect::Policy::none())
            .timeout(Duration::from_secs(600));
        Self { url, client: client.build().unwrap(), token: None }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self.clone() }
    }

    /// `127.0.0.1:41234`.
    pub fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    /// A request to add headers or any body to, for [`Reply::to`].
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    /// Sends these bytes as they are, and gives all that the server says until it closes the connection.
    pub async fn raw(&self, request: &str) -> String {
        let mut stream = TcpStream::connect(self.address()).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut reply = Vec::new();
        // A server that closes with input unread resets the connection, after its reply.
        let _ = stream.read_to_end(&mut reply).await;
        String::from_utf8_lossy(&reply).into_owned()
    }

    /// Every trial of a study, over all pages.
    pub async fn trials(&self, study: &str) -> Vec<Value> {
        let mut trials = Vec::new();
        let mut after = String::new();
        loop {
            let page = self.get(&format!("/v1/studies/{study}/trials?limit=1000{after}")).await.expect(200);
            trials.extend_from_slice(page["trials"].as_array().unwrap());
            match &page["next"] {
                Value::Null => return trials,
                next => after = format!("&after={next}"),
            }
        }
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::try_to(request).await.unwrap()
    }

    pub async fn try_to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(Self { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    /// The JSON body of a reply that must have this status.
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.json
    }

    /// The value of a header, or nothing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}
