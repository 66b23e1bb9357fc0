//! The routes of objects' images. Images go by number, so no request can name a file.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::calls::{App, Objects, blocking};
use crate::store::ObjectId;

/// A larger image is better fetched alone, so that the browser can cache it and need not hold it.
const MAX_BUNDLED_BYTES: usize = 64 << 10;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/pictures", post(bundle))
        .route("/image/{object}", get(image))
}

async fn image(State(backend): State<App>, Path(object): Path<usize>) -> Response {
    blocking(move || {
        let (pool, rows) = backend.locate(&[ObjectId(object)]);
        let headers = |kind| {
            [
                (CONTENT_TYPE, kind),
                (CACHE_CONTROL, "private, max-age=3600"),
            ]
        };
        Ok(match rows[0].map(|row| pool.picture(row)) {
            Some(Ok((bytes, kind))) => (headers(kind), bytes).into_response(),
            Some(Err(error)) => (StatusCode::NOT_FOUND, error.to_string()).into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        })
    })
    .await
}

/// A data URL for each of `objects`, or nothing if its image is large or cannot be read.
async fn bundle(State(backend): State<App>, Json(objects): Json<Objects>) -> Response {
    blocking(move || {
        let (pool, rows) = backend.locate(objects.first());
        // In the pool's order, the objects that are cut from one file follow one another.
        let mut places = Vec::from_iter(0..rows.len());
        places.sort_by_key(|&at| rows[at]);
        let mut urls = vec![None; rows.len()];
        for at in places {
            let picture = rows[at].and_then(|row| pool.picture(row).ok());
            urls[at] = (picture.filter(|(bytes, _)| bytes.len() <= MAX_BUNDLED_BYTES))
                .map(|(bytes, kind)| format!("data:{kind};base64,{}", STANDARD.encode(bytes)));
        }
        Ok(Json(urls))
    })
    .await
}
