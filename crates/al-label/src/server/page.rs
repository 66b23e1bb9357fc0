//! The page's files, built into the program.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The path and the text of each of these files in `page`.
macro_rules! embed {
    ($($name:literal),*) => {
        &[$((concat!("/", $name), include_str!(concat!("../../page/", $name)))),*]
    };
}

const FILES: [(&str, &[(&str, &str)]); 4] = [
    (HTML, &[("/", include_str!("../../page/index.html"))]),
    ("image/svg+xml", embed!("icon.svg")),
    (CSS, embed!("frame.css", "grid.css", "reports.css")),
    (
        SCRIPT,
        embed!(
            "banner.js",
            "browse.js",
            "choices.js",
            "class-dialog.js",
            "classes.js",
            "dom.js",
            "download.js",
            "export.js",
            "find.js",
            "grid.js",
            "items.js",
            "keys.js",
            "label.js",
            "main.js",
            "pictures.js",
            "progress.js",
            "project.js",
            "review.js",
            "ruler.js",
            "samples.js",
            "scale.js",
            "sight.js",
            "tab.js",
            "zoom.js"
        ),
    ),
];

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let mut router = Router::new();
    for (kind, files) in FILES {
        for &(path, text) in files {
            router = router.route(path, get(async move || ([(CONTENT_TYPE, kind)], text)));
        }
    }
    router
}
