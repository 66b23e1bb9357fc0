//! One-line errors that give the place, what was found and what would be accepted.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::Remedy;

/// Why a table could not be read, scaled or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, used or written.
    #[error("{}: {problem}", place(path, *row, column.as_deref()))]
    File {
        /// The file, followed by the entry's name if the fault lies inside a zip.
        path: PathBuf,
        /// The row as a spreadsheet numbers it: from 1, counting titles and the header.
        row: Option<usize>,
        /// The column's name, or its number from 1 if it has none.
        column: Option<String>,
        /// What was found, and what would be accepted.
        problem: String,
        /// The option that would mend it, if any would.
        remedy: Option<Remedy>,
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

impl Error {
    /// The option that would mend it, if any would.
    pub fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::File { remedy, .. } => *remedy,
            Self::Width { .. } => None,
        }
    }
}

fn place(path: &Path, row: Option<usize>, column: Option<&str>) -> String {
    let mut place = printable(&path.to_string_lossy());
    if let Some(row) = row {
        let _ = write!(place, ", row {row}");
    }
    if let Some(column) = column {
        let _ = write!(place, ", column {}", quoted(column));
    }
    place
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// An [`Error::File`] on its way up to the code that knows the path.
#[derive(Debug)]
pub(crate) struct Fault {
    pub row: Option<usize>,
    pub column: Option<String>,
    pub problem: String,
    pub remedy: Option<Remedy>,
}

impl Fault {
    pub fn new(problem: impl Into<String>) -> Self {
        Self {
            row: None,
            column: None,
            problem: problem.into(),
            remedy: None,
        }
    }

    pub fn no_rows() -> Self {
        Self::new("there are no rows of data")
    }

    /// A library's complaint about a file that should be of the given `kind`.
    pub fn damaged(kind: &str, cause: impl std::fmt::Display) -> Self {
        Self::new(format!(
            "this is not a complete, readable {kind} file ({cause})"
        ))
    }

    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self {
            remedy: Some(remedy),
            ..self
        }
    }

    pub fn in_row(self, row: usize) -> Self {
        Self {
            row: Some(row),
            ..self
        }
    }

    /// Turns a row number within a block into one within the file.
    pub fn after_rows(self, earlier: usize) -> Self {
        Self {
            row: self.row.map(|row| row + earlier),
            ..self
        }
    }

    pub fn in_column(self, name: &str) -> Self {
        Self {
            column: Some(name.to_owned()),
            ..self
        }
    }

    pub fn in_file(self, path: &Path) -> Error {
        let Self {
            row,
            column,
            problem,
            remedy,
        } = self;
        Error::File {
            path: path.to_owned(),
            row,
            column,
            problem: printable(&problem),
            remedy,
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(cause: std::io::Error) -> Self {
        Self::new(cause.to_string())
    }
}

/// A user's text for a message: in backticks, short, and unable to steer a terminal.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", printable(&text[..end])),
        None => format!("`{}`", printable(text)),
    }
}

/// The first few of `names`, quoted, and how many more there are.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    listed_up_to(names, USUALLY_LISTED)
}

pub(crate) const USUALLY_LISTED: usize = 8;

pub(crate) fn listed_up_to<'a>(names: impl IntoIterator<Item = &'a str>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown = names
        .by_ref()
        .take(most)
        .map(quoted)
        .collect::<Vec<_>>()
        .join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A count with its noun, for a message: "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}
