//! Predicting rows by models that did not see them.

use std::collections::BTreeSet;

use ndarray::{Array2, ArrayView2, Axis};
use svm_prob::Tuned;

use super::{confined_classes, pick, rng};
use crate::{ClassId, Confusion, Folds, Labels, LearnerParams, Pool, Result};

/// The outcome of a cross-validation. Its lists have an entry for each row that was predicted.
#[derive(Clone, Debug, PartialEq)]
pub struct Validation {
    /// The rows, ascending: all of them, or a sample.
    pub rows: Vec<usize>,
    /// The fold that held each out.
    pub folds: Vec<usize>,
    /// Their true classes.
    pub truth: Vec<ClassId>,
    /// Their classes, as predicted by the model of that fold.
    pub predictions: Vec<ClassId>,
    /// `(rows, classes)`, with a column for every class number. A search does not keep them.
    pub probabilities: Option<Array2<f32>>,
    /// The classes that only one fold has.
    confined: BTreeSet<ClassId>,
}

impl Validation {
    /// Fits `learner` once for each of `folds`, and predicts the rows that the fold holds out.
    /// The folds divide `rows`, which index `features` and `classes`.
    /// Only the first `n_wanted` folds run, and each calls `on_fold` as it ends.
    pub(super) fn run(
        learner: &dyn LearnerParams,
        features: ArrayView2<f32>,
        classes: &[ClassId],
        rows: &[usize],
        (folds, n_wanted): (&Folds, usize),
        seed: u64,
        on_fold: &(dyn Fn() + Sync),
    ) -> Result<Self> {
        let by_fold = folds.map(|fold| -> Result<_> {
            if fold.index >= n_wanted {
                return Ok(None);
            }
            let [kept, held_out] = [&fold.kept[..], fold.held_out].map(|part| pick(rows, part));
            let labels: Labels = kept.iter().map(|&row| Some(classes[row])).collect();
            let [kept, held_out] = [kept, held_out].map(|rows| features.select(Axis(0), &rows));
            let pool = Pool::new(kept.view(), &labels, &[])?;
            let model = learner.fit_model(&pool, &mut rng(seed, 2 + fold.index), &|_| ())?;
            let values = model.probabilities(held_out.view())?;
            on_fold();
            Ok(Some((model.classes().to_vec(), values)))
        })?;

        let n_classes = classes.iter().max().map_or(0, |class| class.0 + 1);
        let mut probabilities = Array2::zeros((rows.len(), n_classes));
        for (fold, (classes, values)) in by_fold.into_iter().flatten().enumerate() {
            for (&at, values) in folds.held_out(fold).iter().zip(values.rows()) {
                for (class, &value) in classes.iter().zip(values) {
                    probabilities[[at, class.0]] = value;
                }
            }
        }
        let best = |row: ndarray::ArrayView1<f32>| ClassId(al_simd::argmax(row.iter().copied()));
        let truth = pick(classes, rows);
        let all = Self {
            rows: rows.to_vec(),
            folds: folds.of_rows().to_vec(),
            confined: confined_classes(&truth, folds.of_rows()),
            truth,
            predictions: probabilities.outer_iter().map(best).collect(),
            probabilities: Some(probabilities),
        };
        let predicted = (0..rows.len()).filter(|&at| all.folds[at] < n_wanted);
        Ok(all.rearranged(predicted.map(|at| (rows[at], at))))
    }

    /// What a search predicted with its best settings, of rows with these class numbers.
    pub(crate) fn of_search(tuned: &Tuned, classes: &[usize]) -> Self {
        let predictions = tuned.predictions.iter().copied().map(ClassId).collect();
        Self::of_predictions(&tuned.rows, &tuned.folds, predictions, classes)
    }

    /// The `predictions` for `rows`, which `folds` divide, and which index `classes`.
    pub(crate) fn of_predictions(
        rows: &[usize],
        folds: &Folds,
        predictions: Vec<ClassId>,
        classes: &[usize],
    ) -> Self {
        let truth = Vec::from_iter(rows.iter().map(|&row| ClassId(classes[row])));
        Self {
            rows: rows.to_vec(),
            folds: folds.of_rows().to_vec(),
            confined: confined_classes(&truth, folds.of_rows()),
            truth,
            predictions,
            probabilities: None,
        }
    }

    /// How the predictions compare with the truth.
    pub fn confusion(&self) -> Confusion {
        Confusion::new(&self.truth, &self.predictions)
    }

    /// How many of the rows have a class that no other fold has, and so cannot be predicted rightly.
    pub fn n_unlearnable(&self) -> usize {
        let classes = self.truth.iter();
        classes
            .filter(|class| self.confined.contains(class))
            .count()
    }

    /// The validation of other rows, each of which has the entry at the position that comes with it.
    pub(super) fn rearranged(&self, entries: impl Iterator<Item = (usize, usize)>) -> Self {
        let (rows, positions): (Vec<_>, Vec<_>) = entries.unzip();
        Self {
            rows,
            folds: pick(&self.folds, &positions),
            confined: self.confined.clone(),
            truth: pick(&self.truth, &positions),
            predictions: pick(&self.predictions, &positions),
            probabilities: (self.probabilities.as_ref()).map(|all| all.select(Axis(0), &positions)),
        }
    }
}
