//! The steps of a transformer that take each token alone, between its dense layers.

use std::f32::consts::FRAC_1_SQRT_2;

use al_simd::dense::Matrix;
use al_simd::{exp, horner, level};
use fearless_simd::{dispatch, prelude::*};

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

const NORM_EPSILON: f32 = 1e-6;

/// Layer normalisation, of rows that are a whole number of vectors.
pub struct Norm {
    pub gain: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Norm {
    pub fn apply(&self, tokens: &Matrix<f32>, normed: &mut Matrix<f32>) {
        let width = self.gain.len() as f32;
        dispatch!(level(), simd => for (token, normed) in tokens.rows().zip(normed.rows_mut()) {
            let mean = sum(simd, token) / width;
            for (centred, value) in normed.iter_mut().zip(token) {
                *centred = value - mean;
            }
            let scale = (squared_length(simd, normed) / width + NORM_EPSILON).sqrt().recip();
            for ((value, gain), bias) in normed.iter_mut().zip(&self.gain).zip(&self.bias) {
                *value = *value * scale * gain + bias;
            }
        });
    }
}

/// `x Φ(x)` in each lane, where `Φ` is the normal distribution function.
#[inline(always)]
pub fn gelu<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let z = x.abs() * FRAC_1_SQRT_2;
    let t = S::f32s::splat(simd, 1.0) / z.mul_add(ERFC_SLOPE, 1.0);
    let tail = horner(t, ERFC_FIT) * t * exp(z * z * -1.0);
    (x.abs() * -0.5).mul_add(tail, x.max(0.0))
}

/// The sum of the squares of whole vectors of `values`.
#[inline(always)]
pub fn squared_length<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let mut total = S::f32s::splat(simd, 0.0);
    for values in values.chunks_exact(S::f32s::LEN) {
        let values = S::f32s::from_slice(simd, values);
        total = values.mul_add(values, total);
    }
    total.reduce_sum()
}

#[inline(always)]
fn sum<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let mut total = S::f32s::splat(simd, 0.0);
    for values in values.chunks_exact(S::f32s::LEN) {
        total += S::f32s::from_slice(simd, values);
    }
    total.reduce_sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gelu_matches_a_table_of_the_normal_distribution() {
        fn at<S: Simd>(simd: S, x: f32) -> f32 {
            gelu(simd, S::f32s::splat(simd, x)).reduce_max()
        }
        let table = [
            (0.0, 0.5),
            (0.5, 0.691_462_5),
            (1.0, 0.841_344_7),
            (3.0, 0.998_650_1),
            (1e4, 1.0),
        ];
        for (x, phi) in (table.into_iter()).flat_map(|(x, phi)| [(x, phi), (-x, 1.0 - phi)]) {
            let found = dispatch!(level(), simd => at(simd, x));
            assert!(
                (found - x * phi).abs() < 1e-6,
                "the table has 7 digits; x = {x}"
            );
        }
    }
}
