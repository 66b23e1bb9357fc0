//! How predictions compare with the truth.

use ndarray::{Array2, ArrayView2};

/// A confusion matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion(Array2<usize>);

impl Confusion {
    /// Counts pairs of a true and a predicted class.
    pub(crate) fn new(n_classes: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut counts = Array2::zeros((n_classes, n_classes));
        for pair in pairs {
            counts[pair] += 1;
        }
        Self(counts)
    }

    /// The number of rows for each (true class, predicted class).
    pub fn counts(&self) -> ArrayView2<'_, usize> {
        self.0.view()
    }

    /// The number of rows that were predicted.
    pub fn n_rows(&self) -> usize {
        self.0.sum()
    }

    /// The share of rows that were predicted rightly.
    pub fn accuracy(&self) -> f64 {
        self.0.diag().sum() as f64 / self.n_rows() as f64
    }

    /// The share of the rows of `class` that were predicted rightly; NaN if it has none.
    pub fn recall(&self, class: usize) -> f64 {
        self.0[[class, class]] as f64 / self.0.row(class).sum() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recall_goes_by_the_true_class() {
        let confusion = Confusion::new(2, [(0, 0), (0, 1), (0, 1), (0, 1), (1, 1)]);
        assert_eq!(confusion.accuracy(), 0.4);
        assert_eq!([confusion.recall(0), confusion.recall(1)], [0.25, 1.0]);
    }
}
