use std::path::PathBuf;

/// Why a table could not be read or scaled.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be used as it is.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A matrix has another width than the one a scaler was fitted on.
    #[error("the data has {found} features, but the scaling was fitted on {expected}")]
    Width {
        /// Columns given.
        found: usize,
        /// Columns fitted.
        expected: usize,
    },
}
