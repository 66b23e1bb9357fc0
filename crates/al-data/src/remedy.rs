//! What a user can change about the options so that a file can be read.

use crate::Decimal;

/// The field of [`ReadOptions`](crate::ReadOptions) that would mend an [`Error`](crate::Error).
/// Each program puts it in its own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Give the label column by its name.
    NameLabel,
    /// Give the label column by its number, from 1 to `n_columns`.
    NumberLabel {
        /// The file's number of columns.
        n_columns: usize,
    },
    /// Give no label column.
    LeaveOutLabel,
    /// Give another id column.
    NameId,
    /// Give the sheet of a workbook, or the matrix among several arrays.
    NameSheet,
    /// Give the decimal mark: this one, or either.
    SetDecimal(Option<Decimal>),
    /// Give the text's encoding.
    SetEncoding,
    /// Use some of the columns that were left out.
    UseColumns,
    /// Ignore the column, or take it as categories.
    IgnoreOrCategorise,
}
