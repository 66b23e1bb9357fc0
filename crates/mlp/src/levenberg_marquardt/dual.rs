//! The step from a system with a row for each residual.

use al_simd::dense::{Cholesky, Matrix};
use fearless_simd::dispatch;

use super::System;
use crate::backpropagation::{Batch, Pass, tanh_slope};
use crate::weights::{Shape, Weights};

/// The system in `JJᵀ`, built without `J`.
///
/// Within a layer, a row of `J` is the outer product of the layer's inputs and its deltas. So the
/// entry for output `k` of row `i` and output `l` of row `j` is
///
/// ```text
/// (xᵢ·xⱼ) (δᵢₖ·δⱼₗ) + [k = l] sᵢₖ sⱼₗ (hᵢ·hⱼ)
/// ```
///
/// with inputs `x`, hidden outputs `h`, output slopes `s`, and hidden deltas `δ`. That takes a sum
/// over the hidden units where `J` would take one over all the weights.
pub(crate) struct Dual {
    input_products: Matrix<f64>,
    /// A column for each row of the batch.
    units: Matrix<f64>,
    unit_products: Matrix<f64>,
    /// A column for each residual.
    deltas: Matrix<f64>,
    slopes: Matrix<f64>,
    gram: Matrix<f64>,
    descent: Vec<f64>,
    cholesky: Cholesky,
}

impl Dual {
    pub fn new(shape: Shape, batch: &Batch) -> Self {
        let n_rows = batch.inputs.n_rows();
        let size = n_rows * shape.n_classes;
        let per_row = || Matrix::zeros(0, n_rows);
        let (mut inputs, mut input_products) = (per_row(), per_row());
        inputs.transpose_from(&batch.inputs);
        inputs.transposed_times(&inputs).write(&mut input_products);
        Self {
            input_products,
            units: per_row(),
            unit_products: per_row(),
            deltas: Matrix::zeros(shape.n_hidden, size),
            slopes: per_row(),
            gram: Matrix::zeros(size, size),
            descent: vec![0.0; size],
            cholesky: Cholesky::new(size),
        }
    }

    /// Sets `deltas` to `δ / s`; the slopes come in when the layers are joined.
    #[inline(always)]
    fn spread_deltas(&mut self, weights: &Weights) {
        let n_rows = self.units.n_columns();
        let mut slopes = vec![0.0; n_rows];
        for (unit, (deltas, outputs)) in self.deltas.rows_mut().zip(self.units.rows()).enumerate() {
            for (slope, &output) in slopes.iter_mut().zip(outputs) {
                *slope = f64::from(tanh_slope(output as f32));
            }
            for (deltas, weights) in deltas.chunks_mut(n_rows).zip(weights.output.rows()) {
                let weight = f64::from(weights[unit]);
                for (delta, slope) in deltas.iter_mut().zip(&slopes) {
                    *delta = weight * slope;
                }
            }
        }
    }

    /// Turns the products of `deltas` in `gram` into `JJᵀ`.
    #[inline(always)]
    fn join_layers(&mut self) {
        let (n_classes, n_rows) = (self.slopes.n_rows(), self.slopes.n_columns());
        for class in 0..n_classes {
            for (row, &slope) in self.slopes[class].iter().enumerate() {
                let (inputs, units) = (&self.input_products[row], &self.unit_products[row]);
                let entries = &mut self.gram[class * n_rows + row];
                for other in class..n_classes {
                    let shared = f64::from(other == class);
                    let terms = inputs.iter().zip(units).zip(&self.slopes[other]);
                    for (entry, ((input, unit), other_slope)) in
                        entries[other * n_rows..].iter_mut().zip(terms)
                    {
                        *entry = (*entry * input + shared * unit) * (slope * other_slope);
                    }
                }
            }
        }
    }
}

impl System for Dual {
    fn linearise(&mut self, weights: &Weights, _: &Batch, pass: &Pass) {
        self.units.transpose_from(&pass.units.hidden);
        self.units.gram().write(&mut self.unit_products);
        self.slopes.transpose_from(&pass.errors.slopes);
        dispatch!(al_simd::level(), _ => self.spread_deltas(weights));
        self.deltas.gram().write(&mut self.gram);
        dispatch!(al_simd::level(), _ => self.join_layers());
        let n_rows = pass.errors.residuals.n_rows();
        for (row, residuals) in pass.errors.residuals.rows().enumerate() {
            for (class, &residual) in residuals.iter().enumerate() {
                self.descent[class * n_rows + row] = -f64::from(residual);
            }
        }
    }

    fn step(
        &mut self,
        damping: f64,
        weights: &Weights,
        batch: &Batch,
        pass: &mut Pass,
        step: &mut Weights,
    ) -> Option<()> {
        let solution = self.cholesky.solve(&self.gram, damping, &self.descent)?;
        // Multiplying by `Jᵀ` is backpropagation.
        let n_rows = pass.errors.deltas.n_rows();
        for (row, deltas) in pass.errors.deltas.rows_mut().enumerate() {
            for (class, delta) in deltas.iter_mut().enumerate() {
                *delta = (solution[class * n_rows + row] * self.slopes[class][row]) as f32;
            }
        }
        pass.backward(weights, batch, step);
        Some(())
    }
}
