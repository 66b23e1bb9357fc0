//! DINOv2-small (Oquab et al. 2023), a vision transformer, from pixels to pooled tokens.
//!
//! Tensors are named as in the `transformers` library's `Dinov2Model`.

use al_simd::{Linear, attend, gelu};
use image::RgbImage;
use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};
use safetensors::SafeTensors;

use super::{N_BLOCKS, SIDE, TOKEN_WIDTH};

/// The side of a patch, in pixels.
const PATCH: usize = 14;

/// Patches along a side.
const GRID: usize = SIDE as usize / PATCH;

/// ImageNet's mean and standard deviation of red, green and blue, which the network expects.
const CHANNELS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

const NORM_EPSILON: f32 = 1e-6;

pub struct Network {
    patches: Linear,
    /// The class token and then a row for each patch, holding the embeddings of their positions.
    start: Array2<f32>,
    blocks: Vec<Block>,
    norm: Norm,
}

struct Block {
    attention_norm: Norm,
    queries_keys_values: Linear,
    attention_output: Linear,
    attention_gain: Array1<f32>,
    hidden_norm: Norm,
    hidden: Linear,
    hidden_output: Linear,
    hidden_gain: Array1<f32>,
}

struct Norm {
    gain: Array1<f32>,
    bias: Array1<f32>,
}

impl Network {
    /// `weights` must have passed the check of their digest, which vouches for all that is in them.
    pub fn new(weights: &[u8]) -> Self {
        let tensors = Tensors(SafeTensors::deserialize(weights).expect("the weights are known"));
        let positions = tensors.matrix("embeddings.position_embeddings", TOKEN_WIDTH);
        let class = tensors.matrix("embeddings.cls_token", TOKEN_WIDTH) + positions.row(0);
        Self {
            patches: tensors.linear(&["embeddings.patch_embeddings.projection".to_owned()]),
            start: concatenate![Axis(0), class, resample(positions.slice(s![1.., ..]))],
            blocks: (0..N_BLOCKS)
                .map(|index| Block::new(&tensors, index))
                .collect(),
            norm: tensors.norm("layernorm"),
        }
    }

    /// The class token and then the mean patch token of an image of [`SIDE`] pixels a side.
    pub fn embed(&self, image: &RgbImage) -> Vec<f32> {
        let mut tokens = self.start.clone();
        let mut patch_tokens = tokens.slice_mut(s![1.., ..]);
        patch_tokens += &self.patches.apply(patches(image).view());
        for block in &self.blocks {
            block.apply(&mut tokens);
        }
        let tokens = self.norm.apply(&tokens);
        let mean = tokens.slice(s![1.., ..]).mean_axis(Axis(0));
        tokens
            .row(0)
            .iter()
            .chain(&mean.expect("there are patches"))
            .copied()
            .collect()
    }
}

impl Block {
    fn new(tensors: &Tensors, index: usize) -> Self {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let projections =
            ["query", "key", "value"].map(|part| name(&format!("attention.attention.{part}")));
        Self {
            attention_norm: tensors.norm(&name("norm1")),
            queries_keys_values: tensors.linear(&projections),
            attention_output: tensors.linear(&[name("attention.output.dense")]),
            attention_gain: tensors.values(&name("layer_scale1.lambda1")).into(),
            hidden_norm: tensors.norm(&name("norm2")),
            hidden: tensors.linear(&[name("mlp.fc1")]),
            hidden_output: tensors.linear(&[name("mlp.fc2")]),
            hidden_gain: tensors.values(&name("layer_scale2.lambda1")).into(),
        }
    }

    fn apply(&self, tokens: &mut Array2<f32>) {
        let projected = self
            .queries_keys_values
            .apply(self.attention_norm.apply(tokens).view());
        let part =
            |index: usize| projected.slice(s![.., index * TOKEN_WIDTH..(index + 1) * TOKEN_WIDTH]);
        let mixed = attend(part(0), part(1), part(2));
        *tokens += &(self.attention_output.apply(mixed.view()) * &self.attention_gain);

        let mut hidden = self.hidden.apply(self.hidden_norm.apply(tokens).view());
        gelu(hidden.as_slice_mut().expect("a new array is contiguous"));
        *tokens += &(self.hidden_output.apply(hidden.view()) * &self.hidden_gain);
    }
}

impl Norm {
    fn apply(&self, tokens: &Array2<f32>) -> Array2<f32> {
        let mut normed = tokens.clone();
        for mut token in normed.rows_mut() {
            token -= token.sum() / TOKEN_WIDTH as f32;
            token *= (token.dot(&token) / TOKEN_WIDTH as f32 + NORM_EPSILON)
                .sqrt()
                .recip();
            token *= &self.gain;
            token += &self.bias;
        }
        normed
    }
}

/// A row for each patch, holding its standardised pixels channel by channel.
fn patches(image: &RgbImage) -> Array2<f32> {
    Array2::from_shape_fn((GRID * GRID, 3 * PATCH * PATCH), |(patch, index)| {
        let x = patch % GRID * PATCH + index % PATCH;
        let y = patch / GRID * PATCH + index / PATCH % PATCH;
        let channel = index / (PATCH * PATCH);
        let (mean, deviation) = CHANNELS[channel];
        (f32::from(image[(x as u32, y as u32)][channel]) / 255.0 - mean) / deviation
    })
}

/// The embeddings of the positions in the grid that was trained, read off at those of ours by
/// PyTorch's bicubic interpolation.
fn resample(positions: ArrayView2<f32>) -> Array2<f32> {
    const SHARPNESS: f32 = -0.75;
    let side = positions.nrows().isqrt();
    // Our grid is so much coarser that no point reaches past the edge.
    let weight = |ours: usize, theirs: usize| {
        let place = (ours as f32 + 0.5) * side as f32 / GRID as f32 - 0.5;
        match (place - theirs as f32).abs() {
            d @ ..1.0 => ((SHARPNESS + 2.0) * d - (SHARPNESS + 3.0)) * d * d + 1.0,
            d @ ..2.0 => SHARPNESS * (((d - 5.0) * d + 8.0) * d - 4.0),
            _ => 0.0,
        }
    };
    let weights = Array2::from_shape_fn((GRID * GRID, side * side), |(ours, theirs)| {
        weight(ours / GRID, theirs / side) * weight(ours % GRID, theirs % side)
    });
    let mut resampled = Array2::zeros((GRID * GRID, TOKEN_WIDTH));
    for ((ours, theirs), &weight) in weights.indexed_iter().filter(|(_, weight)| **weight != 0.0) {
        resampled
            .row_mut(ours)
            .scaled_add(weight, &positions.row(theirs));
    }
    resampled
}

struct Tensors<'a>(SafeTensors<'a>);

impl Tensors<'_> {
    fn values(&self, name: &str) -> Vec<f32> {
        let tensor = self.0.tensor(name).expect("the weights are known");
        let values = tensor.data().as_chunks().0.iter();
        values.copied().map(f32::from_le_bytes).collect()
    }

    fn matrix(&self, name: &str, n_columns: usize) -> Array2<f32> {
        let values = self.values(name);
        Array2::from_shape_vec((values.len() / n_columns, n_columns), values)
            .expect("rows are whole")
    }

    /// One layer whose outputs are those of the named layers, side by side.
    fn linear(&self, names: &[String]) -> Linear {
        let [weights, bias] = ["weight", "bias"].map(|part| {
            let parts = names
                .iter()
                .map(|name| self.values(&format!("{name}.{part}")));
            parts.collect::<Vec<_>>().concat()
        });
        let shape = (bias.len(), weights.len() / bias.len());
        Linear::new(
            ArrayView2::from_shape(shape, &weights).expect("rows are whole"),
            &bias,
        )
    }

    fn norm(&self, name: &str) -> Norm {
        let [gain, bias] =
            ["weight", "bias"].map(|part| self.values(&format!("{name}.{part}")).into());
        Norm { gain, bias }
    }
}
