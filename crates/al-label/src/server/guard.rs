//! Keeping other sites out. Any page in the user's browser can send requests to loopback.

use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use super::backend::Backend;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// The project that the page believes it is showing.
#[derive(Deserialize)]
pub(super) struct Expected {
    project: Option<String>,
}

pub(super) async fn guard(
    State(backend): State<Arc<Backend>>,
    Query(expected): Query<Expected>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = if !is_ours(&request) {
        (
            StatusCode::FORBIDDEN,
            "only this page, on this computer, may ask",
        )
            .into_response()
    } else if expected
        .project
        .is_some_and(|identity| identity != backend.identity)
    {
        let problem = "Another project is now served at this address. Reload the page to see it.";
        (StatusCode::CONFLICT, problem).into_response()
    } else {
        next.run(request).await
    };
    for (name, value) in HEADERS {
        (response.headers_mut().entry(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn is_ours(request: &Request) -> bool {
    let header =
        |name| (request.headers().get(name)).map(|value| value.to_str().unwrap_or_default());
    let host = header("host").unwrap_or_default();
    // Another name means that its owner has pointed it at loopback. The port may differ, as it does
    // at the near end of an SSH tunnel.
    let is_loopback = (host.parse::<Authority>())
        .is_ok_and(|host| ["127.0.0.1", "localhost", "[::1]"].contains(&host.host()));
    let is_same_origin =
        header("origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host));
    // Browsers send no origin for an image or a script, but do say whose page wants it. A link
    // from elsewhere may lead to the page itself, which holds no data.
    let is_own_page = matches!(
        header("sec-fetch-site"),
        None | Some("same-origin" | "none")
    );
    is_loopback && is_same_origin && (is_own_page || request.uri().path() == "/")
}
