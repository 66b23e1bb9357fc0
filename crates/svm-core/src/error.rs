//! What can be wrong with a call.

use al_simd::MAX_MAGNITUDE;

/// Input that the solver cannot use. Rows and features count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("{name} is {found}, but it must be {expected}")]
    Parameter {
        name: &'static str,
        found: f64,
        expected: &'static str,
    },
    #[error(
        "row {row}, feature {feature} is {found}, but it must be a number within ±{MAX_MAGNITUDE:e}"
    )]
    Value {
        row: usize,
        feature: usize,
        found: f32,
    },
    #[error("there are {found} features, but {expected} are needed")]
    FeatureCount { found: usize, expected: usize },
    #[error("there are no features, but at least one is needed")]
    NoFeatures,
    #[error("the kernel overflows on row {row}; scale the features, or lower gamma or the degree")]
    Overflow { row: usize },
    #[error("an example names row {row}, but there are only {n_rows} rows")]
    UnknownRow { row: usize, n_rows: usize },
    #[error("row {row} is given twice, but a row can be only one example")]
    RepeatedRow { row: usize },
}

impl Error {
    /// Checks that the parameter `name` is above zero, and small enough for `f32` arithmetic.
    pub fn unless_positive(name: &'static str, found: f64) -> Result<(), Self> {
        Self::unless(
            found > 0.0 && found <= 1e12,
            name,
            found,
            "above 0 and at most 1e12",
        )
    }

    pub(crate) fn unless(
        valid: bool,
        name: &'static str,
        found: f64,
        expected: &'static str,
    ) -> Result<(), Self> {
        if valid {
            Ok(())
        } else {
            Err(Self::Parameter {
                name,
                found,
                expected,
            })
        }
    }
}
