//! What the page can ask for. It is the page's own interface, and changes with it.

use axum::extract::{Path, Query, State};
use axum::http::HeaderName;
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::backend::Shared;
use super::calls::{App, Caller, MAX_ITEMS, Objects, blocking, call, reply};
use super::layout::{self, arrange, standings};
use super::{browsing, pictures, samples};
use crate::project::{Choice, Toggled};
use crate::store::{ClassEdit, Desk, EntryId, Judgement, ObjectId};
use crate::{Export, Result, Written};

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
        .merge(browsing::routes())
        .merge(pictures::routes())
        .merge(samples::routes())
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
        let items = layout::items(&shared.project, &objects, shared.suggestions(&objects)?);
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
    let standings = standings(&shared.project, &objects, Vec::new());
    Ok(json!({ "standings": standings, "conflicts": conflicts }))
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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Look {
    objects: Vec<ObjectId>,
    /// Whether the page wants the latest model's suggestions, and its survey to be kept up.
    suggests: bool,
    surveys: bool,
}

fn look(shared: &mut Shared, _: &Desk, look: Look) -> Result<Value> {
    if look.surveys {
        shared.request_survey();
    }
    let suggested = if look.suggests {
        &look.objects[..]
    } else {
        &[]
    };
    Ok(json!({
        "standings": standings(&shared.project, &look.objects, shared.suggestions(suggested)?),
        "is_current": shared.is_advice_current(),
    }))
}

fn items(shared: &mut Shared, _: &Desk, objects: Objects) -> Result<Value> {
    Ok(json!({ "items": layout::items(&shared.project, objects.first(), Vec::new()) }))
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
        "diameter_um": row.and_then(|row| shared.project.diameter_um(row)),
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
