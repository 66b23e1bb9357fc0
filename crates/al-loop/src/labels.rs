//! Which rows of a pool have which class.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A row's position in its matrix, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RowId(pub usize);

/// A class's number, from 0. Numbers may be skipped, and may come into use at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClassId(pub usize);

/// The label state of a pool: for every row, its class if that is known.
///
/// Collect one from an iterator of `Option<ClassId>`, or begin with [`Labels::unlabelled`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    classes: Vec<Option<usize>>,
    /// Only classes with a label have an entry.
    counts: BTreeMap<ClassId, usize>,
}

impl Labels {
    /// A pool of `n_rows` rows with no labels.
    pub fn unlabelled(n_rows: usize) -> Self {
        Self {
            classes: vec![None; n_rows],
            counts: BTreeMap::new(),
        }
    }

    /// The size of the pool.
    pub fn n_rows(&self) -> usize {
        self.classes.len()
    }

    /// How many rows have a label.
    pub fn n_labelled(&self) -> usize {
        self.counts.values().sum()
    }

    /// The class of `row`, if it has one.
    pub fn get(&self, row: RowId) -> Option<ClassId> {
        self.classes.get(row.0)?.map(ClassId)
    }

    /// Gives, corrects or (with `None`) takes back the label of `row`.
    pub fn set(&mut self, row: RowId, class: Option<ClassId>) -> Result<()> {
        let n_rows = self.n_rows();
        let Some(slot) = self.classes.get_mut(row.0) else {
            return Err(Error::NoSuchRow { row, n_rows });
        };
        if let Some(old) = std::mem::replace(slot, class.map(|class| class.0)) {
            self.counts
                .entry(ClassId(old))
                .and_modify(|count| *count -= 1);
            self.counts.retain(|_, count| *count > 0);
        }
        if let Some(class) = class {
            *self.counts.entry(class).or_default() += 1;
        }
        Ok(())
    }

    /// The labelled rows with their classes, lowest row first.
    pub fn labelled(&self) -> impl Iterator<Item = (RowId, ClassId)> {
        let rows = self.classes.iter().enumerate();
        rows.filter_map(|(row, &class)| Some((RowId(row), ClassId(class?))))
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

    /// Every row's class as a plain index, which is how the numeric crates take it.
    pub fn as_indices(&self) -> &[Option<usize>] {
        &self.classes
    }
}

impl FromIterator<Option<ClassId>> for Labels {
    fn from_iter<I: IntoIterator<Item = Option<ClassId>>>(rows: I) -> Self {
        let classes: Vec<_> = rows.into_iter().map(|class| Some(class?.0)).collect();
        let mut counts = BTreeMap::new();
        for &class in classes.iter().flatten() {
            *counts.entry(ClassId(class)).or_default() += 1;
        }
        Self { classes, counts }
    }
}
