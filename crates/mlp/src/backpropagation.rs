//! The forward and backward passes, shared by prediction and every trainer.

use al_simd::dense::Matrix;
use fearless_simd::{dispatch, prelude::*};
use ndarray::{ArrayView2, aview_mut1};

use crate::weights::{Shape, Weights};

/// Training treats larger net inputs to an output as this large. The output is then within 1e-13
/// of its limit, and products of such terms would be slow subnormal numbers.
const SATURATION: f32 = 30.0;

/// Rows ready to go through the network.
pub(crate) struct Batch {
    /// Shaped `(rows, features + 1)`; the last column is 1.
    pub inputs: Matrix<f32>,
    /// Shaped `(rows, classes)`: -1 where the target is 1, and 1 where it is 0.
    signs: Matrix<f32>,
}

impl Batch {
    pub fn new(shape: Shape) -> Self {
        Self {
            inputs: Matrix::zeros(0, shape.n_features + 1),
            signs: Matrix::zeros(0, shape.n_classes),
        }
    }

    pub fn labelled(shape: Shape, features: ArrayView2<f32>, classes: &[usize]) -> Self {
        let mut batch = Self::new(shape);
        batch.set_rows(features, &Vec::from_iter(0..classes.len()));
        batch.set_classes(classes.iter().copied());
        batch
    }

    pub fn set_rows(&mut self, features: ArrayView2<f32>, rows: &[usize]) {
        self.inputs.set_n_rows(rows.len());
        for (inputs, &row) in self.inputs.rows_mut().zip(rows) {
            let (constant, inputs) = inputs.split_last_mut().expect("there is a bias column");
            *constant = 1.0;
            aview_mut1(inputs).assign(&features.row(row));
        }
    }

    pub fn set_classes(&mut self, classes: impl ExactSizeIterator<Item = usize>) {
        self.signs.set_n_rows(classes.len());
        for (signs, class) in self.signs.rows_mut().zip(classes) {
            signs.fill(1.0);
            signs[class] = -1.0;
        }
    }
}

/// What training minimises, summed over rows and outputs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Loss {
    /// Half the squared difference between output and target.
    SquaredError,
    /// Minus the log-likelihood, each output being the probability that its target is 1.
    CrossEntropy,
}

/// The values at the units of some [`Weights`]. Each matrix has a row for each row of a batch.
pub(crate) struct Units {
    /// The hidden units' outputs, and the constant unit's.
    pub hidden: Matrix<f32>,
    /// The output units' net inputs.
    pub logits: Matrix<f32>,
    hidden_deltas: Matrix<f32>,
    /// The output layer, transposed.
    output_weights: Matrix<f32>,
}

impl Units {
    pub fn new(weights: &Weights) -> Self {
        let (n_classes, n_units) = (weights.output.n_rows(), weights.output.n_columns());
        Self {
            hidden: Matrix::zeros(0, n_units),
            logits: Matrix::zeros(0, n_classes),
            hidden_deltas: Matrix::zeros(0, n_units),
            output_weights: Matrix::zeros(0, n_classes),
        }
    }

    /// Sets `hidden` and `logits`.
    pub fn forward(&mut self, weights: &Weights, batch: &Batch) {
        batch.inputs.times(&weights.hidden).write(&mut self.hidden);
        dispatch!(al_simd::level(), simd => apply_tanh(simd, self.hidden.padded_mut()));
        for units in self.hidden.rows_mut() {
            if let Some(constant) = units.get_mut(weights.shape().n_hidden) {
                *constant = 1.0;
            }
        }
        self.output_weights.transpose_from(&weights.output);
        (self.hidden.times(&self.output_weights)).write(&mut self.logits);
    }

    /// Turns derivatives by the logits into derivatives by the weights, summed over the batch.
    pub fn backward(
        &mut self,
        weights: &Weights,
        batch: &Batch,
        deltas: &Matrix<f32>,
        gradient: &mut Weights,
    ) {
        (deltas.transposed_times(&self.hidden)).write(&mut gradient.output);
        deltas.times(&weights.output).write(&mut self.hidden_deltas);
        let pairs = (self.hidden_deltas.padded_mut().iter_mut()).zip(self.hidden.padded());
        dispatch!(al_simd::level(), _ => for (delta, &unit) in pairs {
            *delta *= tanh_slope(unit);
        });
        (batch.inputs.transposed_times(&self.hidden_deltas)).write(&mut gradient.hidden);
    }

    /// Replaces `logits` with the outputs, and returns them.
    pub fn outputs(&mut self) -> &Matrix<f32> {
        dispatch!(al_simd::level(), simd => apply_logistic(simd, self.logits.padded_mut()));
        &self.logits
    }
}

/// How the outputs miss their targets. Each matrix is shaped `(rows, classes)`.
pub(crate) struct Errors {
    /// Outputs minus targets.
    pub residuals: Matrix<f32>,
    /// The derivative of each output by its logit.
    pub slopes: Matrix<f32>,
    /// The derivative of the loss by each logit.
    pub deltas: Matrix<f32>,
}

impl Errors {
    pub fn new(n_classes: usize) -> Self {
        Self {
            residuals: Matrix::zeros(0, n_classes),
            slopes: Matrix::zeros(0, n_classes),
            deltas: Matrix::zeros(0, n_classes),
        }
    }

    pub fn compare(&mut self, logits: &Matrix<f32>, batch: &Batch, loss: Loss) {
        for matrix in [&mut self.residuals, &mut self.slopes, &mut self.deltas] {
            matrix.set_n_rows(logits.n_rows());
        }
        let (logits, signs) = (logits.padded(), batch.signs.padded());
        dispatch!(al_simd::level(), simd => self.fill(simd, logits, signs, loss));
    }

    /// Working with the distance from the target, and never with `1 - output`, keeps tiny
    /// residuals and slopes precise on both sides. A sign of 0 silences the padding.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, logits: &[f32], signs: &[f32], loss: Loss) {
        let residuals = self.residuals.padded_mut();
        let (slopes, deltas) = (self.slopes.padded_mut(), self.deltas.padded_mut());
        for start in (0..signs.len()).step_by(S::f32s::LEN) {
            let lanes = start..start + S::f32s::LEN;
            let sign = S::f32s::from_slice(simd, &signs[lanes.clone()]);
            let logit = S::f32s::from_slice(simd, &logits[lanes.clone()]);
            let odds = al_simd::exp((logit * sign).max(-SATURATION).min(SATURATION));
            let hit = (odds + 1.0).recip();
            let miss = odds * hit;
            let (residual, slope) = (miss * sign, miss * hit);
            let delta = match loss {
                Loss::SquaredError => residual * slope,
                Loss::CrossEntropy => residual,
            };
            residual.store_slice(&mut residuals[lanes.clone()]);
            slope.store_slice(&mut slopes[lanes.clone()]);
            delta.store_slice(&mut deltas[lanes]);
        }
    }
}

/// A batch's way through the whole network, under the squared error.
pub(crate) struct Pass {
    pub units: Units,
    pub errors: Errors,
}

impl Pass {
    pub fn new(weights: &Weights) -> Self {
        Self {
            units: Units::new(weights),
            errors: Errors::new(weights.shape().n_classes),
        }
    }

    pub fn evaluate(&mut self, weights: &Weights, batch: &Batch) {
        self.units.forward(weights, batch);
        (self.errors).compare(&self.units.logits, batch, Loss::SquaredError);
    }

    pub fn backward(&mut self, weights: &Weights, batch: &Batch, gradient: &mut Weights) {
        (self.units).backward(weights, batch, &self.errors.deltas, gradient);
    }
}

/// The derivative of tanh where its value is `unit`. It is 0 for the constant unit.
#[inline(always)]
pub(crate) fn tanh_slope(unit: f32) -> f32 {
    1.0 - unit * unit
}

#[inline(always)]
fn logistic<S: Simd>(x: S::f32s) -> S::f32s {
    // The limit keeps the result a normal number above 0, so outputs can always be normalised.
    (al_simd::exp((-x).min(80.0)) + 1.0).recip()
}

#[inline(always)]
fn apply_logistic<S: Simd>(simd: S, values: &mut [f32]) {
    for values in values.chunks_exact_mut(S::f32s::LEN) {
        logistic::<S>(S::f32s::from_slice(simd, values)).store_slice(values);
    }
}

#[inline(always)]
fn apply_tanh<S: Simd>(simd: S, values: &mut [f32]) {
    for values in values.chunks_exact_mut(S::f32s::LEN) {
        let x = S::f32s::from_slice(simd, values);
        logistic::<S>(x + x).mul_sub(2.0, 1.0).store_slice(values);
    }
}
