//! What all routes share: who is asking, and how a reply is made.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::backend::{Backend, Shared};
use super::layout::summary;
use crate::store::{Desk, ObjectId};
use crate::{Error, Result};

/// The most objects in a batch, on a page of the review, or in a bundle of images.
pub(super) const MAX_ITEMS: usize = 200;

pub(super) type App = Arc<Backend>;

#[derive(Deserialize)]
pub(super) struct Objects {
    objects: Vec<ObjectId>,
}

impl Objects {
    /// As many as a reply may have.
    pub fn first(&self) -> &[ObjectId] {
        &self.objects[..self.objects.len().min(MAX_ITEMS)]
    }
}

/// Which tab is asking.
#[derive(Deserialize)]
pub(super) struct Caller {
    #[serde(default)]
    pub tab: String,
    /// The revision of the summary that it has.
    revision: Option<String>,
}

/// A route from JSON to JSON that holds the project while `handle` runs.
pub(super) fn call<T: DeserializeOwned + Send + 'static>(
    handle: fn(&mut Shared, &Desk, T) -> Result<Value>,
) -> MethodRouter<App> {
    post(
        async move |State(backend): State<App>, Query(caller): Query<_>, Json(request): Json<T>| {
            let handle = move |shared: &mut Shared, desk: &Desk| handle(shared, desk, request);
            blocking(move || reply(&backend, &caller, handle)).await
        },
    )
}

pub(super) fn reply(
    backend: &Backend,
    caller: &Caller,
    handle: impl FnOnce(&mut Shared, &Desk) -> Result<Value>,
) -> Result<Json<Value>> {
    let desk = backend.desk(&caller.tab);
    backend.with(|shared| {
        let mut reply = handle(shared, &desk)?;
        reply["summary"] = summary(shared, &desk, caller.revision.as_deref());
        Ok(Json(reply))
    })
}

pub(super) async fn blocking<T: IntoResponse + Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(work).await {
        Ok(Ok(response)) => response.into_response(),
        Ok(Err(Error::Refused { problem, .. })) => (StatusCode::CONFLICT, problem).into_response(),
        Ok(Err(error)) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
        Err(panic) => (StatusCode::INTERNAL_SERVER_ERROR, panic.to_string()).into_response(),
    }
}
