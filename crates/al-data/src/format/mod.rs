//! Every file format, behind one way of reading rows. A format is known by its content, never by
//! the file's name.

mod archive;
mod blocks;
mod delimited;
mod header;
mod layout;
mod libsvm;
mod npy;
mod quotes;
mod records;
mod sample;
mod unpack;
mod xlsx;

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::archive::Zip;
use self::delimited::{Delimited, Piece};
use self::layout::Origin;
pub(crate) use self::libsvm::LABEL_COLUMN as LIBSVM_LABEL_COLUMN;
use self::libsvm::Libsvm;
use self::npy::Npy;
use crate::error::{Fault, Result};
use crate::number::Notation;
use crate::rows::{Plan, Rows};
use crate::{Error, Header, Label, ReadOptions};

/// One thread's share of the text, and the most cells that it may become.
const BLOCK_BYTES: usize = 256 << 10;
const BLOCK_CELLS: usize = 256 << 10;
/// Blocks read at once. It is fixed so that the thread count never changes a batch.
const BLOCKS_PER_WAVE: usize = 16;

const ACCEPTED: &str = "save it as CSV, TSV, xlsx, LIBSVM text or .npy";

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

/// What is known of a table before its rows are read.
pub(crate) struct Outline {
    pub naming: Naming,
    /// A name for each column, empty where a header has none.
    pub names: Vec<String>,
    /// The first rows of a text table, trimmed. The other formats hold only numbers.
    pub sample: Vec<Vec<String>>,
    pub notation: Notation,
    pub n_rows: Option<usize>,
    pub notes: Vec<String>,
}

impl Outline {
    fn numbered(naming: Naming, numbers: Range<usize>) -> Self {
        let names = numbers.map(|number| number.to_string()).collect();
        Self {
            naming,
            names,
            sample: Vec::new(),
            notation: Notation(None),
            n_rows: None,
            notes: Vec::new(),
        }
    }

    /// Whether this is LIBSVM text or a NumPy array, which alone know their length beforehand.
    pub fn has_only_numbers(&self) -> bool {
        self.n_rows.is_some()
    }

    /// A column's cells in the sample.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample
            .iter()
            .map(move |row| row.get(column).map_or("", String::as_str))
    }

    /// A column's name, or its number if it has none.
    pub fn title(&self, column: usize) -> String {
        match self.names[column].as_str() {
            "" => (column + 1).to_string(),
            name => name.to_owned(),
        }
    }
}

/// What the caller knows that helps to find the header.
pub(crate) struct Hints<'a> {
    pub options: &'a ReadOptions,
    pub header: Option<Header>,
    /// Names that the header is expected to have.
    pub names: Vec<&'a str>,
}

impl<'a> Hints<'a> {
    pub fn new(options: &'a ReadOptions) -> Self {
        let label = match &options.label {
            Label::Column(name) => Some(name),
            Label::Find | Label::IfPresent => None,
        };
        let lists = [
            &options.use_columns,
            &options.ignore_columns,
            &options.categorical_columns,
        ];
        let names = lists.into_iter().flatten().chain(label).chain(&options.id);
        Self {
            options,
            header: options.header,
            names: names.map(String::as_str).collect(),
        }
    }
}

/// Counts rows on through a zip's files, and turns that count back into a file and its own row.
pub(crate) struct Places {
    path: PathBuf,
    rows_read: usize,
    /// Each entry of a zip, with the rows before it.
    entries: Vec<(usize, String)>,
}

impl Places {
    fn begin(&mut self, entry: Option<&str>) {
        self.entries
            .extend(entry.map(|entry| (self.rows_read, entry.to_owned())));
    }

    pub fn locate(&self, fault: Fault) -> Error {
        let entry = fault
            .row
            .and_then(|row| self.entries.iter().rfind(|(earlier, _)| *earlier < row));
        match (entry, fault.row) {
            (Some((earlier, entry)), Some(row)) => fault
                .in_row(row - earlier)
                .in_file(&self.path.join(entry.trim_start_matches('/'))),
            _ => fault.in_file(&self.path),
        }
    }
}

/// An open file whose rows have yet to be read.
pub(crate) struct Source {
    format: Format,
    pub places: Places,
    size: u64,
}

enum Format {
    Delimited(Delimited),
    Libsvm(Libsvm),
    Npy(Npy),
}

impl Source {
    pub fn open(path: &Path, hints: &Hints) -> Result<(Self, Outline), Error> {
        let mut places = Places {
            path: path.to_owned(),
            rows_read: 0,
            entries: Vec::new(),
        };
        let (format, outline) =
            Format::open(path, hints, &mut places).map_err(|fault| places.locate(fault))?;
        Ok((
            Self {
                size: format.unread(),
                format,
                places,
            },
            outline,
        ))
    }

    pub fn progress(&self) -> f64 {
        1.0 - self.format.unread() as f64 / self.size.max(1) as f64
    }

    /// The next few blocks of rows, parsed in parallel; none at the end of the file.
    pub fn read_wave(&mut self, plan: &Plan) -> Result<Vec<Rows>> {
        let blocks = match &mut self.format {
            Format::Delimited(text) => text.read_wave(plan, &mut self.places),
            Format::Libsvm(text) => text.read_wave(plan),
            Format::Npy(array) => array.read_wave(plan),
        };
        let rows_read = &mut self.places.rows_read;
        (blocks.unwrap_or_else(|fault| vec![Err(fault)]).into_iter())
            .map(|block| {
                let mut rows = block.map_err(|fault| fault.after_rows(*rows_read))?;
                rows.shift(*rows_read);
                *rows_read += rows.span;
                Ok(rows)
            })
            .collect()
    }
}

impl Format {
    /// How much is left, in a unit of the format's choosing.
    fn unread(&self) -> u64 {
        match self {
            Self::Delimited(text) => text.unread_bytes(),
            Self::Libsvm(text) => text.unread_bytes(),
            Self::Npy(array) => array.unread_rows() as u64,
        }
    }

    fn open(path: &Path, hints: &Hints, places: &mut Places) -> Result<(Self, Outline)> {
        let file = unpack::open(path)?;
        let whole = |range| vec![Piece { entry: None, range }];
        let (file, pieces, origin) = match unpack::head(&file)?[..] {
            [] => return Err(Fault::new("the file is empty")),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => {
                return Npy::open(file).map(|(array, outline)| (Self::Npy(array), outline));
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return Err(Fault::new(format!(
                    "this is an old .xls workbook, or one with a password; {ACCEPTED}"
                )));
            }
            [b'P', b'K', 3 | 5, 4 | 6, ..] => match archive::open(file)? {
                Zip::Tables(file, pieces) => (file, pieces, Origin::File),
                Zip::Workbook(file) => {
                    let sheet = xlsx::sheet_as_csv(file, hints.options)?;
                    let range = 0..sheet.metadata()?.len();
                    (sheet, whole(range), Origin::Sheet)
                }
            },
            _ => {
                let (file, range) = unpack::decode(file)?;
                if Libsvm::recognises(&file, &range)? {
                    return Libsvm::open(file, range)
                        .map(|(text, outline)| (Self::Libsvm(text), outline));
                }
                (file, whole(range), Origin::File)
            }
        };
        let (text, outline) = Delimited::open(file, pieces, origin, hints, places)?;
        Ok((Self::Delimited(text), outline))
    }
}
