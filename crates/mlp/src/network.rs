//! A trained network: prediction and storage.

use al_simd::dense::{Matrix, THREADED_WORK};
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::backpropagation::{Batch, Units};
use crate::error::Error;
use crate::weights::Weights;

/// Full-batch training ends when the gradient's norm falls below this.
pub(crate) const MIN_GRADIENT: f32 = 1e-10;

/// Rows that go through the network together in prediction.
const BATCH_ROWS: usize = 128;

const FORMAT_VERSION: u32 = 1;

/// A trained network with one tanh hidden layer and a logistic output for each class.
///
/// It serialises with serde, and is checked when read back.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Network {
    weights: Weights,
    n_epochs: usize,
    stop: Stop,
}

/// Why training ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The gradient's norm fell below 1e-10.
    SmallGradient,
    /// Levenberg-Marquardt's `μ` passed 1e10 without finding a step that lowers the error.
    NoProgress,
    /// Every epoch was used. Adam always ends this way.
    EpochCap,
}

impl Network {
    pub(crate) fn new(weights: Weights, n_epochs: usize, stop: Stop) -> Self {
        Self {
            weights,
            n_epochs,
            stop,
        }
    }

    /// The raw logistic outputs, shaped `(rows, classes)`. Each is in `(0, 1]`, and a row's need
    /// not sum to 1.
    ///
    /// # Errors
    /// If the rows differ in width from the training rows, or hold a value that is not usable.
    pub fn outputs(&self, features: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let shape = self.weights.shape();
        if features.ncols() != shape.n_features {
            return Err(Error::Features {
                found: features.ncols(),
                expected: shape.n_features,
            });
        }
        Error::check_values(features)?;
        let mut outputs = Array2::zeros((features.nrows(), shape.n_classes));
        let chunks = (outputs.as_slice_mut().expect("built in row-major order"))
            .par_chunks_mut(BATCH_ROWS * shape.n_classes)
            .with_min_len(THREADED_WORK.div_ceil(BATCH_ROWS * shape.n_weights()));
        chunks.enumerate().for_each_init(
            || (Batch::new(shape), Units::new(&self.weights)),
            |(batch, units), (index, outputs)| {
                let outputs = outputs.chunks_mut(shape.n_classes);
                let rows: Vec<_> = (index * BATCH_ROWS..).take(outputs.len()).collect();
                batch.set_rows(features, &rows);
                units.forward(&self.weights, batch);
                for (out, row) in outputs.zip(units.outputs().rows()) {
                    out.copy_from_slice(row);
                }
            },
        );
        Ok(outputs)
    }

    /// [`Self::outputs`], with each row scaled to sum to 1.
    ///
    /// # Errors
    /// As for [`Self::outputs`].
    pub fn probabilities(&self, features: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let mut outputs = self.outputs(features)?;
        for mut row in outputs.rows_mut() {
            row /= row.sum();
        }
        Ok(outputs)
    }

    /// The most probable class of each row; the lowest such class in a tie.
    ///
    /// # Errors
    /// As for [`Self::outputs`].
    pub fn predict(&self, features: ArrayView2<f32>) -> Result<Vec<usize>, Error> {
        let probabilities = self.probabilities(features)?;
        let rows = probabilities.outer_iter();
        Ok(rows
            .map(|row| al_simd::argmax(row.iter().copied()))
            .collect())
    }

    /// The number of inputs.
    pub fn n_features(&self) -> usize {
        self.weights.shape().n_features
    }

    /// The number of hidden units.
    pub fn n_hidden(&self) -> usize {
        self.weights.shape().n_hidden
    }

    /// The number of outputs.
    pub fn n_classes(&self) -> usize {
        self.weights.shape().n_classes
    }

    /// The number of epochs that changed the weights.
    pub fn n_epochs(&self) -> usize {
        self.n_epochs
    }

    /// Why training ended.
    pub fn stop(&self) -> Stop {
        self.stop
    }
}

/// The stored form. Each layer has a row for each unit: its weights, then its bias.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    hidden: Array2<f32>,
    output: Array2<f32>,
    n_epochs: usize,
    stop: Stop,
}

impl From<Network> for Stored {
    fn from(network: Network) -> Self {
        let Weights { hidden, output, .. } = &network.weights;
        Self {
            version: FORMAT_VERSION,
            hidden: hidden.view().slice(s![.., ..-1]).t().to_owned(),
            output: output.view().to_owned(),
            n_epochs: network.n_epochs,
            stop: network.stop,
        }
    }
}

impl TryFrom<Stored> for Network {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self, Error> {
        if stored.version != FORMAT_VERSION {
            return Err(Error::Version {
                found: stored.version,
                expected: FORMAT_VERSION,
            });
        }
        let (hidden, output) = (stored.hidden.view(), stored.output.view());
        let damaged = |reason| Err(Error::Damaged { reason });
        if hidden.is_empty() || output.is_empty() || hidden.ncols() < 2 {
            return damaged("a layer is empty");
        }
        if output.ncols() != hidden.nrows() + 1 {
            return damaged("its layers do not fit together");
        }
        if !hidden.iter().chain(output).all(|weight| weight.is_finite()) {
            return damaged("a weight is not a finite number");
        }
        let weights = Weights::from_layers(Matrix::from_array(hidden), Matrix::from_array(output));
        Ok(Self::new(weights, stored.n_epochs, stored.stop))
    }
}
