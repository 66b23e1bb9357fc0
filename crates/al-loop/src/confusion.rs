//! How predictions compare with the truth.

use ndarray::{Array2, ArrayView2};

use crate::ClassId;

/// A confusion matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion(Array2<usize>);

impl Confusion {
    /// Counts each row's true and predicted class, for every class number up to the highest.
    pub fn new(truth: &[ClassId], predictions: &[ClassId]) -> Self {
        let n_classes = truth
            .iter()
            .chain(predictions)
            .max()
            .map_or(0, |top| top.0 + 1);
        let mut counts = Array2::zeros((n_classes, n_classes));
        for (class, predicted) in truth.iter().zip(predictions) {
            counts[[class.0, predicted.0]] += 1;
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
        let of_class = |&hits| hits as f64 / self.0.row(class).sum() as f64;
        self.0.get([class, class]).map_or(f64::NAN, of_class)
    }

    /// The mean recall of the classes that have rows, also called balanced accuracy.
    pub fn mean_recall(&self) -> f64 {
        self.mean_over_classes(|class| self.recall(class))
    }

    /// The mean F1 of the classes that have rows or were predicted, as scikit-learn's macro-F1.
    pub fn macro_f1(&self) -> f64 {
        self.mean_over_classes(|class| {
            let n_mentions = self.0.row(class).sum() + self.0.column(class).sum();
            2.0 * self.0[[class, class]] as f64 / n_mentions as f64
        })
    }

    /// Classes whose `measure` is NaN do not count.
    fn mean_over_classes(&self, measure: impl Fn(usize) -> f64) -> f64 {
        let values = Vec::from_iter((0..self.0.nrows()).map(measure).filter(|x| !x.is_nan()));
        values.iter().sum::<f64>() / values.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_measures_match_a_hand_calculation() {
        // Class 1 is unused, and class 3 is only ever predicted.
        let [truth, predictions] = [[0, 0, 0, 0, 2], [0, 2, 2, 3, 2]].map(|all| all.map(ClassId));
        let confusion = Confusion::new(&truth, &predictions);
        assert_eq!(confusion.accuracy(), 0.4);
        assert_eq!([confusion.recall(0), confusion.recall(2)], [0.25, 1.0]);
        assert_eq!(confusion.mean_recall(), 0.625);
        assert_eq!(confusion.macro_f1(), (0.4 + 0.5 + 0.0) / 3.0);
    }
}
