//! The headers that a browser sends on behalf of another site's page get that page nothing.

use reqwest::Method;
use serde_json::json;

use super::new_token;
use crate::harness::{Http, Reply, Server, plane};

async fn send(http: &Http, method: Method, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
    let request = http.request(method, path).body(body.to_owned());
    Reply::to(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))).await
}

async fn create(http: &Http, headers: &[(&str, &str)]) -> Reply {
    send(http, Method::POST, "/v1/studies", headers, &plane("s", "random").to_string()).await
}

const JSON: (&str, &str) = ("content-type", "application/json");
const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

#[tokio::test]
async fn another_site_can_neither_read_nor_write() {
    let server = Server::sqlite().await;
    for foreign in [
        [("origin", "https://other.example"), JSON],
        [("origin", "null"), JSON],
        [("origin", "http://127.0.0.1:1"), JSON],
        [("sec-fetch-site", "cross-site"), JSON],
        [("sec-fetch-site", "same-site"), JSON],
    ] {
        assert_eq!(create(&server, &foreign).await.expect(403)["code"], "foreign_origin");
        for method in [Method::GET, Method::OPTIONS] {
            let reply = send(&server, method, "/v1/studies", &foreign, "").await;
            assert_eq!((reply.status, reply.header("access-control-allow-origin")), (403, ""));
        }
    }
    for host in ["other.example", "localhost.other.example:8080", "127.0.0.1.other.example"] {
        let rebound = [("host", host), ("sec-fetch-site", "same-origin"), JSON];
        assert_eq!(create(&server, &rebound).await.expect(403)["code"], "foreign_host");
        send(&server, Method::GET, "/v1/studies", &rebound, "").await.expect(403);
    }
    let own = ("origin", server.url.as_str());
    for form in [FORM, ("content-type", "Text/Plain; charset=utf-8")] {
        create(&server, &[own, form]).await.expect(415);
    }
    assert_eq!(server.get("/v1/studies").await.expect(200)["studies"], json!([]));

    create(&server, &[own, JSON]).await.expect(201);
    // This is what `curl -d` sends.
    create(&server, &[FORM]).await.expect(200);
    for host in ["localhost:8080", "[::1]:8080", "lab.localhost"] {
        create(&server, &[("host", host)]).await.expect(200);
    }
    let link = |target| {
        [("sec-fetch-site", "cross-site"), ("sec-fetch-mode", "navigate"), ("sec-fetch-dest", target)]
    };
    send(&server, Method::GET, "/docs/", &link("document"), "").await.expect(200);
    send(&server, Method::GET, "/docs/", &link("iframe"), "").await.expect(403);
    create(&server, &link("document")).await.expect(403);

    for path in ["/docs/", "/v1/studies", "/nowhere"] {
        let reply = server.get(path).await;
        let policy = reply.header("content-security-policy");
        assert!(policy.contains("default-src 'self'") && policy.contains("frame-ancestors 'none'"), "{path}");
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
}

#[tokio::test]
async fn a_proxy_is_served_only_with_tokens() {
    let server = Server::sqlite().await;
    for name in ["forwarded", "x-forwarded-for", "x-forwarded-proto", "x-real-ip", "via"] {
        assert_eq!(create(&server, &[(name, "proxy")]).await.expect(403)["code"], "foreign_host");
    }
    let admin = server.with_token(&new_token(&server.database, "ada", "admin"));
    super::eventually("the token is known", async || create(&admin, &[("via", "proxy")]).await.status == 201)
        .await;
}

#[tokio::test]
async fn a_person_signs_in_and_out() {
    let server = Server::sqlite().await;
    let token = new_token(&server.database, "ada", "admin");
    let turned_away = send(&server, Method::GET, "/docs/?a=1", &[("accept", "text/html")], "").await;
    assert_eq!(turned_away.header("location"), "/sign-in?next=%2Fdocs%2F%3Fa%3D1");
    let page = server.get("/sign-in?next=/%22%3E%3Cscript%3E").await.text;
    assert!(page.contains("type=\"password\"") && !page.contains("<script"), "{page}");

    let sign_in = async |body: String| send(&server, Method::POST, "/sign-in", &[FORM], &body).await;
    let wrong = sign_in("token=wrong".to_owned()).await;
    assert_eq!((wrong.status, wrong.header("set-cookie")), (403, ""));
    for elsewhere in ["//other.example", "https://other.example", "/%5Cother.example", "/%09/other.example"] {
        assert_eq!(sign_in(format!("token={token}&next={elsewhere}")).await.header("location"), "/");
    }
    let signed_in = sign_in(format!("token={token}&next=/docs/")).await;
    assert_eq!(signed_in.header("location"), "/docs/");
    let (cookie, attributes) = signed_in.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && attributes.contains("SameSite=Lax"), "{attributes}");

    let cookie = ("cookie", cookie);
    create(&server, &[cookie, JSON, ("origin", "https://other.example")]).await.expect(403);
    // A proxy's own name is welcome once there are tokens.
    let proxied = [cookie, JSON, ("host", "lab.example"), ("origin", "https://lab.example")];
    create(&server, &proxied).await.expect(201);
    let signed_out = send(&server, Method::POST, "/sign-out", &[cookie], "").await;
    assert!(signed_out.header("set-cookie").contains("Max-Age=0"));
}
