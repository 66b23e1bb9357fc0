//! The forward and backward passes, shared by prediction and every trainer.

use fearless_simd::{dispatch, prelude::*};
use ndarray::{ArrayView1, ArrayView2, aview_mut1};

use crate::matrix::Matrix;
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
        batch.set_rows(features.outer_iter());
        batch.set_classes(classes.iter().copied());
        batch
    }

    pub fn set_rows<'a>(&mut self, rows: impl ExactSizeIterator<Item = ArrayView1<'a, f32>>) {
        self.inputs.set_n_rows(rows.len());
        for (inputs, row) in self.inputs.rows_mut().zip(rows) {
            let (constant, features) = inputs.split_last_mut().expect("there is a bias column");
            *constant = 1.0;
            aview_mut1(features).assign(&row);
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

/// The values at every unit for one batch. Each matrix has a row for each row of the batch.
pub(crate) struct Pass {
    /// The hidden units' outputs; the last column is 1.
    pub hidden: Matrix<f32>,
    /// The output units' net inputs.
    pub logits: Matrix<f32>,
    /// Outputs minus targets.
    pub residuals: Matrix<f32>,
    /// The derivative of each output by its net input.
    pub slopes: Matrix<f32>,
    /// What [`Self::backward`] propagates: a derivative by each output's net input.
    pub deltas: Matrix<f32>,
    hidden_deltas: Matrix<f32>,
    output_weights: Matrix<f32>,
}

impl Pass {
    pub fn new(shape: Shape) -> Self {
        let per_class = || Matrix::zeros(0, shape.n_classes);
        Self {
            hidden: Matrix::zeros(0, shape.n_hidden + 1),
            logits: per_class(),
            residuals: per_class(),
            slopes: per_class(),
            deltas: per_class(),
            hidden_deltas: Matrix::zeros(0, shape.n_hidden + 1),
            output_weights: per_class(),
        }
    }

    /// Sets `hidden` and `logits`.
    pub fn forward(&mut self, weights: &Weights, batch: &Batch) {
        self.hidden.multiply(&batch.inputs, &weights.hidden);
        dispatch!(al_simd::level(), simd => apply_tanh(simd, self.hidden.padded_mut()));
        for units in self.hidden.rows_mut() {
            units[units.len() - 1] = 1.0;
        }
        self.output_weights.transpose_from(&weights.output);
        self.logits.multiply(&self.hidden, &self.output_weights);
    }

    /// Runs [`Self::forward`], then sets `residuals`, `slopes` and the `deltas` of `loss`.
    pub fn evaluate(&mut self, weights: &Weights, batch: &Batch, loss: Loss) {
        self.forward(weights, batch);
        for matrix in [&mut self.residuals, &mut self.slopes, &mut self.deltas] {
            matrix.set_n_rows(batch.signs.n_rows());
        }
        dispatch!(al_simd::level(), simd => self.compare(simd, batch.signs.padded(), loss));
    }

    /// Working with the distance from the target, and never with `1 - output`, keeps tiny
    /// residuals and slopes precise on both sides. A sign of 0 silences the padding.
    #[inline(always)]
    fn compare<S: Simd>(&mut self, simd: S, signs: &[f32], loss: Loss) {
        let (logits, residuals) = (self.logits.padded(), self.residuals.padded_mut());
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

    /// Turns `deltas` into derivatives by the weights, summed over the batch.
    pub fn backward(&mut self, weights: &Weights, batch: &Batch, gradient: &mut Weights) {
        gradient
            .output
            .multiply_transposed(&self.deltas, &self.hidden);
        self.hidden_deltas.multiply(&self.deltas, &weights.output);
        let (deltas, units) = (self.hidden_deltas.padded_mut(), self.hidden.padded());
        dispatch!(al_simd::level(), _ => {
            for (delta, &unit) in deltas.iter_mut().zip(units) {
                *delta *= tanh_slope(unit);
            }
        });
        gradient
            .hidden
            .multiply_transposed(&batch.inputs, &self.hidden_deltas);
    }

    /// Replaces `logits` with the outputs, and returns them.
    pub fn outputs(&mut self) -> &Matrix<f32> {
        dispatch!(al_simd::level(), simd => apply_logistic(simd, self.logits.padded_mut()));
        &self.logits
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
