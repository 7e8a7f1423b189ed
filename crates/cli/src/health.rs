//! `asktell health`, the image's health check.

use std::time::Duration;

use asktell_client::{Client, Options};

use crate::serve::Address;

pub async fn run(address: Address) -> anyhow::Result<()> {
    let scheme = if address.tls_cert.is_some() { "https" } else { "http" };
    let url = format!("{scheme}://{}", address.listen);
    let url = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:");
    // The certificate is for the server's public name, and nothing secret is sent.
    let options = Options {
        token: None,
        timeout: Duration::from_secs(5),
        retry_for: Duration::ZERO,
        skip_certificate_check: true,
    };
    Client::with_options(&url, options)?.ready().await?;
    println!("ok");
    Ok(())
}
