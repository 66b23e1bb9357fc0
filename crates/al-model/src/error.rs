//! What can go wrong between a file and a result.

use std::path::{Path, PathBuf};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done. Each message is one whole line. Settings go by their names in the
/// `al` program.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    /// A file or folder cannot be used.
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },

    /// Settings that contradict each other, or do not suit the data.
    #[error("{0}")]
    Settings(String),

    #[error(transparent)]
    Conflict(#[from] crate::Conflict),

    #[error("{0}; remove it, or pass --skip-broken")]
    BrokenImage(Box<Error>),

    /// Parts of a model, or a model and its input, that do not belong together.
    #[error("{0}")]
    Mismatch(String),

    #[error(transparent)]
    Write(#[from] std::io::Error),

    #[error(transparent)]
    Data(#[from] al_data::Error),

    #[error(transparent)]
    Image(#[from] al_image::Error),

    #[error(transparent)]
    Svm(#[from] svm_prob::Error),

    #[error(transparent)]
    Mlp(#[from] mlp::Error),

    #[error(transparent)]
    Fcm(#[from] fcm::Error),

    #[error(transparent)]
    Loop(#[from] al_loop::Error),

    #[error(transparent)]
    Plot(#[from] al_plot::Error),
}

impl Error {
    pub(crate) fn in_file(path: &Path, problem: impl ToString) -> Self {
        Self::File {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }
}
