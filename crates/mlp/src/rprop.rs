//! Resilient backpropagation (Riedmiller and Braun), without backtracking.

use fearless_simd::{dispatch, prelude::*};
use ndarray::{ArrayView2, Axis};

use crate::backpropagation::{Batch, Pass};
use crate::network::{MIN_GRADIENT, Network, Stop};
use crate::weights::Weights;

const FIRST_STEP: f32 = 0.07;
const GROWTH: f32 = 1.2;
const SHRINKAGE: f32 = 0.5;
const MAX_STEP: f32 = 50.0;
/// Too small to move a weight; it only keeps long runs out of the subnormal numbers.
const MIN_STEP: f32 = 1e-20;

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
    let [mut gradient, mut part, mut directions, mut steps] = [shape; 4].map(Weights::zeros);
    steps.hidden.padded_mut().fill(FIRST_STEP);
    steps.output.padded_mut().fill(FIRST_STEP);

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
        for layer in 0..2 {
            let state = [&mut weights, &mut directions, &mut steps].map(|w| w.layer_mut(layer));
            dispatch!(al_simd::level(), simd => advance(simd, state, gradient.layers()[layer]));
        }
    }
    Network::new(weights, max_epochs, Stop::EpochCap)
}

/// Moves each weight by its own step, which grows while the gradient keeps its sign.
#[inline(always)]
fn advance<S: Simd>(simd: S, [weights, directions, steps]: [&mut [f32]; 3], gradient: &[f32]) {
    let (zero, one) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
    let state = (weights.chunks_exact_mut(S::f32s::LEN))
        .zip(directions.chunks_exact_mut(S::f32s::LEN))
        .zip(steps.chunks_exact_mut(S::f32s::LEN));
    for (((weights, directions), steps), gradient) in state.zip(gradient.chunks_exact(S::f32s::LEN))
    {
        let gradient = S::f32s::from_slice(simd, gradient);
        let direction = gradient.simd_eq(zero).select(zero, one.copysign(gradient));
        // 1, -1 or 0, as the sign has held, flipped, or been absent.
        let agreement = direction * S::f32s::from_slice(simd, directions);
        let factor = agreement.mul_add(GROWTH - 1.0, one).max(one)
            * agreement.mul_add(1.0 - SHRINKAGE, one).min(one);
        let step = (S::f32s::from_slice(simd, steps) * factor)
            .min(MAX_STEP)
            .max(MIN_STEP);
        (S::f32s::from_slice(simd, weights) - direction * step).store_slice(weights);
        direction.store_slice(directions);
        step.store_slice(steps);
    }
}
