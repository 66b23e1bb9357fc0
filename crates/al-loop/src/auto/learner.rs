//! An SVM that retunes itself as the labels grow.

use ndarray::{Array2, ArrayView2, Axis};
use rand::RngCore;
use rand::seq::SliceRandom;
use svm_prob::{IncrementalSvm, Tuner};

use super::mixture::Mixture;
use crate::{
    ClassId, Labels, Learner, LearnerParams, Probabilities, Result, RowId, Rows, SvmLearner,
    Uncertainty,
};

/// The settings are found again once this share of the labels has been added, changed or removed.
/// Retuning thus takes a fixed share of all the time, however many rounds there are.
const RETUNE_SHARE: f64 = 0.35;

/// Unlabelled rows that stand for the pool.
const SAMPLE_ROWS: usize = 1000;

/// The mixture has this share of the vote up to the first number of labels, and none from the second.
const MIXTURE_SHARE: f32 = 0.7;
const MIXTURE_LABELS: [f32; 2] = [15.0, 50.0];

/// With more features than this, the mixture's covariance would take seconds to invert.
const MIXTURE_MAX_FEATURES: usize = 2000;

/// Settings of an [`AutoLearner`]. The default is the whole recipe, and suits any scaled features.
#[derive(Clone, Debug, PartialEq)]
pub struct AutoParams {
    /// The kind of kernel, and those of gamma, `C` and `A` that are fixed.
    pub tuner: Tuner,
    /// Whether to weigh the features by their [`Relevance`](super::Relevance). It needs an RBF
    /// kernel whose gamma is not fixed.
    pub relevance: bool,
    /// Whether, below 50 labels, to blend in Gaussian classes fitted to the unlabelled rows too.
    pub mixture: bool,
    /// Whether to correct `A` for labels that are harder than the pool, as chosen ones are.
    /// Two classes need no correction.
    pub calibration: bool,
}

impl Default for AutoParams {
    fn default() -> Self {
        Self {
            tuner: Tuner::default(),
            relevance: true,
            mixture: true,
            calibration: true,
        }
    }
}

/// An SVM that finds its own feature weights, gamma, `C` and `A` from the labels so far.
///
/// It retunes each time that about a third of the labels is new, and is incremental in between. So
/// a learner that has followed the labels may have other settings than one that gets them at once.
pub struct AutoLearner<'a> {
    params: AutoParams,
    /// Indexed by [`Rows`].
    features: [ArrayView2<'a, f32>; 2],
    svm: SvmLearner<'a>,
    /// The labels that the settings were found on.
    tuned_on: Vec<(RowId, ClassId)>,
    /// `A / ‖w‖` as of the last retuning.
    margin_logit: Option<f64>,
    /// The mixture, while it has a share of the vote.
    mixture: Option<(Mixture, f32)>,
    /// The blended probabilities, by [`Rows`], once they have been asked for.
    blends: [Option<Array2<f32>>; 2],
}

impl<'a> AutoLearner<'a> {
    /// An untrained learner for `pool`, `(rows, features)`, with no held-out rows.
    pub fn new(params: AutoParams, pool: ArrayView2<'a, f32>) -> Result<Self> {
        Self::with_held_out(params, pool, pool.split_at(Axis(0), 0).0)
    }

    /// An untrained learner for `pool` that also scores `held_out`, both `(rows, features)`.
    pub fn with_held_out(
        params: AutoParams,
        pool: ArrayView2<'a, f32>,
        held_out: ArrayView2<'a, f32>,
    ) -> Result<Self> {
        Ok(Self {
            svm: SvmLearner::with_held_out(params.tuner.base.clone(), pool, held_out)?,
            params,
            features: [pool, held_out],
            tuned_on: Vec::new(),
            margin_logit: None,
            mixture: None,
            blends: [None, None],
        })
    }

    /// The SVM of the last update, which gives the settings and the model. From 50 labels on, its
    /// probabilities are the learner's.
    pub fn svm(&self) -> &IncrementalSvm<'a> {
        self.svm.svm()
    }

    fn is_stale(&self, labels: &Labels) -> bool {
        labels.n_changes_since(&self.tuned_on) as f64 >= RETUNE_SHARE * self.tuned_on.len() as f64
    }

    fn retune(
        &mut self,
        labels: &Labels,
        unlabelled: &[usize],
        mut rng: &mut dyn RngCore,
    ) -> Result<()> {
        let pool = self.features[Rows::Pool as usize];
        let (rows, classes): (Vec<_>, Vec<_>) = labels
            .labelled()
            .map(|(row, class)| (row.0, class.0))
            .unzip();
        // A pool that is nearly all labelled is like its labels.
        let like_pool = if unlabelled.len() < 10 {
            &rows
        } else {
            unlabelled
        };
        let [labelled, like_pool] = [&rows, like_pool].map(|rows| pool.select(Axis(0), rows));
        let params = self
            .params
            .tune(labelled.view(), &classes, like_pool.view(), &mut rng)?;
        (self.tuned_on, self.margin_logit) = (labels.labelled().collect(), None);
        // With no labels in between, the old ones are not refitted under the new settings.
        self.svm.update(&Labels::unlabelled(pool.nrows()), rng)?;
        self.svm.set_params(params)
    }

    /// `‖w‖` grows with the labels, so under a fixed `A` confidence would sag until the next retuning.
    fn follow_weight_norm(&mut self) -> Result<()> {
        let (norm, slope) = (self.svm().weight_norm(), self.svm().params().slope);
        if self.params.tuner.slope.is_some() || norm < 1e-6 {
            return Ok(());
        }
        self.svm
            .set_slope(norm * *self.margin_logit.get_or_insert(slope / norm))
    }

    /// The mixture and its share of the vote, which shrinks with each label that it contradicts.
    fn fit_mixture(&self, labels: &Labels, unlabelled: &[usize]) -> Option<(Mixture, f32)> {
        let present: Vec<_> = labels.class_counts().keys().copied().collect();
        let column = |class| present.partition_point(|&other| other < class);
        let (mut rows, columns): (Vec<_>, Vec<_>) = labels
            .labelled()
            .map(|(row, class)| (row.0, column(class)))
            .unzip();
        rows.extend(unlabelled);
        let rows = self.features[Rows::Pool as usize].select(Axis(0), &rows);
        let mixture = Mixture::fit(rows.view(), &columns, present.len())?;

        let own = mixture.probabilities(rows.view().split_at(Axis(0), columns.len()).0);
        let is_wrong = |(row, &column): (ndarray::ArrayView1<f32>, &usize)| {
            row.iter().any(|&p| p > row[column])
        };
        let n_wrong = own
            .outer_iter()
            .zip(&columns)
            .filter(|&pair| is_wrong(pair))
            .count();
        let n_labels = columns.len() as f32;
        let [full, none] = MIXTURE_LABELS;
        let fade = ((none - n_labels) / (none - full)).min(1.0);
        Some((
            mixture,
            MIXTURE_SHARE * fade * (-3.0 * n_wrong as f32 / n_labels).exp(),
        ))
    }
}

impl Learner for AutoLearner<'_> {
    fn update(&mut self, labels: &Labels, rng: &mut dyn RngCore) -> Result<()> {
        let pool = self.features[Rows::Pool as usize];
        crate::error::check_count("rows in the label state", labels.n_rows(), pool.nrows())?;
        (self.mixture, self.blends) = (None, [None, None]);
        let has_choice = labels.class_counts().len() >= 2;
        let retunes = has_choice && self.is_stale(labels);
        let blends = has_choice
            && self.params.mixture
            && (labels.n_labelled() as f32) < MIXTURE_LABELS[1]
            && pool.ncols() <= MIXTURE_MAX_FEATURES;
        if retunes || blends {
            let mut unlabelled: Vec<_> = (0..pool.nrows())
                .filter(|&row| labels.get(RowId(row)).is_none())
                .collect();
            let unlabelled = &*unlabelled.partial_shuffle(rng, SAMPLE_ROWS).0;
            if retunes {
                self.retune(labels, unlabelled, rng)?;
            }
            if blends {
                self.mixture = self.fit_mixture(labels, unlabelled);
            }
        }
        self.svm.update(labels, rng)?;
        self.follow_weight_norm()
    }

    fn probabilities(&mut self, rows: Rows) -> Result<Probabilities<'_>> {
        let svm = self.svm.probabilities(rows)?;
        let Some((mixture, share)) = &self.mixture else {
            return Ok(svm);
        };
        let blend = self.blends[rows as usize].get_or_insert_with(|| {
            let mut blend = mixture.probabilities(self.features[rows as usize]) * *share;
            blend.scaled_add(1.0 - share, &svm.values());
            blend
        });
        Probabilities::new(svm.classes(), blend.view())
    }

    fn screened_probabilities(&mut self, measure: Uncertainty) -> Result<Probabilities<'_>> {
        match self.mixture {
            Some(_) => self.probabilities(Rows::Pool),
            None => self.svm.screened_probabilities(measure),
        }
    }

    fn n_support_vectors(&self) -> Option<usize> {
        self.svm.n_support_vectors()
    }

    fn feature_weights(&self) -> &[f32] {
        self.svm.feature_weights()
    }
}

impl LearnerParams for AutoParams {
    fn bind<'a>(
        &self,
        pool: ArrayView2<'a, f32>,
        held_out: ArrayView2<'a, f32>,
    ) -> Result<Box<dyn Learner + 'a>> {
        Ok(Box::new(AutoLearner::with_held_out(
            self.clone(),
            pool,
            held_out,
        )?))
    }
}
