//! Classifiers as the loop sees them.

mod network;
mod screen;
mod svm;

use ndarray::ArrayView2;
use rand::RngCore;

pub use network::{MlpLearner, MlpLearnerParams, MlpOutputs};
pub use svm::SvmLearner;

use crate::{Labels, Probabilities, Result, Uncertainty};

/// A classifier bound to one pool, and to a set of held-out rows that it only ever predicts.
pub trait Learner {
    /// Trains on the whole label state, which the loop passes with at least one label in it.
    ///
    /// Since the last call, labels may have been added, corrected or removed, and classes may have
    /// come or gone. Leave scoring to [`probabilities`](Self::probabilities), which may not follow.
    fn update(&mut self, labels: &Labels, rng: &mut dyn RngCore) -> Result<()>;

    /// The class probabilities of `rows`, as of the last update.
    fn probabilities(&mut self, rows: Rows) -> Result<Probabilities<'_>>;

    /// The pool's probabilities, for finding the rows that are most doubtful by `measure`.
    ///
    /// On a very large pool, a learner may leave those of the other rows a few updates behind.
    fn screened_probabilities(&mut self, _measure: Uncertainty) -> Result<Probabilities<'_>> {
        self.probabilities(Rows::Pool)
    }

    /// The number of distinct support vectors, for a learner that has such things.
    fn n_support_vectors(&self) -> Option<usize> {
        None
    }

    /// The factor by which the learner multiplies each feature, or none if it treats all alike.
    fn feature_weights(&self) -> &[f32] {
        &[]
    }
}

/// One of the two matrices that a [`Learner`] is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// The rows that may be labelled.
    Pool,
    /// The rows that measure accuracy.
    HeldOut,
}

/// Settings from which an [`Experiment`](crate::Experiment) makes a fresh learner for every run.
pub trait LearnerParams: Sync {
    /// An untrained learner for these matrices, both `(rows, features)`.
    fn bind<'a>(
        &self,
        pool: ArrayView2<'a, f32>,
        held_out: ArrayView2<'a, f32>,
    ) -> Result<Box<dyn Learner + 'a>>;
}

impl<L: Learner + ?Sized> Learner for Box<L> {
    fn update(&mut self, labels: &Labels, rng: &mut dyn RngCore) -> Result<()> {
        (**self).update(labels, rng)
    }

    fn probabilities(&mut self, rows: Rows) -> Result<Probabilities<'_>> {
        (**self).probabilities(rows)
    }

    fn screened_probabilities(&mut self, measure: Uncertainty) -> Result<Probabilities<'_>> {
        (**self).screened_probabilities(measure)
    }

    fn n_support_vectors(&self) -> Option<usize> {
        (**self).n_support_vectors()
    }

    fn feature_weights(&self) -> &[f32] {
        (**self).feature_weights()
    }
}
