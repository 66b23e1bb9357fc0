#![doc = include_str!("../README.md")]

mod answers;
mod batches;
mod binding;
mod columns;
mod ecotaxa;
mod encode;
mod error;
mod fit;
mod format;
mod ids;
mod labels;
pub mod limits;
mod measured;
mod number;
mod options;
mod output;
mod reader;
mod report;
mod rows;
mod scale;
mod schema;
mod spelling;
mod table;

pub use answers::{Answer, read_answers};
pub use batches::{Batch, Batches};
pub use ecotaxa::{AnnotationStatus, EcoTaxaObject};
pub use error::{Error, counted};
pub use ids::Ids;
pub use options::{Decimal, Header, Label, ReadOptions};
pub use output::{CsvRow, CsvWriter, OutputFile};
pub use report::{ColumnReport, Reason, Report, Role};
pub use scale::{Scaler, Scaling};
pub use schema::Schema;
pub use spelling::{Merge, class_key};
pub use table::Table;
