//! What the page is told of the project, and in what order it shows objects.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use al_loop::{ClassId, Prediction, RowId};
use ndarray::ArrayView2;
use serde::Serialize;
use serde_json::{Value, json};

use super::backend::Shared;
use crate::Project;
use crate::browse::chain;
use crate::project::GivenAnswer;
use crate::store::{Desk, EntryId, Judgement, ObjectId};

const N_EXAMPLES: usize = 12;

/// One for each of a list of objects, or none at all.
type Suggestions = Vec<Option<Prediction>>;

/// One tile or row.
#[derive(Serialize)]
pub(super) struct Item {
    object: ObjectId,
    #[serde(skip)]
    row: RowId,
    id: String,
    /// Its cells in the summary's columns.
    cells: Vec<String>,
    #[serde(flatten)]
    standing: Standing,
}

/// What may change of an item while it is on show.
#[derive(Serialize)]
pub(super) struct Standing {
    is_present: bool,
    is_audit: bool,
    pixel_um: Option<f64>,
    answer: Option<Judgement>,
    /// The entry and the author of that answer.
    entry: Option<EntryId>,
    author: Option<String>,
    suggestion: Option<ClassId>,
    confidence: Option<f32>,
}

/// An item for each of `objects` that is in the pool.
pub(super) fn items(
    project: &Project,
    objects: &[ObjectId],
    suggestions: Suggestions,
) -> Vec<Item> {
    let (state, pool) = (project.state(), project.pool());
    let columns = pool.listed();
    let item = |(&object, standing)| {
        let row = project.row(object)?;
        Some(Item {
            object,
            row,
            id: state.id(object).into(),
            cells: pool.cells(row, &columns),
            standing,
        })
    };
    let standings = objects.iter().zip(standings(project, objects, suggestions));
    standings.filter_map(item).collect()
}

pub(super) fn standings(
    project: &Project,
    objects: &[ObjectId],
    suggestions: Suggestions,
) -> Vec<Standing> {
    let state = project.state();
    let standing = |(&object, best): (_, Option<Prediction>)| {
        let answer = state.answer(object);
        Standing {
            is_present: state.is_present(object),
            is_audit: state.is_present(object) && state.is_audit(object),
            pixel_um: project.row(object).and_then(|row| project.pixel_um(row)),
            answer: answer.map(|answer| answer.judgement),
            entry: answer.map(|answer| answer.entry),
            author: answer.map(|answer| state.author_of(answer).into()),
            suggestion: best.map(|best| best.class),
            confidence: best.map(|best| best.confidence),
        }
    };
    let suggestions = suggestions.into_iter().chain(std::iter::repeat(None));
    objects.iter().zip(suggestions).map(standing).collect()
}

/// Groups `items` by suggestion, the largest group first and the audit last, and within each group
/// puts every item beside the one most like it.
pub(super) fn arrange(items: Vec<Item>, features: ArrayView2<f32>) -> Vec<Item> {
    let mut groups = BTreeMap::<_, Vec<Item>>::new();
    for item in items {
        groups
            .entry((item.standing.is_audit, item.standing.suggestion))
            .or_default()
            .push(item);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| (group[0].standing.is_audit, Reverse(group.len())));
    (groups.iter_mut()).for_each(|group| chain(group, features, |item| item.row));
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
        summary["classes"] = classes(project, &labels);
        summary["has_fixed_classes"] = state.classes.is_fixed().into();
        let mut rows = (0..project.n_rows()).map(RowId);
        summary["pixel_um"] = rows.find_map(|row| project.pixel_um(row)).into();
    }
    let known_pool = known_revision
        .and_then(|it| it.split_once('-'))
        .map(|it| it.1);
    if known_pool != Some(&project.matched_at().0.to_string()) {
        summary["samples"] = project.sample_names().into();
        summary["has_areas"] = project.has_areas().into();
    }
    summary
}

fn classes(project: &Project, labels: &[(ObjectId, GivenAnswer)]) -> Value {
    let (state, tree) = (project.state(), project.tree());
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
        let n_labelled = members.len();
        if n_labelled > N_EXAMPLES {
            members.select_nth_unstable(N_EXAMPLES);
            members.truncate(N_EXAMPLES);
        }
        members.sort_unstable();
        json!({
            "class": class,
            "name": name,
            "key": state.classes.key(class),
            "parent": tree.parent(class),
            "lineage": tree.path(class),
            "n_labelled": n_labelled,
            "examples": Vec::from_iter(members.iter().map(|member| member.2)),
        })
    };
    state.classes.iter().map(describe).collect()
}
