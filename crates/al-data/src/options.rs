//! What a user can say about a file, where the reader would otherwise work it out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The user's choices about a table. Columns are given by name, or by number from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    /// The label column.
    pub label: Label,
    /// The id column. Without one, given or found, a row's id is its number from 1.
    pub id: Option<String>,
    /// The column that names each row's sample. Without one, it is what the format says.
    pub sample: Option<String>,
    /// A column whose equal values mark rows that must stay on one side of any split.
    pub group: Option<String>,
    /// The label that means "not labelled", in place of `None`, `null`, `unlabelled` and, among
    /// words, `-1`. An empty cell and marks such as `NA` always mean that.
    pub unlabelled: Option<String>,
    /// Columns that are features although they would be left out.
    pub use_columns: Vec<String>,
    /// Columns to leave out.
    pub ignore_columns: Vec<String>,
    /// Columns whose values are categories although they look like numbers.
    pub categorical_columns: Vec<String>,
    /// Whether the file has a header row.
    pub header: Option<Header>,
    /// The decimal mark of a text file.
    pub decimal: Option<Decimal>,
    /// The sheet of a workbook, or the matrix of an `.npz`. Needed only when there are several.
    pub sheet: Option<String>,
    /// The encoding of text that has no byte-order mark, such as `windows-1252`. Without one it is
    /// that of a schema's training file, or else UTF-8.
    pub encoding: Option<String>,
    /// Whether [`Table::columns`](crate::Table::columns) also has the first hundred columns of
    /// numbers that are features, to show rows as they are in the file.
    #[serde(skip)]
    pub keeps_numbers_as_typed: bool,
}

/// Which column holds the classes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Label {
    /// Find it, and fail if there is not exactly one: for training.
    #[default]
    Find,
    /// Find it, and otherwise leave every row unlabelled: for a pool.
    IfPresent,
    /// A column's name, or its number from 1.
    Column(String),
    /// A second `.npy` file, with a label for each row of the first.
    File(PathBuf),
}

/// Whether a row of column names comes before the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Header {
    /// It does.
    Present,
    /// It does not, and columns go by number.
    Absent,
}

/// The mark between a number's whole part and its fraction. The other one may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}
