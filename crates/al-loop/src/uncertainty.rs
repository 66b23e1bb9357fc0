//! Uncertainty sampling: ask about the rows that the learner is least sure of.

use std::collections::BinaryHeap;
use std::iter::Peekable;

use al_simd::{Block, WIDTH, level, log2};
use fearless_simd::{Simd, dispatch};
use ndarray::{ArrayView2, Axis, Zip};
use rand::RngCore;

use crate::error::check_count;
use crate::{InitialSelector, Pool, QueryStrategy, Random, Result, RowId, Scorer};

/// Rows scored at a time: few enough to stay in the first-level cache from class to class.
const BLOCK_ROWS: usize = 1024;

/// A measure of doubt, and the strategy that takes the most doubtful rows by it.
///
/// Ties go to the lowest row. While the learner knows one class only it doubts nothing, so rows
/// are drawn at random until a second class turns up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncertainty {
    /// The smallest probability of the predicted class (Luo et al., section 3).
    LeastConfidence,
    /// The smallest gap between the two most probable classes (Yuan et al., section 4.1).
    Margin,
    /// The largest Shannon entropy.
    Entropy,
}

impl QueryStrategy for Uncertainty {
    fn query(
        &self,
        pool: &Pool,
        scorer: &mut dyn Scorer,
        size: usize,
        rng: &mut dyn RngCore,
    ) -> Result<Vec<RowId>> {
        let probabilities = scorer.screened_probabilities(*self)?.values();
        check_count(
            "rows of probabilities",
            probabilities.nrows(),
            pool.labels().n_rows(),
        )?;
        if probabilities.ncols() < 2 {
            return Random.select(pool, size, rng);
        }
        let mut lowest = Lowest::new(size, pool);
        let mut buffer = [0.0; BLOCK_ROWS];
        for (index, block) in probabilities
            .axis_chunks_iter(Axis(0), BLOCK_ROWS)
            .enumerate()
        {
            let certainties = &mut buffer[..block.nrows()];
            self.certainties(block, certainties);
            lowest.offer(index * BLOCK_ROWS, certainties);
        }
        Ok(lowest.into_rows())
    }
}

impl Uncertainty {
    /// The `size` most doubtful rows of `probabilities`, in no order.
    pub(crate) fn most_doubtful(self, probabilities: ArrayView2<f32>, size: usize) -> Vec<usize> {
        let certainties = self.certainties_of(probabilities);
        let mut ranked: Vec<(i32, usize)> = certainties.into_iter().map(rank).zip(0..).collect();
        ranked.select_nth_unstable(size);
        ranked[..size].iter().map(|&(_, row)| row).collect()
    }

    /// A number for each row of `probabilities` that is lower the more doubtful the row is.
    pub(crate) fn certainties_of(self, probabilities: ArrayView2<f32>) -> Vec<f32> {
        let mut certainties = vec![0.0; probabilities.nrows()];
        let blocks = probabilities.axis_chunks_iter(Axis(0), BLOCK_ROWS);
        for (block, out) in blocks.zip(certainties.chunks_mut(BLOCK_ROWS)) {
            self.certainties(block, out);
        }
        certainties
    }

    /// Writes those of a `block` of rows.
    /// Going a class at a time makes every pass a branch-free loop over rows, which vectorises.
    fn certainties(self, block: ArrayView2<f32>, out: &mut [f32]) {
        out.fill(0.0);
        match self {
            Self::LeastConfidence => {
                for column in block.columns() {
                    Zip::from(&mut *out)
                        .and(column)
                        .for_each(|best, &p| *best = larger(p, *best));
                }
            }
            Self::Margin => {
                let runners_up = &mut [0.0; BLOCK_ROWS][..out.len()];
                for column in block.columns() {
                    let rows = Zip::from(&mut *out).and(&mut *runners_up).and(column);
                    rows.for_each(|best, runner_up, &p| {
                        *runner_up = larger(if p < *best { p } else { *best }, *runner_up);
                        *best = larger(p, *best);
                    });
                }
                Zip::from(out)
                    .and(runners_up)
                    .for_each(|best, runner_up| *best -= *runner_up);
            }
            Self::Entropy => {
                let [mut values, mut sums] = [[Block::ZERO; BLOCK_ROWS / WIDTH]; 2];
                for column in block.columns() {
                    column.assign_to(&mut Block::flatten_mut(&mut values)[..out.len()]);
                    dispatch!(level(), simd => add_negative_entropies(simd, &values, &mut sums));
                }
                out.copy_from_slice(&Block::flatten(&sums)[..out.len()]);
            }
        }
    }
}

#[inline(always)]
fn add_negative_entropies<S: Simd>(simd: S, probabilities: &[Block], sums: &mut [Block]) {
    for (probabilities, sums) in probabilities.iter().zip(sums) {
        for lane in Block::lanes(simd) {
            let p = probabilities.load(simd, lane);
            sums.store::<S>(lane, sums.load(simd, lane) + p * log2(p));
        }
    }
}

/// One instruction, where `f32::max` takes several for the sake of NaN.
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The candidates with the lowest certainties so far.
pub(crate) struct Lowest {
    size: usize,
    heap: BinaryHeap<(i32, RowId)>,
    /// What a row must be under to get in, once the heap is full.
    bar: i32,
    /// The rows that are no candidates, from the last one offered on.
    taken: Peekable<std::vec::IntoIter<usize>>,
}

impl Lowest {
    pub fn new(size: usize, pool: &Pool) -> Self {
        Self {
            size,
            heap: BinaryHeap::with_capacity(size + 1),
            bar: i32::MAX,
            taken: pool.taken().into_iter().peekable(),
        }
    }

    /// Considers consecutive rows, which follow any offered before. Nearly all are turned away 32 at
    /// a time, by one vector test.
    pub fn offer(&mut self, first_row: usize, certainties: &[f32]) {
        const GROUP: usize = 32;
        for (start, group) in (first_row..).step_by(GROUP).zip(certainties.chunks(GROUP)) {
            if !group
                .iter()
                .fold(false, |any, &certainty| any | (rank(certainty) < self.bar))
            {
                continue;
            }
            for (row, &certainty) in (start..).map(RowId).zip(group) {
                if rank(certainty) < self.bar && self.is_candidate(row) {
                    self.push(rank(certainty), row);
                }
            }
        }
    }

    fn is_candidate(&mut self, row: RowId) -> bool {
        while self.taken.next_if(|&taken| taken < row.0).is_some() {}
        self.taken.peek() != Some(&row.0)
    }

    fn push(&mut self, rank: i32, row: RowId) {
        self.heap.push((rank, row));
        if self.heap.len() > self.size {
            self.heap.pop();
        }
        if self.heap.len() == self.size {
            self.bar = self.heap.peek().map_or(i32::MIN, |&(worst, _)| worst);
        }
    }

    pub fn into_rows(self) -> Vec<RowId> {
        self.heap
            .into_sorted_vec()
            .into_iter()
            .map(|(_, row)| row)
            .collect()
    }
}

/// An integer in the same order as `value`: the key behind `f32::total_cmp`.
fn rank(value: f32) -> i32 {
    let bits = value.to_bits().cast_signed();
    bits ^ ((bits >> 31) & i32::MAX)
}
