//! Everything that can go wrong in a project.

use std::path::PathBuf;

/// The result of this crate's fallible functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a project could not be opened, changed or exported. A failed change leaves it as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no file where a project was expected.
    #[error("{}: there is no such project; `al init` or `al label` creates one", .0.display())]
    NoProject(PathBuf),
    /// The file is something else.
    #[error("{}: this is not a labelling project", .0.display())]
    NotAProject(PathBuf),
    /// The file was written by a later version.
    #[error(
        "{}: this project has format {found}, but this program reads up to {supported}; update it",
        path.display()
    )]
    Newer {
        /// The project file.
        path: PathBuf,
        /// Its format.
        found: i32,
        /// The latest format that this version reads.
        supported: i32,
    },
    /// An entry of the log cannot be read, or contradicts those before it.
    #[error("{}: the project is damaged at entry {entry} ({problem})", path.display())]
    Damaged {
        /// The project file.
        path: PathBuf,
        /// The entry's number, from 1.
        entry: i64,
        /// What is wrong with it.
        problem: String,
    },
    /// SQLite failed, as it does on a full disk.
    #[error("{}: {problem}; nothing was changed", path.display())]
    Storage {
        /// The project file.
        path: PathBuf,
        /// SQLite's message.
        problem: String,
    },
    /// The pool is neither where it was nor in the same place relative to the project.
    #[error(
        "the pool is no longer at {}; say where it is with `al init POOL --project {}`",
        pool.display(),
        project.display()
    )]
    PoolMissing {
        /// Where the pool was last seen.
        pool: PathBuf,
        /// The project file.
        project: PathBuf,
    },
    /// Ids in the pool now name other objects, or none of the project's objects is in it.
    #[error(
        "{}: the pool has changed: {problem}. Restore it, or run `al init` on it with \
         --accept-changes, which keeps each label with the content that it was given to",
        pool.display()
    )]
    PoolChanged {
        /// The pool.
        pool: PathBuf,
        /// What differs.
        problem: String,
    },
    /// A request that cannot be met, with the reason and what would be accepted.
    #[error("{0}")]
    Refused(String),
    /// A file or socket could not be used.
    #[error("{what}: {cause}")]
    Io {
        /// The file, or the action.
        what: String,
        /// The system's error.
        cause: std::io::Error,
    },
    /// A table could not be read or written.
    #[error(transparent)]
    Data(#[from] al_data::Error),
    /// An image could not be read.
    #[error(transparent)]
    Image(#[from] al_image::Error),
    /// A model could not be trained or written.
    #[error(transparent)]
    Model(#[from] al_model::Error),
    /// The learner or the strategy failed.
    #[error(transparent)]
    Loop(#[from] al_loop::Error),
}

impl Error {
    pub(crate) fn io(what: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io {
            what: what.to_string(),
            cause,
        }
    }
}

/// Returns [`Error::Refused`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Refused(format!($($message)*)))
    };
}
pub(crate) use refuse;
