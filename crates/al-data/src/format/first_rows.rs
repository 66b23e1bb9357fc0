//! The first rows of a text file, from which its layout is judged.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;

use super::blocks::take_block;
use super::records::Records;
use crate::error::{Fault, Result};
use crate::limits::check_columns;
use crate::text::{trim, utf8};

/// The first rows take this many bytes, or more if they hold under `MIN_ROWS`.
pub(super) const FIRST_BYTES: usize = 128 << 10;
const MIN_ROWS: usize = 32;
const MAX_BYTES: usize = 4 << 20;
const MAX_ROWS: usize = 2_000;
/// The header is looked for in this many lines.
pub(super) const MAX_TITLE_LINES: usize = 1_000;

/// A row that is not empty.
pub(super) struct Line {
    pub row: usize,
    pub start: u64,
    pub cells: Vec<String>,
}

impl Line {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .map(String::as_str)
            .filter(|cell| !cell.is_empty())
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// EcoTaxa's second line.
    pub fn is_type_row(&self) -> bool {
        self.filled()
            .all(|cell| ["[t]", "[f]", "[n]"].contains(&cell.to_ascii_lowercase().as_str()))
    }
}

pub(super) fn first_lines(file: &File, mut range: Range<u64>, delimiter: u8) -> Result<Vec<Line>> {
    let (mut lines, mut rows_above, mut bytes_kept) = (Vec::new(), 0, 0);
    while !range.is_empty() && lines.len() < MIN_ROWS && bytes_kept < MAX_BYTES {
        let (block_start, in_file) = (range.start, move |fault: Fault| {
            fault.after_rows(rows_above)
        });
        let block = take_block(file, &mut range, Some(delimiter), FIRST_BYTES).map_err(in_file)?;
        let mut records = Records::new(block, delimiter);
        while lines.len() < MAX_ROWS && records.advance().map_err(in_file)? {
            let (row, cells) = (rows_above + records.row(), records.cells());
            check_columns(cells.len()).map_err(|fault| fault.in_row(row))?;
            bytes_kept += cells.as_slice().len() + cells.len();
            let text = |cell| Ok(trim(utf8(cell).map_err(|it| it.in_row(row))?).to_owned());
            lines.push(Line {
                row,
                start: block_start + records.start() as u64,
                cells: cells.iter().map(text).collect::<Result<_>>()?,
            });
        }
        rows_above += records.row();
    }
    Ok(lines)
}

/// The separator that gives the most rows one width. A comma loses ties, since it may be a
/// decimal mark, and spaces count only where nothing else comes near.
///
/// `csv-nose` takes the decimal commas of `5,1;3,5` for separators unless a header comes first, and
/// does not know columns that are aligned with spaces.
pub(super) fn find_delimiter(text: &[u8]) -> u8 {
    let score = |delimiter: u8| {
        let mut records = Records::new(text.to_vec(), delimiter);
        let widths = std::iter::from_fn(|| match records.advance() {
            Ok(has_row) => has_row.then(|| records.cells().len()),
            Err(_) => Some(0),
        });
        let (_, rows) = usual_width(
            widths
                .take(MAX_TITLE_LINES + 200)
                .filter(|&width| width > 1),
        );
        if delimiter == b' ' { rows } else { 3 * rows }
    };
    let scores = [b' ', b',', b'|', b';', b'\t'].map(|delimiter| (score(delimiter), delimiter));
    scores
        .into_iter()
        .filter(|&(score, _)| score > 0)
        .max_by_key(|&(score, _)| score)
        .map_or(b',', |(_, delimiter)| delimiter)
}

/// The width that accounts for the most cells, and how many rows have it.
pub(super) fn usual_width(widths: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    widths.for_each(|width| *counts.entry(width).or_insert(0) += 1);
    counts
        .into_iter()
        .max_by_key(|&(width, rows)| width * rows)
        .unwrap_or((0, 0))
}

/// The usual width, less the empty cells that a separator at the end of each row makes.
pub(super) fn used_width(rows: &[Line]) -> usize {
    let (width, _) = usual_width(rows.iter().map(|line| line.cells.len()));
    let is_used = |&column: &usize| rows.iter().any(|line| !line.cell(column).is_empty());
    (0..width).rfind(is_used).map_or(0, |last| last + 1)
}
