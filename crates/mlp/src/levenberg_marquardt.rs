//! Levenberg-Marquardt on the squared error.
//!
//! With Jacobian `J` and residuals `r`, a step is `-(JᵀJ + μI)⁻¹ Jᵀr`, which equals
//! `-Jᵀ (JJᵀ + μI)⁻¹ r`. The first (primal) system has a row for each weight, the second (dual) a
//! row for each residual, and the smaller is solved. Residuals are ordered class by class.

mod dual;
mod primal;

use ndarray::ArrayView2;

pub(crate) use self::{dual::Dual, primal::Primal};
use crate::backpropagation::{Batch, Pass};
use crate::error::Error;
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
    let (mut pass, mut trial_pass) = (Pass::new(&weights), Pass::new(&weights));
    let (mut gradient, mut trial) = (Weights::zeros(shape), Weights::zeros(shape));
    let mut error = squared_error(&mut pass, &weights, batch);
    let mut damping = FIRST_DAMPING;
    for epoch in 0..max_epochs {
        al_simd::checkpoint();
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
    pass.evaluate(weights, batch);
    pass.errors
        .residuals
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
