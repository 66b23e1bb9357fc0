//! The settings, and the checks before a fit.

use ndarray::ArrayView2;
use rand::Rng;

use crate::error::{Error, MAX_UNITS, MAX_WEIGHTS};
use crate::network::Network;
use crate::weights::{Shape, Weights};
use crate::{adam, levenberg_marquardt, rprop};

/// Yuan et al., section 4.1.
const PAPER_EPOCHS: usize = 100;

/// `2d + 1` units make the cost grow with `d²`, for no gain on wide data. With the constant unit,
/// this many fill whole vectors.
const MAX_DEFAULT_HIDDEN: usize = 239;

/// Settings for training a [`Network`].
#[derive(Debug, Clone, PartialEq)]
pub struct MlpParams {
    /// How the weights are found. Default [`Trainer::Auto`].
    pub trainer: Trainer,
    /// The number of hidden units. The default, `None`, is Yuan et al.'s `2d + 1` for `d` features,
    /// up to 239.
    pub n_hidden: Option<usize>,
    /// The most passes over the data. The default, `None`, is 100 for Levenberg-Marquardt and
    /// Rprop. Adam runs exactly this many, and by default chooses them from the number of rows.
    pub epochs: Option<usize>,
    /// The rows in each of Adam's steps. Default 200.
    pub batch_size: usize,
}

/// A way of finding the weights.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trainer {
    /// Adam, with a hidden layer that grows with the data: at least 31 units, and about the square
    /// root of the number of rows. It is about as accurate as the full-batch trainers even on
    /// a few dozen rows.
    Auto,
    /// Levenberg-Marquardt on the squared error, from Nguyen-Widrow weights. `μ` starts at 0.001
    /// and moves by factors of 10. For small problems only: larger ones are refused.
    LevenbergMarquardt,
    /// Rprop on the squared error, from Nguyen-Widrow weights. Steps start at 0.07, grow by 1.2,
    /// shrink by 0.5 and are capped at 50.
    Rprop,
    /// Mini-batch Adam on the cross-entropy, with a light penalty on the weights and a learning
    /// rate that falls to 0. It expects standardised features.
    Adam,
}

impl Default for MlpParams {
    fn default() -> Self {
        Self {
            trainer: Trainer::Auto,
            n_hidden: None,
            epochs: None,
            batch_size: 200,
        }
    }
}

impl MlpParams {
    /// Trains on `features`, shaped `(rows, features)`, and one class below `n_classes` for each
    /// row. A class with no rows still gets an output.
    ///
    /// # Errors
    /// If a size is 0 or does not match, a value is not usable, the network would have over 2¹⁶
    /// units in a layer or 2²⁷ weights, or the problem is too large for
    /// [`Trainer::LevenbergMarquardt`].
    pub fn fit(
        &self,
        features: ArrayView2<f32>,
        classes: &[usize],
        n_classes: usize,
        rng: &mut impl Rng,
    ) -> Result<Network, Error> {
        let (n_rows, n_features) = features.dim();
        let shape = Shape {
            n_features,
            n_hidden: self.hidden_units(n_rows, n_features),
            n_classes,
        };
        self.check(shape, features, classes)?;
        let full_batch_epochs = self.epochs.unwrap_or(PAPER_EPOCHS);
        Ok(match self.trainer {
            Trainer::LevenbergMarquardt => {
                levenberg_marquardt::check_size(shape, n_rows)?;
                let weights = Weights::nguyen_widrow(shape, features, rng);
                levenberg_marquardt::train(weights, features, classes, full_batch_epochs)
            }
            Trainer::Rprop => {
                let weights = Weights::nguyen_widrow(shape, features, rng);
                rprop::train(weights, features, classes, full_batch_epochs)
            }
            Trainer::Auto | Trainer::Adam => {
                let epochs = self
                    .epochs
                    .unwrap_or(adam::default_epochs(n_rows, self.batch_size));
                let weights = Weights::glorot(shape, rng);
                adam::train(weights, features, classes, epochs, self.batch_size, rng)
            }
        })
    }

    fn hidden_units(&self, n_rows: usize, n_features: usize) -> usize {
        let floor = if self.trainer == Trainer::Auto {
            // With the constant unit, a whole number of vectors.
            n_rows.isqrt().next_multiple_of(16).max(32) - 1
        } else {
            0
        };
        self.n_hidden
            .unwrap_or((2 * n_features + 1).max(floor).min(MAX_DEFAULT_HIDDEN))
    }

    fn check(
        &self,
        shape: Shape,
        features: ArrayView2<f32>,
        classes: &[usize],
    ) -> Result<(), Error> {
        let (n_rows, n_classes) = (features.nrows(), shape.n_classes);
        let sizes = [
            ("rows", n_rows),
            ("features", shape.n_features),
            ("classes", n_classes),
            ("hidden units", shape.n_hidden),
            ("rows in a batch", self.batch_size),
        ];
        if let Some(&(what, _)) = sizes.iter().find(|(_, size)| *size == 0) {
            return Err(Error::Zero { what });
        }
        for (what, found) in [("classes", n_classes), ("hidden units", shape.n_hidden)] {
            if found > MAX_UNITS {
                return Err(Error::TooManyUnits { what, found });
            }
        }
        if classes.len() != n_rows {
            return Err(Error::Labels {
                found: classes.len(),
                n_rows,
            });
        }
        if let Some(row) = classes.iter().position(|&class| class >= n_classes) {
            return Err(Error::Class {
                row,
                found: classes[row],
                n_classes,
            });
        }
        if shape.n_weights() > MAX_WEIGHTS {
            return Err(Error::TooManyWeights {
                found: shape.n_weights(),
            });
        }
        Error::check_values(features)
    }
}
