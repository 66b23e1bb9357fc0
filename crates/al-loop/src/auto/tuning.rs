//! Finding the SVM's settings: feature weights, then gamma and `C`, then `A`.
//!
//! One [`Tuner`](svm_prob::Tuner) does the search. A loop's labels are few and were chosen for being hard, so it
//! searches near what the feature weights suggest, and corrects `A`. A training set is large enough
//! to judge by, so it searches far, and keeps the weights only if they predict better.

use std::sync::Arc;

use ndarray::{ArrayView2, Axis};
use rand::{Rng, RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use svm_prob::{ClassBalance, Kernel, Reach, SvmParams, Tuned, originals, stratified_sample};

use super::similarity::{unit_gamma, variances};
use super::{AutoParams, Relevance, SAMPLE_ROWS};
use crate::training::{Copies, pick};
use crate::{
    AnyLearner, ClassId, Confusion, Features, Folds, LearnerParams, Member, Model, Pool, Refitted,
    Result, Stage, Tuning, Validation,
};

/// A loop's labelled rows that are cross-validated.
const MAX_CHOSEN_ROWS: usize = 1500;

/// With more classes than this, a grid takes a loop seconds, and only its centre is judged.
const MAX_CLASSES_FOR_GRID: usize = 40;

/// The logit of a row on the margin that the prior on `A` expects, and the prior's weight in labels.
const USUAL_LOGIT: f64 = 2.0;
const PRIOR_LABELS: f64 = 20.0;

/// `A` grows by a power of the confidence on the pool over that on held-out labels: this much for
/// each class beyond two, up to a limit. Both are empirical; see `docs/auto.md`.
const BIAS_POWER_PER_CLASS: f64 = 0.1;
const MAX_BIAS_POWER: f64 = 1.6;

/// That correction comes in between these numbers of labels. Before, labels are chosen more for
/// coverage than for doubt, and classes not yet seen make the model too sure as it is.
const BIAS_LABELS: [f64; 2] = [50.0, 150.0];

/// Below this `‖w‖`, the classes' rows are identical, and `A` has no scale.
pub(super) const MIN_WEIGHT_NORM: f64 = 1e-6;

impl AutoParams {
    /// Settings for the chosen labels of `pool`, which have at least two classes, and the ratio of
    /// `A` to `‖w‖` that is to hold as more labels come.
    pub(super) fn tune_on_chosen(
        &self,
        pool: &Pool,
        rng: &mut impl Rng,
    ) -> Result<(SvmParams, Option<f64>)> {
        let unlabelled = pool.sample_candidates(SAMPLE_ROWS, rng);
        let (labelled, classes) = (pool.labelled_features(), pool.labels().class_numbers());
        // A pool that is nearly all labelled is like its labels.
        let like_pool = match unlabelled.nrows() {
            ..10 => labelled.view(),
            _ => unlabelled.view(),
        };
        let originals = originals(labelled.view());
        let distinct = Copies::find(&originals, &classes).kept;
        let n_folds = self.tuner.n_folds;
        let sample = stratified_sample(&pick(&classes, &distinct), MAX_CHOSEN_ROWS, n_folds, rng);
        let rows = pick(&distinct, &sample);
        let (features, classes) = (labelled.select(Axis(0), &rows), pick(&classes, &rows));
        let (n_labels, n_classes) = (rows.len() as f64, pool.labels().class_counts().len());

        let mut tuner = self.tuner.clone();
        if self.searches_rbf_gamma() {
            let gamma = if self.relevance {
                let relevance = Relevance::fit(features.view(), &classes, like_pool, rng)?;
                tuner.base.feature_weights = relevance.feature_weights;
                relevance.gamma
            } else {
                unit_gamma(&variances(like_pool), &tuner.base.feature_weights)
            };
            tuner.reach = Reach::Near;
            tuner.base.kernel = Kernel::Rbf { gamma };
            // Sparse labels cannot show where the boundary bends, so `C` starts low and rises.
            tuner.base.c = tuner.c.unwrap_or(0.5 * n_labels.sqrt());
            if n_classes > MAX_CLASSES_FOR_GRID {
                (tuner.gamma, tuner.c) = (Some(gamma), Some(tuner.base.c));
            }
        }
        let tuned = tuner.run_grouped(features.view(), &classes, &pick(&originals, &rows), rng)?;
        if tuner.slope.is_some() {
            return Ok((tuned.params, None));
        }

        let svm = tuned.params.fit(features.view(), &classes)?;
        let norm = svm.weight_norm();
        let mut slope = shrunk_slope(&tuned);
        let [none, full] = BIAS_LABELS;
        if self.calibration && n_classes > 2 && n_labels > none {
            // Chosen labels are the hard rows, and held out they make the model look worse than
            // it is on the pool. How much surer it is of the pool measures that bias.
            let bias = mean_confidence(&svm.into(), like_pool)? / tuned.confidence;
            let ramp = ((n_labels - none) / (full - none)).min(1.0);
            let power = ramp * (BIAS_POWER_PER_CLASS * (n_classes - 2) as f64).min(MAX_BIAS_POWER);
            slope *= bias.clamp(1.0, 2.0).powf(power);
        }
        let params = SvmParams {
            slope,
            ..tuned.params
        };
        Ok((params, (norm > MIN_WEIGHT_NORM).then(|| slope / norm)))
    }

    fn searches_rbf_gamma(&self) -> bool {
        matches!(self.tuner.base.kernel, Kernel::Rbf { .. }) && self.tuner.gamma.is_none()
    }
}

/// The fitted `A`, drawn towards a prior: few labels are often all held out rightly, and the
/// likelihood then wants it infinite.
fn shrunk_slope(tuned: &Tuned) -> f64 {
    let norm = Some(tuned.weight_norm).filter(|&norm| norm > MIN_WEIGHT_NORM);
    let (norm, n_labels) = (norm.unwrap_or(1.0), tuned.rows.len() as f64);
    let fitted = (tuned.params.slope / norm).clamp(USUAL_LOGIT / 8.0, USUAL_LOGIT * 8.0);
    let trust = n_labels / (n_labels + PRIOR_LABELS);
    norm * fitted.powf(trust) * USUAL_LOGIT.powf(1.0 - trust)
}

fn mean_confidence(model: &Model, rows: ArrayView2<f32>) -> Result<f64> {
    let predictions = model.predict(rows)?;
    let confidences = predictions.iter().map(|best| f64::from(best.confidence));
    Ok(confidences.sum::<f64>() / predictions.len() as f64)
}

/// `auto` with its settings found.
#[derive(Clone)]
pub(super) struct Blend {
    svm: SvmParams,
    /// The seed with which each fit learns feature weights of its own, if it does. Weights that had
    /// seen a fold's labels would flatter its accuracy.
    reweighs: Option<u64>,
    members: Vec<Member>,
}

impl Blend {
    /// Settings for the training set `pool`, whose `groups` of rows share their folds.
    pub fn tune(
        params: &AutoParams,
        pool: &Pool,
        groups: &[usize],
        mut rng: &mut dyn RngCore,
        progress: &(dyn Fn(Stage) + Sync),
    ) -> Result<Tuning> {
        let (features, classes) = (pool.labelled_features(), pool.labels().class_numbers());
        let (features, rng) = (features.view(), &mut rng);
        let weighs = params.relevance && params.searches_rbf_gamma();
        let total = if weighs { 3 } else { 1 };
        let report = |done| progress(Stage::Tuning { done, total });
        report(0);
        let mut tuner = params.tuner.clone();
        let plain = tuner.run_grouped(features, &classes, groups, rng)?;
        let mut validation = Validation::of_search(&plain, &classes);
        let mut judged = Self::of_svm(plain.params.clone());
        let mut best = plain.params;

        if weighs {
            report(1);
            let rows = &plain.rows;
            let folds = Folds::stratified(
                &pick(&classes, rows),
                &pick(groups, rows),
                tuner.n_folds,
                rng,
            );
            let mut weighing = Self {
                reweighs: Some(rng.random()),
                ..judged.clone()
            };
            weighing.svm.cache_bytes /= tuner.n_folds;
            let classes_by_id = Vec::from_iter(classes.iter().copied().map(ClassId));
            let weighed = Validation::run(&weighing, features, &classes_by_id, rows, &folds, 0)?;
            let merit = |confusion: Confusion| match tuner.base.class_balance {
                ClassBalance::Natural => confusion.accuracy(),
                ClassBalance::Balanced => confusion.mean_recall(),
            };
            if merit(weighed.confusion()) > merit(validation.confusion()) {
                report(2);
                tuner.base.feature_weights =
                    Relevance::fit(features, &classes, features, rng)?.feature_weights;
                best = tuner.run_grouped(features, &classes, groups, rng)?.params;
                (validation, judged) = (weighed, weighing);
            }
        }
        let with_members = |blend: Self| {
            let members = params.members.clone();
            Arc::new(Self { members, ..blend })
        };
        Ok(Tuning {
            learner: with_members(Self::of_svm(best)),
            judged: with_members(judged),
            // The search saw the SVM alone.
            validation: params.members.is_empty().then_some(validation),
        })
    }

    fn of_svm(svm: SvmParams) -> Self {
        Self {
            svm,
            reweighs: None,
            members: Vec::new(),
        }
    }
}

impl LearnerParams for Blend {
    fn bind<'a>(&self, pool: Features<'a>, held_out: Features<'a>) -> Result<AnyLearner<'a>> {
        Ok(Box::new(Refitted::with_held_out(
            self.clone(),
            pool,
            held_out,
        )))
    }

    fn fit_model(
        &self,
        pool: &Pool,
        rng: &mut dyn RngCore,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Model> {
        let mut svm = self.svm.clone();
        if let Some(seed) = self.reweighs {
            let (features, classes) = (pool.labelled_features(), pool.labels().class_numbers());
            let rng = &mut ChaCha8Rng::seed_from_u64(seed);
            svm.feature_weights =
                Relevance::fit(features.view(), &classes, features.view(), rng)?.feature_weights;
        }
        let votes = Member::votes(&self.members, pool, rng)?;
        svm.fit_model(pool, rng, progress)?.blended_with(&votes)
    }
}
