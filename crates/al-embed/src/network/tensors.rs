//! The weights by name, as in the `transformers` library's `Dinov2Model`.

use ndarray::{Array2, ArrayView2};
use safetensors::SafeTensors;

use super::linear::Linear;
use super::pointwise::Norm;

pub struct Tensors<'a>(SafeTensors<'a>);

impl<'a> Tensors<'a> {
    /// `weights` must have passed the check of their digest, which vouches for all that is in them.
    pub fn new(weights: &'a [u8]) -> Self {
        Self(SafeTensors::deserialize(weights).expect("the weights are known"))
    }

    pub fn values(&self, name: &str) -> Vec<f32> {
        let tensor = self.0.tensor(name).expect("the weights are known");
        let values = tensor.data().as_chunks().0.iter();
        values.copied().map(f32::from_le_bytes).collect()
    }

    pub fn matrix(&self, name: &str, n_columns: usize) -> Array2<f32> {
        let values = self.values(name);
        Array2::from_shape_vec((values.len() / n_columns, n_columns), values)
            .expect("rows are whole")
    }

    /// One layer whose outputs are those of the named layers, side by side.
    pub fn linear(&self, names: &[String]) -> Linear {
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

    pub fn norm(&self, name: &str) -> Norm {
        let [gain, bias] = ["weight", "bias"].map(|part| self.values(&format!("{name}.{part}")));
        Norm { gain, bias }
    }
}
