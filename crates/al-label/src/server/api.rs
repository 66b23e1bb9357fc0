//! What the page can ask for. It is the page's own interface, and changes with it.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::backend::{Backend, Shared};
use super::layout::{self, arrange, standings, summary};
use crate::project::{Choice, Toggled};
use crate::store::{ClassEdit, Desk, EntryId, Judgement, ObjectId};
use crate::{Error, Export, Result, Written};

/// The most objects in a batch or on a page of the review.
const MAX_ITEMS: usize = 200;

type App = Arc<Backend>;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/add-class", call(add_class))
        .route("/api/answer", call(answer))
        .route("/api/batch", post(batch))
        .route("/api/cells", call(cells))
        .route("/api/edit-class", call(edit_class))
        .route("/api/export/{format}", get(export))
        .route("/api/items", call(items))
        .route("/api/look", call(look))
        .route("/api/redo", call(redo))
        .route("/api/rescan", post(rescan))
        .route("/api/review", call(review))
        .route("/api/status", call(status))
        .route("/api/take-over", call(take_over))
        .route("/api/undo", call(undo))
        .route("/image/{object}", get(image))
}

/// Which tab is asking.
#[derive(Deserialize)]
struct Caller {
    #[serde(default)]
    tab: String,
    /// The revision of the summary that it has.
    revision: Option<String>,
}

/// A route from JSON to JSON that holds the project while `handle` runs.
fn call<T: DeserializeOwned + Send + 'static>(
    handle: fn(&mut Shared, &Desk, T) -> Result<Value>,
) -> MethodRouter<App> {
    post(
        async move |State(backend): State<App>, Query(caller): Query<_>, Json(request): Json<T>| {
            let handle = move |shared: &mut Shared, desk: &Desk| handle(shared, desk, request);
            blocking(move || reply(&backend, &caller, handle)).await
        },
    )
}

fn reply(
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

async fn blocking<T: IntoResponse + Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(work).await {
        Ok(Ok(response)) => response.into_response(),
        Ok(Err(Error::Refused { problem, .. })) => (StatusCode::CONFLICT, problem).into_response(),
        Ok(Err(error)) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
        Err(panic) => (StatusCode::INTERNAL_SERVER_ERROR, panic.to_string()).into_response(),
    }
}

#[derive(Deserialize)]
struct Batch {
    size: usize,
}

async fn batch(
    State(backend): State<App>,
    Query(caller): Query<Caller>,
    Json(Batch { size }): Json<Batch>,
) -> Response {
    let handle = move |shared: &mut Shared, desk: &Desk| {
        let objects =
            (shared.project).offer(desk, size.clamp(1, MAX_ITEMS), &shared.round.picks)?;
        let items = layout::items(shared, &objects)?;
        Ok(json!({
            "items": arrange(items, shared.project.pool().scaled().1),
            "is_current": shared.is_advice_current(),
            "n_out_with_others": shared.project.out_with_others(desk).count(),
        }))
    };
    blocking(move || {
        backend.linger();
        reply(&backend, &caller, handle)
    })
    .await
}

fn take_over(shared: &mut Shared, desk: &Desk, _: Value) -> Result<Value> {
    shared.project.take_over_at(desk).map(|()| json!({}))
}

#[derive(Deserialize)]
struct Answers {
    answers: Vec<Choice>,
}

fn answer(shared: &mut Shared, desk: &Desk, Answers { answers }: Answers) -> Result<Value> {
    let conflicts = shared.project.choose(desk, &answers)?;
    let objects = Vec::from_iter(answers.iter().map(|choice| choice.object));
    Ok(json!({ "standings": standings(shared, &objects)?, "conflicts": conflicts }))
}

#[derive(Deserialize)]
struct Name {
    name: String,
}

fn add_class(shared: &mut Shared, desk: &Desk, Name { name }: Name) -> Result<Value> {
    shared.project.add_class_at(desk, &name).map(|()| json!({}))
}

fn edit_class(shared: &mut Shared, desk: &Desk, edit: ClassEdit) -> Result<Value> {
    shared.project.edit_class(desk, edit).map(|()| json!({}))
}

fn undo(shared: &mut Shared, desk: &Desk, _: Value) -> Result<Value> {
    shared.project.undo_at(desk).map(toggled)
}

fn redo(shared: &mut Shared, desk: &Desk, _: Value) -> Result<Value> {
    shared.project.redo_at(desk).map(toggled)
}

fn toggled(toggled: Toggled) -> Value {
    let objects = Vec::from_iter(toggled.objects.into_iter().take(MAX_ITEMS));
    json!({ "description": toggled.description, "objects": objects })
}

#[derive(Deserialize)]
struct Objects {
    objects: Vec<ObjectId>,
}

fn look(shared: &mut Shared, _: &Desk, Objects { objects }: Objects) -> Result<Value> {
    Ok(json!({
        "standings": standings(shared, &objects)?,
        "is_current": shared.is_advice_current(),
    }))
}

fn items(shared: &mut Shared, _: &Desk, Objects { objects }: Objects) -> Result<Value> {
    let objects = &objects[..objects.len().min(MAX_ITEMS)];
    Ok(json!({ "items": layout::items(shared, objects)? }))
}

#[derive(Deserialize)]
struct One {
    object: ObjectId,
}

/// All that the pool says of one object.
fn cells(shared: &mut Shared, _: &Desk, One { object }: One) -> Result<Value> {
    let (pool, row) = (shared.project.pool(), shared.project.row(object));
    let columns = pool.all_columns();
    Ok(json!({
        "columns": pool.column_names(&columns),
        "cells": row.map(|row| pool.cells(row, &columns)),
        "sample": row.and_then(|row| pool.sample(row)),
    }))
}

#[derive(Deserialize)]
struct Review {
    /// Only objects with this answer; without one, all that have a class.
    only: Option<Judgement>,
    /// A ranking counts if it has seen this entry, and by default the latest.
    since: Option<EntryId>,
}

/// The whole list at once, so that it holds still while the page goes through it.
fn review(shared: &mut Shared, _: &Desk, Review { only, since }: Review) -> Result<Value> {
    let since = since.unwrap_or(shared.project.state().labels_entry);
    let is_ranked = shared.assessed_at >= since || shared.request_assessment();
    let (project, none) = (&shared.project, Default::default());
    let objections = (shared.findings.as_ref()).map_or(&none, |it| &it.objections);
    let is_wanted = |judgement| only.map_or(judgement != Judgement::Skip, |it| it == judgement);
    let ranked = project.ranked_answers(objections, is_wanted);
    let doubts = ranked.iter().map_while(|&(_, dissent)| {
        let by = dissent?.person(project.state());
        Some(json!({ "label": dissent?.judgement(), "by": by }))
    });
    Ok(json!({
        "doubts": Vec::from_iter(doubts),
        "objects": Vec::from_iter(ranked.iter().map(|&(object, _)| object)),
        "is_ranked": is_ranked,
        "since": since,
    }))
}

fn status(shared: &mut Shared, _: &Desk, _: Value) -> Result<Value> {
    let is_current = shared.request_assessment();
    let status = shared.findings.as_ref().map(|findings| &findings.status);
    Ok(json!({ "status": status, "is_current": is_current }))
}

async fn rescan(
    State(backend): State<App>,
    Query(caller): Query<Caller>,
    Json(_): Json<Value>,
) -> Response {
    let rescan = move || backend.rescan(&backend.desk(&caller.tab));
    blocking(move || Ok(Json(json!({ "notes": rescan()? })))).await
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Format {
    Csv,
    Ecotaxa,
    EcotaxaPredictions,
    Model,
}

async fn export(State(backend): State<App>, Path(format): Path<Format>) -> Response {
    blocking(move || {
        let (snapshot, credits) =
            backend.with(|Shared { project, .. }| Ok((project.snapshot(), project.credits())))?;
        let (export, mut bytes) = (Export::new(snapshot, credits)?, Vec::new());
        let (name, written) = match format {
            Format::Csv => ("classes.csv", export.write_csv(&mut bytes)?),
            Format::Ecotaxa => ("ecotaxa_classes.tsv", export.write_ecotaxa(&mut bytes)?),
            Format::EcotaxaPredictions => (
                "ecotaxa_predictions.tsv",
                export.write_ecotaxa_predictions(&mut bytes)?,
            ),
            Format::Model => {
                export.model()?.write(&mut bytes)?;
                ("model.json", Written::default())
            }
        };
        let headers = [
            (CONTENT_DISPOSITION, format!("attachment; filename={name}")),
            (
                HeaderName::from_static("al-written"),
                json!(written).to_string(),
            ),
        ];
        Ok((headers, bytes))
    })
    .await
}

/// Images go by number, so no request can name a file.
async fn image(State(backend): State<App>, Path(object): Path<usize>) -> Response {
    blocking(move || {
        let (pool, row) = backend.locate(ObjectId(object));
        let headers = |kind| {
            [
                (CONTENT_TYPE, kind),
                (CACHE_CONTROL, "private, max-age=3600"),
            ]
        };
        Ok(match row.map(|row| pool.picture(row)) {
            Some(Ok((bytes, kind))) => (headers(kind), bytes).into_response(),
            Some(Err(error)) => (StatusCode::NOT_FOUND, error.to_string()).into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        })
    })
    .await
}
