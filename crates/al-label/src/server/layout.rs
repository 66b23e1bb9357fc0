//! What the page is told of the project, and in what order it shows objects.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use al_loop::{ClassId, RowId};
use ndarray::{ArrayView2, Zip};
use serde::Serialize;
use serde_json::{Value, json};

use super::session::Shared;
use crate::Project;
use crate::project::{Answer, ObjectId};

const N_EXAMPLES: usize = 12;
/// A person cannot take in more of a row's values than this.
const MAX_COLUMNS: usize = 200;

/// One tile or row.
#[derive(Serialize)]
pub(super) struct Item {
    object: ObjectId,
    #[serde(skip)]
    row: RowId,
    id: String,
    is_audit: bool,
    answer: Option<Answer>,
    pub suggestion: Option<ClassId>,
    pub confidence: Option<f32>,
    /// The row's cells, if there is no image to show.
    values: Vec<String>,
}

impl Item {
    pub fn new(project: &Project, object: ObjectId) -> Option<Self> {
        let (state, pool, row) = (project.state(), project.pool(), project.row(object)?);
        let cells = pool.table.schema.cells(pool.table.features.row(row.0));
        Some(Self {
            object,
            row,
            id: state.objects[object.0].id.clone(),
            is_audit: state.is_audit(object),
            answer: state.given(object).map(|given| given.answer),
            suggestion: None,
            confidence: None,
            values: cells
                .take(if pool.has_images() { 0 } else { MAX_COLUMNS })
                .collect(),
        })
    }
}

/// Groups `items` by suggestion, the largest group first and the audit last, and within each group
/// puts every item beside the one most like it.
pub(super) fn arrange(items: Vec<Item>, features: ArrayView2<f32>) -> Vec<Item> {
    let mut groups = BTreeMap::<_, Vec<Item>>::new();
    for item in items {
        groups
            .entry((item.is_audit, item.suggestion))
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

/// What every view needs to know.
pub(super) fn summary(shared: &Shared) -> Value {
    let (project, state) = (&shared.project, shared.project.state());
    let pool = project.pool();
    // Audit rows make the best examples: the others were asked for because they are doubtful.
    let mut members = BTreeMap::<ClassId, Vec<_>>::new();
    let mut n_skipped = 0;
    for (object, given) in state.answers() {
        match given.answer {
            Answer::Class(class) => members.entry(class).or_default().push((
                !state.is_audit(object),
                given.entry,
                object,
            )),
            Answer::Skip => n_skipped += 1,
        }
    }
    let n_labelled: usize = members.values().map(Vec::len).sum();
    let describe = |(class, name)| {
        let mut members = members.remove(&class).unwrap_or_default();
        members.sort_unstable();
        let examples: Vec<_> = members
            .iter()
            .take(N_EXAMPLES)
            .map(|member| member.2)
            .collect();
        json!({ "class": class, "name": name, "n_labelled": members.len(), "examples": examples })
    };
    let columns = pool.table.schema.column_names();
    json!({
        "identity": state.settings.identity,
        "revision": format!("{} {}", state.labels_entry, project.n_rows()),
        "name": project.path().file_stem().unwrap_or_default().to_string_lossy(),
        "pool": pool.path.to_string_lossy(),
        "has_images": pool.has_images(),
        "columns": columns.take(if pool.has_images() { 0 } else { MAX_COLUMNS }).collect::<Vec<_>>(),
        "n_rows": project.n_rows(),
        "n_labelled": n_labelled,
        "n_skipped": n_skipped,
        "classes": state.classes.iter().map(describe).collect::<Vec<_>>(),
        "last_action": state.last_action().map(|action| json!({ "entry": action.entry, "description": action.description })),
        "problem": shared.problem,
    })
}
