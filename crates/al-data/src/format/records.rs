//! The rows of a block of delimited text, numbered as a spreadsheet would number them.

use std::io::Cursor;

use csv::{ByteRecord, ReaderBuilder};

use super::blocks::lines;
use super::quotes;
use crate::error::{Fault, Result};

const END_OF_DOS_FILE: u8 = 0x1a;

/// A position among the rows that are not empty. A space as the delimiter stands for any run of
/// spaces.
pub(super) struct Records {
    reader: csv::Reader<Cursor<Vec<u8>>>,
    delimiter: u8,
    /// The places of quotes that are never closed, in order.
    unclosed: Vec<usize>,
    cells: ByteRecord,
    row: usize,
    start: usize,
}

impl Records {
    /// Stands before the first row of `block`.
    pub fn new(mut block: Vec<u8>, delimiter: u8) -> Self {
        Self {
            unclosed: quotes::prepare(&mut block, delimiter),
            reader: ReaderBuilder::new()
                .delimiter(delimiter)
                .has_headers(false)
                .flexible(true)
                .from_reader(Cursor::new(block)),
            delimiter,
            cells: ByteRecord::new(),
            row: 0,
            start: 0,
        }
    }

    /// Moves to the next row that has anything in it, if there is one. Reading can go on after an
    /// error.
    pub fn advance(&mut self) -> Result<bool> {
        let is_blank = |byte: &u8| matches!(*byte, b' ' | b'\t' | END_OF_DOS_FILE);
        loop {
            self.count_empty_lines();
            let has_row = self.reader.read_byte_record(&mut self.cells);
            if !has_row.expect("flexible records in memory cannot fail") {
                return Ok(false);
            }
            self.row += 1;
            if !self.cells.as_slice().iter().all(is_blank) {
                break;
            }
        }
        let n_unclosed_before = |place| self.unclosed.partition_point(|&quote| quote < place);
        if n_unclosed_before(self.end()) > n_unclosed_before(self.start) {
            let problem = "a cell begins with a quote but does not end with one; \
                close it, and double any quote inside it";
            return Err(Fault::new(problem).in_row(self.row));
        }
        if self.delimiter == b' ' {
            self.cells = self.cells.iter().filter(|cell| !cell.is_empty()).collect();
        }
        Ok(true)
    }

    /// The row's cells, without their quotes.
    pub fn cells(&self) -> &ByteRecord {
        &self.cells
    }

    /// The row's number in the block, from 1 and counting empty rows. At the end, their total.
    pub fn row(&self) -> usize {
        self.row
    }

    /// The row's first byte.
    pub fn start(&self) -> usize {
        self.start
    }

    fn end(&self) -> usize {
        self.reader.position().byte() as usize
    }

    /// `csv` passes over these, and its own count of lines includes those inside cells.
    fn count_empty_lines(&mut self) {
        let (block, end) = (self.reader.get_ref().get_ref(), self.end());
        let line_ends = block[end..]
            .iter()
            .take_while(|byte| b"\n\r".contains(byte));
        self.start = end + line_ends.count();
        // A row's last byte is taken along, since it may be the first half of a CRLF.
        let n_taken_along = end.min(1);
        self.row += lines(&block[end - n_taken_along..self.start]).count() - n_taken_along;
    }
}
