//! Starts and batches that cover the pool.

use std::collections::HashSet;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::RngCore;
use rand::seq::IndexedRandom;

use super::coverage::Coverage;
use super::sample_rows;
use super::similarity::{similarities, unit_gamma, variances};
use crate::{InitialSelector, Pool, QueryStrategy, Result, RowId, Scorer, Uncertainty};

/// Rows of the pool that stand for all of it. No matrix here is larger than this squared.
const SAMPLE_ROWS: usize = 1500;

/// Rows taken from one sample. A larger request draws further samples.
const PICKS_PER_SAMPLE: usize = 250;

/// Beyond this many rows that are chosen already, a sample of them gives the cover.
const MAX_COVERING_ROWS: usize = 3000;

/// Gammas, in units of one over the total variance: wide for a start, so that it takes rows at the
/// heart of large groups, and narrower to tell apart the rows of a batch and to measure density.
const START_GAMMA: f64 = 1.0;
const LOCAL_GAMMA: f64 = 4.0;

/// A start that covers the pool: each row is the one that most raises the pool's similarity to its
/// nearest chosen row. Rows that are labelled or excluded count as chosen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Herding;

/// Yuan et al.'s hybrid start, with the density that they name as future work.
///
/// The first half of the rows is [`Herding`]'s, from dense regions. In place of borders, the other
/// half covers the pool with each row weighted by one over its density, so that a small group
/// counts as much as a large one. It finds rare classes sooner.
#[derive(Clone, Copy, Debug, Default)]
pub struct DensityHybrid;

/// Margin sampling whose batches spread out: of the rows with the smallest margins, it takes those
/// that best cover the doubtful part of the pool, in the learner's own feature weights.
///
/// With few labels the margins mean little, so many rows are in the running and coverage decides.
/// The list shortens as the labels grow.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiverseMargin;

impl InitialSelector for Herding {
    fn select(&self, pool: &Pool, size: usize, rng: &mut dyn RngCore) -> Result<Vec<RowId>> {
        Ok(start(pool, size, size, rng))
    }
}

impl InitialSelector for DensityHybrid {
    fn select(&self, pool: &Pool, size: usize, rng: &mut dyn RngCore) -> Result<Vec<RowId>> {
        Ok(start(pool, size, size.div_ceil(2), rng))
    }
}

/// Takes `size` rows, of which those after the first `n_dense` favour sparse regions.
fn start(pool: &Pool, size: usize, n_dense: usize, rng: &mut dyn RngCore) -> Vec<RowId> {
    let mut batch = Batch::new(pool);
    // The same targets however many rows have labels, so that a start can be bought in parts.
    let mut sample = sample_rows(pool.labels().n_rows(), SAMPLE_ROWS, rng);
    while batch.rows.len() < size {
        let targets = pool.features().select(Axis(0), &sample);
        let gamma = unit_gamma(&variances(targets.view()), &[]);
        sample.retain(|&row| batch.is_free(row));
        let mut coverage = batch.coverage(&sample, targets.view(), START_GAMMA * gamma, &[], rng);

        let n_picks = (size - batch.rows.len()).min(PICKS_PER_SAMPLE);
        let n_plain = n_dense.saturating_sub(batch.rows.len()).min(n_picks);
        let mut picks = coverage.take(n_plain, Array1::ones(targets.nrows()).view());
        if n_plain < n_picks {
            let near = similarities(targets.view(), targets.view(), LOCAL_GAMMA * gamma, &[]);
            let sparsity = near
                .sum_axis(Axis(1))
                .mapv(|density| density.max(1.0).recip());
            picks.extend(coverage.take(n_picks - n_plain, sparsity.view()));
        }
        batch.extend(picks.into_iter().map(|pick| sample[pick]));
        if batch.rows.len() < size {
            let free: Vec<_> = pool
                .candidates()
                .map(|row| row.0)
                .filter(|&row| batch.is_free(row))
                .collect();
            sample = free.choose_multiple(rng, SAMPLE_ROWS).copied().collect();
        }
    }
    batch.rows
}

impl QueryStrategy for DiverseMargin {
    fn query(
        &self,
        pool: &Pool,
        scorer: &mut dyn Scorer,
        size: usize,
        rng: &mut dyn RngCore,
    ) -> Result<Vec<RowId>> {
        if pool.labels().class_counts().len() < 2 {
            // A second class is likeliest where the labels have not yet been.
            return DensityHybrid.select(pool, size, rng);
        }
        let n_listed = shortlist_size(pool, size);
        let shortlist = Uncertainty::Margin.query(pool, scorer, n_listed, rng)?;

        let sample = sample_rows(pool.labels().n_rows(), SAMPLE_ROWS, rng);
        let probabilities = scorer
            .screened_probabilities(Uncertainty::Margin)?
            .values()
            .select(Axis(0), &sample);
        let doubts = probabilities.map_axis(Axis(1), |row| {
            let top_two = |(best, next): (f32, f32), &p: &f32| (best.max(p), next.max(best.min(p)));
            let (best, next) = row.fold((0.0, 0.0), top_two);
            (1.0 - (best - next)).max(0.0)
        });
        let targets = pool.features().select(Axis(0), &sample);
        // The learner may see other columns than the strategy does.
        let weights =
            Some(scorer.feature_weights()?).filter(|weights| weights.len() == targets.ncols());
        let weights = weights.unwrap_or_default();
        let gamma = LOCAL_GAMMA * unit_gamma(&variances(targets.view()), weights);

        let mut batch = Batch::new(pool);
        while batch.rows.len() < size {
            let free = shortlist
                .iter()
                .map(|row| row.0)
                .filter(|&row| batch.is_free(row));
            let candidates: Vec<_> = free.take(SAMPLE_ROWS).collect();
            let n_picks = (size - batch.rows.len()).min(PICKS_PER_SAMPLE);
            let picks = batch
                .coverage(&candidates, targets.view(), gamma, weights, rng)
                .take(n_picks, doubts.view());
            batch.extend(picks.into_iter().map(|pick| candidates[pick]));
        }
        Ok(batch.rows)
    }
}

/// 300 rows at 100 labels and 60 at 500, but always a few for each row of the batch.
fn shortlist_size(pool: &Pool, batch_size: usize) -> usize {
    let by_labels = (30_000 / pool.labels().n_labelled().max(1))
        .min(1000)
        .min(pool.n_candidates() / 4);
    by_labels.max(4 * batch_size).min(pool.n_candidates())
}

/// The rows taken so far.
struct Batch<'p, 'a> {
    pool: &'p Pool<'a>,
    rows: Vec<RowId>,
    taken: HashSet<usize>,
    /// `rows`, and those that were labelled or excluded before.
    covering: Vec<usize>,
}

impl<'p, 'a> Batch<'p, 'a> {
    fn new(pool: &'p Pool<'a>) -> Self {
        Self {
            pool,
            rows: Vec::new(),
            taken: HashSet::new(),
            covering: pool.taken(),
        }
    }

    fn is_free(&self, row: usize) -> bool {
        self.pool.is_candidate(RowId(row)) && !self.taken.contains(&row)
    }

    fn extend(&mut self, rows: impl Iterator<Item = usize>) {
        for row in rows {
            self.rows.push(RowId(row));
            self.taken.insert(row);
            self.covering.push(row);
        }
    }

    fn coverage(
        &self,
        candidates: &[usize],
        targets: ArrayView2<f32>,
        gamma: f64,
        weights: &[f32],
        rng: &mut dyn RngCore,
    ) -> Coverage {
        let covering: Vec<_> = self
            .covering
            .choose_multiple(rng, MAX_COVERING_ROWS)
            .copied()
            .collect();
        let [candidates, covering]: [Array2<f32>; 2] =
            [candidates, &covering].map(|rows| self.pool.features().select(Axis(0), rows));
        Coverage::new(
            [candidates.view(), targets.view(), covering.view()],
            gamma,
            weights,
        )
    }
}
