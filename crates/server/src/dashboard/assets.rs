//! The scripts and styles, built into the executable so that the dashboard works offline.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;

use crate::error::{Error, Result};

macro_rules! files {
    ($($name:literal),+ $(,)?) => { [$(($name, include_str!(concat!("../../assets/", $name)))),+] };
}

static FILES: &[(&str, &str)] = &files![
    "icon.svg",
    "page.css",
    "forms.css",
    "theme.js",
    "main.js",
    "api.js",
    "live.js",
    "forms.js",
    "results.js",
    "definition.js",
    "charts/draw.js",
    "charts/axes.js",
    "charts/trials.js",
    "charts/model.js",
    "charts/corner.js",
];

/// The `plotly` crate gives its copy of plotly.js only as the first of some script elements.
static PLOTLY: LazyLock<String> = LazyLock::new(|| {
    let elements = plotly::Plot::offline_js_sources();
    let script = elements.split_once('>').and_then(|(_, rest)| rest.split_once("</script>"));
    script.expect("the sources begin with a script element").0.to_owned()
});

/// Part of every address, so that browsers can keep the files for good.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((FILES, env!("CARGO_PKG_VERSION")));
    format!("{hash:x}")
});

pub(super) fn address(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

pub(super) async fn file(Path((version, name)): Path<(String, String)>) -> Result<impl IntoResponse> {
    let text = match FILES.iter().find(|(known, _)| *known == name) {
        Some((_, text)) => text,
        None if name == "plotly.js" => PLOTLY.as_str(),
        None => return Err(Error::NoRoute),
    };
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    // During an upgrade, a page from one replica may ask another for its files.
    let caching = if version == *VERSION { "private, max-age=31536000, immutable" } else { "no-store" };
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, caching)], text))
}

#[cfg(test)]
mod tests {
    #[test]
    fn plotly_is_cut_out_whole_and_alone() {
        let script = super::PLOTLY.trim();
        assert!(script.starts_with("/**") && script[..100].contains("plotly.js v"), "{}", &script[..100]);
        assert!(script[script.len() - 200..].contains("window.Plotly"), "{}", &script[script.len() - 200..]);
    }
}
