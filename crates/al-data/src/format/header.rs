//! Tells a table's header from the titles above it and from the data below.

use std::collections::HashSet;

use super::Hints;
use super::first_rows::{Line, MAX_TITLE_LINES, used_width, usual_width};
use crate::Header;
use crate::error::counted;
use crate::number::{Notation, is_missing};
use crate::programs::is_telling_name;
use crate::text::{name_key, tidy, without_guard};

/// The lines that come before the data.
pub(super) struct Heading {
    /// The line of column names.
    pub header: Option<usize>,
    pub n_lines: usize,
    /// What was passed over.
    pub notes: Vec<String>,
}

impl Heading {
    pub fn find(lines: &[Line], notation: Notation, hints: &Hints) -> Self {
        let profile = Profile::new(lines, notation, hints);
        let header = profile.find_header();
        let titles = lines.iter().take_while(|line| profile.is_title(line));
        let n_titles = header.unwrap_or_else(|| titles.count());
        let mut notes = Vec::new();
        if n_titles > 0 {
            let titles = counted(n_titles, "row");
            notes.push(format!("passed over {titles} above the table"));
        }
        let mut n_lines = n_titles + usize::from(header.is_some());
        if let Some(line) = header.and(lines.get(n_lines)) {
            if line.is_type_row() {
                n_lines += 1;
            } else if profile.is_units(line, &lines[n_titles]) {
                let row = line.row;
                notes.push(format!(
                    "passed over row {row}, which has units or names but no numbers"
                ));
                n_lines += 1;
            }
        }
        Self {
            header,
            n_lines,
            notes,
        }
    }
}

/// What the data rows look like, judged from the later half of the first rows.
struct Profile<'a> {
    lines: &'a [Line],
    notation: Notation,
    hints: &'a Hints,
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
        if self.hints.options.header == Some(Header::Absent) {
            return None;
        }
        let mut best: Option<(usize, usize)> = None;
        for (at, line) in self.lines.iter().enumerate().take(MAX_TITLE_LINES) {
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
                let must_be_header = self.hints.options.header == Some(Header::Present);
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

/// A name for each column of `rows`, empty where the header has none.
pub(super) fn column_names(header: &Line, rows: &[Line], delimiter: u8) -> Vec<String> {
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
