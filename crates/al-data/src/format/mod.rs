//! Every file format, behind one way of reading rows. A format is known by its content, never by
//! the file's name.
//!
//! Nothing here knows what a column is for.

mod blocks;
mod bundle;
mod delimited;
mod first_rows;
mod flowcam_list;
mod foreign;
mod header;
mod jsonl;
mod layout;
mod libsvm;
mod memory;
mod npy;
mod parquet;
mod quotes;
mod records;
mod source;
mod unpack;
mod values;
mod xlsx;
mod xlsx_state;

use std::fs::File;

pub use self::bundle::tables_in;
use self::delimited::Delimited;
use self::layout::{Layout, Origin};
use self::libsvm::Libsvm;
use self::npy::Npy;
use self::parquet::Parquet;
pub(crate) use self::source::Source;
use crate::error::{Fault, Result};
use crate::outline::Outline;
use crate::rows::{Plan, Rows};
use crate::{Label, ReadOptions};

/// One thread's share of the text, and the most cells that it may become.
const BLOCK_BYTES: usize = 256 << 10;
const BLOCK_CELLS: usize = 256 << 10;
/// Blocks read at once. It is fixed so that the thread count never changes a batch.
const BLOCKS_PER_WAVE: usize = 16;

const ACCEPTED: &str = "save it as CSV, TSV, xlsx, Parquet, JSON Lines, LIBSVM text or .npy";

/// One open table, in some format.
trait Format: Send {
    /// The next few blocks of rows; none at the end. Faults count rows from their block's start.
    fn read_wave(&mut self, plan: &Plan) -> Result<Vec<Result<Rows>>>;

    /// How much is left, in a unit of the format's choosing.
    fn unread(&self) -> u64;

    /// The rows of the file that come before its data.
    fn rows_above_data(&self) -> usize {
        0
    }
}

type Opened = (Box<dyn Format>, Outline);

/// What the caller knows that helps to find the table in a file.
#[derive(Clone)]
pub(crate) struct Hints {
    pub options: ReadOptions,
    /// Names that the header is expected to have.
    pub names: Vec<String>,
}

impl Hints {
    pub fn new(options: &ReadOptions) -> Self {
        let label = match &options.label {
            Label::Column(name) => Some(name),
            Label::Find | Label::IfPresent | Label::File(_) => None,
        };
        let lists = [
            &options.use_columns,
            &options.ignore_columns,
            &options.categorical_columns,
        ];
        let keys = [&options.id, &options.sample, &options.group];
        let names = lists
            .into_iter()
            .flatten()
            .chain(keys.into_iter().flatten());
        Self {
            options: options.clone(),
            names: names.chain(label).cloned().collect(),
        }
    }
}

/// Opens the one table that `file` holds.
fn open(file: File, hints: &Hints) -> Result<Opened> {
    let head = unpack::head(&file)?;
    if head.starts_with(npy::MAGIC) {
        return Npy::open(file, &hints.options);
    }
    if matches!(hints.options.label, Label::File(_)) {
        return Err(npy::labels_need_a_matrix());
    }
    match head[..] {
        [] => Err(Fault::new("the file is empty")),
        [b'P', b'A', b'R', b'1', 0..b' ', ..] => Parquet::open(file),
        _ if head.starts_with(bundle::ZIP_MAGIC) => {
            let (sheet, notes) = xlsx::sheet_as_csv(file, &hints.options)?;
            let mut layout =
                Layout::find(&sheet, 0..sheet.metadata()?.len(), Origin::Sheet, hints)?;
            layout.notes.extend(notes);
            Ok(Delimited::open(sheet, layout))
        }
        _ => {
            let (file, range) = unpack::decode(file, hints.options.encoding.as_deref())?;
            let start = blocks::read_front(&file, &range, foreign::TELLING_BYTES)?;
            foreign::refuse(&start)?;
            if jsonl::recognises(&start) {
                jsonl::open(file, range)
            } else if let Some(n_fields) = flowcam_list::n_fields(&start) {
                flowcam_list::open(file, range, &start, n_fields)
            } else if Libsvm::recognises(&start) {
                Libsvm::open(file, range)
            } else {
                let layout = Layout::find(&file, range, Origin::File, hints)?;
                Ok(Delimited::open(file, layout))
            }
        }
    }
}
