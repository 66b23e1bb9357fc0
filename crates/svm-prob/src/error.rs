//! What can be wrong with a call.

use crate::MAX_CLASSES;

/// Input that cannot be used. Rows and classes count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Solver(#[from] svm_core::Error),
    #[error("there are {found} {what} for {n_rows} rows, but each row needs one")]
    Length {
        what: &'static str,
        found: usize,
        n_rows: usize,
    },
    #[error("the labels hold {found} class(es), but at least two are needed")]
    TooFewClasses { found: usize },
    #[error("there is a class number {found}, but classes must be numbered below {MAX_CLASSES}")]
    TooManyClasses { found: usize },
    #[error("the rows fall into {found} fold(s), but cross-validation needs at least two")]
    TooFewFolds { found: usize },
    #[error("the grid has no value of {0}, but it needs at least one")]
    EmptyGrid(&'static str),
    #[error("the model has format version {found}, but this release reads version {supported}")]
    Version { found: u32, supported: u32 },
    #[error("the model is damaged: {0}")]
    Damaged(&'static str),
}

impl Error {
    pub(crate) fn unless_one_each(
        what: &'static str,
        found: usize,
        n_rows: usize,
    ) -> Result<(), Self> {
        if found == n_rows {
            Ok(())
        } else {
            Err(Self::Length {
                what,
                found,
                n_rows,
            })
        }
    }
}
