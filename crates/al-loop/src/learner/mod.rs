//! Classifiers as the loop sees them.

mod network;
mod refitted;
mod screen;
mod svm;

use ndarray::Array2;
use rand::RngCore;

pub use network::{MlpLearner, MlpLearnerParams, MlpOutputs};
pub use refitted::{Member, Refitted};
pub(crate) use screen::Screen;
pub use svm::SvmLearner;

use crate::{
    Error, Features, Labels, Model, Pool, Probabilities, Result, RowId, Stage, Tuning, Uncertainty,
};

/// A classifier bound to one pool, and to a set of held-out rows that it only ever predicts.
///
/// Implement this for a classifier that can resume from its last fit. For one that is fitted afresh,
/// a [`Member`] is less work.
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

    /// The probabilities of some `rows` of the pool, `(rows, classes)`, for choosing among them.
    /// A learner that can score them alone spares a round the rest of the pool.
    fn probabilities_of(&mut self, rows: &[RowId]) -> Result<Array2<f32>> {
        self.screened_probabilities(Uncertainty::Margin)?
            .of_rows(rows)
    }

    /// The model of the last update. It depends on that update's labels and on the seed, and not on
    /// earlier updates. A learner that resumes may give probabilities that differ from the model's
    /// within its solver's tolerance.
    fn model(&mut self) -> Result<Model> {
        Err(Error::NoModel)
    }

    /// Takes the loop's seed, for draws that must stay the same from one update to the next.
    fn set_seed(&mut self, _seed: u64) {}

    /// Whether the last update reached its tolerance before any iteration cap.
    fn converged(&self) -> bool {
        true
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

/// A learner of any kind, which can move between threads.
pub type AnyLearner<'a> = Box<dyn Learner + Send + 'a>;

/// Settings from which a fresh learner is made for every session, run or fold.
pub trait LearnerParams: Send + Sync {
    /// An untrained learner for these matrices, both `(rows, features)`.
    fn bind<'a>(&self, pool: Features<'a>, held_out: Features<'a>) -> Result<AnyLearner<'a>>;

    /// The model of the labels of `pool`, at one go. It may tell `progress` the share that is done.
    fn fit_model(
        &self,
        pool: &Pool,
        rng: &mut dyn RngCore,
        _progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Model> {
        let features = Features::from(pool.features());
        let mut learner = self.bind(features.clone(), features.without_rows())?;
        learner.update(pool.labels(), rng)?;
        learner.model()
    }

    /// For a [`Training`](crate::Training), finds the settings that are left open, if any are.
    /// Labels of `pool` with the same one of `groups` must share a fold.
    fn tune(
        &self,
        _pool: &Pool,
        _groups: &[usize],
        _rng: &mut dyn RngCore,
        _progress: &(dyn Fn(Stage) + Sync),
    ) -> Result<Option<Tuning>> {
        Ok(None)
    }

    /// Whether a [`Training`](crate::Training) must learn from every copy of a row. An SVM whose `C`
    /// is given must, since `C` is a cost for each row.
    fn counts_copies(&self) -> bool {
        false
    }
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

    fn probabilities_of(&mut self, rows: &[RowId]) -> Result<Array2<f32>> {
        (**self).probabilities_of(rows)
    }

    fn model(&mut self) -> Result<Model> {
        (**self).model()
    }

    fn set_seed(&mut self, seed: u64) {
        (**self).set_seed(seed);
    }

    fn converged(&self) -> bool {
        (**self).converged()
    }

    fn n_support_vectors(&self) -> Option<usize> {
        (**self).n_support_vectors()
    }

    fn feature_weights(&self) -> &[f32] {
        (**self).feature_weights()
    }
}
