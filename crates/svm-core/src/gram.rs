//! The kernel matrix of the current examples, as far as it is worth keeping.
//!
//! Whether a row comes from the cache or is computed again never changes a bit of it, so the cache
//! size and the thread count affect the time alone.

use al_simd::{Block, Columns, Sums, TASK_COST, Term, WIDTH, add_weighted_rows};
use rayon::prelude::*;

use crate::cache::RowCache;
use crate::dual::Variable;
use crate::points::Points;

/// Rows that must be in the cache together to be summed; a whole number of summation runs.
const SUMMED_TOGETHER: usize = 96;

/// From this cost of a kernel value, in vector operations, reading it from memory beats computing it.
const COSTLY: usize = 60;

/// Up to this many examples, the rows in use stay in the processor's cache, and are always kept.
const SMALL: usize = 4096;

/// Kernel rows of all examples. An example's position is its index among the variables.
#[derive(Debug)]
pub struct Gram<'a> {
    points: &'a Points<'a>,
    cache_bytes: usize,
    rows: Vec<usize>,
    columns: Columns,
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
        if self.rows.iter().copied().eq(rows()) {
            return;
        }
        self.rows.clear();
        self.rows.extend(rows());
        self.points.pack(rows(), &mut self.columns);
        let n = self.rows.len();
        self.value_cost = self
            .points
            .queries(rows().step_by(n.div_ceil(8).max(1)))
            .cost();

        let packed_bytes = n * self.points.features().ncols() * size_of::<f32>();
        let capacity = RowCache::rows_within(
            self.cache_bytes.saturating_sub(packed_bytes),
            self.columns.n_strips(),
        );
        // With less room, fetching the missing rows of a sum could push out its other rows for ever.
        let roomy = capacity >= n.min(4 * SUMMED_TOGETHER);
        self.keeps_rows = roomy && (n <= SMALL || self.value_cost >= COSTLY);
        self.cache.reset(
            n,
            self.columns.n_strips(),
            if self.keeps_rows { capacity } else { 0 },
        );
    }

    /// Whether [`Gram::fetch`] may be used.
    pub fn keeps_rows(&self) -> bool {
        self.keeps_rows
    }

    /// How many rows to fetch at once. One costly row alone would spend its time waiting for memory.
    pub fn batch_size(&self) -> usize {
        const TILE_ROWS: usize = 6;
        if self.value_cost < COSTLY {
            1
        } else {
            TILE_ROWS * (self.rows.len() / 600).clamp(1, 8)
        }
    }

    /// The row of the example at `position`, if it is cached.
    pub fn row(&self, position: usize) -> Option<&[f32]> {
        self.cache.get(position).map(Block::flatten)
    }

    /// Computes and caches the rows of `positions`, which are distinct and not yet cached.
    pub fn fetch(&mut self, positions: &[usize]) {
        const TASK_ROWS: usize = 12;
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
        if changes.is_empty() {
            return;
        }
        self.bind(variables);
        let mut sums = std::mem::take(&mut self.sums);
        sums.clear();
        sums.resize(self.columns.n_strips(), [0.0; WIDTH]);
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
