//! Weighted sums of kernel rows, computed without storing the kernel matrix.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use crate::{Block, Columns, Queries, Sums, WIDTH, level, tile};

/// Terms added in `f32` before their sum moves to `f64`. So few lose no more than the kernel
/// values themselves have lost.
const RUN: usize = 16;

/// Queries whose kernel values are held at once: whole tiles and whole runs that stay in cache.
const BATCH: usize = 96;

/// A row, by its position, and its weight in a sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    /// Which row.
    pub index: u32,
    /// Its weight.
    pub weight: f32,
}

/// Several functions `f(z) = Σ weight · k(x, z)` over one set of rows `x`.
///
/// Each kernel value is computed once, and added to every function that uses it while it is in
/// cache.
#[derive(Clone, Debug)]
pub struct Expansion {
    queries: Queries,
    /// For each batch of queries, the functions that use it, with their ranges in `terms`.
    batches: Vec<Vec<(usize, Range<usize>)>>,
    /// Indices count from the start of the batch.
    terms: Vec<Term>,
}

impl Expansion {
    /// One function for each list of terms. Terms index `queries`, best in ascending order.
    pub fn new<T: IntoIterator<Item = Term>>(
        queries: Queries,
        functions: impl IntoIterator<Item = T>,
    ) -> Self {
        let mut batches = vec![Vec::<(usize, Range<usize>)>::new(); queries.len().div_ceil(BATCH)];
        let mut terms = Vec::new();
        for (function, function_terms) in functions.into_iter().enumerate() {
            for Term { index, weight } in function_terms {
                let uses = &mut batches[index as usize / BATCH];
                match uses.last_mut() {
                    Some((last, range)) if *last == function && range.end == terms.len() => {
                        range.end += 1
                    }
                    _ => uses.push((function, terms.len()..terms.len() + 1)),
                }
                terms.push(Term {
                    index: index % BATCH as u32,
                    weight,
                });
            }
        }
        Self {
            queries,
            batches,
            terms,
        }
    }

    /// Vector operations that one row of [`Columns`] takes, roughly.
    pub fn cost(&self) -> usize {
        self.queries.len() * self.queries.cost() + self.terms.len()
    }

    /// Adds each function's values on one strip of `columns` to its entry of `sums`.
    ///
    /// `scratch` is working space, worth keeping between calls. A strip of a very few rows takes a
    /// fraction of the time, and its other sums mean nothing.
    pub fn add_to(
        &self,
        columns: &Columns,
        strip: usize,
        sums: &mut [Sums],
        scratch: &mut Vec<Block>,
    ) {
        /// The lanes of the shortest vector of any instruction set.
        const FEW_ROWS: usize = 4;
        match columns.len() <= strip * WIDTH + FEW_ROWS {
            true => self.add_lanes::<true>(columns, strip, sums, scratch),
            false => self.add_lanes::<false>(columns, strip, sums, scratch),
        }
    }

    fn add_lanes<const NARROW: bool>(
        &self,
        columns: &Columns,
        strip: usize,
        sums: &mut [Sums],
        scratch: &mut Vec<Block>,
    ) {
        scratch.resize(BATCH.min(self.queries.len()), Block::ZERO);
        for (batch, uses) in self.batches.iter().enumerate() {
            let rows = batch * BATCH..self.queries.len().min((batch + 1) * BATCH);
            self.queries
                .evaluate_strip::<NARROW>(rows, columns.strip(strip), scratch, 1);
            dispatch!(level(), simd => for (function, range) in uses {
                add_runs::<_, NARROW>(simd, |index| &scratch[index], &self.terms[range.clone()], &mut sums[*function]);
            });
        }
    }
}

/// Adds a weighted sum of stored kernel rows to `sums`, to the same bits as an [`Expansion`] would.
///
/// The rows lie end to end in `rows`, each with a block for every entry of `sums`.
pub fn add_weighted_rows(rows: &[Block], terms: &[Term], sums: &mut [Sums]) {
    let n_strips = sums.len();
    dispatch!(level(), simd => for run in terms.chunks(RUN) {
        for (strip, sums) in sums.iter_mut().enumerate() {
            add_runs::<_, false>(simd, |index| &rows[index * n_strips + strip], run, sums);
        }
    });
}

/// Adds a weighted sum of blocks to `sums`. Terms count through `first`, then on through `second`.
pub fn add_weighted_blocks(first: &[Block], second: &[Block], terms: &[Term], sums: &mut Sums) {
    let block = |index: usize| {
        first
            .get(index)
            .unwrap_or_else(|| &second[index - first.len()])
    };
    dispatch!(level(), simd => add_runs::<_, false>(simd, block, terms, sums));
}

#[inline(always)]
fn add_runs<'a, S: Simd, const NARROW: bool>(
    simd: S,
    block: impl Fn(usize) -> &'a Block,
    terms: &[Term],
    sums: &mut Sums,
) {
    let mut partial = Block::ZERO;
    for run in terms.chunks(RUN) {
        tile::weighted_sum::<S, NARROW>(
            simd,
            run.iter()
                .map(|term| (term.weight, block(term.index as usize))),
            &mut partial,
        );
        for (sum, &value) in sums[..tile::width::<S, NARROW>()]
            .iter_mut()
            .zip(&partial.0)
        {
            *sum += f64::from(value);
        }
    }
}
