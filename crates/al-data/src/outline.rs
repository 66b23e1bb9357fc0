//! What is known of a table before its rows are read.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::number::Notation;

/// The name of the column that a LIBSVM file's labels make. Its features go by their indices.
pub(crate) const LIBSVM_LABEL_COLUMN: &str = "label";

/// How a file tells its columns apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Naming {
    Header,
    /// By number from 1.
    Position,
    /// By LIBSVM index.
    Index,
}

pub(crate) struct Outline {
    pub naming: Naming,
    /// A name for each column, empty where a header has none.
    pub names: Vec<String>,
    /// How many of the last columns are arrays of their own that came with a matrix.
    pub n_attached: usize,
    /// The first rows, trimmed. There are none if the format holds only numbers.
    pub first_rows: Vec<Vec<String>>,
    pub notation: Notation,
    /// The number of rows, where the format tells it beforehand.
    pub n_rows: Option<usize>,
    /// Whether the caller counts on a row for each of its own, so that none may be merged.
    pub keeps_every_row: bool,
    pub notes: Vec<String>,
}

impl Outline {
    pub fn new(naming: Naming, names: Vec<String>) -> Self {
        Self {
            naming,
            names,
            n_attached: 0,
            first_rows: Vec::new(),
            notation: Notation(None),
            n_rows: None,
            keeps_every_row: false,
            notes: Vec::new(),
        }
    }

    pub fn numbered(naming: Naming, numbers: Range<usize>) -> Self {
        Self::new(naming, numbers.map(|number| number.to_string()).collect())
    }

    /// The number of columns, less the attached ones.
    pub fn width(&self) -> usize {
        self.names.len() - self.n_attached
    }

    /// Whether this is LIBSVM text or a NumPy matrix.
    pub fn has_only_numbers(&self) -> bool {
        self.first_rows.is_empty()
    }

    /// A column's cells in the first rows.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.first_rows
            .iter()
            .map(move |row| row.get(column).map_or("", String::as_str))
    }

    /// A column's name, or its number if it has none.
    pub fn title(&self, column: usize) -> String {
        title(&self.names, column)
    }
}

/// The name of a column among `names`, or its number if it has none.
pub(crate) fn title(names: &[String], column: usize) -> String {
    match names[column].as_str() {
        "" => (column + 1).to_string(),
        name => name.to_owned(),
    }
}
