//! Mini-batch Adam (Kingma and Ba) on the cross-entropy.

use fearless_simd::dispatch;
use ndarray::ArrayView2;
use rand::{Rng, seq::SliceRandom};
use rayon::prelude::*;

use crate::backpropagation::{Batch, Loss, Pass};
use crate::matrix::THREADED_WORK;
use crate::network::{Network, Stop};
use crate::weights::Weights;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// Weights that one thread updates at a time.
const TASK_WEIGHTS: usize = 1 << 14;

/// The penalty is a Gaussian prior on each weight with this precision, so it fades as rows grow.
const PRIOR_PRECISION: f32 = 0.3;

/// The epochs to run when the user names none. Steps grow with the root of the number of rows: a
/// small set needs hundreds of epochs to settle, and a very large one only a few.
pub(crate) fn default_epochs(n_rows: usize, batch_size: usize) -> usize {
    let n_steps = 30 * n_rows.max(100).isqrt();
    n_steps.div_ceil(n_rows.div_ceil(batch_size)).max(10)
}

pub(crate) fn train(
    weights: Weights,
    features: ArrayView2<f32>,
    classes: &[usize],
    n_epochs: usize,
    batch_size: usize,
    rng: &mut impl Rng,
) -> Network {
    let shape = weights.shape();
    let n_batches = classes.len().div_ceil(batch_size);
    let mut adam = Adam {
        batch: Batch::new(shape),
        pass: Pass::new(shape),
        gradient: Weights::zeros(shape),
        means: Weights::zeros(shape),
        squares: Weights::zeros(shape),
        weights,
        batch_size,
        // A step moves all of a unit's weights alike, so wide inputs need shorter steps.
        peak_rate: 0.2 / (shape.n_features.max(16) as f32).sqrt(),
        // On a handful of rows, the full prior would outweigh the data.
        penalty: PRIOR_PRECISION / classes.len().max(100) as f32,
        n_steps: 0.0,
        total_steps: n_epochs as f64 * n_batches as f64,
    };
    let threaded = batch_size.min(classes.len()) * shape.n_weights() >= THREADED_WORK;
    let mut order: Vec<usize> = (0..classes.len()).collect();
    for _ in 0..n_epochs {
        order.shuffle(rng);
        // Entering the thread pool once is cheaper than waking it for every product.
        if threaded {
            rayon::scope(|_| adam.run_epoch(features, classes, &order));
        } else {
            adam.run_epoch(features, classes, &order);
        }
    }
    Network::new(adam.weights, n_epochs, Stop::EpochCap)
}

struct Adam {
    weights: Weights,
    batch: Batch,
    pass: Pass,
    gradient: Weights,
    /// Running means of the gradient, and of its square.
    means: Weights,
    squares: Weights,
    batch_size: usize,
    peak_rate: f32,
    /// The mean loss of a row gains half of this times the squared norm of the weights.
    penalty: f32,
    n_steps: f64,
    total_steps: f64,
}

impl Adam {
    fn run_epoch(&mut self, features: ArrayView2<f32>, classes: &[usize], order: &[usize]) {
        // A short last batch gets no more say for each of its rows than the others do.
        let row_weight = (self.batch_size.min(order.len()) as f32).recip();
        for rows in order.chunks(self.batch_size) {
            self.batch
                .set_rows(rows.iter().map(|&row| features.row(row)));
            self.batch.set_classes(rows.iter().map(|&row| classes[row]));
            self.pass
                .evaluate(&self.weights, &self.batch, Loss::CrossEntropy);
            self.pass
                .backward(&self.weights, &self.batch, &mut self.gradient);
            self.advance(row_weight);
        }
    }

    fn advance(&mut self, row_weight: f32) {
        // The rate falls steadily to 0, so that the last steps settle instead of jittering.
        let remaining = (1.0 - self.n_steps / self.total_steps) as f32;
        self.n_steps += 1.0;
        let filled = |decay: f32| 1.0 - decay.powf(self.n_steps as f32);
        let rate = self.peak_rate * remaining * filled(SQUARE_DECAY).sqrt() / filled(MEAN_DECAY);
        let penalty = self.penalty;
        for layer in 0..2 {
            let state = (self.weights.layer_mut(layer).par_chunks_mut(TASK_WEIGHTS))
                .zip(self.means.layer_mut(layer).par_chunks_mut(TASK_WEIGHTS))
                .zip(self.squares.layer_mut(layer).par_chunks_mut(TASK_WEIGHTS))
                .zip(self.gradient.layers()[layer].par_chunks(TASK_WEIGHTS));
            state.for_each(|(((weights, means), squares), gradient)| {
                let state = weights.iter_mut().zip(means).zip(squares).zip(gradient);
                dispatch!(al_simd::level(), _ => {
                    for (((weight, mean), square), gradient) in state {
                        let gradient = gradient * row_weight + penalty * *weight;
                        *mean = blend(*mean, gradient, MEAN_DECAY);
                        *square = blend(*square, gradient * gradient, SQUARE_DECAY);
                        *weight = flush(*weight - rate * *mean / (square.sqrt() + EPSILON));
                    }
                });
            });
        }
    }
}

#[inline(always)]
fn blend(running: f32, latest: f32, decay: f32) -> f32 {
    flush(decay * running + (1.0 - decay) * latest)
}

/// Unused weights decay towards 0, and would pass through the slow subnormal numbers on the way.
#[inline(always)]
fn flush(value: f32) -> f32 {
    if value.abs() < 1e-18 { 0.0 } else { value }
}
