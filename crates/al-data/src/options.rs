//! What a user can say about a file, where the reader would otherwise work it out.

use serde::{Deserialize, Serialize};

/// The user's choices about a table. Columns are given by name, or by number from 1.
///
/// Errors and reports call each field by its option in the `al` program: `--label`, `--id`,
/// `--use`, `--ignore`, `--categorical`, `--header`, `--decimal` and `--sheet`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    /// The label column.
    pub label: Label,
    /// The id column. Without one, given or found, a row's id is its number from 1.
    pub id: Option<String>,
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
    /// The sheet of a workbook. Needed only when several hold a table.
    pub sheet: Option<String>,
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
