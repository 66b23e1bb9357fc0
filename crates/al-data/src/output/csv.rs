//! CSV in which text stays text.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::text::guard;

/// Rows that one thread formats at a time, and the most that are held before being written.
const TASK_ROWS: usize = 256;
const WAVE_ROWS: usize = 32 * TASK_ROWS;

/// Writes UTF-8 CSV, formatting rows in parallel.
///
/// ```
/// let mut csv = al_data::CsvWriter::new(Vec::new(), ["id", "score"])?;
/// let (ids, scores) = (["-1", "=A1"], [0.25_f32, 1.0]);
/// csv.write_rows(2, |at, row| row.text(ids[at]).number(scores[at]))?;
/// assert_eq!(csv.finish()?, b"id,score\n-1,0.25\n'=A1,1\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W> {
    writer: W,
}

impl<W: Write> CsvWriter<W> {
    /// Writes the header.
    pub fn new(writer: W, header: impl IntoIterator<Item: AsRef<str>>) -> io::Result<Self> {
        let mut row = CsvRow::default();
        header.into_iter().for_each(|name| _ = row.text(name));
        row.end();
        let mut csv = Self { writer };
        csv.writer.write_all(&row.bytes)?;
        Ok(csv)
    }

    /// Writes `n_rows` more rows in order. `fill` gets a row's number among these, from 0, and
    /// adds its cells.
    pub fn write_rows(
        &mut self,
        n_rows: usize,
        fill: impl Fn(usize, &mut CsvRow) -> &mut CsvRow + Sync,
    ) -> io::Result<()> {
        for start in (0..n_rows).step_by(WAVE_ROWS) {
            let end = n_rows.min(start + WAVE_ROWS);
            let format = |first: usize| {
                let mut row = CsvRow::default();
                (first..end.min(first + TASK_ROWS)).for_each(|at| fill(at, &mut row).end());
                row.bytes
            };
            let texts: Vec<_> = (start..end)
                .into_par_iter()
                .step_by(TASK_ROWS)
                .map(format)
                .collect();
            texts
                .iter()
                .try_for_each(|text| self.writer.write_all(text))?;
        }
        Ok(())
    }

    /// Flushes the writer and gives it back.
    pub fn finish(mut self) -> io::Result<W> {
        self.writer.flush()?;
        Ok(self.writer)
    }
}

/// The row that a [`CsvWriter`] is writing.
#[derive(Debug, Default)]
pub struct CsvRow {
    bytes: Vec<u8>,
    has_cell: bool,
}

impl CsvRow {
    /// Adds text. What a spreadsheet would run as a formula gets an apostrophe in front, which
    /// this crate's readers take off again. Plain numbers are left as they are.
    pub fn text(&mut self, text: impl AsRef<str>) -> &mut Self {
        let text = text.as_ref();
        // Some spreadsheets split on other separators, which the `csv` crate would leave bare.
        let needs_quotes = text.contains([',', '"', '\n', '\r', ';', '\t', '|']);
        let bytes = self.next_cell();
        bytes.extend(needs_quotes.then_some(b'"'));
        bytes.extend(guard(text).as_bytes());
        if needs_quotes {
            bytes.extend(text.replace('"', "\"\"").bytes().chain([b'"']));
        } else {
            bytes.extend(text.as_bytes());
        }
        self
    }

    /// Adds the shortest decimal that reads back as `value`, or an empty cell for NaN.
    pub fn number(&mut self, value: f32) -> &mut Self {
        self.float(zmij::Buffer::new().format(value))
    }

    /// Like [`number`](Self::number), for double precision and for counts.
    pub fn number_f64(&mut self, value: f64) -> &mut Self {
        self.float(zmij::Buffer::new().format(value))
    }

    /// Adds a cell for each of `values`, such as a row of a matrix.
    pub fn numbers<'a>(&mut self, values: impl IntoIterator<Item = &'a f32>) -> &mut Self {
        values
            .into_iter()
            .fold(self, |row, &value| row.number(value))
    }

    fn float(&mut self, text: &str) -> &mut Self {
        let text = if text == "NaN" {
            ""
        } else {
            text.strip_suffix(".0").unwrap_or(text)
        };
        self.next_cell().extend(text.as_bytes());
        self
    }

    fn next_cell(&mut self) -> &mut Vec<u8> {
        if std::mem::replace(&mut self.has_cell, true) {
            self.bytes.push(b',');
        }
        &mut self.bytes
    }

    fn end(&mut self) {
        self.bytes.push(b'\n');
        self.has_cell = false;
    }
}
