//! What the page is told of the project, and in what order it shows objects.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use al_loop::{ClassId, Prediction, RowId};
use ndarray::{ArrayView2, Zip};
use serde::Serialize;
use serde_json::{Value, json};

use super::backend::Shared;
use crate::Result;
use crate::project::{GivenAnswer, State};
use crate::store::{Desk, EntryId, Judgement, ObjectId};

const N_EXAMPLES: usize = 12;

/// One tile or row.
#[derive(Serialize)]
pub(super) struct Item {
    object: ObjectId,
    #[serde(skip)]
    row: RowId,
    id: String,
    is_audit: bool,
    /// Its cells in the summary's columns.
    cells: Vec<String>,
    #[serde(flatten)]
    standing: Standing,
}

/// What may change of an item while it is on show.
#[derive(Serialize)]
pub(super) struct Standing {
    is_present: bool,
    answer: Option<Judgement>,
    /// The entry and the author of that answer.
    entry: Option<EntryId>,
    author: Option<String>,
    suggestion: Option<ClassId>,
    confidence: Option<f32>,
}

/// An item for each of `objects` that is in the pool.
pub(super) fn items(shared: &Shared, objects: &[ObjectId]) -> Result<Vec<Item>> {
    let (state, pool) = (shared.project.state(), shared.project.pool());
    let columns = pool.listed();
    let item = |(&object, standing)| {
        let row = shared.project.row(object)?;
        Some(Item {
            object,
            row,
            id: state.id(object).into(),
            is_audit: state.is_audit(object),
            cells: pool.cells(row, &columns),
            standing,
        })
    };
    let standings = objects.iter().zip(standings(shared, objects)?);
    Ok(standings.filter_map(item).collect())
}

pub(super) fn standings(shared: &Shared, objects: &[ObjectId]) -> Result<Vec<Standing>> {
    let state = shared.project.state();
    let standing = |(&object, best): (_, Option<Prediction>)| {
        let answer = state.answer(object);
        Standing {
            is_present: state.is_present(object),
            answer: answer.map(|answer| answer.judgement),
            entry: answer.map(|answer| answer.entry),
            author: answer.map(|answer| state.author_of(answer).into()),
            suggestion: best.map(|best| best.class),
            confidence: best.map(|best| best.confidence),
        }
    };
    let suggestions = (shared.project).suggestions(objects, shared.round.model.as_ref())?;
    Ok(objects.iter().zip(suggestions).map(standing).collect())
}

/// Groups `items` by suggestion, the largest group first and the audit last, and within each group
/// puts every item beside the one most like it.
pub(super) fn arrange(items: Vec<Item>, features: ArrayView2<f32>) -> Vec<Item> {
    let mut groups = BTreeMap::<_, Vec<Item>>::new();
    for item in items {
        groups
            .entry((item.is_audit, item.standing.suggestion))
            .or_default()
            .push(item);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| (group[0].is_audit, Reverse(group.len())));
    let distance = |a: &Item, b: &Item| {
        let rows = Zip::from(features.row(a.row.0)).and(features.row(b.row.0));
        rows.fold(0.0, |sum, a, b| sum + (a - b).powi(2))
    };
    for group in &mut groups {
        for next in 1..group.len() {
            let distances =
                (next..group.len()).map(|other| (distance(&group[next - 1], &group[other]), other));
            let nearest = distances.min_by(|a: &(f32, _), b| a.0.total_cmp(&b.0));
            group.swap(next, nearest.map_or(next, |(_, other)| other));
        }
    }
    groups.into_iter().flatten().collect()
}

/// What every view needs to know. The part that takes work is left out if the page has it already.
pub(super) fn summary(shared: &Shared, desk: &Desk, known_revision: Option<&str>) -> Value {
    let (project, state) = (&shared.project, shared.project.state());
    let pool = project.pool();
    let mut summary = json!({
        "identity": state.settings.identity,
        "revision": format!("{}-{}", state.labels_entry.0, project.matched_at().0),
        "pool_revision": project.matched_at(),
        "name": project.path().file_stem().unwrap_or_default().to_string_lossy(),
        "author": desk.author,
        "pool": pool.path().to_string_lossy(),
        "has_images": pool.has_images(),
        "columns": pool.column_names(&pool.listed()),
        "n_rows": project.n_rows(),
        "undo": state.history.to_undo(desk).map(|action| &action.description),
        "redo": state.history.to_redo(desk).map(|action| &action.description),
        "problem": shared.problems.iter().flatten().next(),
    });
    if summary["revision"].as_str() != known_revision {
        let is_skip = |(_, answer): &(_, GivenAnswer)| answer.judgement == Judgement::Skip;
        let (skips, labels): (Vec<_>, Vec<_>) = state.answers().partition(is_skip);
        summary["n_labelled"] = labels.len().into();
        summary["n_skipped"] = skips.len().into();
        summary["classes"] = classes(state, &labels);
    }
    summary
}

fn classes(state: &State, labels: &[(ObjectId, GivenAnswer)]) -> Value {
    let mut members = BTreeMap::<ClassId, Vec<_>>::new();
    for &(object, answer) in labels {
        if let Judgement::Class(class) = answer.judgement {
            // Audit rows make the best examples: the others were asked for because they are doubtful.
            let member = (!state.is_audit(object), answer.entry, object);
            members.entry(class).or_default().push(member);
        }
    }
    let describe = |(class, name)| {
        let mut members = members.remove(&class).unwrap_or_default();
        members.sort_unstable();
        json!({
            "class": class,
            "name": name,
            "key": state.classes.key(class),
            "n_labelled": members.len(),
            "examples": Vec::from_iter(members.iter().take(N_EXAMPLES).map(|member| member.2)),
        })
    };
    state.classes.iter().map(describe).collect()
}
