//! The step from a system with a row for each weight.

use al_simd::dense::{Cholesky, Matrix};

use super::System;
use crate::backpropagation::{Batch, Pass, tanh_slope};
use crate::weights::{Shape, Weights};

/// The system in `JᵀJ`.
pub(crate) struct Primal {
    /// A few rows of `J`, with columns in the order of [`Weights::iter_mut`].
    jacobian: Matrix<f64>,
    part: Matrix<f64>,
    gram: Matrix<f64>,
    descent: Vec<f64>,
    cholesky: Cholesky,
}

impl Primal {
    const JACOBIAN_ROWS: usize = 128;

    pub fn new(shape: Shape) -> Self {
        let size = shape.n_weights();
        Self {
            jacobian: Matrix::zeros(0, size),
            part: Matrix::zeros(size, size),
            gram: Matrix::zeros(size, size),
            descent: vec![0.0; size],
            cholesky: Cholesky::new(size),
        }
    }

    /// Writes the derivatives of one output for one row.
    fn differentiate(
        weights: &Weights,
        inputs: &[f32],
        units: &[f32],
        class: usize,
        slope: f32,
        out: &mut [f64],
    ) {
        let n_hidden = units.len() - 1;
        let (by_hidden, by_output) = out.split_at_mut(inputs.len() * n_hidden);
        // The derivatives by the hidden biases are the hidden deltas, which each input then scales.
        let (by_features, deltas) = by_hidden.split_at_mut(by_hidden.len() - n_hidden);
        for ((delta, &weight), &unit) in deltas.iter_mut().zip(&weights.output[class]).zip(units) {
            *delta = f64::from(slope) * f64::from(weight * tanh_slope(unit));
        }
        for (derivatives, &input) in by_features.chunks_mut(n_hidden).zip(inputs) {
            for (derivative, delta) in derivatives.iter_mut().zip(&*deltas) {
                *derivative = delta * f64::from(input);
            }
        }
        by_output.fill(0.0);
        for (derivative, &unit) in by_output[class * units.len()..].iter_mut().zip(units) {
            *derivative = f64::from(slope) * f64::from(unit);
        }
    }
}

impl System for Primal {
    fn linearise(&mut self, weights: &Weights, batch: &Batch, pass: &Pass) {
        let n_rows = batch.inputs.n_rows();
        let n_residuals = n_rows * weights.output.n_rows();
        self.gram.padded_mut().fill(0.0);
        self.descent.fill(0.0);
        for first in (0..n_residuals).step_by(Self::JACOBIAN_ROWS) {
            self.jacobian
                .set_n_rows(Self::JACOBIAN_ROWS.min(n_residuals - first));
            for (index, derivatives) in (first..).zip(self.jacobian.rows_mut()) {
                let (class, row) = (index / n_rows, index % n_rows);
                let (inputs, slope) = (&batch.inputs[row], pass.errors.slopes[row][class]);
                Self::differentiate(
                    weights,
                    inputs,
                    &pass.units.hidden[row],
                    class,
                    slope,
                    derivatives,
                );
                let residual = f64::from(pass.errors.residuals[row][class]);
                for (descent, derivative) in self.descent.iter_mut().zip(derivatives) {
                    *descent -= residual * *derivative;
                }
            }
            self.jacobian.gram().write(&mut self.part);
            self.gram.add(&self.part);
        }
    }

    fn step(
        &mut self,
        damping: f64,
        _: &Weights,
        _: &Batch,
        _: &mut Pass,
        step: &mut Weights,
    ) -> Option<()> {
        let solution = self.cholesky.solve(&self.gram, damping, &self.descent)?;
        for (step, &value) in step.iter_mut().zip(solution) {
            *step = value as f32;
        }
        Some(())
    }
}
