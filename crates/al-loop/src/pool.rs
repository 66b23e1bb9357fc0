//! The pool as selectors, strategies and members see it.

use std::collections::{BTreeSet, HashSet};

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::error::check_count;
use crate::{Error, Labels, Result, RowId};

/// All that a selector, strategy or member may know: the pool's features, the labels bought so far, and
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
        row.0 < self.labels.n_rows()
            && self.labels.get(row).is_none()
            && !self.excluded.contains(&row)
    }

    /// How many rows may be chosen.
    pub fn n_candidates(&self) -> usize {
        self.labels.n_rows() - self.labels.n_labelled() - self.excluded.len()
    }

    /// The rows that may be chosen, lowest first.
    pub fn candidates(&self) -> impl Iterator<Item = RowId> {
        let mut taken = self.taken().into_iter().peekable();
        let rows = (0..self.labels.n_rows()).filter(move |row| taken.next_if_eq(row).is_none());
        rows.map(RowId)
    }

    /// The features of the labelled rows, lowest row first.
    pub fn labelled_features(&self) -> CowArray<'a, f32, Ix2> {
        if self.labels.n_labelled() == self.labels.n_rows() {
            return self.features.into();
        }
        let rows = Vec::from_iter(self.labels.labelled().map(|(row, _)| row.0));
        self.features.select(Axis(0), &rows).into()
    }

    /// The features of up to `size` random candidates.
    pub fn sample_candidates(&self, size: usize, rng: &mut (impl Rng + ?Sized)) -> Array2<f32> {
        select_rows(self.features, &self.random_candidates(size, rng)).expect("they are its rows")
    }

    /// Up to `size` distinct candidates, in random order.
    pub(crate) fn random_candidates(
        &self,
        size: usize,
        rng: &mut (impl Rng + ?Sized),
    ) -> Vec<RowId> {
        let n_rows = self.labels().n_rows();
        // Drawing and rejecting needs no pass over the pool, but stalls when few rows are left.
        if self.n_candidates().saturating_sub(size) <= n_rows / 8 {
            let mut candidates: Vec<_> = self.candidates().collect();
            return candidates.partial_shuffle(rng, size).0.to_vec();
        }
        let mut seen = HashSet::with_capacity(size);
        let draws = std::iter::repeat_with(|| RowId(rng.random_range(0..n_rows)));
        draws
            .filter(|&row| self.is_candidate(row) && seen.insert(row))
            .take(size)
            .collect()
    }

    /// The rows that are labelled or excluded, ascending.
    pub(crate) fn taken(&self) -> Vec<usize> {
        let labelled = self.labels.labelled().map(|(row, _)| row.0);
        let mut rows = Vec::from_iter(labelled.chain(self.excluded.iter().map(|row| row.0)));
        // The stable sort sees two sorted runs, and merges them.
        rows.sort();
        rows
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

/// These `rows` of `matrix`.
pub(crate) fn select_rows(matrix: ArrayView2<f32>, rows: &[RowId]) -> Result<Array2<f32>> {
    let n_rows = matrix.nrows();
    match rows.iter().find(|row| row.0 >= n_rows) {
        Some(&row) => Err(Error::NoSuchRow { row, n_rows }),
        None => Ok(matrix.select(Axis(0), &Vec::from_iter(rows.iter().map(|row| row.0)))),
    }
}
