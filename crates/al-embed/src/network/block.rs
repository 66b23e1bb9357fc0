//! One of a vision transformer's blocks: attention, then a hidden layer.

use al_simd::dense::Matrix;

use super::attention::Attention;
use super::linear::{Linear, Output, Rounded};
use super::pointwise::Norm;
use super::tensors::Tensors;
use crate::identity::TOKEN_WIDTH;

pub struct Block {
    attention_norm: Norm,
    queries_keys_values: Linear,
    attention_output: Linear,
    hidden_norm: Norm,
    hidden: Linear,
    hidden_output: Linear,
}

/// Room for a block's work on a number of tokens.
pub struct Scratch {
    pub rounded: Rounded,
    /// As wide as the tokens.
    pub narrow: Matrix<f32>,
    projected: Matrix<f32>,
    hidden: Matrix<f32>,
    attention: Attention,
}

impl Block {
    pub fn new(tensors: &Tensors, index: usize) -> Self {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let projections =
            ["query", "key", "value"].map(|part| name(&format!("attention.attention.{part}")));
        let scaled = |layer: &str, gains: &str| {
            (tensors.linear(&[name(layer)])).with_gains(&tensors.values(&name(gains)))
        };
        Self {
            attention_norm: tensors.norm(&name("norm1")),
            queries_keys_values: tensors.linear(&projections),
            attention_output: scaled("attention.output.dense", "layer_scale1.lambda1"),
            hidden_norm: tensors.norm(&name("norm2")),
            hidden: tensors.linear(&[name("mlp.fc1")]),
            hidden_output: scaled("mlp.fc2", "layer_scale2.lambda1"),
        }
    }

    /// See [`Attention::apply`] for `log_counts`.
    pub fn apply(&self, tokens: &mut Matrix<f32>, log_counts: &[f32], scratch: &mut Scratch) {
        let Scratch {
            rounded,
            narrow,
            projected,
            hidden,
            attention,
        } = scratch;
        self.attention_norm.apply(tokens, narrow);
        (self.queries_keys_values).apply(narrow, rounded, Output::Plain, projected);
        attention.apply(projected, log_counts, narrow);
        (self.attention_output).apply(narrow, rounded, Output::Added, tokens);

        self.hidden_norm.apply(tokens, narrow);
        self.hidden.apply(narrow, rounded, Output::Gelu, hidden);
        (self.hidden_output).apply(hidden, rounded, Output::Added, tokens);
    }
}

impl Scratch {
    pub fn new(n_tokens: usize) -> Self {
        Self {
            rounded: Rounded::default(),
            narrow: Matrix::zeros(n_tokens, TOKEN_WIDTH),
            projected: Matrix::zeros(n_tokens, 3 * TOKEN_WIDTH),
            hidden: Matrix::zeros(n_tokens, 4 * TOKEN_WIDTH),
            attention: Attention::new(n_tokens),
        }
    }
}
