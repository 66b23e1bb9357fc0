//! The routes of the views that show what a person asks to see.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::response::Response;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::backend::Shared;
use super::calls::{App, Caller, blocking, call, reply};
use super::layout::{items, standings};
use crate::error::refuse;
use crate::store::{Desk, EntryId, Judgement, ObjectId};
use crate::{Browse, Result, Search, Sought};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/browse", call(browse))
        .route("/api/find", post(find))
        .route("/api/put-away", call(put_away))
        .route("/api/validate", call(validate))
}

#[derive(Deserialize)]
struct Browsing {
    browse: Browse,
    /// A survey counts if it has seen this entry, and by default the latest.
    since: Option<EntryId>,
}

fn browse(shared: &mut Shared, desk: &Desk, Browsing { browse, since }: Browsing) -> Result<Value> {
    let since = since.unwrap_or(shared.project.state().labels_entry);
    shared.request_survey();
    let Some((survey, _)) = shared.survey.as_ref().filter(|it| it.1 >= since) else {
        return Ok(json!({ "since": since }));
    };
    let project = &mut shared.project;
    let (objects, suggestions) = project.browse_at(desk, survey, &browse)?;
    Ok(json!({
        "since": since,
        "has_model": shared.round.model.is_some(),
        "piles": project.piles_at(desk, survey, browse.sample.as_deref())?,
        "items": items(project, &objects, suggestions),
    }))
}

#[derive(Deserialize)]
struct Validation {
    answers: Vec<Accepted>,
}

#[derive(Deserialize)]
struct Accepted {
    object: ObjectId,
    label: Judgement,
}

fn validate(shared: &mut Shared, desk: &Desk, Validation { answers }: Validation) -> Result<Value> {
    let pair = |it: &Accepted| match it.label {
        Judgement::Class(class) => Ok((it.object, class)),
        Judgement::Skip => refuse!("only a class can be accepted"),
    };
    let pairs: Vec<_> = answers.iter().map(pair).collect::<Result<_>>()?;
    let conflicts = shared.project.validate_at(desk, &pairs)?.conflicts;
    let objects = Vec::from_iter(answers.iter().map(|it| it.object));
    let standings = standings(&shared.project, &objects, Vec::new());
    Ok(json!({ "standings": standings, "conflicts": conflicts }))
}

fn put_away(shared: &mut Shared, desk: &Desk, _: Value) -> Result<Value> {
    shared.project.show(desk, &[]).map(|()| json!({}))
}

#[derive(Deserialize)]
struct Finding {
    search: Search,
}

/// The search is fitted while the project is free for other requests.
async fn find(
    State(backend): State<App>,
    Query(caller): Query<Caller>,
    Json(Finding { search }): Json<Finding>,
) -> Response {
    blocking(move || {
        let desk = backend.desk(&caller.tab);
        let (quest, pool) = backend.with(|Shared { project, .. }| {
            Ok((project.quest(&desk, &search)?, Arc::clone(project.pool())))
        })?;
        let rows = quest.run();
        reply(&backend, &caller, |shared, desk| {
            if !shared.has_pool(&pool) {
                refuse!("the pool has changed meanwhile; search again");
            }
            let project = &mut shared.project;
            let objects = project.show_found(desk, search.takes_over, &rows)?;
            let example = match &search.sought {
                Sought::Like(id) => vec![project.object(project.row_called(id)?)],
                Sought::Class(_) | Sought::Novel => Vec::new(),
            };
            Ok(json!({
                "items": items(project, &objects, Vec::new()),
                "example": items(project, &example, Vec::new()).pop(),
            }))
        })
    })
    .await
}
