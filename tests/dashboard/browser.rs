//! Headless Chromium, used as a person would use it.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use asktell_testkit::{Process, Scratch, free_port, program};
use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};

use crate::harness::Http;

pub struct Browser {
    client: Client,
    /// ChromeDriver, at the session's own address.
    session: Http,
    site: String,
    _driver: Process,
    folder: Scratch,
}

/// Waits for something to happen. The limit only keeps a broken test from hanging.
pub async fn until<T>(what: &str, mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = attempt().await {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "still waiting for {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

impl Browser {
    /// `None` means that Chromium is not installed, and that the skip has been reported.
    pub async fn start(site: &Http) -> Option<Self> {
        let (chromium, driver) = (program("chromium")?, program("chromedriver")?);
        let (port, folder) = (free_port(), Scratch::create());
        let mut command = Command::new(driver);
        command.arg(format!("--port={port}")).env("TMPDIR", folder.path()).stdout(Stdio::null());
        let driver = Process::spawn(&mut command);
        until("ChromeDriver", async || tokio::net::TcpStream::connect(("127.0.0.1", port)).await.ok()).await;

        let mut arguments = vec![
            "--headless",
            "--window-size=1280,900",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--no-proxy-server",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-dev-shm-usage",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        // Chromium refuses to start as root with its sandbox on.
        arguments.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let preferences = json!({"download.default_directory": folder.path()});
        let capabilities = json!({
            "goog:chromeOptions": {"binary": chromium, "args": arguments, "prefs": preferences},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        });
        let address = format!("http://127.0.0.1:{port}");
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let client = builder.capabilities(capabilities.as_object()?.clone()).connect(&address).await.unwrap();
        let session = Http::new(format!("{address}/session/{}", client.session_id().await.unwrap()?));
        Some(Self { client, session, site: site.url.clone(), _driver: driver, folder })
    }

    pub async fn open(&self, path: &str) {
        self.client.goto(&format!("{}{path}", self.site)).await.unwrap();
    }

    pub async fn find(&self, selector: &str) -> Element {
        until(selector, async || self.client.find(Locator::Css(selector)).await.ok()).await
    }

    pub async fn count(&self, selector: &str) -> usize {
        self.client.find_all(Locator::Css(selector)).await.unwrap().len()
    }

    pub async fn click(&self, selector: &str) {
        self.find(selector).await.click().await.unwrap();
    }

    /// Clicks the button or link that has this text.
    pub async fn press(&self, text: &str) {
        let path = format!("//*[self::a or self::button or self::summary][normalize-space() = '{text}']");
        until(text, async || self.client.find(Locator::XPath(&path)).await.ok()?.click().await.ok()).await;
    }

    /// Replaces what is in an input.
    pub async fn fill(&self, selector: &str, text: &str) {
        let input = self.find(selector).await;
        input.clear().await.unwrap();
        input.send_keys(text).await.unwrap();
    }

    /// Types wherever the focus is. A tab moves it on, and a line break is Enter.
    pub async fn keys(&self, text: &str) {
        let stroke = |key: char| {
            let key = match key {
                '\t' => '\u{e004}',
                '\n' => '\u{e007}',
                key => key,
            };
            ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}))
        };
        let strokes: Vec<Value> = text.chars().flat_map(stroke).collect();
        let actions = json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]});
        self.session.post("/actions", actions).await.expect(200);
    }

    pub async fn script(&self, body: &str) -> Value {
        self.client.execute(body, Vec::new()).await.unwrap()
    }

    /// Waits until the first element that matches holds this text.
    pub async fn sees(&self, selector: &str, text: &str) {
        let script = format!("return document.querySelector({})?.textContent", json!(selector));
        let mut last = Value::Null;
        until(&format!("`{text}` in {selector}"), async || {
            let now = self.client.execute(&script, Vec::new()).await.ok()?;
            if now != last {
                println!("{selector} holds {now}");
            }
            last = now;
            last.as_str()?.contains(text).then_some(())
        })
        .await;
    }

    /// Waits until the page's charts are drawn, and gives their kinds.
    pub async fn charts(&self) -> Vec<String> {
        let script = "const charts = [...document.querySelectorAll('[data-chart]')];
            return charts.every((chart) => chart.querySelector('.main-svg')) ? charts.map((chart) => chart.dataset.chart) : null";
        let mut kinds: Vec<String> =
            until("the charts", async || serde_json::from_value(self.script(script).await).ok()).await;
        kinds.dedup();
        kinds
    }

    pub async fn upload(&self, selector: &str, name: &str, contents: &str) {
        std::fs::write(self.file(name), contents).unwrap();
        self.find(selector).await.send_keys(self.file(name).to_str().unwrap()).await.unwrap();
    }

    pub async fn downloaded(&self, name: &str) -> String {
        until(name, async || std::fs::read_to_string(self.file(name)).ok().filter(|text| !text.is_empty()))
            .await
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub async fn confirm(&self) {
        until("a dialog", async || self.client.accept_alert().await.ok()).await;
    }

    /// Becomes a phone whose owner likes it dark.
    pub async fn become_phone(&self) {
        let screen = json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false});
        let dark = json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]});
        for (name, params) in [("setDeviceMetricsOverride", screen), ("setEmulatedMedia", dark)] {
            let command = json!({"cmd": format!("Emulation.{name}"), "params": params});
            self.session.post("/goog/cdp/execute", command).await.expect(200);
        }
    }

    async fn log(&self, kind: &str) -> Vec<Value> {
        self.session.post("/se/log", json!({"type": kind})).await.expect(200)["value"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// The errors in the console since the last call.
    pub async fn errors(&self) -> Vec<String> {
        let entries = self.log("browser").await.into_iter().filter(|entry| entry["level"] == "SEVERE");
        entries.map(|entry| entry["message"].to_string()).collect()
    }

    /// Checks that the console has no error, and that no page asked anything of another host.
    pub async fn finish(self) {
        assert_eq!(self.errors().await, [""; 0]);
        let request = |entry: &Value| {
            let event: Value = serde_json::from_str(entry["message"].as_str()?).ok()?;
            event["message"]["params"]["request"]["url"].as_str().map(str::to_owned)
        };
        let requests: Vec<String> = self.log("performance").await.iter().filter_map(request).collect();
        let (ours, others): (Vec<_>, Vec<_>) =
            requests.iter().partition(|url| url.starts_with(&format!("{}/", self.site)));
        assert!(ours.iter().any(|url| url.ends_with("/plotly.js")), "{ours:?}");
        let is_local =
            |url: &&String| ["data:", "blob:", "chrome:"].iter().any(|scheme| url.starts_with(scheme));
        assert!(others.iter().all(is_local), "{others:?}");
        self.client.close().await.unwrap();
    }
}
