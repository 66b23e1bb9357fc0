//! Finds the table in a text file: its separator, its header and where the data begins and ends.

use std::fs::File;
use std::ops::Range;

use super::Hints;
use super::blocks::{lines, read_front};
use super::first_rows::{FIRST_BYTES, Line, find_delimiter, first_lines, used_width};
use super::header::{Heading, column_names};
use super::records::Records;
use crate::error::{Fault, Result, counted};
use crate::number::Notation;
use crate::outline::title;
use crate::text::name_key;

/// Who wrote the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Anyone, in any way.
    File,
    /// We did, from a workbook or JSON: with commas, and no empty cells at a row's end.
    Sheet,
}

pub(super) struct Layout {
    pub origin: Origin,
    pub delimiter: u8,
    pub notation: Notation,
    /// Column names, empty where a column has none.
    pub header: Option<Vec<String>>,
    pub width: usize,
    /// The bytes that hold the data.
    pub data: Range<u64>,
    pub rows_above_data: usize,
    /// The first rows of data, trimmed.
    pub first_rows: Vec<Vec<String>>,
    /// What was passed over.
    pub notes: Vec<String>,
}

impl Layout {
    pub fn find(file: &File, mut range: Range<u64>, origin: Origin, hints: &Hints) -> Result<Self> {
        let (n_skipped, n_bytes) = preamble(&read_front(file, &range, FIRST_BYTES)?);
        range.start += n_bytes as u64;
        let layout = Self::find_in(file, range, origin, hints);
        let mut layout = layout.map_err(|fault| fault.after_rows(n_skipped))?;
        layout.rows_above_data += n_skipped;
        if n_skipped > 0 {
            let lines = counted(n_skipped, "line");
            layout
                .notes
                .insert(0, format!("passed over {lines} of settings or comments"));
        }
        Ok(layout)
    }

    /// The layout of `data` that is nothing but rows of the columns `names`.
    pub fn of_rows(
        file: &File,
        data: Range<u64>,
        delimiter: u8,
        origin: Origin,
        names: Vec<String>,
    ) -> Result<Self> {
        let mut lines = first_lines(file, data.clone(), delimiter)?;
        if origin == Origin::Sheet {
            (lines.iter_mut()).for_each(|line| line.cells.resize(names.len(), String::new()));
        }
        Ok(Self {
            origin,
            delimiter,
            notation: match origin {
                Origin::File => Notation::of(lines.iter().flat_map(Line::filled)),
                Origin::Sheet => Notation(None),
            },
            width: names.len(),
            first_rows: lines.into_iter().map(|line| line.cells).collect(),
            header: Some(names),
            data,
            rows_above_data: 0,
            notes: Vec::new(),
        })
    }

    fn find_in(file: &File, range: Range<u64>, origin: Origin, hints: &Hints) -> Result<Self> {
        let delimiter = match origin {
            Origin::File => find_delimiter(&read_front(file, &range, FIRST_BYTES)?),
            Origin::Sheet => b',',
        };
        let mut lines = first_lines(file, range.clone(), delimiter)?;
        if origin == Origin::Sheet {
            let width = lines.iter().map(|line| line.cells.len()).max().unwrap_or(0);
            for line in &mut lines {
                line.cells.resize(width, String::new());
            }
        }
        let notation = match (origin, hints.options.decimal) {
            (Origin::File, None) => Notation::of(lines.iter().flat_map(Line::filled)),
            (_, mark) => Notation(mark),
        };
        let Heading {
            header,
            n_lines: first_data,
            mut notes,
        } = Heading::find(&lines, notation, hints);
        let first = lines.get(first_data).ok_or_else(Fault::no_rows)?;
        let (mut data, rows_above_data) = (first.start..range.end, first.row - 1);
        if let Some(start) = start_of_totals(file, &data, delimiter, &lines[first_data..])? {
            notes.push("passed over the last row, which holds totals".to_owned());
            data.end = start;
            lines.retain(|line| line.start < start);
        }

        let rows = &lines[first_data..];
        let header = header.map(|at| column_names(&lines[at], rows, delimiter));
        let width = header.as_ref().map_or_else(|| used_width(rows), Vec::len);
        let first_rows = lines.drain(first_data..).map(|line| line.cells).collect();
        Ok(Self {
            origin,
            delimiter,
            notation,
            header,
            width,
            data,
            rows_above_data,
            first_rows,
            notes,
        })
    }

    /// A column's name, or its number if it has none.
    pub fn title(&self, column: usize) -> String {
        (self.header.as_ref())
            .map_or_else(|| (column + 1).to_string(), |names| title(names, column))
    }
}

/// The lines and the bytes of a preamble that would outweigh a short table in finding its layout.
///
/// ZooProcess and other instruments end their settings with a line `[Data]`. Of comments the last
/// stays, since NumPy writes its header as one.
fn preamble(text: &[u8]) -> (usize, usize) {
    let is_padding = |byte: &u8| byte.is_ascii_whitespace() || b",;".contains(byte);
    let ends_settings = |line: &[u8]| {
        (line.split_at_checked(6)).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(b"[data]") && rest.iter().all(is_padding)
        })
    };
    let is_comment = |line: &&[u8]| matches!(line, [b'#', b' ' | b'#' | b'\r' | b'\n', ..]);
    let n_lines = match lines(text).position(ends_settings) {
        Some(last) => last + 1,
        None => lines(text).take_while(is_comment).count().saturating_sub(1),
    };
    (n_lines, lines(text).take(n_lines).map(<[u8]>::len).sum())
}

/// Where the last row starts, if it is a spreadsheet's row of totals.
fn start_of_totals(
    file: &File,
    data: &Range<u64>,
    delimiter: u8,
    rows: &[Line],
) -> Result<Option<u64>> {
    let is_total = |cell: &str| {
        ["total", "totals", "grand_total", "sum"].contains(&name_key(cell).trim_end_matches(':'))
    };
    let tail_start = data.end.saturating_sub(FIRST_BYTES as u64).max(data.start);
    let tail = read_front(file, &(tail_start..data.end), FIRST_BYTES)?;
    let last_filled = tail
        .iter()
        .rposition(u8::is_ascii_alphanumeric)
        .unwrap_or(0);
    let Some(start) = memchr::memrchr2(b'\n', b'\r', &tail[..last_filled]).map(|end| end + 1)
    else {
        return Ok(None);
    };
    let mut records = Records::new(tail[start..].to_vec(), delimiter);
    // That line may be the end of a quoted cell, and no row of its own.
    if !matches!(records.advance(), Ok(true)) {
        return Ok(None);
    }
    let first = records
        .cells()
        .iter()
        .find(|cell| !cell.trim_ascii().is_empty());
    let start = tail_start + start as u64;
    let is_data = |line: &Line| line.start < start && line.filled().next().is_some_and(is_total);
    let found = first.is_some_and(|cell| is_total(&String::from_utf8_lossy(cell)))
        && !rows.iter().any(is_data);
    Ok(found.then_some(start))
}
