use std::fs;
use std::process::Command;

use asktell_testkit::program;
use reqwest::{Certificate, Method};

use super::{printed, run_trial};
use crate::harness::{Database, Http, Reply, Server, asktell, plane};

#[tokio::test]
async fn serves_https_and_names_what_is_wrong_with_a_certificate() {
    let Some(openssl) = program("openssl") else { return };
    let database = Database::sqlite();
    let path = |name: &str| database.folder().join(name).display().to_string();
    let [(certificate, key), (_, other_key)] = ["one", "two"].map(|name| {
        let (certificate, key) = (path(&format!("{name}.pem")), path(&format!("{name}.key")));
        let request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=asktell \
                       -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        let mut make = Command::new(&openssl);
        printed(
            make.args(request.split(' ')).args(["-out", &certificate, "-keyout", &key]).output().unwrap(),
        );
        (certificate, key)
    });
    for (arguments, cause) in [
        (&["--tls-cert", &certificate][..], "needs both"),
        (&["--tls-cert", &certificate, "--tls-key", &other_key], "cannot be used together"),
        (&["--tls-cert", &path("absent"), "--tls-key", &key], "cannot read a PEM certificate"),
        (&["--tls-cert", &key, "--tls-key", &key], "cannot read a PEM certificate"),
        (&["--tls-cert", &certificate, "--tls-key", &certificate], "private key"),
    ] {
        let said = Server::try_start(&database, arguments).await.err().unwrap();
        assert!(said.contains(cause), "{said}");
    }

    let server = Server::start_with(&database, &["--tls-cert", &certificate, "--tls-key", &key]).await;
    let trusted = Certificate::from_pem(&fs::read(&certificate).unwrap()).unwrap();
    let http = Http::trusting(server.url.clone(), [trusted]);
    http.post("/v1/studies", plane("s", "random")).await.expect(201);
    assert_eq!(run_trial(&http, "s").await["state"], "completed");
    let plain = Http::new(format!("http://{}", server.address()));
    assert!(Reply::try_to(plain.request(Method::GET, "/healthz")).await.is_err());
    let health =
        asktell().args(["health", "--listen", server.address(), "--tls-cert", &certificate]).output();
    assert_eq!(printed(health.unwrap()), "ok");
}
