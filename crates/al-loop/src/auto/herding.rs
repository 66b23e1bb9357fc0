//! Starts and batches that cover the pool.

use std::collections::HashSet;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::RngCore;
use rand::seq::IndexedRandom;

use super::coverage::Coverage;
use super::ranks::MutualRanks;
use super::sample_rows;
use super::similarity::{similarities, unit_gamma, variances};
use crate::{InitialSelector, Pool, QueryStrategy, Result, RowId, Scorer, Uncertainty};

/// Rows of the pool that stand for all of it. No matrix here is larger than this squared.
const SAMPLE_ROWS: usize = 1500;

/// Candidates that a round scores. A larger pool offers a fresh sample of them in every round.
const MAX_CANDIDATES: usize = 8192;

/// Rows taken from one sample. A larger request draws further samples.
const PICKS_PER_SAMPLE: usize = 250;

/// Beyond this many rows that are chosen already, a sample of them gives the cover.
const MAX_COVERING_ROWS: usize = 3000;

/// Gammas, in units of one over the total variance: wide for a start, so that it takes rows at the
/// heart of large groups, and narrower to tell apart the rows of a batch and to measure density.
const START_GAMMA: f64 = 1.0;
const LOCAL_GAMMA: f64 = 4.0;

/// A start that covers the pool: each row is the one that most raises the pool's similarity to its
/// nearest chosen row. Two rows are similar if they are close, or if each is among the other's
/// nearest. Rows that are labelled or excluded count as chosen.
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
/// The list shortens as the labels grow. Of a large pool, each round scores a new sample.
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
        let plain =
            |rows: ArrayView2<f32>| similarities(rows, targets.view(), START_GAMMA * gamma, &[]);

        let n_picks = (size - batch.rows.len()).min(PICKS_PER_SAMPLE);
        let n_plain = n_dense.saturating_sub(batch.rows.len()).min(n_picks);
        let ranks = MutualRanks::new(targets.view(), &[]);
        // By ranks, no row is a hub. By distance, one row covers a tight group of any size.
        let either = |rows: ArrayView2<f32>| {
            let mut values = ranks.similarities(rows);
            values.zip_mut_with(&plain(rows), |value, plain| {
                *value = value.max(plain * plain)
            });
            values
        };
        batch.cover(&sample, n_plain, either, Array1::ones(targets.nrows()), rng);
        if n_plain < n_picks {
            let near = similarities(targets.view(), targets.view(), LOCAL_GAMMA * gamma, &[]);
            let sparsity = near
                .sum_axis(Axis(1))
                .mapv(|density| density.max(1.0).recip());
            batch.cover(&sample, n_picks - n_plain, plain, sparsity, rng);
        }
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
        let n_scored = MAX_CANDIDATES.max(4 * size).min(pool.n_candidates());
        let scored = pool.random_candidates(n_scored, rng);
        let margins = Uncertainty::Margin.certainties_of(scorer.probabilities_of(&scored)?.view());
        let mut shortlist = Vec::from_iter(0..n_scored);
        shortlist.sort_by(|&a, &b| {
            margins[a]
                .total_cmp(&margins[b])
                .then(scored[a].cmp(&scored[b]))
        });
        shortlist.truncate(shortlist_size(pool, size));

        // The candidates are in random order, so the first are a sample.
        let sample = Vec::from_iter(scored.iter().take(SAMPLE_ROWS).map(|row| row.0));
        let doubts = Array1::from_shape_fn(sample.len(), |at| (1.0 - margins[at]).max(0.0));
        let targets = pool.features().select(Axis(0), &sample);
        // The learner may see other columns than the strategy does.
        let weights =
            Some(scorer.feature_weights()?).filter(|weights| weights.len() == targets.ncols());
        let weights = weights.unwrap_or_default();
        let gamma = LOCAL_GAMMA * unit_gamma(&variances(targets.view()), weights);

        let local = |rows: ArrayView2<f32>| similarities(rows, targets.view(), gamma, weights);
        let shortlist = Vec::from_iter(shortlist.into_iter().map(|at| scored[at].0));
        let mut batch = Batch::new(pool);
        while batch.rows.len() < size {
            let n_picks = (size - batch.rows.len()).min(PICKS_PER_SAMPLE);
            batch.cover(&shortlist, n_picks, local, doubts.clone(), rng);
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

    /// Takes `size` of the first free `rows`, which best cover targets of this `importance`.
    /// `similarities` gives those of some rows to the targets.
    fn cover(
        &mut self,
        rows: &[usize],
        size: usize,
        similarities: impl Fn(ArrayView2<f32>) -> Array2<f32>,
        importance: Array1<f32>,
        rng: &mut dyn RngCore,
    ) {
        al_simd::checkpoint();
        let free = rows.iter().copied().filter(|&row| self.is_free(row));
        let candidates = Vec::from_iter(free.take(SAMPLE_ROWS));
        let covering = Vec::from_iter(
            self.covering
                .choose_multiple(rng, MAX_COVERING_ROWS)
                .copied(),
        );
        let [of_candidates, of_covering] = [&candidates, &covering]
            .map(|rows| similarities(self.pool.features().select(Axis(0), rows).view()));
        for pick in Coverage::new(of_candidates, of_covering).take(size, importance.view()) {
            self.rows.push(RowId(candidates[pick]));
            self.taken.insert(candidates[pick]);
            self.covering.push(candidates[pick]);
        }
    }
}
