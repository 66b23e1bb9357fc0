//! Columns as they were typed.

use std::sync::Arc;

use crate::rows::retain_rows;
use crate::text::trim;

/// What joins cells of numbers, none of which can hold it.
const JOINT: u8 = 0x1f;

/// One column of a file, with each cell as it was typed, less its padding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TextColumn {
    /// Its name, or its number from 1 if it has none.
    pub name: String,
    /// A cell for each row.
    pub cells: Cells,
}

impl TextColumn {
    /// A column of these `cells`.
    pub fn new(name: impl Into<String>, cells: Cells) -> Self {
        let name = name.into();
        Self { name, cells }
    }
}

/// A text for each row. A run of equal ones, as a sample's rows have, is stored once.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    text: String,
    /// Where each run's text ends.
    ends: Vec<usize>,
    runs_of_rows: Vec<u32>,
    /// In place of the above: rows of joined cells, and this column's place among those.
    part: Option<(Arc<Cells>, usize)>,
}

impl Cells {
    /// The number of rows.
    pub fn len(&self) -> usize {
        (self.part.as_ref()).map_or(self.runs_of_rows.len(), |(joined, _)| joined.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The text of `row`, counted from 0.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn get(&self, row: usize) -> &str {
        if let Some((joined, place)) = &self.part {
            let cell = joined.get(row).split(char::from(JOINT)).nth(*place);
            return trim(cell.unwrap_or_default());
        }
        let run = self.runs_of_rows[row] as usize;
        let start = run.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start..self.ends[run]]
    }

    /// The texts in row order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Adds a row if `cell` is the last one's text, which spares checking and trimming it.
    pub(crate) fn push_if_repeated(&mut self, cell: &[u8]) -> bool {
        let last = self.len().checked_sub(1);
        let last = last.filter(|&last| self.get(last).as_bytes() == cell);
        (self.runs_of_rows).extend(last.map(|last| self.runs_of_rows[last]));
        last.is_some()
    }

    pub(crate) fn push(&mut self, text: &str) {
        if !self.push_if_repeated(text.as_bytes()) {
            self.runs_of_rows.push(self.ends.len() as u32);
            self.text.push_str(text);
            self.ends.push(self.text.len());
        }
    }

    /// Adds a row of cells that have been read as numbers, joined in `buffer`.
    pub(crate) fn push_joined(
        &mut self,
        cells: impl Iterator<Item: AsRef<[u8]>>,
        buffer: &mut Vec<u8>,
    ) {
        buffer.clear();
        for cell in cells {
            buffer.extend_from_slice(cell.as_ref());
            buffer.push(JOINT);
        }
        self.push(str::from_utf8(buffer).expect("numbers are text"));
    }

    /// The cells at `place` in rows that were `joined`.
    pub(crate) fn part_of(joined: Arc<Self>, place: usize) -> Self {
        Self {
            part: Some((joined, place)),
            ..Self::default()
        }
    }

    /// Adds `text` until there are `len` rows.
    pub(crate) fn fill(&mut self, len: usize, text: &str) {
        (self.len()..len).for_each(|_| self.push(text));
    }

    pub(crate) fn append(&mut self, other: &Self) {
        let (n_runs, n_bytes) = (self.ends.len() as u32, self.text.len());
        (self.runs_of_rows).extend(other.runs_of_rows.iter().map(|run| run + n_runs));
        self.ends.extend(other.ends.iter().map(|end| end + n_bytes));
        self.text.push_str(&other.text);
    }

    pub(crate) fn retain(&mut self, keep: &[bool]) {
        if self.part.is_some() {
            *self = self.iter().collect();
        }
        retain_rows(&mut self.runs_of_rows, 1, keep);
    }
}

impl<S: AsRef<str>> FromIterator<S> for Cells {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut cells = Self::default();
        texts.into_iter().for_each(|text| cells.push(text.as_ref()));
        cells
    }
}
