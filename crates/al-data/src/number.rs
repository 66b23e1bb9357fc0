//! Numbers and missing values as people write them.

use crate::Decimal;
use crate::error::{Fault, Result, quoted};
use crate::text::{trim, utf8};

/// Marks between thousands that no one uses as a decimal mark.
const PLAIN_GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// How a file writes its numbers. Where the decimal mark is not known, `1.5` and `1,5` are read
/// and `1,500` is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Notation(pub Option<Decimal>);

impl Notation {
    /// The decimal mark shown by most of those cells that can be read in only one way.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut points, mut commas) = (0_usize, 0_usize);
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            let [point, comma] = Self::both_ways(cell).map(|value| value.is_some());
            points += usize::from(point && !comma);
            commas += usize::from(comma && !point);
        }
        Self(if commas > points {
            Some(Decimal::Comma)
        } else {
            (points > 0).then_some(Decimal::Point)
        })
    }

    /// The number in a cell, read with a decimal point and with a decimal comma.
    pub fn both_ways(cell: &str) -> [Option<f32>; 2] {
        [Decimal::Point, Decimal::Comma].map(|mark| Self(Some(mark)).number(cell))
    }

    /// The value of a cell with no padding and no marks between thousands, which nearly all are.
    #[inline]
    fn plain(self, cell: &[u8]) -> Option<f32> {
        if self.0 != Some(Decimal::Comma) {
            return fast_float2::parse(cell).ok();
        }
        let mut buffer = [0; 32];
        let with_point = buffer.get_mut(..cell.len())?;
        for (swapped, &byte) in with_point.iter_mut().zip(cell) {
            *swapped = match byte {
                b',' => b'.',
                b'.' => return None,
                other => other,
            };
        }
        fast_float2::parse(with_point).ok()
    }

    /// The number in a trimmed cell, which may be infinite but is never NaN.
    pub fn number(self, cell: &str) -> Option<f32> {
        if let Some(value) = self.plain(cell.as_bytes()) {
            return (!value.is_nan()).then_some(value);
        }
        let (decimal, group) = match self.0 {
            None => {
                let [point, comma] = Self::both_ways(cell);
                return point.xor(comma).or(point.filter(|_| point == comma));
            }
            Some(Decimal::Point) => ('.', ','),
            Some(Decimal::Comma) => (',', '.'),
        };
        let digits = cell.strip_prefix(['-', '−', '+']).unwrap_or(cell);
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
        if !digits.starts_with(|first: char| first.is_ascii_digit() || first == decimal) {
            return None;
        }
        let is_mark = |letter: char| letter == group || PLAIN_GROUP_MARKS.contains(&letter);
        let mut groups = whole.split(is_mark);
        let first = groups.next()?;
        let may_be_grouped = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !groups.all(|rest| {
            may_be_grouped && rest.len() == 3 && rest.bytes().all(|byte| byte.is_ascii_digit())
        }) {
            return None;
        }
        let mut text = String::with_capacity(digits.len());
        text.extend(whole.chars().filter(|&letter| !is_mark(letter)));
        if whole.len() < digits.len() {
            text.extend([".", fraction]);
        }
        let sign = if cell.starts_with(['-', '−']) {
            -1.0
        } else {
            1.0
        };
        text.parse().ok().map(|value: f32| sign * value)
    }

    /// The value of a cell in a numeric column: finite, or NaN if it is missing.
    #[inline]
    pub fn value(self, cell: &[u8]) -> Result<f32> {
        match self.plain(cell) {
            Some(value) if value.is_finite() => Ok(value),
            _ => self.unusual_value(cell),
        }
    }

    #[cold]
    fn unusual_value(self, cell: &[u8]) -> Result<f32> {
        let cell = trim(utf8(cell)?);
        match self.number(cell) {
            Some(value) if value.is_finite() => Ok(value),
            Some(_) => Err(infinite(cell)),
            None if is_missing(cell) => Ok(f32::NAN),
            None => Err(Self::not_a_number(cell)),
        }
    }

    fn not_a_number(cell: &str) -> Fault {
        let [point, comma] = Self::both_ways(cell);
        let advice = match (point.is_some(), comma.is_some()) {
            (true, true) => {
                "could have a decimal comma or a thousands comma; pass --decimal comma or --decimal point"
            }
            (true, false) => {
                "has a decimal point, but the file is read with decimal commas; use one mark throughout, or pass --decimal point"
            }
            (false, true) => {
                "has a decimal comma, but the file is read with decimal points; use one mark throughout, or pass --decimal comma"
            }
            (false, false) => {
                "is not a number; write a plain number, leave the cell empty, or pass --ignore or --categorical for this column"
            }
        };
        Fault::new(format!("{} {advice}", quoted(cell)))
    }
}

pub(crate) fn infinite(cell: &str) -> Fault {
    Fault::new(format!(
        "{} is infinite or too large; write a number within ±3.4e38, or leave the cell empty",
        quoted(cell)
    ))
}

/// Whether a trimmed cell of a feature says that there is no value.
pub(crate) fn is_missing(cell: &str) -> bool {
    const MARKS: [&str; 9] = ["", "?", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "null"];
    MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grouped_and_comma_numbers_are_read_only_in_their_own_notation() {
        for (cell, unknown, point, comma) in [
            ("12,5", Some(12.5), None, Some(12.5)),
            ("1,200", None, Some(1200.0), Some(1.2)),
            ("1.200", Some(1.2), Some(1.2), Some(1200.0)),
            ("0.125", Some(0.125), Some(0.125), None),
            ("-1.234,5", Some(-1234.5), None, Some(-1234.5)),
            ("1\u{a0}234,5", Some(1234.5), None, Some(1234.5)),
            ("1,5E-2", Some(0.015), None, Some(0.015)),
            ("−3", Some(-3.0), Some(-3.0), Some(-3.0)),
            ("--3", None, None, None),
            ("31.01.2024", None, None, None),
            (",", None, None, None),
        ] {
            let found = [None, Some(Decimal::Point), Some(Decimal::Comma)]
                .map(|mark| Notation(mark).number(cell));
            assert_eq!(found, [unknown, point, comma], "{cell}");
        }
    }
}
