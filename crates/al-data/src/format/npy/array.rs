//! One `.npy` file.

use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::ops::Range;

use npyz::{DType, NpyFile, Order, TypeChar};

use crate::error::{Fault, Result};
use crate::format::unpack::head;
use crate::format::values::Value;
use crate::limits::check_columns;

/// Appends a run of the array's elements, in stored order.
type Elements = Box<dyn FnMut(Range<usize>, &mut Vec<Value>) -> io::Result<()> + Send>;

/// A matrix, or a list as a matrix of one column.
pub(super) struct Array {
    elements: Elements,
    order: Order,
    pub n_rows: usize,
    pub n_columns: usize,
}

impl Array {
    pub fn open(file: File) -> Result<Self> {
        check_header(&head(&file)?)?;
        let file_bytes = file.metadata()?.len();
        let mut reader = BufReader::new(file);
        let header = npyz::NpyHeader::from_reader(&mut reader).map_err(damaged)?;
        let (n_rows, n_columns) = match *header.shape() {
            [n_rows] => (n_rows, 1),
            [n_rows, n_columns] if n_columns > 0 => (n_rows, n_columns),
            ref shape => {
                return Err(Fault::new(format!(
                    "the array has the shape {shape:?}, but (rows, features) is needed; reshape it"
                )));
            }
        };
        let size = |count| usize::try_from(count).unwrap_or(usize::MAX);
        check_columns(size(n_columns))?;
        let stored_bytes = file_bytes.saturating_sub(reader.stream_position()?);
        let (order, dtype) = (header.order(), header.dtype());
        let array = NpyFile::with_header(header, reader);
        let (DType::Plain(kind), Some(n_bytes @ 1..)) = (&dtype, dtype.num_bytes()) else {
            return Err(unsupported(&dtype));
        };
        if n_rows
            .saturating_mul(n_columns)
            .saturating_mul(n_bytes as u64)
            > stored_bytes
        {
            return Err(damaged(format!(
                "it is too short for its {n_rows} rows of {n_columns}"
            )));
        }
        let elements = match (kind.type_char(), kind.size_field()) {
            (TypeChar::Float, 2) => elements(array, |it: half::f16| Value::Single(it.into())),
            (TypeChar::Float, 4) => elements(array, Value::Single),
            (TypeChar::Float, 8) => elements(array, Value::Double),
            (TypeChar::Int, 1) => elements(array, integer::<i8>),
            (TypeChar::Int, 2) => elements(array, integer::<i16>),
            (TypeChar::Int, 4) => elements(array, integer::<i32>),
            (TypeChar::Int, 8) => elements(array, Value::Integer),
            (TypeChar::Uint, 1) => elements(array, integer::<u8>),
            (TypeChar::Uint, 2) => elements(array, integer::<u16>),
            (TypeChar::Uint, 4) => elements(array, integer::<u32>),
            (TypeChar::Uint, 8) => elements(array, |it: u64| {
                i64::try_from(it).map_or_else(|_| Value::text(it), Value::Integer)
            }),
            (TypeChar::Bool, 1) => elements(array, integer::<bool>),
            (TypeChar::UnicodeStr | TypeChar::ByteStr, _) if n_columns == 1 => {
                elements(array, |it: String| Value::Text(it.into()))
            }
            _ => Err(unsupported(&dtype)),
        }?;
        Ok(Self {
            elements,
            order,
            n_rows: size(n_rows),
            n_columns: size(n_columns),
        })
    }

    /// The values of `rows`, and the steps in them from row to row and from column to column.
    pub fn read(&mut self, rows: Range<usize>) -> Result<(Vec<Value>, [usize; 2])> {
        let (len, width) = (rows.len(), self.n_columns);
        let mut values = Vec::with_capacity(len * width);
        if self.order == Order::C {
            (self.elements)(rows.start * width..rows.end * width, &mut values).map_err(damaged)?;
            return Ok((values, [width, 1]));
        }
        for start in (0..width).map(|column| column * self.n_rows + rows.start) {
            (self.elements)(start..start + len, &mut values).map_err(damaged)?;
        }
        Ok((values, [1, len]))
    }
}

fn integer<T: Into<i64>>(value: T) -> Value {
    Value::Integer(value.into())
}

/// A matrix's header is short and flat. `npyz` allocates whatever length is declared, takes
/// exponential time over nested brackets, and overflows on a huge shape.
fn check_header(head: &[u8]) -> Result<()> {
    let text = match *head {
        [_, _, _, _, _, _, 1, _, low, high, ref rest @ ..]
        | [_, _, _, _, _, _, _, _, low, high, 0, 0, ref rest @ ..] => {
            rest.get(..usize::from(u16::from_le_bytes([low, high])))
        }
        _ => None,
    };
    let is_flat = |text: &[u8]| text.iter().filter(|byte| b"([{".contains(byte)).count() <= 4;
    match text {
        Some(text) if is_flat(text) && has_countable_shape(text) => Ok(()),
        _ => Err(Fault::new(
            "its header is not that of a plain matrix; save a 2-D array of numbers with numpy.save",
        )),
    }
}

/// Whether the numbers in a header are decimal, and their product fits 64 bits.
fn has_countable_shape(header: &[u8]) -> bool {
    String::from_utf8_lossy(header)
        .split(|c: char| !(c.is_ascii_alphanumeric() || c == '_'))
        .filter(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        // Python 2 ended long integers with an `L`. A zero would hide the other factors.
        .try_fold(1_u64, |product, word| {
            product.checked_mul(word.trim_end_matches('L').parse::<u64>().ok()?.max(2))
        })
        .is_some()
}

fn elements<T>(
    array: NpyFile<BufReader<File>>,
    widen: impl Fn(T) -> Value + Send + 'static,
) -> Result<Elements>
where
    T: npyz::Deserialize<TypeReader: Send> + 'static,
{
    let mut reader = array.data::<T>().map_err(damaged)?;
    Ok(Box::new(move |range, values| {
        reader.seek_to(range.start as u64)?;
        for element in reader.by_ref().take(range.len()) {
            values.push(widen(element?));
        }
        Ok(())
    }))
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::damaged(".npy", cause.to_string().lines().next().unwrap_or_default())
}

fn unsupported(dtype: &DType) -> Fault {
    Fault::new(format!(
        "the array holds {}, but floats, integers or booleans are needed; save text with `astype(str)`, in an array of its own",
        dtype.descr()
    ))
}
