//! The pool as selectors and strategies see it.

use std::collections::BTreeSet;

use ndarray::ArrayView2;

use crate::error::check_count;
use crate::{Error, Labels, Result, RowId};

/// All that a selector or strategy may know: the pool's features, the labels bought so far, and
/// the rows that it may choose from. Held-out rows and unbought labels are out of its reach.
#[derive(Debug)]
pub struct Pool<'a> {
    features: ArrayView2<'a, f32>,
    labels: &'a Labels,
    /// Unlabelled rows only, so that the candidates can be counted without a pass over the pool.
    excluded: BTreeSet<RowId>,
}

impl<'a> Pool<'a> {
    /// A pool whose candidates are the rows that are neither labelled nor in `exclude`.
    pub fn new(
        features: ArrayView2<'a, f32>,
        labels: &'a Labels,
        exclude: &[RowId],
    ) -> Result<Self> {
        let n_rows = features.nrows();
        check_count("rows in the label state", labels.n_rows(), n_rows)?;
        if let Some(&row) = exclude.iter().find(|row| row.0 >= n_rows) {
            return Err(Error::NoSuchRow { row, n_rows });
        }
        let excluded = exclude
            .iter()
            .copied()
            .filter(|&row| labels.get(row).is_none())
            .collect();
        Ok(Self {
            features,
            labels,
            excluded,
        })
    }

    /// The features of every row, candidate or not: `(rows, features)`.
    pub fn features(&self) -> ArrayView2<'a, f32> {
        self.features
    }

    /// The labels bought so far.
    pub fn labels(&self) -> &'a Labels {
        self.labels
    }

    /// Whether `row` may be chosen.
    pub fn is_candidate(&self, row: RowId) -> bool {
        self.labels.as_indices().get(row.0) == Some(&None) && !self.excluded.contains(&row)
    }

    /// How many rows may be chosen.
    pub fn n_candidates(&self) -> usize {
        self.labels.n_rows() - self.labels.n_labelled() - self.excluded.len()
    }

    /// The rows that may be chosen, lowest first.
    pub fn candidates(&self) -> impl Iterator<Item = RowId> {
        (0..self.labels.n_rows())
            .map(RowId)
            .filter(|&row| self.is_candidate(row))
    }

    /// Holds a selector or strategy, which may be the caller's own, to its contract.
    pub(crate) fn check_batch(&self, batch: &[RowId], size: usize) -> Result<()> {
        check_count("rows in the proposed batch", batch.len(), size)?;
        let mut seen = BTreeSet::new();
        match batch
            .iter()
            .find(|&&row| !self.is_candidate(row) || !seen.insert(row))
        {
            Some(&row) => Err(Error::NotACandidate { row }),
            None => Ok(()),
        }
    }
}
