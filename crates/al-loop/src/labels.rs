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
    /// The same, lowest row first. Every round walks through them, which a tree would make slow.
    by_row: Vec<(RowId, ClassId)>,
    /// Only classes with a label have an entry.
    counts: BTreeMap<ClassId, usize>,
}

impl Labels {
    /// A pool of `n_rows` rows with no labels.
    pub fn unlabelled(n_rows: usize) -> Self {
        Self::of_distinct_rows(n_rows, Vec::new())
    }

    /// A pool of `n_rows` rows that got these `labels`, one after another. A second label for a row
    /// corrects the first.
    pub fn from_ordered(
        n_rows: usize,
        labels: impl IntoIterator<Item = (RowId, ClassId)>,
    ) -> Result<Self> {
        let (mut in_order, mut places) = (Vec::new(), BTreeMap::new());
        for (row, class) in labels {
            if row.0 >= n_rows {
                return Err(Error::NoSuchRow { row, n_rows });
            }
            match *places.entry(row).or_insert(in_order.len()) {
                place if place < in_order.len() => in_order[place] = (row, class),
                _ => in_order.push((row, class)),
            }
        }
        Ok(Self::of_distinct_rows(n_rows, in_order))
    }

    fn of_distinct_rows(n_rows: usize, in_order: Vec<(RowId, ClassId)>) -> Self {
        let mut counts = BTreeMap::new();
        for &(_, class) in &in_order {
            *counts.entry(class).or_default() += 1;
        }
        let mut by_row = in_order.clone();
        by_row.sort_unstable();
        Self {
            n_rows,
            by_row,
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
        self.find(row).ok().map(|at| self.by_row[at].1)
    }

    /// Where `row` is in `by_row`, or where it would go.
    fn find(&self, row: RowId) -> Result<usize, usize> {
        self.by_row.binary_search_by_key(&row, |label| label.0)
    }

    /// Gives, corrects or (with `None`) takes back the label of `row`. A corrected label keeps its
    /// place in the order.
    pub fn set(&mut self, row: RowId, class: Option<ClassId>) -> Result<()> {
        let n_rows = self.n_rows;
        if row.0 >= n_rows {
            return Err(Error::NoSuchRow { row, n_rows });
        }
        let mut place = self.in_order.len();
        let found = self.find(row);
        if let Ok(at) = found {
            let (_, old) = self.by_row.remove(at);
            let earlier = self.in_order.iter().rposition(|label| label.0 == row);
            place = earlier.expect("every label has a place");
            self.in_order.remove(place);
            self.counts.entry(old).and_modify(|count| *count -= 1);
            self.counts.retain(|_, count| *count > 0);
        }
        if let Some(class) = class {
            self.by_row
                .insert(found.unwrap_or_else(|at| at), (row, class));
            self.in_order.insert(place, (row, class));
            *self.counts.entry(class).or_default() += 1;
        }
        Ok(())
    }

    /// The labelled rows with their classes, lowest row first.
    pub fn labelled(&self) -> impl Iterator<Item = (RowId, ClassId)> {
        self.by_row.iter().copied()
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
        let column = |(_, class)| classes.partition_point(|&other| other < class);
        self.labelled().map(column).collect()
    }

    /// The number of each label's class, lowest row first, which is how the SVM takes it.
    pub(crate) fn class_numbers(&self) -> Vec<usize> {
        self.labelled().map(|(_, class)| class.0).collect()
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
