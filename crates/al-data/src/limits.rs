//! The largest inputs that are read. Anything beyond is refused before memory is taken for it.

use crate::error::{Fault, Result};

/// Rows times features in a [`Table`](crate::Table): 4 GB of `f32`. Reading in
/// [`Batches`](crate::Batches) has no such limit.
pub const MAX_CELLS: usize = 1_000_000_000;
/// Columns in a file, features after encoding, and the largest LIBSVM index.
pub const MAX_COLUMNS: usize = 100_000;
/// Classes in a label column.
pub const MAX_CLASSES: usize = 1_000;
/// Distinct words in a column of categories.
pub const MAX_CATEGORIES: usize = 100;
/// Bytes in one row of text.
pub const MAX_ROW_BYTES: usize = 16 << 20;
/// Bytes that a gzip, zip or xlsx file may unpack to.
pub const MAX_UNPACKED_BYTES: u64 = 8 << 30;

pub(crate) fn check_columns(n_columns: usize) -> Result<()> {
    if n_columns > MAX_COLUMNS {
        return Err(Fault::new(format!(
            "there are {n_columns} columns, but the limit is {MAX_COLUMNS}"
        )));
    }
    Ok(())
}

pub(crate) fn check_cells(n_rows: usize, n_columns: usize) -> Result<()> {
    if n_rows.saturating_mul(n_columns) > MAX_CELLS {
        return Err(Fault::new(format!(
            "{n_rows} rows of {n_columns} features are over the limit of {MAX_CELLS} cells; use fewer rows or columns"
        )));
    }
    Ok(())
}

pub(crate) fn check_unpacked(bytes: u128) -> std::io::Result<()> {
    if bytes > MAX_UNPACKED_BYTES.into() {
        let limit = MAX_UNPACKED_BYTES >> 30;
        let problem = format!("it unpacks to more than the limit of {limit} GiB; unpack it first");
        return Err(std::io::Error::new(
            std::io::ErrorKind::FileTooLarge,
            problem,
        ));
    }
    Ok(())
}
