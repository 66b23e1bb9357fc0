//! What the page can ask for. It is the page's own interface, and changes with it.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::layout::{Item, arrange, summary};
use super::session::{Session, Shared};
use crate::project::{Answer, Choice, ClassEdit, Given, ObjectId};
use crate::{Error, Export, Result};

/// The most objects in a batch or on a page of the review.
const MAX_ITEMS: usize = 200;

type App = Arc<Session>;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/answer", call(answer))
        .route("/api/batch", post(batch))
        .route("/api/class", call(edit_class))
        .route("/api/export/{format}", get(export))
        .route("/api/look", call(look))
        .route("/api/rescan", post(rescan))
        .route("/api/review", call(review))
        .route("/api/status", call(status))
        .route("/api/undo", call(undo))
        .route("/image/{object}", get(image))
}

/// A route from JSON to JSON that holds the project while `handle` runs.
fn call<T: DeserializeOwned + Send + 'static>(
    handle: fn(&mut Shared, T) -> Result<Value>,
) -> MethodRouter<App> {
    post(
        async move |State(session): State<App>, Json(request): Json<T>| {
            blocking(move || reply(&session, |shared| handle(shared, request))).await
        },
    )
}

fn reply(
    session: &Session,
    handle: impl FnOnce(&mut Shared) -> Result<Value>,
) -> Result<Json<Value>> {
    session.with(|shared| {
        let mut reply = handle(shared)?;
        reply["summary"] = summary(shared);
        Ok(Json(reply))
    })
}

async fn blocking<T: IntoResponse + Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(work).await {
        Ok(Ok(response)) => response.into_response(),
        Ok(Err(Error::Refused(problem))) => (StatusCode::CONFLICT, problem).into_response(),
        Ok(Err(error)) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
        Err(panic) => (StatusCode::INTERNAL_SERVER_ERROR, panic.to_string()).into_response(),
    }
}

#[derive(Deserialize)]
struct Batch {
    size: usize,
}

async fn batch(State(session): State<App>, Json(Batch { size }): Json<Batch>) -> Response {
    let handle = move |shared: &mut Shared| {
        let objects = shared
            .project
            .offer(size.clamp(1, MAX_ITEMS), &shared.picks)?;
        let project = &shared.project;
        let item = |object| {
            let mut item = Item::new(project, object)?;
            (item.suggestion, item.confidence) =
                project.suggestion(object, &shared.guesses).unzip();
            Some(item)
        };
        let items = objects.into_iter().filter_map(item).collect();
        Ok(json!({
            "items": arrange(items, project.pool().scaled().1),
            "is_current": shared.is_advice_current(),
        }))
    };
    blocking(move || {
        session.linger();
        reply(&session, handle)
    })
    .await
}

#[derive(Deserialize)]
struct Answers {
    answers: Vec<(ObjectId, Choice)>,
}

fn answer(shared: &mut Shared, Answers { answers }: Answers) -> Result<Value> {
    Ok(json!({ "answers": shared.project.choose(&answers)? }))
}

fn edit_class(shared: &mut Shared, edit: ClassEdit) -> Result<Value> {
    shared.project.edit_class(edit).map(|()| json!({}))
}

#[derive(Deserialize)]
struct Undo {
    entry: Option<i64>,
}

fn undo(shared: &mut Shared, Undo { entry }: Undo) -> Result<Value> {
    // No entry means that the page knew of nothing to undo, which no action matches.
    let (description, objects) = shared.project.undo_entry(entry.or(Some(0)))?;
    Ok(json!({ "description": description, "objects": objects }))
}

#[derive(Deserialize)]
struct Look {
    objects: Vec<ObjectId>,
}

fn look(shared: &mut Shared, Look { objects }: Look) -> Result<Value> {
    let state = shared.project.state();
    let answer = |object| state.given(object).map(|given| given.answer);
    Ok(json!({
        "is_any_gone": !objects.iter().all(|&object| state.is_present(object)),
        "answers": objects.into_iter().map(answer).collect::<Vec<_>>(),
    }))
}

#[derive(Deserialize)]
struct Review {
    /// Only objects with this answer; without one, all that have a class.
    answer: Option<Answer>,
    offset: usize,
    size: usize,
}

fn review(shared: &mut Shared, query: Review) -> Result<Value> {
    let is_ranked = shared.request_assessment();
    let (project, state) = (&shared.project, shared.project.state());
    let doubt = |object, given: Given| {
        let doubt = shared.assessment.as_ref()?.doubts.get(&object)?;
        (!given.is_reviewed && given.answer == Answer::Class(doubt.given)).then_some(*doubt)
    };
    let is_wanted = |answer| {
        query
            .answer
            .map_or(answer != Answer::Skip, |wanted| wanted == answer)
    };
    let wanted = state.answers().filter(|(_, given)| is_wanted(given.answer));
    let mut listed: Vec<_> = wanted
        .map(|(object, given)| (doubt(object, given), given.entry, object))
        .collect();
    listed.sort_by(|a, b| {
        let [first, second] = [a, b].map(|it| it.0.map_or(f32::INFINITY, |doubt| doubt.support));
        first.total_cmp(&second).then(b.1.cmp(&a.1))
    });
    let page = listed
        .iter()
        .skip(query.offset)
        .take(query.size.min(MAX_ITEMS));
    let items = page.filter_map(|&(doubt, _, object)| {
        let mut item = Item::new(project, object)?;
        item.suggestion = doubt.map(|doubt| doubt.predicted);
        Some(item)
    });
    Ok(
        json!({ "items": items.collect::<Vec<_>>(), "n_items": listed.len(), "is_ranked": is_ranked }),
    )
}

fn status(shared: &mut Shared, _: Value) -> Result<Value> {
    let is_current = shared.request_assessment();
    let status = shared
        .assessment
        .as_ref()
        .map(|assessment| &assessment.status);
    Ok(json!({ "status": status, "is_current": is_current }))
}

async fn rescan(State(session): State<App>, Json(_): Json<Value>) -> Response {
    blocking(move || Ok(Json(json!({ "notes": session.rescan()? })))).await
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Csv,
    Ecotaxa,
    Model,
}

async fn export(State(session): State<App>, Path(format): Path<Format>) -> Response {
    blocking(move || {
        let export = Export::new(session.with(|shared| Ok(shared.project.evidence()))?)?;
        let mut bytes = Vec::new();
        let name = match format {
            Format::Csv => export.write_csv(&mut bytes).map(|_| "classes.csv")?,
            Format::Ecotaxa => export
                .write_ecotaxa(&mut bytes)
                .map(|_| "ecotaxa_classes.tsv")?,
            Format::Model => export.model()?.write(&mut bytes).map(|()| "model.json")?,
        };
        Ok((
            [(CONTENT_DISPOSITION, format!("attachment; filename={name}"))],
            bytes,
        ))
    })
    .await
}

/// Images go by number, so no request can name a file.
async fn image(State(session): State<App>, Path(object): Path<usize>) -> Response {
    blocking(move || {
        let (pool, row) = session.locate(ObjectId(object));
        Ok(match row.map(|row| pool.picture(row)) {
            Some(Ok((bytes, kind))) => (
                [
                    (CONTENT_TYPE, kind),
                    (CACHE_CONTROL, "private, max-age=3600"),
                ],
                bytes,
            )
                .into_response(),
            Some(Err(error)) => (StatusCode::NOT_FOUND, error.to_string()).into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        })
    })
    .await
}
