//! What is counted: each class, and after those each group of classes that a level rolls up.

use std::collections::{BTreeMap, BTreeSet};

use al_loop::ClassId;
use ndarray::Array1;

use super::Evidence;

/// Turns a model's opinions into opinions of what a person would answer, for classes and groups.
#[derive(Clone, Debug)]
pub(crate) struct Columns {
    n_classes: usize,
    /// The members of each group, and its column.
    groups: BTreeMap<Vec<ClassId>, usize>,
    /// For each class, its parents that mean "unsure which", and the share of it that each gets.
    leaks: Vec<(ClassId, ClassId, f64)>,
    unsure: BTreeSet<ClassId>,
}

impl Columns {
    pub fn new(evidence: &Evidence) -> Self {
        let (tree, mut columns) = (evidence.tree, Self::flat(evidence.n_class_numbers()));
        let taxa = (1..tree.depth()).flat_map(|level| tree.taxa(level));
        for taxon in taxa.filter(|taxon| taxon.members.len() > 1) {
            let next = columns.len();
            columns.groups.entry(taxon.members).or_insert(next);
        }
        columns.unsure.clone_from(evidence.unsure);
        let shares = evidence
            .unsure
            .iter()
            .map(|&it| (it, share_left_at(evidence, it)));
        let shares = BTreeMap::from_iter(shares);
        for &(class, _) in &evidence.classes {
            let parents =
                Vec::from_iter(tree.ancestors(class).filter(|it| shares.contains_key(it)));
            let mut rest = 1.0;
            for parent in parents.into_iter().rev() {
                columns.leaks.push((class, parent, rest * shares[&parent]));
                rest *= 1.0 - shares[&parent];
            }
        }
        columns
    }

    /// Classes that have no parents.
    pub fn flat(n_classes: usize) -> Self {
        Self {
            n_classes,
            groups: BTreeMap::new(),
            leaks: Vec::new(),
            unsure: BTreeSet::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.n_classes + self.groups.len()
    }

    /// The number of columns that are classes. A class's column is its number.
    pub fn n_classes(&self) -> usize {
        self.n_classes
    }

    /// The column of a class, or of the classes that a level rolls up.
    pub fn of(&self, members: &[ClassId]) -> usize {
        self.groups.get(members).map_or(members[0].0, |&at| at)
    }

    pub fn is_unsure(&self, class: ClassId) -> bool {
        self.unsure.contains(&class)
    }

    /// The chance of each answer, for an object with these `probabilities` of being of each class.
    /// It holds for sums of probabilities too.
    pub fn answers(&self, probabilities: impl IntoIterator<Item = (ClassId, f64)>) -> Array1<f64> {
        let mut chances = Array1::zeros(self.len());
        (probabilities.into_iter()).for_each(|(class, p)| chances[class.0] = p);
        if !self.leaks.is_empty() {
            let whole = chances.clone();
            for &(class, parent, share) in &self.leaks {
                chances[class.0] -= share * whole[class.0];
                chances[parent.0] += share * whole[class.0];
            }
        }
        self.totalled(chances)
    }

    /// The sum of the `amounts` in each class, and in each group.
    pub fn by_class(&self, amounts: impl IntoIterator<Item = (ClassId, f64)>) -> Array1<f64> {
        let mut sums = Array1::zeros(self.len());
        (amounts.into_iter()).for_each(|(class, amount)| sums[class.0] += amount);
        self.totalled(sums)
    }

    /// `counts` with each group's set to the sum of its members'.
    pub fn totalled(&self, mut counts: Array1<f64>) -> Array1<f64> {
        for (members, &at) in &self.groups {
            counts[at] = members.iter().map(|class| counts[class.0]).sum();
        }
        counts
    }

    /// The sum over the classes.
    pub fn total(&self, counts: &Array1<f64>) -> f64 {
        counts.iter().take(self.n_classes).sum()
    }
}

/// The share of the answers within `parent` that go no further down, among those that were asked for.
fn share_left_at(evidence: &Evidence, parent: ClassId) -> f64 {
    let asked = evidence.observations.iter().filter(|seen| !seen.is_chosen);
    let within =
        (asked.filter_map(|seen| seen.class)).filter(|&it| evidence.tree.is_within(it, parent));
    let (n_left, n) = within.fold((0.0, 0.0), |(n_left, n), class| {
        (n_left + f64::from(class == parent), n + 1.0)
    });
    // One more keeps a single answer from standing for all.
    n_left / (n + 1.0)
}
