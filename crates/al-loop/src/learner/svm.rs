//! The probabilistic SVM of Luo et al. as a learner.

use ndarray::{Array2, Axis};
use rand::RngCore;
use svm_prob::{IncrementalSvm, Scores, SvmParams};

use super::screen::Screen;
use crate::error::check_count;
use crate::{
    AnyLearner, ClassId, Error, Features, Labels, Learner, LearnerParams, Model, Pool,
    Probabilities, Result, Rows, Uncertainty, Vote,
};

/// A one-vs-one SVM whose fits and scores each resume from the last.
///
/// The solver, the pool's scores and the held-out scores share the settings' `cache_bytes`.
///
/// Once rows times support vectors exceed 2²⁸, the pool is screened: a query rescores the most
/// doubtful eighth of it, and the rest in turn, each row by the time that 4% of the labels are new.
pub struct SvmLearner<'a> {
    pool: Features<'a>,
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
    pub fn new(params: SvmParams, pool: impl Into<Features<'a>>) -> Result<Self> {
        let pool = pool.into();
        Self::with_held_out(params, pool.clone(), pool.without_rows())
    }

    /// An untrained learner for `pool` that also scores `held_out`, both `(rows, features)`.
    pub fn with_held_out(
        params: SvmParams,
        pool: impl Into<Features<'a>>,
        held_out: impl Into<Features<'a>>,
    ) -> Result<Self> {
        let (pool, held_out) = (pool.into(), held_out.into());
        let [n_pool, n_held_out] = [&pool, &held_out].map(|rows| rows.view().nrows());
        let pool_share = n_pool as f64 / (n_pool + n_held_out).max(1) as f64;
        Ok(Self {
            pool: pool.clone(),
            screen: None,
            svm: IncrementalSvm::new(pool.clone(), params)?,
            scores: [
                Scores::new(pool)?.with_cache_share(pool_share),
                Scores::new(held_out)?.with_cache_share(1.0 - pool_share),
            ],
            classes: Vec::new(),
            compacted: Array2::default((0, 0)),
        })
    }

    /// The SVM of the last update, which gives the settings.
    pub fn svm(&self) -> &IncrementalSvm<'a> {
        &self.svm
    }

    /// Changes the settings, and refits on the labels of the last update.
    pub fn set_params(&mut self, params: SvmParams) -> Result<()> {
        self.screen = None;
        Ok(self.svm.set_params(params)?)
    }

    /// The model in which the SVM, as its warm starts have left it, has this `vote`.
    pub(crate) fn warm_model(&self, vote: impl FnOnce(svm_prob::Model) -> Vote) -> Result<Model> {
        let votes = match self.classes.len() {
            0 => return Err(Error::NoLabels),
            1 => Vec::new(),
            _ => vec![vote(self.svm.model()?)],
        };
        Model::new(self.pool.view().ncols(), self.classes.clone(), votes)
    }

    pub(crate) fn settle(&mut self) -> Result<()> {
        Ok(self.svm.settle()?)
    }

    pub(crate) fn set_slope(&mut self, slope: f64) -> Result<()> {
        Ok(self.svm.set_slope(slope)?)
    }
}

impl Learner for SvmLearner<'_> {
    fn update(&mut self, labels: &Labels, _: &mut dyn RngCore) -> Result<()> {
        let n_rows = self.pool.view().nrows();
        check_count("rows in the label state", labels.n_rows(), n_rows)?;
        self.svm
            .update_sparse(labels.labelled().map(|(row, class)| (row.0, class.0)))?;
        if std::mem::replace(&mut self.classes, labels.classes()) != self.classes {
            self.screen = None;
        }
        if Screen::is_worthwhile(n_rows, self.svm.n_support_vectors()) {
            self.screen.get_or_insert_default().follow(labels);
        } else {
            self.screen = None;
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
        let model = self.warm_model(Vote::of_svm)?;
        let screen = self.screen.as_mut().expect("there is a screen");
        let values = screen.refresh(&model, self.pool.view(), measure)?;
        Probabilities::new(&self.classes, values)
    }

    fn model(&mut self) -> Result<Model> {
        self.settle()?;
        self.warm_model(Vote::of_svm)
    }

    fn converged(&self) -> bool {
        self.svm.converged()
    }

    fn n_support_vectors(&self) -> Option<usize> {
        Some(self.svm.n_support_vectors())
    }

    fn feature_weights(&self) -> &[f32] {
        &self.svm.params().feature_weights
    }
}

impl LearnerParams for SvmParams {
    fn bind<'a>(&self, pool: Features<'a>, held_out: Features<'a>) -> Result<AnyLearner<'a>> {
        Ok(Box::new(SvmLearner::with_held_out(
            self.clone(),
            pool,
            held_out,
        )?))
    }

    fn fit_model(
        &self,
        pool: &Pool,
        _: &mut dyn RngCore,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Model> {
        if pool.labels().class_counts().len() < 2 {
            return Model::blend(pool, Vec::new());
        }
        let (features, classes) = (pool.labelled_features(), pool.labels().class_numbers());
        let svm = self.fit_with_progress(features.view(), &classes, progress)?;
        Model::blend(pool, vec![Vote::of_svm(svm)])
    }

    fn counts_copies(&self) -> bool {
        true
    }
}
