//! What every page has around it.

use maud::{DOCTYPE, Markup, html};

use super::assets::address;
use crate::service::Caller;

/// `body` holds the `main` element.
pub(super) fn document(title: &str, caller: &Caller, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · asktell" }
                link rel="icon" href=(address("icon.svg"));
                link rel="stylesheet" href=(address("page.css"));
                link rel="stylesheet" href=(address("forms.css"));
                script src=(address("theme.js")) {}
                script type="module" src=(address("main.js")) {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.bar {
                    a.brand href="/" { img src=(address("icon.svg")) alt="" width="24" height="24"; "asktell" }
                    nav aria-label="Site" { a href="/" { "Studies" } a href="/docs/" { "API" } }
                    span #connection role="status" {}
                    button #theme type="button" aria-label="Switch between light and dark" title="Light or dark" { "◐" }
                    @if let Some(actor) = &caller.actor {
                        form method="post" action="/sign-out" {
                            button title={ "Signed in as " (actor) } { "Sign out" }
                        }
                    }
                }
                (body)
                noscript { p.card { "Charts and forms need JavaScript." } }
            }
        }
    }
}
