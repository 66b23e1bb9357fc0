//! Reads a NumPy matrix as a table with no header.

use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::ops::Range;

use npyz::{DType, NpyFile, Order, TypeChar};

use super::unpack::head;
use super::{BLOCK_CELLS, Naming, Outline};
use crate::error::{Fault, Result};
use crate::limits::check_columns;
use crate::number::infinite;
use crate::rows::{Plan, Rows, Slot};

/// Appends a run of the array's elements, in stored order.
type Elements = Box<dyn FnMut(Range<usize>, &mut Vec<f64>) -> io::Result<()> + Send>;

pub(super) struct Npy {
    elements: Elements,
    order: Order,
    n_rows: usize,
    n_columns: usize,
    next_row: usize,
}

impl Npy {
    pub fn open(file: File) -> Result<(Self, Outline)> {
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
        let DType::Plain(kind) = &dtype else {
            return Err(unsupported(&dtype));
        };
        let elements = match (kind.type_char(), kind.size_field()) {
            (TypeChar::Float, 4) => elements::<f32>(array, f64::from),
            (TypeChar::Float, 8) => elements::<f64>(array, f64::from),
            (TypeChar::Int, 1) => elements::<i8>(array, f64::from),
            (TypeChar::Int, 2) => elements::<i16>(array, f64::from),
            (TypeChar::Int, 4) => elements::<i32>(array, f64::from),
            (TypeChar::Int, 8) => elements::<i64>(array, |value| value as f64),
            (TypeChar::Uint, 1) => elements::<u8>(array, f64::from),
            (TypeChar::Uint, 2) => elements::<u16>(array, f64::from),
            (TypeChar::Uint, 4) => elements::<u32>(array, f64::from),
            (TypeChar::Uint, 8) => elements::<u64>(array, |value| value as f64),
            (TypeChar::Bool, 1) => elements::<bool>(array, f64::from),
            _ => Err(unsupported(&dtype)),
        }?;
        if n_rows
            .saturating_mul(n_columns)
            .saturating_mul(kind.size_field())
            > stored_bytes
        {
            return Err(damaged(format!(
                "it is too short for its {n_rows} rows of {n_columns}"
            )));
        }
        let (n_rows, n_columns) = (size(n_rows), size(n_columns));
        let outline = Outline {
            n_rows: Some(n_rows),
            ..Outline::numbered(Naming::Position, 1..n_columns + 1)
        };
        Ok((
            Self {
                elements,
                order,
                n_rows,
                n_columns,
                next_row: 0,
            },
            outline,
        ))
    }

    pub fn unread_rows(&self) -> usize {
        self.n_rows - self.next_row
    }

    pub fn read_wave(&mut self, plan: &Plan) -> Result<Vec<Result<Rows>>> {
        let len = (BLOCK_CELLS / self.n_columns)
            .clamp(1, 1 << 16)
            .min(self.unread_rows());
        if len == 0 {
            return Ok(Vec::new());
        }
        let first = self.next_row;
        self.next_row += len;
        let mut values = Vec::with_capacity(len * self.n_columns);
        let (row_step, column_step) = match self.order {
            Order::C => {
                (self.elements)(
                    first * self.n_columns..self.next_row * self.n_columns,
                    &mut values,
                )
                .map_err(damaged)?;
                (self.n_columns, 1)
            }
            Order::Fortran => {
                for start in (0..self.n_columns).map(|column| column * self.n_rows + first) {
                    (self.elements)(start..start + len, &mut values).map_err(damaged)?;
                }
                (1, len)
            }
        };
        Ok(vec![gather(plan, len, |row, column| {
            values[row * row_step + column * column_step]
        })])
    }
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

fn gather(plan: &Plan, len: usize, value_at: impl Fn(usize, usize) -> f64) -> Result<Rows> {
    let mut rows = Rows::new(plan);
    for row in 0..len {
        rows.span += 1;
        let start = rows.add_row(0.0);
        for (column, &slot) in plan.slots.iter().enumerate() {
            let value = value_at(row, column);
            match slot {
                Slot::Skip => {}
                Slot::Number(_) if (value as f32).is_infinite() => {
                    return Err(infinite(&format!("{value:e}"))
                        .in_row(row + 1)
                        .in_column(&(column + 1).to_string()));
                }
                Slot::Number(index) => rows.numbers[start + index] = value as f32,
                // From here on, neighbouring integers have been read as the same number.
                Slot::Id | Slot::Words(_) if value.abs() >= 2_f64.powi(53) => {
                    return Err(Fault::new("an id, class or category of 2^53 or more would lose digits; save the table as CSV").in_row(row + 1).in_column(&(column + 1).to_string()));
                }
                Slot::Id | Slot::Words(_) => rows.push_text(slot, value.to_string().as_bytes())?,
            }
        }
    }
    Ok(rows)
}

fn elements<T>(
    array: NpyFile<BufReader<File>>,
    widen: impl Fn(T) -> f64 + Send + 'static,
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
        "the array holds {}, but float32, float64, integers or booleans are needed",
        dtype.descr()
    ))
}
