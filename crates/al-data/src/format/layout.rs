//! Finds the table in a text file: its separator, its header and where the data begins and ends.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::ops::Range;

use super::Hints;
use super::records::{Cursor, read_front, take_block};
use crate::Header;
use crate::columns::{is_telling_name, name_key};
use crate::error::{Fault, Result, counted};
use crate::limits::check_columns;
use crate::number::{Notation, is_missing, trim};
use crate::output::without_guard;
use crate::spelling::tidy;

/// The layout is judged from this many bytes, or more if they hold under `SAMPLE_MIN_ROWS`.
const SAMPLE_BYTES: usize = 128 << 10;
const SAMPLE_MIN_ROWS: usize = 32;
const SAMPLE_MAX_BYTES: usize = 4 << 20;
const SAMPLE_MAX_ROWS: usize = 2_000;

/// Who wrote the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Anyone, in any way.
    File,
    /// We did, from a workbook: with commas, and no empty cells at a row's end.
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
    pub sample: Vec<Vec<String>>,
    /// What was passed over.
    pub notes: Vec<String>,
}

impl Layout {
    pub fn find(file: &File, range: Range<u64>, origin: Origin, hints: &Hints) -> Result<Self> {
        let delimiter = match origin {
            Origin::File => find_delimiter(&read_front(file, &range, SAMPLE_BYTES)?),
            Origin::Sheet => b',',
        };
        let mut lines = sample_lines(file, range.clone(), delimiter)?;
        if origin == Origin::Sheet {
            let width = lines.iter().map(|line| line.cells.len()).max().unwrap_or(0);
            lines
                .iter_mut()
                .for_each(|line| line.cells.resize(width, String::new()));
        }
        let notation = match (origin, hints.options.decimal) {
            (_, Some(mark)) => Notation(Some(mark)),
            (Origin::Sheet, None) => Notation(None),
            _ => Notation::of(
                lines
                    .iter()
                    .flat_map(|line| &line.cells)
                    .map(String::as_str),
            ),
        };
        let profile = Profile::new(&lines, notation, hints);
        let header_at = profile.find_header();
        let title_rows = header_at.unwrap_or_else(|| {
            lines
                .iter()
                .take_while(|line| profile.is_title(line))
                .count()
        });
        let mut first_data = title_rows + usize::from(header_at.is_some());
        let mut notes = Vec::new();
        if title_rows > 0 {
            notes.push(format!(
                "passed over {} above the table",
                counted(title_rows, "row")
            ));
        }
        if let Some(line) = header_at.and(lines.get(first_data)) {
            if line.is_type_row() {
                first_data += 1;
            } else if profile.is_units(line, &lines[title_rows]) {
                notes.push(format!(
                    "passed over row {}, which has units or names but no numbers",
                    line.row
                ));
                first_data += 1;
            }
        }
        let first = lines.get(first_data).ok_or_else(Fault::no_rows)?;
        let (mut data, rows_above_data) = (first.start..range.end, first.row - 1);
        if let Some(start) = start_of_totals(file, &data, delimiter, &lines[first_data..])? {
            notes.push("passed over the last row, which holds totals".to_owned());
            data.end = start;
            lines.retain(|line| line.start < start);
        }

        let rows = &lines[first_data..];
        let header = header_at.map(|at| column_names(&lines[at], rows, delimiter));
        let width = header.as_ref().map_or_else(|| used_width(rows), Vec::len);
        let sample = lines.drain(first_data..).map(|line| line.cells).collect();
        Ok(Self {
            origin,
            delimiter,
            notation,
            header,
            width,
            data,
            rows_above_data,
            sample,
            notes,
        })
    }
}

/// The separator that gives the most rows one width. A comma loses ties, since it may be a
/// decimal mark, and spaces count only where nothing else comes near.
fn find_delimiter(bytes: &[u8]) -> u8 {
    let score = |delimiter: u8| {
        let mut cursor = Cursor::new(bytes, delimiter);
        let widths = std::iter::from_fn(|| cursor.start_row().then(|| cursor.cells().count()));
        let (_, rows) = usual_width(widths.take(200).filter(|&width| width > 1));
        if delimiter == b' ' { rows } else { 3 * rows }
    };
    let best = [b' ', b',', b'|', b';', b'\t'].map(|delimiter| (score(delimiter), delimiter));
    best.into_iter()
        .filter(|&(score, _)| score > 0)
        .max_by_key(|&(score, _)| score)
        .map_or(b',', |(_, delimiter)| delimiter)
}

/// The width that accounts for the most cells, and how many rows have it.
fn usual_width(widths: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    widths.for_each(|width| *counts.entry(width).or_insert(0) += 1);
    counts
        .into_iter()
        .max_by_key(|&(width, rows)| width * rows)
        .unwrap_or((0, 0))
}

/// A row that is not empty.
struct Line {
    row: usize,
    start: u64,
    cells: Vec<String>,
}

impl Line {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .map(String::as_str)
            .filter(|cell| !cell.is_empty())
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// EcoTaxa's second line.
    fn is_type_row(&self) -> bool {
        self.filled()
            .all(|cell| ["[t]", "[f]"].contains(&cell.to_ascii_lowercase().as_str()))
    }
}

fn sample_lines(file: &File, mut range: Range<u64>, delimiter: u8) -> Result<Vec<Line>> {
    let (mut lines, mut row, mut bytes_kept) = (Vec::new(), 0, 0);
    while !range.is_empty() && lines.len() < SAMPLE_MIN_ROWS && bytes_kept < SAMPLE_MAX_BYTES {
        let block_start = range.start;
        let block = take_block(file, &mut range, delimiter, SAMPLE_BYTES)
            .map_err(|fault| fault.after_rows(row))?;
        let mut cursor = Cursor::new(&block, delimiter);
        let mut start = 0;
        while lines.len() < SAMPLE_MAX_ROWS && cursor.start_row() {
            row += 1;
            if cursor.has_cell() {
                check_columns(cursor.clone().cells().count()).map_err(|fault| fault.in_row(row))?;
                let cells = cursor
                    .cells()
                    .map(|cell| Ok(trim(&String::from_utf8_lossy(&cell?)).to_owned()));
                let cells = cells
                    .collect::<Result<_>>()
                    .map_err(|fault| fault.in_row(row))?;
                lines.push(Line {
                    row,
                    start: block_start + start as u64,
                    cells,
                });
                bytes_kept += cursor.position() - start;
            }
            start = cursor.position();
        }
    }
    Ok(lines)
}

/// What the data rows look like, judged from the later half of the sample.
struct Profile<'a> {
    lines: &'a [Line],
    notation: Notation,
    hints: &'a Hints<'a>,
    known_names: HashSet<String>,
    numeric_columns: Vec<usize>,
    /// How many columns have any value.
    n_used: usize,
}

impl<'a> Profile<'a> {
    fn new(lines: &'a [Line], notation: Notation, hints: &'a Hints) -> Self {
        let (width, _) = usual_width(lines.iter().map(|line| line.cells.len()));
        let full: Vec<_> = lines
            .iter()
            .filter(|line| line.cells.len() == width)
            .collect();
        let later = &full[full.len() / 2..];
        let (mut numeric_columns, mut n_used) = (Vec::new(), 0);
        for column in 0..width {
            let cells = later.iter().take(50).map(|line| line.cell(column));
            n_used += usize::from(cells.clone().any(|cell| !cell.is_empty()));
            let (numbers, words) = count_kinds(cells);
            if numbers > 0 && numbers >= words {
                numeric_columns.push(column);
            }
        }
        let names = hints
            .names
            .iter()
            .filter(|name| notation.number(name).is_none());
        Self {
            lines,
            notation,
            hints,
            known_names: names.map(|name| name_key(name)).collect(),
            numeric_columns,
            n_used,
        }
    }

    /// Of the rows that could be a header and come before any data, the one that names the most
    /// columns: titles, group names and units all name fewer.
    fn find_header(&self) -> Option<usize> {
        if self.hints.header == Some(Header::Absent) {
            return None;
        }
        let mut best: Option<(usize, usize)> = None;
        for (at, line) in self.lines.iter().enumerate().take(SAMPLE_MAX_ROWS / 10) {
            let n_filled = line.filled().count();
            if 2 * n_filled < self.n_used || self.is_title(line) {
                continue;
            }
            if self.could_be_header(at) {
                let n_names = line.filled().collect::<HashSet<_>>().len();
                if best.is_none_or(|(_, most)| n_names > most) {
                    best = Some((at, n_names));
                }
                if self.numeric_columns.is_empty() && n_filled + 1 >= self.n_used {
                    break;
                }
            } else if n_filled > 2 || n_filled >= self.n_used {
                let must_be_header = self.hints.header == Some(Header::Present);
                best = best.or(must_be_header.then_some((at, n_filled)));
                break;
            }
        }
        best.map(|(at, _)| at)
    }

    fn could_be_header(&self, at: usize) -> bool {
        let line = &self.lines[at];
        let (numbers, words) = self.kinds(line);
        if words > numbers {
            return true;
        }
        let below = &self.lines[at + 1..];
        let is_new = |column: usize| {
            below
                .iter()
                .all(|other| other.cell(column) != line.cell(column))
        };
        let mut columns = (0..line.cells.len()).filter(|&column| !line.cell(column).is_empty());
        if self.numeric_columns.is_empty() && columns.clone().all(is_new) {
            return true;
        }
        let is_name =
            |cell: &str| is_telling_name(cell) || self.known_names.contains(&name_key(cell));
        let is_first_of_its_kind = self.lines[..at]
            .iter()
            .all(|above| above.filled().count() < self.n_used);
        is_first_of_its_kind
            && (columns.any(|column| is_name(line.cell(column)) && is_new(column))
                || (self.is_scale(line)
                    && !below.is_empty()
                    && !below.iter().any(|other| self.is_scale(other))))
    }

    /// Whether a row's numbers are those that name columns: pandas's 0, 1, 2, or wavelengths.
    fn is_scale(&self, line: &Line) -> bool {
        let values: Vec<f32> = line
            .filled()
            .filter_map(|cell| self.notation.number(cell))
            .collect();
        let counts_up = line
            .filled()
            .take(values.len())
            .enumerate()
            .all(|(at, cell)| cell.parse() == Ok(at));
        let has_fractions = || {
            self.lines
                .iter()
                .flat_map(Line::filled)
                .any(|cell| cell.contains(['.', ',']))
        };
        (values.len() >= 10 && values.is_sorted_by(|a, b| a < b))
            || (values.len() >= 2 && counts_up && has_fractions())
    }

    /// One cell of text, or a comment, above a wider table.
    fn is_title(&self, line: &Line) -> bool {
        let is_alone = line.filled().count() == 1 && self.n_used > 1;
        let is_comment = line.cell(0).starts_with('#') && line.filled().count() < self.n_used;
        (is_alone || is_comment)
            && line
                .filled()
                .all(|cell| self.notation.number(cell).is_none())
    }

    /// A row with no number at all, whose words are too many to be one stray word or are
    /// bracketed.
    fn is_units(&self, line: &Line, header: &Line) -> bool {
        let (numbers, words) = self.kinds(line);
        let is_bracketed = line.filled().all(|cell| cell.starts_with(['(', '[']));
        numbers == 0
            && line.cells.len() <= header.cells.len()
            && (words >= 2 || (words == 1 && is_bracketed))
    }

    fn kinds(&self, line: &Line) -> (usize, usize) {
        count_kinds(self.numeric_columns.iter().map(|&column| line.cell(column)))
    }
}

/// How many cells are numbers, in whichever notation, and how many are words.
fn count_kinds<'a>(cells: impl Iterator<Item = &'a str>) -> (usize, usize) {
    cells
        .filter(|cell| !is_missing(cell))
        .fold((0, 0), |(numbers, words), cell| {
            let is_number =
                Notation(None).number(cell).is_some() || Notation::both_ways(cell) != [None; 2];
            (
                numbers + usize::from(is_number),
                words + usize::from(!is_number),
            )
        })
}

/// The usual width, less the empty cells that a separator at the end of each row makes.
fn used_width(rows: &[Line]) -> usize {
    let (width, _) = usual_width(rows.iter().map(|line| line.cells.len()));
    let is_used = |&column: &usize| rows.iter().any(|line| !line.cell(column).is_empty());
    (0..width).rfind(is_used).map_or(0, |last| last + 1)
}

fn column_names(header: &Line, rows: &[Line], delimiter: u8) -> Vec<String> {
    let mut names: Vec<String> = header
        .cells
        .iter()
        .map(|cell| tidy(without_guard(cell)))
        .collect();
    let width = used_width(rows);
    // NumPy's `savetxt` writes its header as a comment.
    if names.len() == width + 1 && names[0] == "#" {
        names.remove(0);
    } else if let Some(name) = names[0].strip_prefix("# ") {
        names[0] = name.to_owned();
    }
    // R's `write.table` gives its column of row names no cell in the header. Between commas, an
    // extra number is likelier to be half of one with a decimal comma.
    let mut row_names = HashSet::new();
    let is_named_row = |line| {
        let name = Line::cell(line, 0);
        line.cells.len() == width
            && row_names.insert(name)
            && (delimiter != b',' || name.parse::<f64>().is_err())
    };
    if width == names.len() + 1 && rows.iter().all(is_named_row) {
        names.insert(0, String::new());
    }
    while names.len() > width && names.last().is_some_and(String::is_empty) {
        names.pop();
    }
    names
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
    let tail_start = data.end.saturating_sub(SAMPLE_BYTES as u64).max(data.start);
    let tail = read_front(file, &(tail_start..data.end), SAMPLE_BYTES)?;
    let last_filled = tail
        .iter()
        .rposition(u8::is_ascii_alphanumeric)
        .unwrap_or(0);
    let Some(start) = memchr::memrchr2(b'\n', b'\r', &tail[..last_filled]).map(|end| end + 1)
    else {
        return Ok(None);
    };
    let mut cursor = Cursor::new(&tail[start..], delimiter);
    cursor.start_row();
    let first = cursor
        .cells()
        .flatten()
        .find(|cell| !cell.trim_ascii().is_empty());
    let start = tail_start + start as u64;
    let is_data = |line: &Line| line.start < start && line.filled().next().is_some_and(is_total);
    let found = first.is_some_and(|cell| is_total(&String::from_utf8_lossy(&cell)))
        && !rows.iter().any(is_data);
    Ok(found.then_some(start))
}
