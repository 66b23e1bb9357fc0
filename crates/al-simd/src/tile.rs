//! The inner loops, each with its sums held in registers.
//!
//! All of them add products in feature order, so the dense and the sparse loop agree to the bit.
//! A `NARROW` loop works on the first vector of each block alone, and gives those lanes the same bits.

use fearless_simd::prelude::*;

use crate::{Block, Kernel, WIDTH, exp2};

/// Query rows in a dense tile.
pub const TILE_ROWS: usize = 6;

/// The lanes of a block that a loop works on.
#[inline(always)]
pub fn width<S: Simd, const NARROW: bool>() -> usize {
    if NARROW { S::f32s::LEN } else { WIDTH }
}

/// Writes the inner products of six rows with a strip to `out`, `stride` blocks apart.
#[inline(always)]
pub fn dense<S: Simd, const NARROW: bool>(
    simd: S,
    rows: [&[f32]; TILE_ROWS],
    strip: &[Block],
    out: &mut [Block],
    stride: usize,
) {
    if NARROW {
        dense_by::<S, 1, NARROW>(simd, rows, strip, out, stride);
    } else if S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") {
        // AVX-512 and NEON have 32 registers, room for 6 x 4 sums. The others have 16.
        dense_by::<S, 4, NARROW>(simd, rows, strip, out, stride);
    } else {
        dense_by::<S, 2, NARROW>(simd, rows, strip, out, stride);
    }
}

#[inline(always)]
fn dense_by<S: Simd, const VECTORS: usize, const NARROW: bool>(
    simd: S,
    mut rows: [&[f32]; TILE_ROWS],
    strip: &[Block],
    out: &mut [Block],
    stride: usize,
) {
    let lanes = S::f32s::LEN;
    for row in &mut rows {
        // Equal lengths let the compiler drop the bounds checks below.
        *row = &row[..strip.len()];
    }
    for part in 0..width::<S, NARROW>() / (VECTORS * lanes) {
        let first = part * VECTORS * lanes;
        let mut sums = [[S::f32s::splat(simd, 0.0); VECTORS]; TILE_ROWS];
        for (feature, block) in strip.iter().enumerate() {
            for (sums, row) in sums.iter_mut().zip(rows) {
                let value = S::f32s::splat(simd, row[feature]);
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum = value.mul_add(block.load(simd, first + vector * lanes), *sum);
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            store_all::<S>(sums, &mut out[row * stride], first);
        }
    }
}

/// Writes the sum of `weight * block` over `terms` to `out`.
#[inline(always)]
pub fn weighted_sum<'a, S: Simd, const NARROW: bool>(
    simd: S,
    terms: impl Iterator<Item = (f32, &'a Block)> + Clone,
    out: &mut Block,
) {
    fold::<S, NARROW>(
        simd,
        terms,
        out,
        #[inline(always)]
        |weight, values, sum| weight.mul_add(values, sum),
    );
}

/// Writes the RBF kernel of `row` with a strip, from differences: slower, but accurate anywhere.
#[inline(always)]
pub fn rbf_by_differences<S: Simd, const NARROW: bool>(
    simd: S,
    row: &[f32],
    strip: &[Block],
    out: &mut Block,
) {
    let terms = row.iter().copied().zip(strip);
    fold::<S, NARROW>(
        simd,
        terms,
        out,
        #[inline(always)]
        |x, z, sum| (x - z).mul_add(x - z, sum),
    );
    map::<S, NARROW>(
        simd,
        out,
        #[inline(always)]
        |_, squared_distance| exp2(squared_distance * -0.5),
    );
}

/// Turns the inner products in `block` into kernel values. The offsets are `-|x|²/2` and `-|z|²/2`.
#[inline(always)]
pub fn apply_kernel<S: Simd, const NARROW: bool>(
    simd: S,
    kernel: Kernel,
    offset: f32,
    offsets: &Block,
    block: &mut Block,
) {
    match kernel {
        Kernel::Rbf { .. } => {
            map::<S, NARROW>(
                simd,
                block,
                #[inline(always)]
                |lane, dot| exp2(dot + (offsets.load(simd, lane) + offset)),
            );
        }
        Kernel::Linear => {}
        Kernel::Polynomial { coef0, degree, .. } => map::<S, NARROW>(
            simd,
            block,
            #[inline(always)]
            |_, dot| {
                let base = dot + coef0 as f32;
                let mut power = base;
                for _ in 1..degree {
                    power *= base;
                }
                power
            },
        ),
    }
}

/// Folds `step(scalar, vector, sum)` over `terms`, for every lane of a block.
#[inline(always)]
fn fold<'a, S: Simd, const NARROW: bool>(
    simd: S,
    terms: impl Iterator<Item = (f32, &'a Block)> + Clone,
    out: &mut Block,
    step: impl Fn(S::f32s, S::f32s, S::f32s) -> S::f32s,
) {
    // Eight independent sums hide the latency of a fused multiply-add.
    const SUMS: usize = 8;
    let lanes = S::f32s::LEN;
    let n_sums = SUMS.min(width::<S, NARROW>() / lanes);
    for part in 0..width::<S, NARROW>() / (n_sums * lanes) {
        let first = part * n_sums * lanes;
        let mut sums = [S::f32s::splat(simd, 0.0); SUMS];
        for (scalar, block) in terms.clone() {
            let scalar = S::f32s::splat(simd, scalar);
            for (vector, sum) in sums[..n_sums].iter_mut().enumerate() {
                *sum = step(scalar, block.load(simd, first + vector * lanes), *sum);
            }
        }
        store_all::<S>(&sums[..n_sums], out, first);
    }
}

/// Replaces each vector of `block` by `function(first lane, vector)`.
#[inline(always)]
fn map<S: Simd, const NARROW: bool>(
    simd: S,
    block: &mut Block,
    function: impl Fn(usize, S::f32s) -> S::f32s,
) {
    for lane in Block::lanes(simd).take(width::<S, NARROW>() / S::f32s::LEN) {
        block.store::<S>(lane, function(lane, block.load(simd, lane)));
    }
}

/// Writes `vectors` to `block`, from `lane` on.
#[inline(always)]
fn store_all<S: Simd>(vectors: &[S::f32s], block: &mut Block, lane: usize) {
    for (index, &vector) in vectors.iter().enumerate() {
        block.store::<S>(lane + index * S::f32s::LEN, vector);
    }
}
