//! Mini-batch Adam (Kingma and Ba) on the cross-entropy.
//!
//! A large network is trained as strips of hidden units, which meet only where their shares of the
//! logits are added. A strip's weights, gradient and running means then stay with one thread.

use al_simd::dense::{Matrix, THREADED_WORK, tile_columns};
use fearless_simd::dispatch;
use ndarray::ArrayView2;
use rand::{Rng, seq::SliceRandom};
use rayon::prelude::*;

use crate::backpropagation::{Batch, Errors, Loss, Units};
use crate::network::{Network, Stop};
use crate::weights::Weights;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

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
    let mut batches = [weights.shape(); 2].map(Batch::new);
    let mut adam = Adam::new(weights, classes.len(), n_epochs, batch_size);
    let mut order: Vec<usize> = (0..classes.len()).collect();
    for _ in 0..n_epochs {
        al_simd::checkpoint();
        order.shuffle(rng);
        // Entering the thread pool once is cheaper than waking it for every step.
        if adam.strips.len() > 1 {
            rayon::scope(|_| adam.run_epoch(features, classes, &order, &mut batches));
        } else {
            adam.run_epoch(features, classes, &order, &mut batches);
        }
    }
    let strips: Vec<_> = adam.strips.into_iter().map(|strip| strip.weights).collect();
    Network::new(Weights::join(&strips), n_epochs, Stop::EpochCap)
}

struct Adam {
    strips: Vec<Strip>,
    errors: Errors,
    batch_size: usize,
    /// The first step, before Adam's correction for means that start at 0.
    peak: Step,
    n_steps: f64,
    total_steps: f64,
}

/// How one batch's gradient moves the weights.
#[derive(Clone, Copy)]
struct Step {
    rate: f32,
    /// A short last batch gets no more say for each of its rows than the others do.
    row_weight: f32,
    /// The mean loss of a row gains half of this times the squared norm of the weights.
    penalty: f32,
}

impl Adam {
    fn new(weights: Weights, n_rows: usize, n_epochs: usize, batch_size: usize) -> Self {
        let (shape, batch_size) = (weights.shape(), batch_size.min(n_rows));
        // With many classes, narrow strips would spend their time adding up logits.
        let strip_units = shape.n_classes.next_multiple_of(2 * tile_columns());
        let strips = if batch_size.saturating_mul(shape.n_weights()) < THREADED_WORK {
            vec![weights]
        } else {
            weights.split(strip_units)
        };
        Self {
            strips: strips.into_iter().map(Strip::new).collect(),
            errors: Errors::new(shape.n_classes),
            batch_size,
            peak: Step {
                // A step moves all of a unit's weights alike, so wide inputs need shorter steps.
                rate: 0.2 / (shape.n_features.max(16) as f32).sqrt(),
                row_weight: (batch_size as f32).recip(),
                // On a handful of rows, the full prior would outweigh the data.
                penalty: PRIOR_PRECISION / n_rows.max(100) as f32,
            },
            n_steps: 0.0,
            total_steps: n_epochs as f64 * n_rows.div_ceil(batch_size) as f64,
        }
    }

    fn run_epoch(
        &mut self,
        features: ArrayView2<f32>,
        classes: &[usize],
        order: &[usize],
        [batch, next]: &mut [Batch; 2],
    ) {
        let mut upcoming = order.chunks(self.batch_size);
        let mut gather = |batch: &mut Batch| {
            let rows = upcoming.next()?;
            batch.set_rows(features, rows);
            batch.set_classes(rows.iter().map(|&row| classes[row]));
            Some(())
        };
        let mut gathered = gather(next);
        while gathered.is_some() {
            std::mem::swap(batch, next);
            // Gathering wide rows waits on memory, so the other threads go ahead meanwhile.
            gathered = if self.strips.len() > 1 {
                rayon::join(|| gather(next), || self.learn(batch)).0
            } else {
                self.learn(batch);
                gather(next)
            };
        }
    }

    fn learn(&mut self, batch: &Batch) {
        let step = self.next_step();
        let strips = &mut self.strips;
        (strips.par_iter_mut()).for_each(|strip| strip.units.forward(&strip.weights, batch));
        let (first, others) = strips.split_first_mut().expect("there is a hidden unit");
        for other in others {
            first.units.logits.add(&other.units.logits);
        }
        (self.errors).compare(&first.units.logits, batch, Loss::CrossEntropy);
        let deltas = &self.errors.deltas;
        (strips.par_iter_mut()).for_each(|strip| strip.learn(batch, deltas, step));
    }

    fn next_step(&mut self) -> Step {
        // The rate falls steadily to 0, so that the last steps settle instead of jittering.
        let remaining = (1.0 - self.n_steps / self.total_steps) as f32;
        self.n_steps += 1.0;
        let filled = |decay: f32| 1.0 - decay.powf(self.n_steps as f32);
        Step {
            rate: self.peak.rate * remaining * filled(SQUARE_DECAY).sqrt() / filled(MEAN_DECAY),
            ..self.peak
        }
    }
}

/// Some of the hidden units, with all that Adam keeps for their weights.
struct Strip {
    weights: Weights,
    units: Units,
    gradient: Weights,
    /// Running means of the gradient, and of its square.
    means: Weights,
    squares: Weights,
}

impl Strip {
    fn new(weights: Weights) -> Self {
        Self {
            units: Units::new(&weights),
            gradient: weights.zeroed(),
            means: weights.zeroed(),
            squares: weights.zeroed(),
            weights,
        }
    }

    fn learn(&mut self, batch: &Batch, deltas: &Matrix<f32>, step: Step) {
        (self.units).backward(&self.weights, batch, deltas, &mut self.gradient);
        for layer in 0..2 {
            let state = [&mut self.weights, &mut self.means, &mut self.squares];
            let state = state.map(|values| values.layer_mut(layer));
            dispatch!(al_simd::level(), _ => step.take(state, self.gradient.layers()[layer]));
        }
    }
}

impl Step {
    #[inline(always)]
    fn take(self, [weights, means, squares]: [&mut [f32]; 3], gradient: &[f32]) {
        let state = weights.iter_mut().zip(means).zip(squares);
        for (((weight, mean), square), gradient) in state.zip(gradient) {
            let gradient = gradient * self.row_weight + self.penalty * *weight;
            *mean = blend(*mean, gradient, MEAN_DECAY);
            *square = blend(*square, gradient * gradient, SQUARE_DECAY);
            *weight = flush(*weight - self.rate * *mean / (square.sqrt() + EPSILON));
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
