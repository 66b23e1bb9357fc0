//! What can go wrong in a loop or an experiment.

use crate::{ClassId, RowId};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a loop or an experiment could not go on. Rows and classes count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("there is no row {} among {n_rows} rows", row.0)]
    NoSuchRow { row: RowId, n_rows: usize },

    #[error("expected {expected} {what}, but found {found}")]
    Shape {
        what: &'static str,
        found: usize,
        expected: usize,
    },

    #[error("the {what} is 0, but it must be at least 1")]
    Zero { what: &'static str },

    #[error("row {} was proposed, but it is labelled, excluded, repeated or not in the pool", row.0)]
    NotACandidate { row: RowId },

    #[error("there is no model yet: label at least one row")]
    NoLabels,

    #[error("this learner gives no model: it predicts only the rows that it is bound to")]
    NoModel,

    #[error("the model has format version {found}, but this release reads version {supported}")]
    Version { found: u32, supported: u32 },

    #[error("the model cannot be used: {fault}")]
    UnsoundModel { fault: &'static str },

    #[error("a member asks for a share of {found}, but it must be from 0 to 1")]
    Share { found: f32 },

    #[error("all rows are in one group, so none can be held out from the others")]
    OneGroup,

    #[error("at most {asked} rows are to be held out, but the smallest group has {smallest}")]
    GroupSize { asked: usize, smallest: usize },

    #[error("a label has class {}, but the network has only {n_classes} outputs", class.0)]
    NoSuchClass { class: ClassId, n_classes: usize },

    #[error("{asked} rows are to be held out, but at most {available} can be")]
    HeldOutSize { asked: usize, available: usize },

    #[error("{asked} rows of class {} are needed, but only {available} are available", class.0)]
    ClassSize {
        class: ClassId,
        asked: usize,
        available: usize,
    },

    #[error("the budget of {budget} labels is less than the {initial_size} to start with")]
    Budget { budget: usize, initial_size: usize },

    #[error("the curves cannot be compared: {reason}")]
    Unpaired { reason: &'static str },

    #[error(transparent)]
    Svm(#[from] svm_prob::Error),

    #[error(transparent)]
    Mlp(#[from] mlp::Error),

    #[error(transparent)]
    Fcm(#[from] fcm::Error),

    /// From a learner, strategy, oracle or hook of the caller's own.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps an error from a learner, strategy, oracle or hook of your own.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }
}

pub(crate) fn check_count(what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::Shape {
            what,
            found,
            expected,
        })
    }
}

pub(crate) fn check_positive(what: &'static str, count: usize) -> Result<()> {
    if count > 0 {
        Ok(())
    } else {
        Err(Error::Zero { what })
    }
}
