//! The steps of a small transformer that lie between its dense layers.

use std::f32::consts::FRAC_1_SQRT_2;

use fearless_simd::{dispatch, prelude::*};
use ndarray::{Array2, ArrayView2};

use crate::exp::horner;
use crate::{Block, WIDTH, exp, level, tile};

/// Abramowitz and Stegun's 7.1.26, highest power first: `erfc z = t P(t) exp(-z²)` within `2e-7`,
/// where `t = 1 / (1 + ERFC_SLOPE z)`.
const ERFC_FIT: [f32; 5] = [
    1.061_405_4,
    -1.453_152,
    1.421_413_8,
    -0.284_496_72,
    0.254_829_6,
];
const ERFC_SLOPE: f32 = 0.327_591_1;

/// Replaces each `x` by `x Φ(x)`, where `Φ` is the normal distribution function.
///
/// # Panics
/// Unless the number of values is a multiple of 16.
pub fn gelu(values: &mut [f32]) {
    assert!(values.len().is_multiple_of(16));
    dispatch!(level(), simd => gelu_with(simd, values));
}

#[inline(always)]
fn gelu_with<S: Simd>(simd: S, values: &mut [f32]) {
    for values in values.chunks_exact_mut(S::f32s::LEN) {
        let x = S::f32s::from_slice(simd, values);
        let z = x.abs() * FRAC_1_SQRT_2;
        let t = S::f32s::splat(simd, 1.0) / z.mul_add(ERFC_SLOPE, 1.0);
        let tail = horner(t, ERFC_FIT) * t * exp(z * z * -1.0);
        (x.abs() * -0.5)
            .mul_add(tail, x.max(0.0))
            .store_slice(values);
    }
}

/// Scaled dot-product attention among at most [`WIDTH`] tokens, with heads of [`WIDTH`] columns.
///
/// The three arguments and the result are all `(tokens, heads * WIDTH)`.
///
/// # Panics
/// If a shape is any other, or the entries of a row are not adjacent in memory.
pub fn attend(
    queries: ArrayView2<f32>,
    keys: ArrayView2<f32>,
    values: ArrayView2<f32>,
) -> Array2<f32> {
    let (n_tokens, n_columns) = queries.dim();
    assert!(n_tokens <= WIDTH && n_columns % WIDTH == 0);
    assert!(keys.dim() == queries.dim() && values.dim() == queries.dim());
    let mut mixed = Array2::zeros(queries.dim());
    let (mut key_columns, mut value_rows) = ([Block::ZERO; WIDTH], [Block::ZERO; WIDTH]);
    for first in (0..n_columns).step_by(WIDTH) {
        for (token, value_row) in value_rows[..n_tokens].iter_mut().enumerate() {
            value_row.0 = *head(&values, token, first);
            for (column, key) in key_columns.iter_mut().zip(head(&keys, token, first)) {
                column.0[token] = key / (WIDTH as f32).sqrt();
            }
        }
        dispatch!(level(), simd => for (token, mut row) in mixed.rows_mut().into_iter().enumerate() {
            let (mut weights, mut sum) = (Block::ZERO, Block::ZERO);
            let query = head(&queries, token, first).iter().copied();
            tile::weighted_sum(simd, query.zip(&key_columns), &mut weights);
            weights.0[n_tokens..].fill(f32::NEG_INFINITY);
            softmax(simd, &mut weights);
            let terms = weights.0[..n_tokens].iter().copied().zip(&value_rows);
            tile::weighted_sum(simd, terms, &mut sum);
            let row = row.as_slice_mut().expect("a new array is contiguous");
            row[first..][..WIDTH].copy_from_slice(&sum.0);
        });
    }
    mixed
}

#[inline(always)]
fn head<'a>(matrix: &'a ArrayView2<f32>, token: usize, first: usize) -> &'a [f32; WIDTH] {
    let row = matrix.row(token).to_slice().expect("rows are contiguous");
    row[first..].first_chunk().expect("heads are whole")
}

#[inline(always)]
fn softmax<S: Simd>(simd: S, block: &mut Block) {
    let mut highest = block.load(simd, 0);
    for lane in Block::lanes(simd) {
        highest = highest.max(block.load(simd, lane));
    }
    let (highest, mut total) = (highest.reduce_max(), S::f32s::splat(simd, 0.0));
    for lane in Block::lanes(simd) {
        let weight = exp(block.load(simd, lane) - highest);
        total += weight;
        block.store::<S>(lane, weight);
    }
    let share = total.reduce_sum().recip();
    block.0.iter_mut().for_each(|weight| *weight *= share);
}

#[cfg(test)]
mod tests {
    use ndarray::s;

    use super::*;
    use crate::tests::{at_every_level, random};

    #[test]
    fn gelu_matches_a_table_of_the_normal_distribution() {
        let table = [
            (0.0, 0.5),
            (0.5, 0.691_462_5),
            (1.0, 0.841_344_7),
            (3.0, 0.998_650_1),
            (1e4, 1.0),
        ];
        at_every_level(|| {
            for (x, phi) in table
                .into_iter()
                .flat_map(|(x, phi)| [(x, phi), (-x, 1.0 - phi)])
            {
                let mut values = [x; 16];
                gelu(&mut values);
                assert!(
                    (values[15] - x * phi).abs() < 1e-6,
                    "the table has 7 digits; x = {x}"
                );
            }
        });
    }

    #[test]
    fn attention_matches_its_definition() {
        for n_tokens in [1, 50, WIDTH] {
            let all = random((n_tokens, 384), 1.0) * 3.0;
            let part = |first: usize, width: usize| all.slice(s![.., first..first + width]);
            at_every_level(|| {
                let found = attend(part(0, 128), part(128, 128), part(256, 128));
                for first in [0, 64] {
                    let weights = (part(first, 64).dot(&part(128 + first, 64).t()) / 8.0).exp();
                    let totals = weights.dot(&Array2::<f32>::ones((n_tokens, 1)));
                    let expected = (weights / totals).dot(&part(256 + first, 64));
                    let errors = expected - found.slice(s![.., first..first + 64]);
                    assert!(
                        errors.iter().all(|error| error.abs() < 1e-4),
                        "only rounding differs"
                    );
                }
            });
        }
    }
}
