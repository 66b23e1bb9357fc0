//! Choosing which rows to ask about next.

use ndarray::Array2;
use rand::RngCore;

use crate::error::check_count;
use crate::uncertainty::Lowest;
use crate::{InitialSelector, Pool, Probabilities, Result, RowId, Uncertainty};

/// Chooses the next rows to label, once there are labels to learn from.
pub trait QueryStrategy: Send + Sync {
    /// Exactly `size` distinct candidates of `pool`, the most valuable first.
    ///
    /// The loop calls this with at least one label, and with `1 <= size <= pool.n_candidates()`.
    fn query(
        &self,
        pool: &Pool,
        scorer: &mut dyn Scorer,
        size: usize,
        rng: &mut dyn RngCore,
    ) -> Result<Vec<RowId>>;
}

/// A strategy's view of the learner. Nothing is trained or scored unless the strategy asks.
pub trait Scorer {
    /// The class probabilities of every pool row, given the current labels.
    fn pool_probabilities(&mut self) -> Result<Probabilities<'_>>;

    /// The learner's [`screened_probabilities`](crate::Learner::screened_probabilities), given the
    /// current labels.
    fn screened_probabilities(&mut self, measure: Uncertainty) -> Result<Probabilities<'_>>;

    /// The learner's [`probabilities_of`](crate::Learner::probabilities_of), given the current labels.
    fn probabilities_of(&mut self, rows: &[RowId]) -> Result<Array2<f32>> {
        self.screened_probabilities(Uncertainty::Margin)?
            .of_rows(rows)
    }

    /// The learner's [`feature_weights`](crate::Learner::feature_weights), given the current labels.
    fn feature_weights(&mut self) -> Result<&[f32]>;
}

/// The strategy of a function that gives a utility to each of [`Pool::candidates`], in their order.
/// The batch is the rows with the highest, and ties go to the lowest row.
pub struct ByUtility<F>(F);

impl<F> ByUtility<F>
where
    F: Fn(&Pool, &mut dyn Scorer, &mut dyn RngCore) -> Result<Vec<f32>> + Send + Sync,
{
    /// The strategy of `utilities`. A utility that is NaN comes last.
    pub fn new(utilities: F) -> Self {
        Self(utilities)
    }
}

impl<F> QueryStrategy for ByUtility<F>
where
    F: Fn(&Pool, &mut dyn Scorer, &mut dyn RngCore) -> Result<Vec<f32>> + Send + Sync,
{
    fn query(
        &self,
        pool: &Pool,
        scorer: &mut dyn Scorer,
        size: usize,
        rng: &mut dyn RngCore,
    ) -> Result<Vec<RowId>> {
        let utilities = self.0(pool, scorer, rng)?;
        check_count("utilities", utilities.len(), pool.n_candidates())?;
        let mut lowest = Lowest::new(size, pool);
        for (row, utility) in pool.candidates().zip(utilities) {
            lowest.offer(row.0, &[-utility.max(f32::NEG_INFINITY)]);
        }
        Ok(lowest.into_rows())
    }
}

/// Uniform sampling without replacement: the baseline, as a start and as a strategy.
#[derive(Clone, Copy, Debug, Default)]
pub struct Random;

impl InitialSelector for Random {
    fn select(&self, pool: &Pool, size: usize, rng: &mut dyn RngCore) -> Result<Vec<RowId>> {
        Ok(pool.random_candidates(size, rng))
    }
}

impl QueryStrategy for Random {
    fn query(
        &self,
        pool: &Pool,
        _: &mut dyn Scorer,
        size: usize,
        rng: &mut dyn RngCore,
    ) -> Result<Vec<RowId>> {
        self.select(pool, size, rng)
    }
}
