//! The page's files, built into the program.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

const FILES: [(&str, &str, &str); 14] = [
    ("/", HTML, include_str!("../../page/index.html")),
    (
        "/icon.svg",
        "image/svg+xml",
        include_str!("../../page/icon.svg"),
    ),
    ("/frame.css", CSS, include_str!("../../page/frame.css")),
    ("/views.css", CSS, include_str!("../../page/views.css")),
    ("/classes.js", SCRIPT, include_str!("../../page/classes.js")),
    ("/dom.js", SCRIPT, include_str!("../../page/dom.js")),
    ("/export.js", SCRIPT, include_str!("../../page/export.js")),
    ("/grid.js", SCRIPT, include_str!("../../page/grid.js")),
    ("/label.js", SCRIPT, include_str!("../../page/label.js")),
    ("/main.js", SCRIPT, include_str!("../../page/main.js")),
    (
        "/progress.js",
        SCRIPT,
        include_str!("../../page/progress.js"),
    ),
    ("/project.js", SCRIPT, include_str!("../../page/project.js")),
    ("/review.js", SCRIPT, include_str!("../../page/review.js")),
    ("/zoom.js", SCRIPT, include_str!("../../page/zoom.js")),
];

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES
        .into_iter()
        .fold(Router::new(), |router, (path, kind, text)| {
            router.route(path, get(async move || ([(CONTENT_TYPE, kind)], text)))
        })
}
