//! Why a fit, a prediction or a stored network was refused.

use al_simd::MAX_MAGNITUDE;
use ndarray::ArrayView2;

/// The most weights that a network may have.
pub(crate) const MAX_WEIGHTS: usize = 1 << 27;

/// The most hidden units, or classes. Every row of a batch holds several values for each.
pub(crate) const MAX_UNITS: usize = 1 << 16;

/// Input or settings that the network cannot work with.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size that must be positive is zero.
    #[error("the number of {what} is 0, but it must be at least 1")]
    Zero {
        /// What there is none of.
        what: &'static str,
    },
    /// There is not exactly one class for each row.
    #[error("there are {n_rows} rows but {found} labels; each row needs one")]
    Labels {
        /// Labels given.
        found: usize,
        /// Rows given.
        n_rows: usize,
    },
    /// A class index is out of range.
    #[error("row {row} (counted from 0) has class {found}, but classes must be below {n_classes}")]
    Class {
        /// The row with that class.
        row: usize,
        /// Its class.
        found: usize,
        /// The number of classes declared.
        n_classes: usize,
    },
    /// A value is NaN, infinite or enormous.
    #[error(
        "row {row}, feature {feature} (counted from 0) is {found:e}, but must be a number within \
         ±{MAX_MAGNITUDE:e}"
    )]
    Value {
        /// The value's row.
        row: usize,
        /// The value's column.
        feature: usize,
        /// The value.
        found: f32,
    },
    /// New rows differ in width from the training rows.
    #[error("the rows have {found} features, but the network was trained on {expected}")]
    Features {
        /// Columns given.
        found: usize,
        /// Inputs of the network.
        expected: usize,
    },
    /// A layer is too wide.
    #[error("the number of {what} is {found}, but the limit is {MAX_UNITS}")]
    TooManyUnits {
        /// What there are too many of.
        what: &'static str,
        /// How many were asked for.
        found: usize,
    },
    /// The network would be too large to hold.
    #[error(
        "the network would have {found} weights, but the limit is {MAX_WEIGHTS}; use fewer \
         features, hidden units or classes"
    )]
    TooManyWeights {
        /// Weights and biases needed.
        found: usize,
    },
    /// Levenberg-Marquardt's linear systems would take too long to solve.
    #[error(
        "{n_residuals} residuals (rows times classes) and {n_weights} weights are too many for \
         Levenberg-Marquardt, which suits a few thousand of either at most; use the Adam trainer"
    )]
    TooLargeForLevenbergMarquardt {
        /// Rows times classes.
        n_residuals: usize,
        /// Weights and biases.
        n_weights: usize,
    },
    /// A stored network is in a format that this version does not read.
    #[error("the network is stored in format {found}, but this version reads format {expected}")]
    Version {
        /// The stored format.
        found: u32,
        /// The format that is read and written.
        expected: u32,
    },
    /// A stored network is not consistent.
    #[error("the stored network is damaged: {reason}")]
    Damaged {
        /// What is wrong with it.
        reason: &'static str,
    },
}

impl Error {
    pub(crate) fn check_values(features: ArrayView2<f32>) -> Result<(), Self> {
        match al_simd::find_unusable_value(features) {
            Some((row, feature, found)) => Err(Self::Value {
                row,
                feature,
                found,
            }),
            None => Ok(()),
        }
    }
}
