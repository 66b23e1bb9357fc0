//! A network's dense layer, multiplied in 16-bit integers: twice as many fit in a vector.

use al_simd::dense::Matrix;
use al_simd::{ROUNDER, level, prefetch};
use fearless_simd::{dispatch, prelude::*};
use ndarray::ArrayView2;

use super::pointwise::{gelu, squared_length};

/// Rows are scaled to this length before rounding. Each entry then fits 16 bits and, by the
/// Cauchy-Schwarz inequality, each inner product fits 32.
const LENGTH: f32 = 32_740.0;

/// Inputs in a tile. With two vectors of sums each, they and the operands fill AVX2's registers.
const TILE_ROWS: usize = 5;

/// The map `x -> weights · x + bias`, packed for applying it to many rows at a time.
///
/// Rounding moves an output by about `2e-5 |x| |w|`, where `w` is its row of weights. The sums
/// themselves are exact, and a row's result does not depend on the rows beside it.
pub struct Linear {
    n_inputs: usize,
    /// A panel for every two vectors of outputs. It holds, for each pair of inputs in turn, each
    /// output's two weights.
    panels: Vec<Line>,
    /// What one integer step of each output's weights is worth.
    steps: Vec<f32>,
    bias: Vec<f32>,
}

/// What becomes of a layer's outputs, while they are still in registers.
#[derive(Clone, Copy)]
pub enum Output {
    /// They replace what the matrix held.
    Plain,
    /// The same, after [`gelu`].
    Gelu,
    /// They are added to what the matrix held.
    Added,
}

/// A cache line of weights.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([i16; 32]);

/// Rows as pairs of 16-bit integers, filled up with zeros to whole tiles.
#[derive(Default)]
pub struct Rounded {
    pairs: Vec<i32>,
    /// What one integer step is worth in each row.
    steps: Vec<f32>,
}

impl Linear {
    /// Packs finite `(outputs, inputs)` weights, and a bias for each output. The outputs must be a
    /// multiple of 32, and the inputs of 2.
    pub fn new(weights: ArrayView2<f32>, bias: &[f32]) -> Self {
        let (n_outputs, n_inputs) = weights.dim();
        assert!(n_outputs % 32 == 0 && n_inputs % 2 == 0 && bias.len() == n_outputs);
        let mut rounded = Rounded::default();
        rounded.fill(&Matrix::from_array(weights));
        rounded.steps.truncate(n_outputs);
        let (width, n_pairs) = (dispatch!(level(), simd => panel_width(simd)), n_inputs / 2);
        let mut panels = vec![Line([0; 32]); weights.len() / 32];
        let packed = bytemuck::cast_slice_mut::<Line, i32>(&mut panels).chunks_mut(width * n_pairs);
        for (panel, rows) in packed.zip(rounded.pairs.chunks(width * n_pairs)) {
            for (output, row) in rows.chunks(n_pairs).enumerate() {
                for (slots, &pair) in panel.chunks_exact_mut(width).zip(row) {
                    slots[output] = pair;
                }
            }
        }
        Self {
            n_inputs,
            panels,
            steps: rounded.steps,
            bias: bias.to_vec(),
        }
    }

    /// The same layer with each output multiplied by its gain.
    pub fn with_gains(mut self, gains: &[f32]) -> Self {
        for ((step, bias), gain) in self.steps.iter_mut().zip(&mut self.bias).zip(gains) {
            *step *= gain;
            *bias *= gain;
        }
        self
    }

    /// Maps finite `(rows, inputs)` into `(rows, outputs)`. `rounded` is scratch.
    pub fn apply(
        &self,
        inputs: &Matrix<f32>,
        rounded: &mut Rounded,
        output: Output,
        outputs: &mut Matrix<f32>,
    ) {
        assert_eq!(inputs.n_columns(), self.n_inputs);
        assert_eq!(outputs.stride(), self.bias.len());
        assert_eq!(outputs.n_rows(), inputs.n_rows());
        rounded.fill(inputs);
        dispatch!(level(), simd => self.multiply(simd, rounded, output, outputs.padded_mut()));
    }

    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, inputs: &Rounded, output: Output, outputs: &mut [f32]) {
        let (lanes, width) = (S::f32s::LEN, panel_width(simd));
        let (n_pairs, n_outputs) = (self.n_inputs / 2, self.bias.len());
        let weights: &[i16] = bytemuck::cast_slice(&self.panels);
        for (index, panel) in weights.chunks(width * self.n_inputs).enumerate() {
            // A network's weights outgrow the caches, so each tile calls for part of the next panel.
            let mut upcoming = self.panels[(index + 1) * panel.len() / 32..].iter();
            let share = (panel.len() / 32 * TILE_ROWS).div_ceil(inputs.steps.len().max(1));
            let columns = index * width..(index + 1) * width;
            let (scales, biases) = (&self.steps[columns.clone()], &self.bias[columns.clone()]);
            let tiles =
                (inputs.pairs.chunks(TILE_ROWS * n_pairs)).zip(inputs.steps.chunks(TILE_ROWS));
            for ((rows, steps), outputs) in tiles.zip(outputs.chunks_mut(TILE_ROWS * n_outputs)) {
                upcoming.by_ref().take(share).for_each(prefetch);
                let sums = tile(simd, rows, panel);
                for ((sums, &step), row) in
                    sums.iter().zip(steps).zip(outputs.chunks_mut(n_outputs))
                {
                    let row = &mut row[columns.clone()];
                    for (vector, &sum) in sums.iter().enumerate() {
                        let at = vector * lanes..(vector + 1) * lanes;
                        let scale = S::f32s::from_slice(simd, &scales[at.clone()]) * step;
                        let bias = S::f32s::from_slice(simd, &biases[at.clone()]);
                        let value = S::f32s::float_from(sum).mul_add(scale, bias);
                        let value = match output {
                            Output::Plain => value,
                            Output::Gelu => gelu(simd, value),
                            Output::Added => value + S::f32s::from_slice(simd, &row[at.clone()]),
                        };
                        value.store_slice(&mut row[at]);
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

impl Rounded {
    fn fill(&mut self, rows: &Matrix<f32>) {
        let (n_rows, width) = (rows.n_rows().next_multiple_of(TILE_ROWS), rows.n_columns());
        self.pairs.resize(n_rows * width / 2, 0);
        self.steps.resize(n_rows, 0.0);
        let rounded = bytemuck::cast_slice_mut::<i32, i16>(&mut self.pairs).chunks_mut(width);
        let rows = rows.padded().chunks(rows.stride());
        dispatch!(level(), simd => for ((rounded, step), row) in rounded.zip(&mut self.steps).zip(rows) {
            *step = squared_length(simd, row).sqrt().max(1e-15) / LENGTH;
            let scale = step.recip();
            for (integer, value) in rounded.iter_mut().zip(row) {
                *integer = (value * scale + ROUNDER).to_bits() as i16;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};

    use super::*;
    use crate::network::tests::random;

    fn apply(layer: &Linear, inputs: ArrayView2<f32>, output: Output) -> Array2<f32> {
        let mut outputs = Matrix::from_array(Array2::ones((inputs.nrows(), 96)).view());
        let inputs = Matrix::from_array(inputs);
        layer.apply(&inputs, &mut Rounded::default(), output, &mut outputs);
        outputs.view().to_owned()
    }

    #[test]
    fn outputs_match_the_plain_product_within_rounding() {
        let (weights, bias) = (random((96, 70)), random((1, 96)));
        let mut inputs = random((13, 70));
        // The extremes: a row of zeros, all of a row in one entry, and the largest inner product.
        inputs.slice_mut(s![..2, ..]).fill(0.0);
        inputs[[1, 3]] = -500.0;
        inputs.row_mut(2).assign(&weights.row(7));
        let layer = Linear::new(weights.view(), bias.as_slice().unwrap());
        let outputs = apply(&layer, inputs.view(), Output::Plain);
        for ((row, output), found) in outputs.indexed_iter() {
            let (x, w) = (inputs.row(row), weights.row(output));
            // Five standard deviations of the rounding error.
            let tolerance = 7e-5 * (x.dot(&x) * w.dot(&w)).sqrt();
            assert!((found - x.dot(&w) - bias[[0, output]]).abs() <= tolerance);
        }
        let alone = apply(&layer, inputs.slice(s![7..9, ..]), Output::Plain);
        assert_eq!(alone, outputs.slice(s![7..9, ..]));
        let added = apply(&layer.with_gains(&[2.0; 96]), inputs.view(), Output::Added);
        assert_eq!(added, outputs * 2.0 + 1.0, "doubling is exact");
    }
}
