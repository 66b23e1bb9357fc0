//! The kernel matrix of the current examples, as far as it is worth keeping.
//!
//! Whether a row comes from the cache or is computed again never changes a bit of it, so the cache
//! size and the thread count affect the time alone.

use al_simd::{Block, Columns, Sums, TASK_COST, Table, Term, WIDTH, add_weighted_rows};
use rayon::prelude::*;

use crate::cache::RowCache;
use crate::dual::Variable;
use crate::points::{COSTLY, Points};

/// Rows that must be in the cache together to be summed; a whole number of summation runs.
const SUMMED_TOGETHER: usize = 96;

/// Up to this many examples, even cheap rows are worth keeping: they stay in the processor's cache.
const SMALL: usize = 2500;

/// The same from the second fit on the same rows, since more fits will probably follow.
const SMALL_IF_REFITTED: usize = 8000;

/// Kernel rows of all examples. An example's position is its index among the variables.
#[derive(Debug)]
pub struct Gram<'a> {
    points: &'a Points<'a>,
    cache_bytes: usize,
    rows: Vec<usize>,
    columns: Columns,
    diagonal: Vec<f32>,
    /// Where rows are gathered from, if not computed from `columns`.
    table: Option<&'a Table>,
    cache: RowCache,
    keeps_rows: bool,
    value_cost: usize,
    sums: Vec<Sums>,
}

impl<'a> Gram<'a> {
    pub fn new(points: &'a Points<'a>, cache_bytes: usize) -> Self {
        Self {
            points,
            cache_bytes,
            rows: Vec::new(),
            columns: Columns::default(),
            diagonal: Vec::new(),
            table: None,
            cache: RowCache::default(),
            keeps_rows: false,
            value_cost: 0,
            sums: Vec::new(),
        }
    }

    pub fn points(&self) -> &'a Points<'a> {
        self.points
    }

    /// Makes this the matrix of `variables`. If it already is, the cached rows stay.
    pub fn bind(&mut self, variables: &[Variable]) {
        let rows = || variables.iter().map(|v| v.row);
        let n = variables.len();
        let refitted = self.rows.iter().copied().eq(rows());
        if refitted && self.keeps_rows {
            return;
        }
        self.rows.clear();
        self.rows.extend(rows());
        let n_strips = n.div_ceil(WIDTH);
        let packed_bytes = n * self.points.features().ncols() * size_of::<f32>();
        let capacity =
            RowCache::rows_within(self.cache_bytes.saturating_sub(packed_bytes), n_strips);
        // With less room, fetching the missing rows of a sum could push out its other rows for ever.
        let roomy = capacity >= n.min(4 * SUMMED_TOGETHER);
        if !refitted {
            self.table = self.points.table().filter(|_| roomy);
            if self.table.is_none() {
                self.points.pack(rows(), &mut self.columns);
                self.value_cost = self.points.value_cost(rows());
            }
            self.diagonal.clear();
            self.diagonal.extend(rows().map(|row| {
                self.points
                    .space()
                    .self_similarity(self.points.features().row(row))
            }));
        }
        let small = n <= if refitted { SMALL_IF_REFITTED } else { SMALL };
        self.keeps_rows = roomy && (small || self.table.is_some() || self.value_cost >= COSTLY);
        self.cache
            .reset(n, n_strips, if self.keeps_rows { capacity } else { 0 });
    }

    /// Each example's kernel with itself.
    pub fn diagonal(&self) -> &[f32] {
        &self.diagonal
    }

    /// Whether [`Gram::fetch`] may be used.
    pub fn keeps_rows(&self) -> bool {
        self.keeps_rows
    }

    /// How many rows to fetch at once. One costly row alone would spend its time waiting for memory.
    pub fn batch_size(&self) -> usize {
        const TILE_ROWS: usize = 6;
        if self.table.is_some() || self.value_cost < COSTLY {
            1
        } else {
            // A larger problem can use more guesses, and has further to go for its columns.
            TILE_ROWS * (self.rows.len() / 600).clamp(2, 8)
        }
    }

    /// The row of the example at `position`, if it is cached.
    #[inline]
    pub fn row(&self, position: usize) -> Option<&[Block]> {
        self.cache.get(position)
    }

    /// Computes and caches the rows of `positions`, which are distinct and not yet cached.
    pub fn fetch(&mut self, positions: &[usize]) {
        const TASK_ROWS: usize = 12;
        if let Some(table) = self.table {
            for &position in positions {
                gather(
                    table.row(self.rows[position]),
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
    pub fn propagate(&mut self, changes: &[(usize, f64)], variables: &mut [Variable]) {
        let mut sums = std::mem::take(&mut self.sums);
        sums.clear();
        sums.resize(self.rows.len().div_ceil(WIDTH), [0.0; WIDTH]);
        if self.keeps_rows {
            for changes in changes.chunks(SUMMED_TOGETHER) {
                let terms = self.cached_terms(changes);
                add_weighted_rows(self.cache.blocks(), &terms, &mut sums);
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
        for (variable, sum) in variables.iter_mut().zip(sums.as_flattened()) {
            variable.gradient -= sum;
        }
        self.sums = sums;
    }

    /// `changes` by cache slot, once all their rows are in the cache.
    fn cached_terms(&mut self, changes: &[(usize, f64)]) -> Vec<Term> {
        loop {
            let mut terms = Vec::with_capacity(changes.len());
            let mut missing = Vec::new();
            for &(position, change) in changes {
                match self.cache.slot(position) {
                    Some(index) => terms.push(Term {
                        index,
                        weight: change as f32,
                    }),
                    None => missing.push(position),
                }
            }
            if missing.is_empty() {
                return terms;
            }
            self.fetch(&missing);
        }
    }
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
