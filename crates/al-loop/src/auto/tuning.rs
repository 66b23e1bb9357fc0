//! Finding a loop's settings: feature weights, then gamma and `C`, then the members' weights.
//!
//! A loop's labels are few and were chosen for being hard, so the search stays near what the
//! feature weights suggest.

use ndarray::{ArrayView2, Axis};
use rand::Rng;
use svm_prob::{Kernel, Reach, SvmParams, originals, stratified_sample};

use super::committee::{Examination, Weights};
use super::similarity::{unit_gamma, variances};
use super::{AutoParams, Relevance};
use crate::training::{Copies, pick};
use crate::{Folds, Pool, Result};

/// The labelled rows that gamma and `C` are found on.
const MAX_SEARCHED_ROWS: usize = 1500;

/// With more classes than this, a grid takes a loop seconds, and its centre is taken.
const MAX_CLASSES_FOR_GRID: usize = 40;

/// So many held-out labels put the confidence within about 0.02, and no more folds are run.
const ENOUGH_HELD_OUT: usize = 600;

/// The rows on which the folds' confidence in the pool is measured.
const UNLABELLED_ROWS: usize = 250;

impl AutoParams {
    /// The SVM's settings and the members' weights, for the chosen labels of `pool`, which have at
    /// least two classes. `sample` stands for the pool.
    pub(super) fn tune_on_chosen(
        &self,
        pool: &Pool,
        sample: ArrayView2<f32>,
        rng: &mut impl Rng,
    ) -> Result<(SvmParams, Weights)> {
        let (labelled, classes) = (pool.labelled_features(), pool.labels().class_numbers());
        let originals = originals(labelled.view());
        let distinct = Copies::find(&originals, &classes).kept;
        let features = labelled.select(Axis(0), &distinct);
        let [classes, groups] = [classes, originals].map(|all| pick(&all, &distinct));
        let n_classes = pool.labels().class_counts().len();
        let svm = self.search(features.view(), [&classes, &groups], n_classes, sample, rng)?;

        let unlabelled = pool.sample_candidates(UNLABELLED_ROWS, rng);
        let examination = Examination {
            svm: &svm,
            reweighs: self.weighs_features(),
            seats: &self.seats(),
            sample: Some(sample.view()),
            unlabelled: unlabelled.view(),
        };
        let n_folds = self.tuner.n_folds.max(classes.len() / ENOUGH_HELD_OUT);
        let folds = Folds::stratified(&classes, &groups, n_folds, rng);
        let evidence = examination.run(features.view(), &classes, &folds, ENOUGH_HELD_OUT, rng)?;
        Ok((svm, evidence.weights(self.calibration)))
    }

    fn search(
        &self,
        features: ArrayView2<f32>,
        [classes, groups]: [&[usize]; 2],
        n_classes: usize,
        sample: ArrayView2<f32>,
        rng: &mut impl Rng,
    ) -> Result<SvmParams> {
        let mut tuner = self.tuner.clone();
        let rows = stratified_sample(classes, MAX_SEARCHED_ROWS, tuner.n_folds, rng);
        let (features, classes) = (features.select(Axis(0), &rows), pick(classes, &rows));
        if self.searches_rbf_gamma() {
            let gamma = if self.relevance {
                let relevance = Relevance::fit(features.view(), &classes, sample, rng)?;
                tuner.base.feature_weights = relevance.feature_weights;
                relevance.gamma
            } else {
                unit_gamma(&variances(sample), &tuner.base.feature_weights)
            };
            tuner.reach = Reach::Near;
            tuner.base.kernel = Kernel::Rbf { gamma };
            // Sparse labels cannot show where the boundary bends, so `C` starts low and rises.
            tuner.base.c = tuner.c.unwrap_or(0.5 * (rows.len() as f64).sqrt());
            tuner.base.slope = tuner.slope.unwrap_or(tuner.base.slope);
            if n_classes > MAX_CLASSES_FOR_GRID {
                return Ok(tuner.base);
            }
        }
        let tuned = tuner.run_grouped(features.view(), &classes, &pick(groups, &rows), rng)?;
        Ok(tuned.params)
    }

    fn searches_rbf_gamma(&self) -> bool {
        matches!(self.tuner.base.kernel, Kernel::Rbf { .. }) && self.tuner.gamma.is_none()
    }

    pub(super) fn weighs_features(&self) -> bool {
        self.relevance && self.searches_rbf_gamma()
    }
}
