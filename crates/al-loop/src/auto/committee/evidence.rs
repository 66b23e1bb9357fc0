//! What each member says of labels that it has not seen.

use ndarray::{Array2, ArrayView2, Axis, CowArray, concatenate};
use rand::Rng;
use svm_prob::SvmParams;

use super::{Seat, Survey, Weights, head, into_svm_scores, sample_of};
use crate::auto::Relevance;
use crate::seed::{Purpose, stream};
use crate::training::pick;
use crate::{ClassId, Fold, Folds, Result};

/// A fold's graph has half the anchors, and so takes a quarter of the time.
const FOLD_ANCHORS: usize = 2048;

/// How the members are fitted in each fold of a cross-validation.
pub struct Examination<'a> {
    pub svm: &'a SvmParams,
    /// Whether each fold learns feature weights of its own. Weights that had seen its labels would
    /// flatter the members that use them, and make the committee too sure on wide tables.
    pub reweighs: bool,
    pub seats: &'a [Seat],
    /// The [`sample_of`] the pool. With none, a fold's own rows are its pool.
    pub sample: Option<ArrayView2<'a, f32>>,
    /// Rows of the pool to score beside the held-out labels, if those may be harder than it.
    pub unlabelled: ArrayView2<'a, f32>,
}

/// The members' scores for held-out labels.
pub struct Evidence {
    pub(super) seats: Vec<Seat>,
    pub(super) folds: Vec<HeldOut>,
}

/// One fold's part of the [`Evidence`].
pub(super) struct HeldOut {
    /// Positions among the examined rows.
    pub rows: Vec<usize>,
    /// The classes of the fold's other labels, which the scores have a column for.
    pub classes: Vec<usize>,
    /// Each row's column, if its class has one.
    pub truth: Vec<Option<usize>>,
    /// `(rows, classes)`, of the SVM and then of each seat. After the held-out rows come the
    /// examination's unlabelled ones.
    pub scores: Vec<Array2<f32>>,
}

impl Examination<'_> {
    /// Holds out `folds` of the rows `features` with these `classes`, until `n_wanted` rows have been.
    pub fn run(
        &self,
        features: ArrayView2<f32>,
        classes: &[usize],
        folds: &Folds,
        n_wanted: usize,
        rng: &mut impl Rng,
    ) -> Result<Evidence> {
        let (seed, n_before) = (rng.random(), |index| -> usize {
            (0..index).map(|fold| folds.held_out(fold).len()).sum()
        });
        let held_out = folds.map(|fold| {
            let rng = &mut stream(seed, Purpose::Training, fold.index);
            let is_wanted = n_before(fold.index) < n_wanted;
            (is_wanted.then(|| self.hold_out(features, classes, &fold, rng))).transpose()
        })?;
        Ok(Evidence {
            seats: self.seats.to_vec(),
            folds: held_out.into_iter().flatten().collect(),
        })
    }

    fn hold_out(
        &self,
        features: ArrayView2<f32>,
        all_classes: &[usize],
        fold: &Fold,
        rng: &mut impl Rng,
    ) -> Result<HeldOut> {
        let mut classes = pick(all_classes, &fold.kept);
        classes.sort_unstable();
        classes.dedup();
        let column = |&row: &usize| classes.binary_search(&all_classes[row]).ok();
        let [kept, held_out] =
            [&fold.kept, fold.held_out].map(|rows| features.select(Axis(0), rows));
        let held_out = concatenate![Axis(0), held_out, self.unlabelled];
        let scores = match classes.len() {
            1 => vec![Array2::zeros((held_out.nrows(), 1)); 1 + self.seats.len()],
            _ => {
                let columns = Vec::from_iter(fold.kept.iter().filter_map(column));
                self.scores(kept.view(), &columns, held_out.view(), rng)?
            }
        };
        Ok(HeldOut {
            rows: fold.held_out.to_vec(),
            truth: fold.held_out.iter().map(column).collect(),
            classes,
            scores,
        })
    }

    fn scores(
        &self,
        kept: ArrayView2<f32>,
        columns: &[usize],
        held_out: ArrayView2<f32>,
        rng: &mut impl Rng,
    ) -> Result<Vec<Array2<f32>>> {
        let sample: CowArray<_, _> = match self.sample {
            Some(sample) => sample.into(),
            None => sample_of(kept, rng).into(),
        };
        let mut params = self.svm.clone();
        // The folds run side by side.
        params.cache_bytes /= 5;
        if self.reweighs {
            params.feature_weights =
                Relevance::fit(kept, columns, sample.view(), rng)?.feature_weights;
        }
        let svm = params.fit(kept, columns)?;
        let mut scores = vec![svm.probabilities(held_out)?];
        into_svm_scores(&svm, scores[0].view_mut());

        let weights = Weights::equal(self.seats);
        let survey = Survey::new(
            head(sample.view(), FOLD_ANCHORS),
            &params.feature_weights,
            weights,
            rng,
        );
        let colleagues = survey.fit(kept, columns, rng);
        let points = colleagues.projection.apply(held_out);
        let members = colleagues.members.iter();
        scores.extend(members.map(|(_, member)| member.scores(held_out, points.view())));
        Ok(scores)
    }
}

impl Evidence {
    /// Each held-out row's position with the class that `weights` give it, lowest row first.
    pub fn predictions(&self, weights: &Weights) -> Vec<(usize, ClassId)> {
        let mut predictions = Vec::new();
        for fold in &self.folds {
            let logits = fold.logits(&weights.of_members(&self.seats));
            for (&row, logits) in fold.rows.iter().zip(logits.rows()) {
                let column = al_simd::argmax(logits.iter().copied());
                predictions.push((row, ClassId(fold.classes[column])));
            }
        }
        predictions.sort_unstable();
        predictions
    }
}

impl HeldOut {
    /// The sum of the members' scores, each times its one of `weights`.
    pub fn logits(&self, weights: &[f32]) -> Array2<f32> {
        let mut logits = Array2::zeros(self.scores[0].dim());
        for (&weight, scores) in weights.iter().zip(&self.scores) {
            logits.scaled_add(weight, scores);
        }
        logits
    }
}
