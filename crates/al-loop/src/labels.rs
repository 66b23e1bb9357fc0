//! Which rows of a pool have which class, and in which order they got it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::seed::scramble;
use crate::{Error, Result};

/// A row's position in its matrix, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RowId(pub usize);

/// A class's number, from 0. Numbers may be skipped, and may come into use at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClassId(pub usize);

/// The labels of a pool, in the order in which they were given. Unlabelled rows take no memory.
///
/// The order matters, since [`AutoLearner`](crate::AutoLearner) finds its settings on the earlier
/// labels. Begin with [`Labels::unlabelled`] or [`Labels::from_ordered`]. Labels that are collected
/// from an `Option<ClassId>` for each row have no order of their own, and get a fixed, shuffled one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    n_rows: usize,
    in_order: Vec<(RowId, ClassId)>,
    by_row: BTreeMap<RowId, ClassId>,
    /// Only classes with a label have an entry.
    counts: BTreeMap<ClassId, usize>,
}

impl Labels {
    /// A pool of `n_rows` rows with no labels.
    pub fn unlabelled(n_rows: usize) -> Self {
        Self::of_distinct_rows(n_rows, Vec::new())
    }

    /// A pool of `n_rows` rows that got these `labels`, one after another.
    pub fn from_ordered(
        n_rows: usize,
        labels: impl IntoIterator<Item = (RowId, ClassId)>,
    ) -> Result<Self> {
        let mut all = Self::unlabelled(n_rows);
        for (row, class) in labels {
            all.set(row, Some(class))?;
        }
        Ok(all)
    }

    fn of_distinct_rows(n_rows: usize, in_order: Vec<(RowId, ClassId)>) -> Self {
        let mut counts = BTreeMap::new();
        for &(_, class) in &in_order {
            *counts.entry(class).or_default() += 1;
        }
        Self {
            n_rows,
            by_row: in_order.iter().copied().collect(),
            in_order,
            counts,
        }
    }

    /// The size of the pool.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// How many rows have a label.
    pub fn n_labelled(&self) -> usize {
        self.in_order.len()
    }

    /// The class of `row`, if it has one.
    pub fn get(&self, row: RowId) -> Option<ClassId> {
        self.by_row.get(&row).copied()
    }

    /// Gives, corrects or (with `None`) takes back the label of `row`. A corrected label keeps its
    /// place in the order.
    pub fn set(&mut self, row: RowId, class: Option<ClassId>) -> Result<()> {
        let n_rows = self.n_rows;
        if row.0 >= n_rows {
            return Err(Error::NoSuchRow { row, n_rows });
        }
        let mut place = self.in_order.len();
        if let Some(old) = self.by_row.remove(&row) {
            let found = self.in_order.iter().rposition(|label| label.0 == row);
            place = found.expect("every label has a place");
            self.in_order.remove(place);
            self.counts.entry(old).and_modify(|count| *count -= 1);
            self.counts.retain(|_, count| *count > 0);
        }
        if let Some(class) = class {
            self.by_row.insert(row, class);
            self.in_order.insert(place, (row, class));
            *self.counts.entry(class).or_default() += 1;
        }
        Ok(())
    }

    /// The labelled rows with their classes, lowest row first.
    pub fn labelled(&self) -> impl Iterator<Item = (RowId, ClassId)> {
        self.by_row.iter().map(|(&row, &class)| (row, class))
    }

    /// The labelled rows with their classes, in the order in which they were given.
    pub fn in_order(&self) -> &[(RowId, ClassId)] {
        &self.in_order
    }

    /// The labels as they were when there were only `n_labels`.
    pub(crate) fn first(&self, n_labels: usize) -> Self {
        Self::of_distinct_rows(self.n_rows, self.in_order[..n_labels].to_vec())
    }

    /// How many labels have been given, corrected or taken back since [`Labels::labelled`] gave
    /// `earlier`. One given and another taken back count as one.
    pub(crate) fn n_changes_since(&self, earlier: &[(RowId, ClassId)]) -> usize {
        let kept = earlier
            .iter()
            .filter(|&&(row, class)| self.get(row) == Some(class));
        self.n_labelled().max(earlier.len()) - kept.count()
    }

    /// The number of labels of each class that has any.
    pub fn class_counts(&self) -> &BTreeMap<ClassId, usize> {
        &self.counts
    }

    /// The classes that have a label, ascending: the columns of a model's probabilities.
    pub fn classes(&self) -> Vec<ClassId> {
        self.counts.keys().copied().collect()
    }

    /// For each label, lowest row first, the position of its class in [`Labels::classes`].
    pub fn columns(&self) -> Vec<usize> {
        let classes = self.classes();
        let column = |class| classes.partition_point(|other| other < class);
        self.by_row.values().map(column).collect()
    }

    /// The number of each label's class, lowest row first, which is how the SVM takes it.
    pub(crate) fn class_numbers(&self) -> Vec<usize> {
        self.by_row.values().map(|class| class.0).collect()
    }
}

impl FromIterator<Option<ClassId>> for Labels {
    fn from_iter<I: IntoIterator<Item = Option<ClassId>>>(rows: I) -> Self {
        let (mut n_rows, mut labels) = (0, Vec::new());
        for class in rows {
            labels.extend(class.map(|class| (RowId(n_rows), class)));
            n_rows += 1;
        }
        // Files are often sorted by class, and then their first rows do not stand for the rest.
        labels.sort_by_cached_key(|(row, _)| scramble(row.0));
        Self::of_distinct_rows(n_rows, labels)
    }
}
