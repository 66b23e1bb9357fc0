//! What an answer with a parent class means.
//!
//! "Copepoda" beside Calanoida and Oithona means "unsure which", and a model that learnt it would
//! take objects from both. But EcoTaxa also files `fiber` under `detritus`, which is mostly no
//! fibre, and a model without it would call all detritus fibre. The labels tell the two apart.

use std::collections::BTreeSet;

use al_loop::{ClassId, RowId};
use ndarray::{ArrayView2, Axis};

use super::Tree;

/// A person can validate all of one child, so such a label says next to nothing of its share.
const CHOSEN_WEIGHT: f64 = 0.01;
/// With fewer labels than this on either side, their mixing cannot be judged.
const FEWEST_TO_MIX: usize = 10;
const MAX_COMPARED: usize = 400;
const N_NEIGHBOURS: usize = 3;
/// The children's nearest labels are the parent's at least this often, relative to chance.
const MIN_MIXING: f64 = 0.85;

/// The parents whose labels mean "one of its children". Each `label` is a row, its class, and
/// whether a person chose the object.
///
/// They are those with several children that together have as many labels, and those whose labels
/// lie among their children's as if by chance.
pub(crate) fn unsure_parents(
    tree: &Tree,
    features: ArrayView2<f32>,
    labels: &[(RowId, ClassId, bool)],
) -> BTreeSet<ClassId> {
    let labelled = BTreeSet::from_iter(labels.iter().map(|label| label.1));
    let mut parents = BTreeSet::from_iter(labelled.iter().flat_map(|&it| tree.ancestors(it)));
    parents.retain(|parent| labelled.contains(parent));
    parents.retain(|&parent| {
        let members = tree
            .classes
            .iter()
            .filter(|&&it| tree.is_within(it, parent));
        let members = BTreeSet::from_iter(members);
        let within = labels.iter().filter(|label| members.contains(&label.1));
        let (mut rows, mut lead) = (Vec::new(), 0.0);
        for &(row, class, is_chosen) in within {
            let weight = if is_chosen { CHOSEN_WEIGHT } else { 1.0 };
            lead += if class == parent { weight } else { -weight };
            rows.push((row.0, class == parent));
        }
        (members.len() > 2 && lead < CHOSEN_WEIGHT / 2.0) || mixing(features, &rows) >= MIN_MIXING
    });
    parents
}

/// How often a child's nearest `rows` are the parent's, over how often they would be by chance.
fn mixing(features: ArrayView2<f32>, rows: &[(usize, bool)]) -> f64 {
    let [children, parents] = [false, true].map(|side| {
        let own = Vec::from_iter(rows.iter().filter(|it| it.1 == side).map(|it| it.0));
        let stride = own.len().div_ceil(MAX_COMPARED / 2).max(1);
        Vec::from_iter(own.into_iter().step_by(stride))
    });
    if children.len().min(parents.len()) < FEWEST_TO_MIX {
        return 0.0;
    }
    let points = features.select(Axis(0), &[&*children, &parents].concat());
    let products = points.dot(&points.t());
    let of_parent = |child: usize| {
        let distance = |&other: &usize| products[[other, other]] - 2.0 * products[[child, other]];
        let mut others = Vec::from_iter((0..points.nrows()).filter(|&other| other != child));
        others.select_nth_unstable_by(N_NEIGHBOURS, |a, b| distance(a).total_cmp(&distance(b)));
        let nearest = others[..N_NEIGHBOURS].iter();
        nearest.filter(|&&other| other >= children.len()).count()
    };
    let found: usize = (0..children.len()).map(of_parent).sum();
    let chance = parents.len() as f64 / (points.nrows() - 1) as f64;
    found as f64 / (chance * (N_NEIGHBOURS * children.len()) as f64)
}
