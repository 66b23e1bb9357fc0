//! The kernel matrix of the current examples, as far as it is worth keeping.
//!
//! Whether a row comes from the cache or is computed again never changes a bit of it, so the cache
//! size and the thread count affect the time alone.

use al_simd::{Block, Columns, Sums, TASK_COST, Term, WIDTH, add_weighted_rows, checkpoint};
use rayon::prelude::*;

use crate::cache::RowCache;
use crate::dual::{Dual, Variable};
use crate::points::{COSTLY, Points};

/// Rows that must be in the cache together to be summed; a whole number of summation runs.
const SUMMED_TOGETHER: usize = 96;

/// Up to this many examples, even cheap rows are worth keeping: they stay in the processor's cache.
const SMALL: usize = 2500;

/// The same from the second fit on the same rows, since more fits will probably follow.
const SMALL_IF_REFITTED: usize = 8000;

/// Up to this many new examples are fitted in one by one.
pub const FEW: usize = 16;

/// Kernel rows of all examples. An example's position is its index among the variables.
#[derive(Clone, Debug)]
pub struct Gram<'a> {
    points: Points<'a>,
    cache_bytes: usize,
    rows: Vec<usize>,
    columns: Columns,
    diagonal: Vec<f32>,
    source: Source,
    cache: RowCache,
    value_cost: usize,
    sums: Vec<Sums>,
    terms: Vec<Term>,
}

/// Where kernel rows come from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    /// Computed whenever they are needed.
    Computed,
    /// Computed, and then cached.
    Cached,
    /// Gathered from the points' matrix, and then cached.
    KernelMatrix,
}

impl<'a> Gram<'a> {
    pub fn new(points: Points<'a>, cache_bytes: usize) -> Self {
        Self {
            points,
            cache_bytes,
            rows: Vec::new(),
            columns: Columns::default(),
            diagonal: Vec::new(),
            source: Source::Computed,
            cache: RowCache::default(),
            value_cost: 0,
            sums: Vec::new(),
            terms: Vec::new(),
        }
    }

    pub fn points(&self) -> &Points<'a> {
        &self.points
    }

    /// Makes this the matrix of `variables`. Cached rows stay if it already is, or lacks only a few.
    pub fn bind(&mut self, variables: &[Variable]) {
        let rows = || variables.iter().map(|v| v.row);
        let n = variables.len();
        let refitted = self.rows.iter().copied().eq(rows());
        if refitted && self.keeps_rows() {
            return;
        }
        let n_strips = n.div_ceil(WIDTH);
        let packed_bytes = n * self.points.features().ncols() * size_of::<f32>();
        let capacity =
            RowCache::rows_within(self.cache_bytes.saturating_sub(packed_bytes), n_strips);
        if self.source == Source::Cached
            && capacity >= n
            && n_strips == self.columns.n_strips()
            && let Some(newcomers) = few_newcomers(&self.rows, variables)
        {
            for position in newcomers {
                self.admit(position, variables[position].row);
            }
            // Nearly all free variables move in the next fit, and few others do.
            return self.cache.retain(|position| variables[position].is_free());
        }
        // With less room, fetching the missing rows of a sum could push out its other rows for ever.
        let roomy = capacity >= n.min(4 * SUMMED_TOGETHER);
        let has_matrix = roomy && self.points.matrix().is_some();
        if !refitted {
            self.rows.clear();
            self.rows.extend(rows());
            self.diagonal.clear();
            self.diagonal
                .extend(rows().map(|row| self.points.self_similarity(row)));
            if !has_matrix {
                self.points.pack(rows(), &mut self.columns);
                self.value_cost = self.points.value_cost(rows());
            }
        }

        let small = n <= if refitted { SMALL_IF_REFITTED } else { SMALL };
        self.source = if has_matrix {
            Source::KernelMatrix
        } else if roomy && (small || self.value_cost >= COSTLY) {
            Source::Cached
        } else {
            Source::Computed
        };
        self.cache
            .reset(n, n_strips, if self.keeps_rows() { capacity } else { 0 });
    }

    /// Adds `row` as the example at `position`, and fits its values into the cached rows.
    fn admit(&mut self, position: usize, row: usize) {
        let Self {
            points,
            columns,
            cache,
            ..
        } = self;
        let space = points.space();
        self.rows.insert(position, row);
        self.diagonal.insert(position, points.self_similarity(row));
        columns.insert(space, position, points.features().row(row));

        let mut values = vec![Block::ZERO; columns.n_strips()];
        points
            .queries([row].into_iter())
            .evaluate(columns, &mut values);
        cache.insert_column(position, |key| Block::flatten(&values)[key]);
        let mirrors = columns.is_symmetric(space, position);
        cache.retain(|key| mirrors && columns.is_symmetric(space, key));
    }

    /// `Kβ` at the example at `position`, from its own row.
    pub fn kernel_sum(&mut self, position: usize, variables: &[Variable]) -> f64 {
        let mut computed = Vec::new();
        let row = if self.keeps_rows() {
            if !self.cache.contains(position) {
                self.fetch(&[position]);
            }
            self.cache.row(position)
        } else {
            computed.resize(self.columns.n_strips(), Block::ZERO);
            let queries = self.points.queries([self.rows[position]].into_iter());
            queries.evaluate(&self.columns, &mut computed);
            &computed
        };
        let terms = Block::flatten(row).iter().zip(variables);
        terms.map(|(&value, v)| f64::from(value) * v.beta).sum()
    }

    /// Stops keeping rows if `n_rows` of them, all about to be used twice, would not fit.
    pub fn expect_rows(&mut self, n_rows: usize) {
        if self.source == Source::Cached && n_rows > self.cache.capacity() {
            (self.source, self.cache) = (Source::Computed, RowCache::default());
        }
    }

    /// Each example's kernel with itself.
    pub fn diagonal(&self) -> &[f32] {
        &self.diagonal
    }

    /// Whether [`Gram::fetch`] may be used.
    pub fn keeps_rows(&self) -> bool {
        self.source != Source::Computed
    }

    /// How many rows to fetch at once. One costly row alone would spend its time waiting for memory.
    pub fn batch_size(&self) -> usize {
        const TILE_ROWS: usize = 6;
        if self.source == Source::KernelMatrix || self.value_cost < COSTLY {
            1
        } else {
            // A larger problem can use more guesses, and has further to go for its columns.
            TILE_ROWS * (self.rows.len() / 600).clamp(2, 8)
        }
    }

    /// The cached rows, by position.
    #[inline]
    pub fn cache(&self) -> &RowCache {
        &self.cache
    }

    /// Computes and caches the rows of `positions`, which are distinct and not yet cached.
    pub fn fetch(&mut self, positions: &[usize]) {
        const TASK_ROWS: usize = 12;
        checkpoint();
        if let (Source::KernelMatrix, Some(matrix)) = (self.source, self.points.matrix()) {
            for &position in positions {
                gather(
                    matrix.row(self.rows[position]),
                    &self.rows,
                    self.cache.insert(&[position]),
                );
            }
            return;
        }
        let Self {
            points,
            rows,
            columns,
            ..
        } = self;
        let compute = |positions: &[usize], out: &mut [Block]| {
            points
                .queries(positions.iter().map(|&position| rows[position]))
                .evaluate(columns, out);
        };
        let out = self.cache.insert(positions);
        let task_rows = (TASK_COST / (rows.len() * self.value_cost))
            .max(1)
            .next_multiple_of(TASK_ROWS);
        if positions.len() <= task_rows {
            compute(positions, out);
        } else {
            let outs = out.par_chunks_mut(task_rows * columns.n_strips());
            positions
                .par_chunks(task_rows)
                .zip(outs)
                .for_each(|(positions, out)| compute(positions, out));
        }
    }

    /// Brings every gradient up to date with `changes`, each a position and what its `β` gained.
    pub fn propagate(&mut self, changes: &[(usize, f64)], dual: &mut Dual) {
        dual.churn += changes.iter().map(|(_, change)| change.abs()).sum::<f64>();
        let mut sums = std::mem::take(&mut self.sums);
        sums.clear();
        sums.resize(self.rows.len().div_ceil(WIDTH), [0.0; WIDTH]);
        if self.keeps_rows() {
            for changes in changes.chunks(SUMMED_TOGETHER) {
                self.list_cached_terms(changes);
                add_weighted_rows(self.cache.blocks(), &self.terms, &mut sums);
            }
        } else {
            // In pieces, so that the prepared rows stay small beside the cache.
            for changes in changes.chunks(16 * SUMMED_TOGETHER) {
                let weights: Vec<_> = changes
                    .iter()
                    .map(|&(position, change)| (self.rows[position], change))
                    .collect();
                self.points
                    .add_kernel_sums(&weights, &self.columns, &mut sums);
            }
        }
        for (variable, sum) in dual.variables.iter_mut().zip(sums.as_flattened()) {
            variable.gradient -= sum;
        }
        self.sums = sums;
    }

    /// Puts `changes` into `terms` by cache slot, once all their rows are in the cache.
    fn list_cached_terms(&mut self, changes: &[(usize, f64)]) {
        loop {
            self.terms.clear();
            let mut missing = Vec::new();
            for &(position, change) in changes {
                match self.cache.slot(position) {
                    Some(index) => self.terms.push(Term {
                        index,
                        weight: change as f32,
                    }),
                    None => missing.push(position),
                }
            }
            if missing.is_empty() {
                return;
            }
            self.fetch(&missing);
        }
    }
}

/// The positions of the `variables` that `rows` lacks, if it has all others and nothing else, and
/// they are [`FEW`].
fn few_newcomers(rows: &[usize], variables: &[Variable]) -> Option<Vec<usize>> {
    let n_newcomers = variables
        .len()
        .checked_sub(rows.len())
        .filter(|&n| n <= FEW)?;
    let mut rows = rows.iter().peekable();
    let newcomers: Vec<usize> = (0..variables.len())
        .filter(|&position| rows.next_if_eq(&&variables[position].row).is_none())
        .take(n_newcomers + 1)
        .collect();
    (newcomers.len() == n_newcomers).then_some(newcomers)
}

/// Fills `out` with the values of `row` at `indices`, and then with zeros.
pub fn gather(row: &[f32], indices: &[usize], out: &mut [Block]) {
    let (values, padding) = Block::flatten_mut(out).split_at_mut(indices.len());
    // Four at a time, the loop's own bookkeeping no longer outweighs the loads.
    let ((fours, rest), (index_fours, index_rest)) =
        (values.as_chunks_mut::<4>(), indices.as_chunks::<4>());
    for (values, indices) in fours.iter_mut().zip(index_fours) {
        *values = indices.map(|index| row[index]);
    }
    for (value, &index) in rest.iter_mut().zip(index_rest) {
        *value = row[index];
    }
    padding.fill(0.0);
}
