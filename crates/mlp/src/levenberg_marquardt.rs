//! Levenberg-Marquardt on the squared error.
//!
//! With Jacobian `J` and residuals `r`, a step is `-(JᵀJ + μI)⁻¹ Jᵀr`, which equals
//! `-Jᵀ (JJᵀ + μI)⁻¹ r`. The first (primal) system has a row for each weight, the second (dual) a
//! row for each residual, and the smaller is solved. Residuals are ordered class by class.

use fearless_simd::dispatch;
use ndarray::ArrayView2;

use crate::backpropagation::{Batch, Loss, Pass, tanh_slope};
use crate::cholesky::Cholesky;
use crate::error::Error;
use crate::matrix::Matrix;
use crate::network::{MIN_GRADIENT, Network, Stop};
use crate::weights::{Shape, Weights};

const FIRST_DAMPING: f64 = 1e-3;
const DAMPING_FACTOR: f64 = 10.0;
const MAX_DAMPING: f64 = 1e10;

/// Multiply-adds allowed for building and solving one system: about a second's worth.
const MAX_EPOCH_WORK: f64 = 1e10;

/// Refuses a problem whose linear systems would take minutes and gigabytes.
pub(crate) fn check_size(shape: Shape, n_rows: usize) -> Result<(), Error> {
    let (n_residuals, n_weights) = (n_rows.saturating_mul(shape.n_classes), shape.n_weights());
    let size = n_residuals.min(n_weights) as f64;
    let depth = if n_residuals < n_weights {
        shape.n_hidden
    } else {
        n_residuals
    } as f64;
    if size * size * (depth / 2.0 + size / 6.0) > MAX_EPOCH_WORK {
        return Err(Error::TooLargeForLevenbergMarquardt {
            n_residuals,
            n_weights,
        });
    }
    Ok(())
}

pub(crate) fn train(
    weights: Weights,
    features: ArrayView2<f32>,
    classes: &[usize],
    max_epochs: usize,
) -> Network {
    let shape = weights.shape();
    let batch = Batch::labelled(shape, features, classes);
    if classes.len() * shape.n_classes < shape.n_weights() {
        descend(weights, &batch, Dual::new(shape, &batch), max_epochs)
    } else {
        descend(weights, &batch, Primal::new(shape), max_epochs)
    }
}

fn descend(
    mut weights: Weights,
    batch: &Batch,
    mut system: impl System,
    max_epochs: usize,
) -> Network {
    let shape = weights.shape();
    let (mut pass, mut trial_pass) = (Pass::new(shape), Pass::new(shape));
    let (mut gradient, mut trial) = (Weights::zeros(shape), Weights::zeros(shape));
    let mut error = squared_error(&mut pass, &weights, batch);
    let mut damping = FIRST_DAMPING;
    for epoch in 0..max_epochs {
        pass.backward(&weights, batch, &mut gradient);
        if gradient.norm() < MIN_GRADIENT {
            return Network::new(weights, epoch, Stop::SmallGradient);
        }
        system.linearise(&weights, batch, &pass);
        loop {
            let solved = system
                .step(damping, &weights, batch, &mut pass, &mut trial)
                .is_some();
            if solved && trial.norm().is_finite() {
                trial.add(&weights);
                let trial_error = squared_error(&mut trial_pass, &trial, batch);
                if trial_error < error {
                    error = trial_error;
                    break;
                }
            }
            damping *= DAMPING_FACTOR;
            if damping > MAX_DAMPING {
                return Network::new(weights, epoch, Stop::NoProgress);
            }
        }
        // A damping of 0 could never rise again.
        damping = (damping / DAMPING_FACTOR).max(f64::MIN_POSITIVE);
        std::mem::swap(&mut weights, &mut trial);
        std::mem::swap(&mut pass, &mut trial_pass);
    }
    Network::new(weights, max_epochs, Stop::EpochCap)
}

fn squared_error(pass: &mut Pass, weights: &Weights, batch: &Batch) -> f64 {
    pass.evaluate(weights, batch, Loss::SquaredError);
    pass.residuals
        .rows()
        .flatten()
        .map(|&residual| f64::from(residual).powi(2))
        .sum()
}

/// One of the two linear systems that give the step.
pub(crate) trait System {
    /// Builds the system at `weights`, for which `pass` has been evaluated.
    fn linearise(&mut self, weights: &Weights, batch: &Batch, pass: &Pass);

    /// Writes the step for one `damping`, unless that is too small to outweigh rounding.
    fn step(
        &mut self,
        damping: f64,
        weights: &Weights,
        batch: &Batch,
        pass: &mut Pass,
        step: &mut Weights,
    ) -> Option<()>;
}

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
                let (inputs, slope) = (&batch.inputs[row], pass.slopes[row][class]);
                Self::differentiate(
                    weights,
                    inputs,
                    &pass.hidden[row],
                    class,
                    slope,
                    derivatives,
                );
                let residual = f64::from(pass.residuals[row][class]);
                for (descent, derivative) in self.descent.iter_mut().zip(derivatives) {
                    *descent -= residual * *derivative;
                }
            }
            self.part.gram(&self.jacobian);
            for (row, (sums, part)) in self.gram.rows_mut().zip(self.part.rows()).enumerate() {
                for (sum, part) in sums[row..].iter_mut().zip(&part[row..]) {
                    *sum += part;
                }
            }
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
        input_products.multiply_transposed(&inputs, &inputs);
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
        self.units.transpose_from(&pass.hidden);
        self.unit_products.gram(&self.units);
        self.slopes.transpose_from(&pass.slopes);
        dispatch!(al_simd::level(), _ => self.spread_deltas(weights));
        self.gram.gram(&self.deltas);
        dispatch!(al_simd::level(), _ => self.join_layers());
        let n_rows = pass.residuals.n_rows();
        for (row, residuals) in pass.residuals.rows().enumerate() {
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
        let n_rows = pass.deltas.n_rows();
        for (row, deltas) in pass.deltas.rows_mut().enumerate() {
            for (class, delta) in deltas.iter_mut().enumerate() {
                *delta = (solution[class * n_rows + row] * self.slopes[class][row]) as f32;
            }
        }
        pass.backward(weights, batch, step);
        Some(())
    }
}
