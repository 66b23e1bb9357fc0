//! Scaled dot-product attention among any number of tokens.

use al_simd::dense::Matrix;
use al_simd::{exp2, level};
use fearless_simd::{dispatch, prelude::*};

/// The columns of one head.
const HEAD: usize = 64;

/// Queries that are taken at a time, so that their weights stay in the first-level cache.
const STRIP: usize = 12;

/// Room for one head's work on a number of tokens.
pub struct Attention {
    queries: Matrix<f32>,
    /// `(HEAD, tokens)`.
    keys: Matrix<f32>,
    values: Matrix<f32>,
    /// `(STRIP, tokens)`.
    weights: Matrix<f32>,
    /// `(STRIP, HEAD)`.
    sums: Matrix<f32>,
}

impl Attention {
    pub fn new(n_tokens: usize) -> Self {
        Self {
            queries: Matrix::zeros(n_tokens.next_multiple_of(STRIP), HEAD),
            keys: Matrix::zeros(HEAD, n_tokens),
            values: Matrix::zeros(n_tokens, HEAD),
            weights: Matrix::zeros(STRIP, n_tokens),
            sums: Matrix::zeros(STRIP, HEAD),
        }
    }

    /// Each row of `projected` is a token's queries, keys and values, each as wide as `mixed`. A
    /// token counts as `2^log_count` copies of itself.
    pub fn apply(&mut self, projected: &Matrix<f32>, log_counts: &[f32], mixed: &mut Matrix<f32>) {
        let (n_tokens, width) = (mixed.n_rows(), mixed.n_columns());
        let mut offsets = log_counts.to_vec();
        offsets.resize(self.weights.stride(), f32::NEG_INFINITY);
        for first in (0..width).step_by(HEAD) {
            self.take_head(projected, [0, width, 2 * width].map(|part| part + first));
            for start in (0..n_tokens).step_by(STRIP) {
                (self.queries.times(&self.keys)).write_bands(start, self.weights.bands_mut());
                let mut totals = [0.0; STRIP];
                let rows = self.weights.padded_mut().chunks_mut(offsets.len());
                dispatch!(level(), simd => for (total, row) in totals.iter_mut().zip(rows) {
                    *total = exponentiate(simd, row, &offsets);
                });
                (self.weights.times(&self.values)).write_bands(0, self.sums.bands_mut());
                for ((token, sums), total) in (start..n_tokens).zip(self.sums.rows()).zip(totals) {
                    let share = total.recip();
                    for (mean, sum) in mixed[token][first..].iter_mut().zip(sums) {
                        *mean = sum * share;
                    }
                }
            }
        }
    }

    /// Copies the queries, keys and values that begin at these columns.
    fn take_head(&mut self, projected: &Matrix<f32>, [query, key, value]: [usize; 3]) {
        let scale = std::f32::consts::LOG2_E / (HEAD as f32).sqrt();
        let stride = self.keys.stride();
        for (token, row) in projected.rows().enumerate() {
            self.queries[token].copy_from_slice(&row[query..][..HEAD]);
            self.values[token].copy_from_slice(&row[value..][..HEAD]);
            let column = self.keys.padded_mut()[token..].iter_mut().step_by(stride);
            for (slot, key) in column.zip(&row[key..][..HEAD]) {
                *slot = key * scale;
            }
        }
    }
}

/// Replaces `scores` by weights in proportion to `2^(score + offset)`, and gives their sum.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, scores: &mut [f32], offsets: &[f32]) -> f32 {
    let lanes = S::f32s::LEN;
    let mut highest = S::f32s::splat(simd, f32::NEG_INFINITY);
    for (scores, offsets) in scores
        .chunks_exact_mut(lanes)
        .zip(offsets.chunks_exact(lanes))
    {
        let moved = S::f32s::from_slice(simd, scores) + S::f32s::from_slice(simd, offsets);
        highest = highest.max(moved);
        moved.store_slice(scores);
    }
    let (highest, mut total) = (highest.reduce_max(), S::f32s::splat(simd, 0.0));
    for scores in scores.chunks_exact_mut(lanes) {
        let weights = exp2(S::f32s::from_slice(simd, scores) - highest);
        total += weights;
        weights.store_slice(scores);
    }
    total.reduce_sum()
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Axis, s};

    use super::*;
    use crate::network::tests::random;

    #[test]
    fn attention_matches_its_definition() {
        for n_tokens in [1, 50, 64, 257] {
            let all = random((n_tokens, 384)) * 3.0;
            let counts = Array1::from_shape_fn(n_tokens, |token| (1 + token % 3) as f32);
            let part = |first: usize| all.slice(s![.., first..first + HEAD]);
            let mut found = Matrix::zeros(n_tokens, 128);
            let logs = counts.mapv(f32::log2).to_vec();
            Attention::new(n_tokens).apply(&Matrix::from_array(all.view()), &logs, &mut found);
            for first in [0, HEAD] {
                let weights = (part(first).dot(&part(128 + first).t()) / 8.0).exp() * &counts;
                let totals = weights.sum_axis(Axis(1)).insert_axis(Axis(1));
                let expected = (weights / totals).dot(&part(256 + first));
                let errors = expected - found.view().slice(s![.., first..first + HEAD]);
                assert!(
                    errors.iter().all(|error| error.abs() < 1e-4),
                    "only rounding differs"
                );
            }
        }
    }
}
