//! Columns as they were typed.

use crate::rows::retain_rows;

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
}

impl Cells {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.runs_of_rows.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.runs_of_rows.is_empty()
    }

    /// The text of `row`, counted from 0.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn get(&self, row: usize) -> &str {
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
