//! Numbers and missing values as people write them.

use crate::error::{Fault, Result, quoted};
use crate::text::{trim, utf8};
use crate::{Decimal, Remedy};

/// Marks between thousands that no one uses as a decimal mark.
const PLAIN_GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// One for each digit that a `u64` is sure to hold.
const POWERS_OF_TEN: [f64; 19] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18,
];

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

    /// The value of a cell such as `-12.345`, which nearly all are.
    ///
    /// Unlike `fast-float2` this takes either mark, and it reads a table of such cells a seventh
    /// sooner. The rounding errors of its `f64` are far below the step of an `f32`.
    #[inline(always)]
    fn short_decimal(self, cell: &[u8]) -> Option<f32> {
        let mark = if self.0 == Some(Decimal::Comma) {
            b','
        } else {
            b'.'
        };
        let n_signs = usize::from(*cell.first()? == b'-');
        let text = &cell[n_signs..];
        if text.len() > POWERS_OF_TEN.len() || !text.last()?.is_ascii_digit() {
            return None;
        }
        let (mut digits, mut n_decimals) = (0_u64, 0);
        for (at, &byte) in text.iter().enumerate() {
            match byte {
                b'0'..=b'9' => digits = 10 * digits + u64::from(byte - b'0'),
                _ if byte == mark && n_decimals == 0 => n_decimals = text.len() - 1 - at,
                _ => return None,
            }
        }
        Some((digits as f64 / POWERS_OF_TEN[n_decimals]) as f32 * [1.0, -1.0][n_signs])
    }

    /// The number in a trimmed cell, which may be infinite but is never NaN.
    pub fn number(self, cell: &str) -> Option<f32> {
        let may_be_plain = self.0 != Some(Decimal::Comma) || !cell.contains('.');
        if may_be_plain && let Ok(value) = fast_float2::parse::<f32, _>(cell) {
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
    #[inline(always)]
    pub fn value(self, cell: &[u8]) -> Result<f32> {
        match self.short_decimal(cell) {
            Some(value) => Ok(value),
            None => self.other_value(cell),
        }
    }

    fn other_value(self, cell: &[u8]) -> Result<f32> {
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
        let (problem, remedy) = match (point.is_some(), comma.is_some()) {
            (true, true) => (
                "could have a decimal comma or a thousands comma",
                Remedy::SetDecimal(None),
            ),
            (true, false) => (
                "has a decimal point, but the file is read with decimal commas; use one mark throughout",
                Remedy::SetDecimal(Some(Decimal::Point)),
            ),
            (false, true) => (
                "has a decimal comma, but the file is read with decimal points; use one mark throughout",
                Remedy::SetDecimal(Some(Decimal::Comma)),
            ),
            (false, false) => (
                "is not a number; write a plain number, or leave the cell empty",
                Remedy::IgnoreOrCategorise,
            ),
        };
        Fault::new(format!("{} {problem}", quoted(cell))).with_remedy(remedy)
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

/// Fails if a cell is what a spreadsheet shows for a broken formula. `#N/A` is a missing value.
pub(crate) fn check_not_broken(cell: &str) -> Result<()> {
    const ERRORS: [&str; 9] = [
        "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!",
    ];
    if ERRORS.contains(&trim(cell)) {
        return Err(Fault::new(format!(
            "{} is the error of a spreadsheet's formula; mend the formula, or clear the cell",
            quoted(cell)
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn cells_are_read_as_the_standard_parser_reads_them_with_either_mark() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        for _ in 0..100_000 {
            let number = rng.random_range(-1.0..1.0) * 10_f64.powi(rng.random_range(-6..22));
            let mut text = format!("{number:.*}", rng.random_range(0..20));
            if rng.random_ratio(1, 10) {
                let stray = *['e', '.', '-', ':', '/', 'é'].choose(&mut rng).unwrap();
                text.insert(rng.random_range(0..=text.len()), stray);
            }
            let expected = text.parse().ok().filter(|value: &f32| value.is_finite());
            for (mark, cell) in [
                (Decimal::Comma, text.replace('.', ",")),
                (Decimal::Point, text),
            ] {
                assert_eq!(
                    Notation(Some(mark)).value(cell.as_bytes()).ok(),
                    expected,
                    "{cell}"
                );
            }
        }
    }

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
