//! DINOv2-small (Oquab et al. 2023), a vision transformer, from patches to tokens.

mod attention;
mod block;
mod linear;
mod pointwise;
mod tensors;

use al_simd::dense::Matrix;
use ndarray::{Array1, Array2, ArrayView2, s};

use self::block::{Block, Scratch};
use self::linear::{Linear, Output};
use self::pointwise::Norm;
use self::tensors::Tensors;
use crate::identity::{PATCH, TOKEN_WIDTH};

/// The values of a patch: its red pixels row by row, then its green and its blue.
pub const PATCH_VALUES: usize = 3 * PATCH * PATCH;

/// ImageNet's mean and standard deviation of red, green and blue, which the network expects.
const CHANNELS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

pub struct Network {
    projection: Linear,
    /// With its position added.
    class_token: Array1<f32>,
    /// A row for each patch of the grid that was trained.
    positions: Array2<f32>,
    blocks: Vec<Block>,
    norm: Norm,
}

/// What the network is shown of one part of a picture.
pub struct Patch {
    /// From 0 to 255.
    pub values: [f32; PATCH_VALUES],
    /// Its place in the grid, row by row.
    pub place: usize,
    /// How many patches it stands for.
    pub count: usize,
}

impl Network {
    /// `weights` must have passed the check of their digest.
    pub fn new(weights: &[u8], n_blocks: usize) -> Self {
        let tensors = Tensors::new(weights);
        let positions = tensors.matrix("embeddings.position_embeddings", TOKEN_WIDTH);
        Self {
            projection: tensors.linear(&["embeddings.patch_embeddings.projection".to_owned()]),
            class_token: Array1::from(tensors.values("embeddings.cls_token")) + positions.row(0),
            positions: positions.slice_move(s![1.., ..]),
            blocks: Vec::from_iter((0..n_blocks).map(|index| Block::new(&tensors, index))),
            norm: tensors.norm("layernorm"),
        }
    }

    /// The embedding of each place in a grid of `n_across` patches a side, read off those that were
    /// trained by PyTorch's bicubic interpolation.
    pub fn positions(&self, n_across: usize) -> Array2<f32> {
        let n_trained = self.positions.nrows().isqrt();
        let mut positions = Array2::zeros((n_across * n_across, TOKEN_WIDTH));
        for (place, mut position) in positions.rows_mut().into_iter().enumerate() {
            for (row, down) in cubic_weights(place / n_across, n_across, n_trained) {
                for (column, across) in cubic_weights(place % n_across, n_across, n_trained) {
                    let trained = self.positions.row(row * n_trained + column);
                    position.scaled_add(down * across, &trained);
                }
            }
        }
        positions
    }

    /// The class token and then each patch's, after the final norm, as a mean over the last
    /// `n_read` blocks. `positions` are those of the patches' grid.
    pub fn tokens(
        &self,
        patches: &[Patch],
        positions: ArrayView2<f32>,
        n_read: usize,
    ) -> Array2<f32> {
        let n_tokens = 1 + patches.len();
        let mut scratch = Scratch::new(n_tokens);
        let mut inputs = Matrix::zeros(n_tokens, PATCH_VALUES);
        let mut tokens = Matrix::zeros(n_tokens, TOKEN_WIDTH);
        let mut log_counts = vec![0.0; n_tokens];
        for (row, patch) in (1..).zip(patches) {
            standardise(&patch.values, &mut inputs[row]);
            ndarray::aview_mut1(&mut tokens[row]).assign(&positions.row(patch.place));
            log_counts[row] = (patch.count as f32).log2();
        }
        (self.projection).apply(&inputs, &mut scratch.rounded, Output::Added, &mut tokens);
        ndarray::aview_mut1(&mut tokens[0]).assign(&self.class_token);

        let n_read = n_read.min(self.blocks.len());
        let mut mean = Array2::zeros((n_tokens, TOKEN_WIDTH));
        for (index, block) in self.blocks.iter().enumerate() {
            block.apply(&mut tokens, &log_counts, &mut scratch);
            if index + n_read >= self.blocks.len() {
                self.norm.apply(&tokens, &mut scratch.narrow);
                mean.scaled_add((n_read as f32).recip(), &scratch.narrow.view());
            }
        }
        mean
    }
}

fn standardise(values: &[f32], inputs: &mut [f32]) {
    let planes = (values.chunks(PATCH * PATCH)).zip(inputs.chunks_mut(PATCH * PATCH));
    for ((values, inputs), (mean, deviation)) in planes.zip(CHANNELS) {
        for (input, value) in inputs.iter_mut().zip(values) {
            *input = (value / 255.0 - mean) / deviation;
        }
    }
}

/// The four of `n_old` points that make up point `index` of `n_new`, with their weights.
fn cubic_weights(index: usize, n_new: usize, n_old: usize) -> [(usize, f32); 4] {
    const SHARPNESS: f32 = -0.75;
    let place = (index as f32 + 0.5) * n_old as f32 / n_new as f32 - 0.5;
    [-1.0, 0.0, 1.0, 2.0].map(|step| {
        let old = place.floor() + step;
        let weight = match (place - old).abs() {
            d @ ..1.0 => ((SHARPNESS + 2.0) * d - (SHARPNESS + 3.0)) * d * d + 1.0,
            d => SHARPNESS * (((d - 5.0) * d + 8.0) * d - 4.0),
        };
        (old.clamp(0.0, (n_old - 1) as f32) as usize, weight)
    })
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    /// Values in `(-1, 1)`.
    pub fn random(shape: (usize, usize)) -> Array2<f32> {
        let mut rng = ChaCha8Rng::seed_from_u64(shape.0 as u64);
        Array2::from_shape_simple_fn(shape, || rng.random_range(-1.0..1.0))
    }
}
