//! Training by [`Rprop`], on the gradient of all rows.

use al_simd::Rprop;
use ndarray::{ArrayView2, Axis};

use crate::backpropagation::{Batch, Pass};
use crate::network::{MIN_GRADIENT, Network, Stop};
use crate::weights::Weights;

const FIRST_STEP: f32 = 0.07;
const MAX_STEP: f32 = 50.0;

/// The gradient is summed over this many rows at a time, to stay in cache.
const BATCH_ROWS: usize = 1024;

pub(crate) fn train(
    mut weights: Weights,
    features: ArrayView2<f32>,
    classes: &[usize],
    max_epochs: usize,
) -> Network {
    let shape = weights.shape();
    let batches: Vec<Batch> = (features.axis_chunks_iter(Axis(0), BATCH_ROWS))
        .zip(classes.chunks(BATCH_ROWS))
        .map(|(features, classes)| Batch::labelled(shape, features, classes))
        .collect();
    let mut pass = Pass::new(&weights);
    let [mut gradient, mut part] = [shape; 2].map(Weights::zeros);
    let descent = |layer: &[f32]| Rprop::new(layer.len(), FIRST_STEP, MAX_STEP);
    let mut descents = gradient.layers().map(descent);

    for epoch in 0..max_epochs {
        for (index, batch) in batches.iter().enumerate() {
            pass.evaluate(&weights, batch);
            if index == 0 {
                pass.backward(&weights, batch, &mut gradient);
            } else {
                pass.backward(&weights, batch, &mut part);
                gradient.add(&part);
            }
        }
        if gradient.norm() < MIN_GRADIENT {
            return Network::new(weights, epoch, Stop::SmallGradient);
        }
        for (layer, descent) in descents.iter_mut().enumerate() {
            descent.step(weights.layer_mut(layer), gradient.layers()[layer]);
        }
    }
    Network::new(weights, max_epochs, Stop::EpochCap)
}
