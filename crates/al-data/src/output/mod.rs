//! Writing results: files that are replaced whole, and CSV that is safe to open in a spreadsheet.

mod csv;
mod ecotaxa;
mod file;

pub use self::csv::{CsvRow, CsvWriter};
pub use self::ecotaxa::{EcoTaxaWriter, is_ecotaxa_name};
pub use self::file::OutputFile;
