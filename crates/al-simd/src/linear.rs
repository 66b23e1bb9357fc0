//! A network's dense layer, multiplied in 16-bit integers: twice as many fit in a vector.

use fearless_simd::{dispatch, prelude::*};
use ndarray::{Array2, ArrayView2};

use crate::exp::ROUNDER;
use crate::level;

/// Rows are scaled to this length before rounding. Each entry then fits 16 bits and, by the
/// Cauchy-Schwarz inequality, each inner product fits 32.
const LENGTH: f32 = 32_760.0;

/// Inputs in a tile. With two vectors of sums each, they and the operands fill AVX2's registers.
const TILE_ROWS: usize = 5;

/// The map `x -> weights · x + bias`, packed for applying it to a few dozen rows at a time.
///
/// Rounding moves an output by about `2e-5 |x| |w|`, where `w` is its row of weights. The sums
/// themselves are exact, and a row's result does not depend on the rows beside it.
#[derive(Clone, Debug)]
pub struct Linear {
    n_inputs: usize,
    /// A panel for every two vectors of outputs. It holds, for each pair of inputs in turn, each
    /// output's two weights.
    panels: Vec<Line>,
    /// What one integer step of each output's weights is worth.
    steps: Vec<f32>,
    bias: Vec<f32>,
}

/// A cache line of weights.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([i16; 32]);

impl Linear {
    /// Packs finite `(outputs, inputs)` weights, and a bias for each output.
    ///
    /// # Panics
    /// Unless the outputs are a multiple of 32, the inputs a positive multiple of 2, and the bias
    /// is as long as the outputs.
    pub fn new(weights: ArrayView2<f32>, bias: &[f32]) -> Self {
        let (n_outputs, n_inputs) = weights.dim();
        assert!(n_outputs % 32 == 0 && n_inputs % 2 == 0 && bias.len() == n_outputs);
        let (pairs, steps) = round_rows(weights, n_outputs);
        let (width, n_pairs) = (dispatch!(level(), simd => panel_width(simd)), n_inputs / 2);
        let mut panels = vec![Line([0; 32]); weights.len() / 32];
        let packed = bytemuck::cast_slice_mut::<Line, i32>(&mut panels).chunks_mut(width * n_pairs);
        for (panel, rows) in packed.zip(pairs.chunks(width * n_pairs)) {
            for (output, row) in rows.chunks(n_pairs).enumerate() {
                for (slots, &pair) in panel.chunks_exact_mut(width).zip(row) {
                    slots[output] = pair;
                }
            }
        }
        Self {
            n_inputs,
            panels,
            steps,
            bias: bias.to_vec(),
        }
    }

    /// The `(rows, outputs)` images of finite `(rows, inputs)`.
    pub fn apply(&self, inputs: ArrayView2<f32>) -> Array2<f32> {
        assert_eq!(inputs.ncols(), self.n_inputs);
        let (pairs, steps) = round_rows(inputs, inputs.nrows().next_multiple_of(TILE_ROWS));
        let mut outputs = Array2::zeros((inputs.nrows(), self.bias.len()));
        let flat = outputs.as_slice_mut().expect("a new array is contiguous");
        dispatch!(level(), simd => self.multiply(simd, &pairs, &steps, flat));
        outputs
    }

    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, pairs: &[i32], steps: &[f32], outputs: &mut [f32]) {
        let (lanes, width) = (S::f32s::LEN, panel_width(simd));
        let (n_pairs, n_outputs) = (self.n_inputs / 2, self.bias.len());
        let weights: &[i16] = bytemuck::cast_slice(&self.panels);
        for (index, panel) in weights.chunks(width * self.n_inputs).enumerate() {
            // A network's weights outgrow the caches, so each tile calls for part of the next panel.
            let mut upcoming = self.panels[(index + 1) * panel.len() / 32..].iter();
            let share = (panel.len() / 32 * TILE_ROWS).div_ceil(steps.len().max(1));
            let tiles = pairs
                .chunks(TILE_ROWS * n_pairs)
                .zip(steps.chunks(TILE_ROWS));
            for ((rows, steps), outputs) in tiles.zip(outputs.chunks_mut(TILE_ROWS * n_outputs)) {
                upcoming.by_ref().take(share).for_each(prefetch);
                let sums = tile(simd, rows, panel);
                for ((sums, &step), row) in
                    sums.iter().zip(steps).zip(outputs.chunks_mut(n_outputs))
                {
                    for (vector, &sum) in sums.iter().enumerate() {
                        let at = index * width + vector * lanes;
                        let scale = S::f32s::from_slice(simd, &self.steps[at..][..lanes]) * step;
                        let bias = S::f32s::from_slice(simd, &self.bias[at..][..lanes]);
                        let value = S::f32s::float_from(sum).mul_add(scale, bias);
                        value.store_slice(&mut row[at..][..lanes]);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn panel_width<S: Simd>(_: S) -> usize {
    2 * S::i32s::LEN
}

/// The inner products of [`TILE_ROWS`] rows of pairs with a panel.
#[inline(always)]
fn tile<S: Simd>(simd: S, rows: &[i32], panel: &[i16]) -> [[S::i32s; 2]; TILE_ROWS] {
    let lanes = S::i16s::LEN;
    let n_pairs = panel.len() / (2 * lanes);
    let rows: [&[i32]; TILE_ROWS] = std::array::from_fn(|row| &rows[row * n_pairs..][..n_pairs]);
    let mut sums = [[S::i32s::splat(simd, 0); 2]; TILE_ROWS];
    for (pair, weights) in (0..n_pairs).zip(panel.chunks_exact(2 * lanes)) {
        let low = S::i16s::from_slice(simd, &weights[..lanes]);
        let high = S::i16s::from_slice(simd, &weights[lanes..]);
        for (sums, row) in sums.iter_mut().zip(rows) {
            let inputs: S::i16s = S::i32s::splat(simd, row[pair]).bitcast();
            sums[0] += inputs.pairwise_dot_product(low);
            sums[1] += inputs.pairwise_dot_product(high);
        }
    }
    sums
}

/// `rows` as pairs of 16-bit integers, filled up with zeros to `n_rows`, and what one integer step
/// is worth in each.
fn round_rows(rows: ArrayView2<f32>, n_rows: usize) -> (Vec<i32>, Vec<f32>) {
    let rows = rows.as_standard_layout();
    let mut pairs = vec![0; n_rows * rows.ncols() / 2];
    let mut steps = vec![0.0; n_rows];
    let rounded = bytemuck::cast_slice_mut::<i32, i16>(&mut pairs).chunks_mut(rows.ncols());
    dispatch!(level(), _ => for ((rounded, step), row) in rounded.zip(&mut steps).zip(rows.rows()) {
        *step = row.dot(&row).sqrt().max(1e-15) / LENGTH;
        let scale = step.recip();
        for (integer, value) in rounded.iter_mut().zip(row.as_slice().expect("standard layout")) {
            *integer = (value * scale + ROUNDER).to_bits() as i16;
        }
    });
    (pairs, steps)
}

#[inline(always)]
#[allow(unsafe_code, reason = "there is no portable prefetch")]
fn prefetch(_line: &Line) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and the address comes from a reference.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(_line).cast());
    }
}

#[cfg(test)]
mod tests {
    use ndarray::s;

    use super::*;
    use crate::tests::{at_every_level, random};

    #[test]
    fn outputs_match_the_plain_product_within_rounding() {
        let (weights, bias) = (random((96, 70), 1.0), random((1, 96), 1.0));
        let mut inputs = random((13, 70), 1.0);
        // The extremes: a row of zeros, all of a row in one entry, and the largest inner product.
        inputs.slice_mut(s![..2, ..]).fill(0.0);
        inputs[[1, 3]] = -500.0;
        inputs.row_mut(2).assign(&weights.row(7));
        at_every_level(|| {
            let layer = Linear::new(weights.view(), bias.as_slice().unwrap());
            let outputs = layer.apply(inputs.view());
            for ((row, output), found) in outputs.indexed_iter() {
                let (x, w) = (inputs.row(row), weights.row(output));
                // Five standard deviations of the rounding error.
                let tolerance = 7e-5 * (x.dot(&x) * w.dot(&w)).sqrt();
                assert!((found - x.dot(&w) - bias[[0, output]]).abs() <= tolerance);
            }
            assert_eq!(
                layer.apply(inputs.slice(s![7..9, ..])),
                outputs.slice(s![7..9, ..])
            );
        });
    }
}
