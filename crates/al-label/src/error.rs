//! Everything that can go wrong in a project.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of this crate's fallible functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a project could not be opened, changed or exported. A failed change leaves it as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no file where a project was expected.
    #[error("{}: there is no such project", .0.display())]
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
    /// The file cannot be read, or contradicts itself.
    #[error("{}: the project is damaged ({problem}); restore it from a copy", path.display())]
    Damaged {
        /// The project file.
        path: PathBuf,
        /// What is wrong with it, and where.
        problem: String,
    },
    /// The file of an open project is no longer at its path.
    #[error("{} has been moved or deleted; nothing was changed", .0.display())]
    Vanished(PathBuf),
    /// A file with another history has taken the place of an open project's.
    #[error(
        "{} was replaced by another version while it was open, so nothing more is saved; the \
         answers given here are in {}",
        path.display(),
        rescued.display()
    )]
    Replaced {
        /// The project's path.
        path: PathBuf,
        /// A new file that holds the project as it was before.
        rescued: PathBuf,
    },
    /// SQLite failed, as it does on a full disk.
    #[error("{}: {problem}; nothing was changed", path.display())]
    Storage {
        /// The project file.
        path: PathBuf,
        /// What happened.
        problem: String,
    },
    /// The pool is neither where it was nor in the same place relative to the project.
    #[error("the pool is no longer at {}", pool.display())]
    PoolMissing {
        /// Where the pool was last seen.
        pool: PathBuf,
        /// The project file.
        project: PathBuf,
    },
    /// The pool of an existing project is not UTF-8, and the project knows no other encoding.
    #[error("{cause}")]
    PoolEncoding {
        /// Where that shows.
        cause: Box<al_model::Error>,
        /// The project file.
        project: PathBuf,
    },
    /// The pool has changed so much that it is unclear which object is which.
    #[error("{}: the pool has changed: {problem}", pool.display())]
    PoolChanged {
        /// The pool.
        pool: PathBuf,
        /// What differs.
        problem: String,
    },
    /// A request that cannot be met.
    #[error("{problem}")]
    Refused {
        /// The reason, and what would be accepted.
        problem: String,
        /// What to do, if that depends on the interface.
        remedy: Option<Remedy>,
    },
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

/// What the user can do about an [`Error`]. Each interface puts it in its own words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Create the project, with [`Project::init`](crate::Project::init).
    CreateProject,
    /// Call [`Project::init`](crate::Project::init) for this project, with its pool's new place.
    LocatePool(PathBuf),
    /// Call [`Project::init`](crate::Project::init) for this project, with its pool's encoding.
    SetEncoding(PathBuf),
    /// Restore the pool, or open it with [`Changes::Accept`](crate::Changes::Accept).
    AcceptChanges,
    /// Ask for questions again, with [`Project::next`](crate::Project::next).
    NewSheet,
    /// Look up the classes, with [`Project::classes`](crate::Project::classes).
    ListClasses,
    /// Correct the name, or add it with [`Project::add_class`](crate::Project::add_class).
    AddClass,
}

impl Error {
    /// What the user can do, if the message does not say so.
    pub fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::NoProject(_) => Some(Remedy::CreateProject),
            Self::PoolMissing { project, .. } => Some(Remedy::LocatePool(project.clone())),
            Self::PoolEncoding { project, .. } => Some(Remedy::SetEncoding(project.clone())),
            Self::PoolChanged { .. } => Some(Remedy::AcceptChanges),
            Self::Refused { remedy, .. } => remedy.clone(),
            _ => None,
        }
    }

    pub(crate) fn io(what: impl Display) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io {
            what: what.to_string(),
            cause,
        }
    }

    pub(crate) fn refused(problem: String) -> Self {
        Self::Refused {
            problem,
            remedy: None,
        }
    }

    pub(crate) fn damaged(path: &Path, problem: impl Display) -> Self {
        Self::Damaged {
            path: path.into(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn damaged_at(path: &Path, entry: usize, problem: impl Display) -> Self {
        Self::damaged(path, format_args!("entry {entry}: {problem}"))
    }

    /// Says that reading the pool of the existing `project` went wrong, where that changes the remedy.
    pub(crate) fn in_pool_of(self, project: &Path) -> Self {
        let encoding = al_model::Remedy::Table(al_data::Remedy::SetEncoding);
        match self {
            Self::Model(cause) if cause.remedy() == Some(encoding) => Self::PoolEncoding {
                cause: cause.into(),
                project: project.into(),
            },
            other => other,
        }
    }

    /// Says in which file or row a refusal arose.
    pub(crate) fn at(self, place: impl Display) -> Self {
        match self {
            Self::Refused { problem, remedy } => Self::Refused {
                problem: format!("{place}: {problem}"),
                remedy,
            },
            other => other,
        }
    }
}

/// Returns [`Error::Refused`] with a formatted message, which a remedy and `=>` may precede.
macro_rules! refuse {
    ($remedy:path => $($message:tt)*) => {
        return Err($crate::Error::Refused { problem: format!($($message)*), remedy: Some($remedy) })
    };
    ($($message:tt)*) => {
        return Err($crate::Error::refused(format!($($message)*)))
    };
}
pub(crate) use refuse;
