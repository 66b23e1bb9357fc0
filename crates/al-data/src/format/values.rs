//! Rows from formats whose cells have types, and are not text.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use crate::error::{Fault, Result};
use crate::number::{Notation, infinite};
use crate::outline::title;
use crate::rows::{Plan, Rows, Slot};
use crate::{Decimal, text::trim};

pub(super) const NOTATION: Notation = Notation(Some(Decimal::Point));

/// An outline has about this many cells, in a number of rows within these bounds.
const FIRST_CELLS: usize = 1 << 15;
pub(super) const FIRST_ROWS: Range<usize> = 32..2_000;

/// The number of rows for the outline of a table of `width` columns.
pub(super) fn n_first_rows(width: usize) -> usize {
    (FIRST_CELLS / width).clamp(FIRST_ROWS.start, FIRST_ROWS.end)
}

/// One cell.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Missing,
    Single(f32),
    Double(f64),
    Integer(i64),
    Text(Arc<str>),
}

impl Value {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string().into())
    }

    /// Finite, or NaN if it is missing.
    #[inline(always)]
    fn number(&self) -> Result<f32> {
        let value = match *self {
            Self::Missing => f64::NAN,
            Self::Single(value) => value.into(),
            Self::Double(value) => value,
            Self::Integer(value) => value as f64,
            Self::Text(ref text) => return NOTATION.value(text.as_bytes()),
        };
        match value as f32 {
            narrow if narrow.is_infinite() => Err(infinite(&format!("{value:e}"))),
            narrow => Ok(narrow),
        }
    }

    /// As it would stand in a CSV file.
    pub fn as_text<'a>(&'a self, buffer: &'a mut String) -> &'a str {
        buffer.clear();
        let written = match self {
            Self::Text(text) => return trim(text),
            Self::Single(value) if !value.is_nan() => write!(buffer, "{value}"),
            Self::Double(value) if !value.is_nan() => write!(buffer, "{value}"),
            Self::Integer(value) => write!(buffer, "{value}"),
            _ => Ok(()),
        };
        written.expect("a string takes any text");
        buffer
    }
}

/// `len` rows of the columns called `names`, read by `plan` from `value_at(row, column)`.
pub(super) fn gather(
    plan: &Plan,
    names: &[String],
    len: usize,
    value_at: impl Fn(usize, usize) -> Value,
) -> Result<Rows> {
    let (mut rows, mut buffer) = (Rows::new(plan), String::new());
    let (texts, typed, mut joined) = (
        Vec::from_iter(plan.texts()),
        plan.typed_columns(),
        Vec::new(),
    );
    for row in 0..len {
        rows.span += 1;
        let start = rows.add_row(f32::NAN);
        let place =
            |column| move |fault: Fault| fault.in_row(row + 1).in_column(&title(names, column));
        for (column, &slot) in plan.slots.iter().enumerate() {
            match slot {
                Slot::Skip => {}
                Slot::Number(index) => {
                    let number = value_at(row, column).number();
                    rows.numbers[start + index] = number.map_err(place(column))?;
                }
                Slot::Words(slot) => {
                    let value = value_at(row, column);
                    rows.push_word(slot, value.as_text(&mut buffer).as_bytes())?;
                }
            }
        }
        if !typed.is_empty() {
            let value =
                |column: &Option<usize>| column.map_or(Value::Missing, |at| value_at(row, at));
            let cells = typed
                .iter()
                .map(|column| value(column).as_text(&mut buffer).to_owned());
            rows.typed_numbers.push_joined(cells, &mut joined);
        }
        for &(column, slot) in &texts {
            let value = value_at(row, column);
            rows.push_text(slot, value.as_text(&mut buffer).as_bytes())?;
        }
    }
    Ok(rows)
}
