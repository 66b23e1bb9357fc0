//! The routes of the view of each sample's counts.

use axum::Router;
use axum::extract::{Path, State};
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::Response;
use axum::routing::get;
use serde::Deserialize;
use serde_json::{Value, json};

use super::backend::Shared;
use super::calls::{App, blocking, call};
use crate::store::Desk;
use crate::{CountTable, Result};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/counts", call(counts))
        .route("/api/counts/{level}", get(download))
        .route("/api/set-pixel-size", call(set_pixel_size))
        .route("/api/set-volume", call(set_volume))
}

#[derive(Deserialize)]
struct Wanted {
    level: Option<usize>,
    /// The first, unless the pool has this one.
    sample: Option<String>,
    /// That of the report which the page has.
    stamp: Option<String>,
}

fn counts(shared: &mut Shared, _: &Desk, wanted: Wanted) -> Result<Value> {
    if shared.project.n_labelled() == 0 && shared.project.state().inheritance.is_none() {
        return Ok(json!({ "is_current": true, "is_empty": true }));
    }
    let is_current = shared.request_assessment();
    let stamp = |sample: Option<&str>| format!("{:?}", (shared.assessed_at, wanted.level, sample));
    let is_known = wanted.stamp == Some(stamp(wanted.sample.as_deref()));
    let Some(counts) = shared.counts.as_ref().filter(|_| !is_known) else {
        return Ok(json!({ "is_current": is_current }));
    };
    let table = counts.at_level(wanted.level);
    let is_wanted = |name: &String| Some(name) == wanted.sample.as_ref();
    let chosen = table.samples.iter().position(|it| is_wanted(&it.name));
    let chosen = chosen.unwrap_or(0);
    let mut report = report(&table, chosen)?;
    report["stamp"] = stamp(Some(&table.samples[chosen].name)).into();
    report["depth"] = counts.depth().into();
    Ok(json!({ "is_current": is_current, "report": report }))
}

/// Every sample's size, and the counts of the `chosen` one alone: a cruise may have thousands.
fn report(table: &CountTable, chosen: usize) -> Result<Value> {
    let sample = &table.samples[chosen];
    let mut counts = Vec::from_iter(table.classes.iter().zip(&sample.counts));
    counts.sort_by(|a, b| b.1.count.value.total_cmp(&a.1.count.value));
    let named = counts.into_iter().map(|(name, count)| {
        let mut count = json!(count);
        count["name"] = json!(name);
        count
    });
    let sizes = table.samples.iter().map(|it| {
        json!({
            "name": it.name,
            "n_objects": it.n_objects,
            "n_answered": it.n_answered,
            "volume_ml": it.volume_ml,
        })
    });
    Ok(json!({
        "sample": sample.name,
        "samples": Vec::from_iter(sizes),
        "counts": Vec::from_iter(named),
        "notes": table.notes,
        "warnings": table.warnings,
        "composition": table.composition_svg()?,
        "spectrum": table.spectrum_svg(Some(&sample.name))?,
    }))
}

/// Level 0 stands for the classes as they are labelled.
async fn download(State(backend): State<App>, Path(level): Path<usize>) -> Response {
    blocking(move || {
        let level = (level > 0).then_some(level);
        let (current, snapshot) = backend.with(|shared| {
            let is_current = shared.assessed_at == shared.project.state().labels_entry;
            let current = shared.counts.as_ref().filter(|_| is_current);
            Ok((
                current.map(|it| it.at_level(level)),
                shared.project.snapshot(),
            ))
        })?;
        let table = match current {
            Some(table) => table,
            None => snapshot.assess_and_count()?.1.at_level(level),
        };
        let mut bytes = Vec::new();
        table.write_csv(&mut bytes)?;
        Ok((
            [(CONTENT_DISPOSITION, "attachment; filename=counts.csv")],
            bytes,
        ))
    })
    .await
}

#[derive(Deserialize)]
struct Volume {
    sample: String,
    ml: f64,
}

fn set_volume(shared: &mut Shared, _: &Desk, Volume { sample, ml }: Volume) -> Result<Value> {
    shared.project.set_volumes([(&*sample, ml)])?;
    Ok(json!({}))
}

#[derive(Deserialize)]
struct PixelSize {
    um: f64,
}

fn set_pixel_size(shared: &mut Shared, _: &Desk, PixelSize { um }: PixelSize) -> Result<Value> {
    shared.project.set_pixel_um(um).map(|()| json!({}))
}
