//! The probabilistic SVM of Luo et al. as a learner.

use ndarray::{Array2, ArrayView2, Axis};
use rand::RngCore;
use svm_prob::{IncrementalSvm, Scores, SvmParams};

use super::screen::Screen;
use crate::{
    ClassId, Error, Labels, Learner, LearnerParams, Probabilities, Result, Rows, Uncertainty,
};

/// A one-vs-one SVM whose fits and scores each resume from the last.
///
/// The solver, the pool's scores and the held-out scores share the settings' `cache_bytes`.
///
/// Once rows times support vectors exceed 2²⁸, the pool is screened: a query rescores the most
/// doubtful eighth of it, and the rest in turn, each row by the time that 4% of the labels are new.
pub struct SvmLearner<'a> {
    pool: ArrayView2<'a, f32>,
    svm: IncrementalSvm<'a>,
    /// Indexed by [`Rows`].
    scores: [Scores<'a>; 2],
    classes: Vec<ClassId>,
    /// The last scores without the columns of unused class numbers, if there are any such.
    compacted: Array2<f32>,
    screen: Option<Screen>,
}

impl<'a> SvmLearner<'a> {
    /// An untrained learner for `pool`, `(rows, features)`, with no held-out rows.
    pub fn new(params: SvmParams, pool: ArrayView2<'a, f32>) -> Result<Self> {
        Self::with_held_out(params, pool, pool.split_at(Axis(0), 0).0)
    }

    /// An untrained learner for `pool` that also scores `held_out`, both `(rows, features)`.
    pub fn with_held_out(
        params: SvmParams,
        pool: ArrayView2<'a, f32>,
        held_out: ArrayView2<'a, f32>,
    ) -> Result<Self> {
        let pool_share = pool.nrows() as f64 / (pool.nrows() + held_out.nrows()).max(1) as f64;
        Ok(Self {
            pool,
            screen: None,
            svm: IncrementalSvm::new(pool, params)?,
            scores: [
                Scores::new(pool)?.with_cache_share(pool_share),
                Scores::new(held_out)?.with_cache_share(1.0 - pool_share),
            ],
            classes: Vec::new(),
            compacted: Array2::default((0, 0)),
        })
    }

    /// The SVM of the last update, which gives the model and says whether it converged.
    pub fn svm(&self) -> &IncrementalSvm<'a> {
        &self.svm
    }

    /// Changes the settings, and refits on the labels of the last update.
    pub fn set_params(&mut self, params: SvmParams) -> Result<()> {
        self.screen = None;
        Ok(self.svm.set_params(params)?)
    }

    pub(crate) fn set_slope(&mut self, slope: f64) -> Result<()> {
        Ok(self.svm.set_slope(slope)?)
    }
}

impl Learner for SvmLearner<'_> {
    fn update(&mut self, labels: &Labels, _: &mut dyn RngCore) -> Result<()> {
        self.svm.update(labels.as_indices())?;
        let classes = labels.class_counts().keys().copied().collect();
        if std::mem::replace(&mut self.classes, classes) != self.classes {
            self.screen = None;
        }
        if Screen::is_worthwhile(self.pool.nrows(), self.svm.n_support_vectors()) {
            self.screen.get_or_insert_default().follow(labels);
        } else {
            self.screen = None;
        }
        if !self.svm.converged() {
            tracing::warn!(
                n_labelled = labels.n_labelled(),
                "the SVM stopped at its iteration cap"
            );
        }
        Ok(())
    }

    fn probabilities(&mut self, rows: Rows) -> Result<Probabilities<'_>> {
        if self.classes.is_empty() {
            return Err(Error::NoLabels);
        }
        let values = self.scores[rows as usize].refresh(&self.svm)?;
        if values.ncols() == self.classes.len() {
            return Probabilities::new(&self.classes, values);
        }
        let columns: Vec<_> = self.classes.iter().map(|class| class.0).collect();
        self.compacted = values.select(Axis(1), &columns);
        Probabilities::new(&self.classes, self.compacted.view())
    }

    fn screened_probabilities(&mut self, measure: Uncertainty) -> Result<Probabilities<'_>> {
        if self.screen.is_none() {
            return self.probabilities(Rows::Pool);
        }
        let screen = self.screen.as_mut().expect("there is a screen");
        let values = screen.refresh(&self.svm.model()?, &self.classes, self.pool, measure)?;
        Probabilities::new(&self.classes, values)
    }

    fn n_support_vectors(&self) -> Option<usize> {
        Some(self.svm.n_support_vectors())
    }

    fn feature_weights(&self) -> &[f32] {
        &self.svm.params().feature_weights
    }
}

impl LearnerParams for SvmParams {
    fn bind<'a>(
        &self,
        pool: ArrayView2<'a, f32>,
        held_out: ArrayView2<'a, f32>,
    ) -> Result<Box<dyn Learner + 'a>> {
        Ok(Box::new(SvmLearner::with_held_out(
            self.clone(),
            pool,
            held_out,
        )?))
    }
}
