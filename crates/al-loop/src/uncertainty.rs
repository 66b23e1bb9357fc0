//! Uncertainty sampling: ask about the rows that the learner is least sure of.

use std::collections::BinaryHeap;
use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use ndarray::{ArrayView1, ArrayView2, Axis, Zip};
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
        let probabilities = scorer.pool_probabilities()?.values();
        check_count(
            "rows of probabilities",
            probabilities.nrows(),
            pool.labels().n_rows(),
        )?;
        if probabilities.ncols() < 2 {
            return Random.select(pool, size, rng);
        }
        let mut lowest = Lowest::new(size);
        let mut buffer = [0.0; BLOCK_ROWS];
        for (index, block) in probabilities
            .axis_chunks_iter(Axis(0), BLOCK_ROWS)
            .enumerate()
        {
            let certainties = &mut buffer[..block.nrows()];
            self.certainties(block, certainties);
            lowest.offer(index * BLOCK_ROWS, certainties, pool);
        }
        Ok(lowest.into_rows())
    }
}

impl Uncertainty {
    /// Writes a number for each row of `block` that is lower the more doubtful the row is.
    /// Going a class at a time makes every pass a branch-free loop over rows, which vectorises.
    fn certainties(self, block: ArrayView2<f32>, out: &mut [f32]) {
        out.fill(0.0);
        let mut buffer = [0.0; BLOCK_ROWS];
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
                    let rows = Zip::from(&mut *out)
                        .and(&mut *runners_up)
                        .and(contiguous(column, &mut buffer));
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
                for column in block.columns() {
                    Zip::from(&mut *out)
                        .and(contiguous(column, &mut buffer))
                        .for_each(|sum, &p| *sum += p * ln(p));
                }
            }
        }
    }
}

/// `column` as a slice. Gathering a strided one first pays when several operations follow.
fn contiguous<'a>(column: ArrayView1<'a, f32>, buffer: &'a mut [f32]) -> &'a [f32] {
    column.to_slice().unwrap_or_else(|| {
        let copy = &mut buffer[..column.len()];
        column.assign_to(&mut *copy);
        copy
    })
}

/// One instruction, where `f32::max` takes several for the sake of NaN.
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The natural logarithm in plain arithmetic, since a call to `f32::ln` does not vectorise.
/// It is finite at 0, which makes `0 ln 0` the 0 that entropy needs.
fn ln(x: f32) -> f32 {
    // x = mantissa * 2^exponent, with the mantissa within a factor of √2 of 1.
    let bits = x.to_bits().cast_signed();
    let exponent = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits().cast_signed()) >> 23;
    let mantissa = f32::from_bits(bits.wrapping_sub(exponent << 23).cast_unsigned());
    // ln m = 2 atanh z, and |z| < 0.172, so four terms of the series reach f32 precision.
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let z2 = z * z;
    exponent as f32 * LN_2 + z * (2.0 + z2 * (2.0 / 3.0 + z2 * (2.0 / 5.0 + z2 * (2.0 / 7.0))))
}

/// The candidates with the lowest certainties so far.
struct Lowest {
    size: usize,
    heap: BinaryHeap<(i32, RowId)>,
    /// What a row must be under to get in, once the heap is full.
    bar: i32,
}

impl Lowest {
    fn new(size: usize) -> Self {
        Self {
            size,
            heap: BinaryHeap::with_capacity(size + 1),
            bar: i32::MAX,
        }
    }

    /// Considers consecutive rows. Nearly all are turned away 32 at a time, by one vector test.
    fn offer(&mut self, first_row: usize, certainties: &[f32], pool: &Pool) {
        const GROUP: usize = 32;
        for (start, group) in (first_row..).step_by(GROUP).zip(certainties.chunks(GROUP)) {
            if !group
                .iter()
                .fold(false, |any, &certainty| any | (rank(certainty) < self.bar))
            {
                continue;
            }
            for (row, &certainty) in (start..).map(RowId).zip(group) {
                if rank(certainty) < self.bar && pool.is_candidate(row) {
                    self.push(rank(certainty), row);
                }
            }
        }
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

    fn into_rows(self) -> Vec<RowId> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logarithm_matches_the_standard_one() {
        for x in (0..80_000).map(|step| (-f64::from(step) / 1000.0).exp() as f32) {
            let exact = f64::from(x).ln();
            // A few roundings of an f32.
            assert!(
                (f64::from(ln(x)) - exact).abs() <= 4e-7 * exact.abs(),
                "at {x}"
            );
        }
        assert_eq!(0.0 * ln(0.0), 0.0);
    }
}
