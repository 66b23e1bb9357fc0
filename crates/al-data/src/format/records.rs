//! Splits delimited text into blocks of whole rows, and rows into cells.
//!
//! The `csv` crate copies each byte through a state machine on one thread, and takes an unclosed
//! quote to run to the end of the file. Here numbers are parsed where they lie, blocks are
//! independent, and that quote is an error. The tests compare the two.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use memchr::{memchr, memchr3, memrchr2};

use super::digits::NumberScanner;
use crate::error::{Fault, Result};
use crate::limits::MAX_ROW_BYTES;

/// Takes about `size` bytes of whole rows from the front of `range`.
pub(super) fn take_block(
    file: &File,
    range: &mut Range<u64>,
    delimiter: u8,
    mut size: usize,
) -> Result<Vec<u8>> {
    loop {
        let mut block = read_front(file, range, size)?;
        if block.len() < size {
            range.start = range.end;
            return Ok(block);
        }
        if let Some(end) = end_of_last_row(&block, delimiter) {
            block.truncate(end);
            range.start += end as u64;
            return Ok(block);
        }
        if size >= MAX_ROW_BYTES {
            let limit = MAX_ROW_BYTES >> 20;
            return Err(Fault::new(format!(
                "the row is over the limit of {limit} MiB; look for a quote that is never closed"
            ))
            .in_row(1));
        }
        size = (size * 4).min(MAX_ROW_BYTES);
    }
}

/// The first `size` bytes of `range`, or all of it if it is shorter.
pub(super) fn read_front(mut file: &File, range: &Range<u64>, size: usize) -> Result<Vec<u8>> {
    let size = range.end.saturating_sub(range.start).min(size as u64);
    let mut bytes = Vec::with_capacity(size as usize);
    file.seek(SeekFrom::Start(range.start))?;
    file.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn end_of_last_row(block: &[u8], delimiter: u8) -> Option<usize> {
    // The last byte is held back to tell a CR from a CRLF.
    let (_, bytes) = block.split_last()?;
    let (mut end, mut at) = (None, 0);
    while at < bytes.len() {
        let quote = memchr(b'"', &bytes[at..]).map_or(bytes.len(), |offset| at + offset);
        end = memrchr2(b'\n', b'\r', &bytes[at..quote])
            .map(|offset| at + offset + 1)
            .or(end);
        let before = bytes[..quote]
            .iter()
            .rfind(|&&byte| byte != b' ' || byte == delimiter);
        let opens = quote < bytes.len() && before.is_none_or(|&byte| ends_cell(byte, delimiter));
        at = 1 + if opens {
            closing_quote(bytes, quote).unwrap_or(bytes.len())
        } else {
            quote
        };
    }
    end.map(|end| end + usize::from(block[end - 1..].starts_with(b"\r\n")))
}

fn closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

fn ends_cell(byte: u8, delimiter: u8) -> bool {
    byte == delimiter || byte == b'\n' || byte == b'\r'
}

/// A position in a block of whole rows. A space as the delimiter stands for any run of spaces.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
    delimiter: u8,
    in_row: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], delimiter: u8) -> Self {
        Self {
            bytes,
            at: 0,
            delimiter,
            in_row: false,
        }
    }

    pub fn position(&self) -> usize {
        self.at.min(self.bytes.len())
    }

    /// Begins the next row, if there is one. A row of nothing but separators has no cells.
    pub fn start_row(&mut self) -> bool {
        if self.at >= self.bytes.len() {
            return false;
        }
        const END_OF_DOS_FILE: u8 = 0x1a;
        let mut end = self.at;
        loop {
            match self.bytes[end..] {
                [b'"', b'"', ..] if self.bytes.get(end + 2) != Some(&b'"') => end += 2,
                [b' ' | b'\t' | END_OF_DOS_FILE, ..] => end += 1,
                [byte, ..] if byte == self.delimiter => end += 1,
                _ => break,
            }
        }
        self.in_row = true;
        if matches!(self.byte(end), b'\n' | b'\r') {
            self.end_cell(end);
        } else if self.delimiter == b' ' {
            self.at = self.after_spaces(self.at);
        }
        true
    }

    /// Whether the current row has another cell.
    pub fn has_cell(&self) -> bool {
        self.in_row
    }

    /// Takes as many of the next cells as `scanner` will, and gives their number.
    #[inline]
    pub fn numbers(&mut self, scanner: NumberScanner, targets: &[usize], row: &mut [f32]) -> usize {
        let (n_read, length) = scanner.scan(&self.bytes[self.position()..], targets, row);
        if n_read > 0 {
            self.end_cell(self.at + length - 1);
        }
        n_read
    }

    /// Takes the next cell, without its quotes.
    pub fn cell(&mut self) -> Result<Cow<'a, [u8]>> {
        let start = self.position();
        let opening = self.after_spaces(start);
        if self.byte(opening) != b'"' {
            let rest = &self.bytes[start..];
            let length = memchr3(self.delimiter, b'\n', b'\r', rest).unwrap_or(rest.len());
            self.end_cell(start + length);
            return Ok(rest[..length].into());
        }
        let closed = closing_quote(self.bytes, opening).and_then(|closing| {
            let end = if self.delimiter == b' ' {
                closing + 1
            } else {
                self.after_spaces(closing + 1)
            };
            ends_cell(self.byte(end), self.delimiter).then_some((closing, end))
        });
        let Some((closing, end)) = closed else {
            let line = memchr::memchr2(b'\n', b'\r', &self.bytes[start..]);
            self.end_cell(line.map_or(self.bytes.len(), |length| start + length));
            return Err(Fault::new(
                "a cell begins with a quote but does not end with one; close it, and double any quote inside it",
            ));
        };
        self.end_cell(end);
        let inner = &self.bytes[opening + 1..closing];
        if memchr(b'"', inner).is_none() {
            return Ok(inner.into());
        }
        Ok(inner
            .split_inclusive(|&byte| byte == b'"')
            .enumerate()
            .filter(|(index, _)| index % 2 == 0)
            .flat_map(|(_, piece)| piece)
            .copied()
            .collect())
    }

    /// Takes the rest of the row.
    pub fn cells(&mut self) -> impl Iterator<Item = Result<Cow<'a, [u8]>>> {
        std::iter::from_fn(|| self.in_row.then(|| self.cell()))
    }

    /// The end of the block reads as the end of a line.
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(b'\n')
    }

    fn after_spaces(&self, mut at: usize) -> usize {
        while self.byte(at) == b' ' {
            at += 1;
        }
        at
    }

    /// Steps over the delimiter or line end at `end`.
    #[inline]
    fn end_cell(&mut self, mut end: usize) {
        if self.byte(end) == b' ' {
            end = self.after_spaces(end);
            end -= usize::from(!matches!(self.byte(end), b'\n' | b'\r'));
        }
        self.at = end + 1;
        if self.byte(end) != self.delimiter {
            self.in_row = false;
            self.at += usize::from(self.byte(end) == b'\r' && self.byte(end + 1) == b'\n');
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn rows(bytes: &[u8]) -> Vec<Vec<Vec<u8>>> {
        let mut cursor = Cursor::new(bytes, b',');
        let mut rows = Vec::new();
        while cursor.start_row() {
            rows.push(
                cursor
                    .cells()
                    .map(|cell| cell.unwrap().into_owned())
                    .collect(),
            );
        }
        rows
    }

    #[test]
    fn what_the_csv_crate_writes_is_read_back_wherever_a_block_is_cut() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..300 {
            let mut cell = || {
                (0..rng.random_range(0..5))
                    .map(|_| *b"a1,\"\n\r ".choose(&mut rng).unwrap())
                    .collect()
            };
            let expected: Vec<Vec<Vec<u8>>> =
                (0..4).map(|_| vec![cell(), b"x".into(), cell()]).collect();
            let mut writer = csv::WriterBuilder::new()
                .terminator(csv::Terminator::CRLF)
                .from_writer(vec![]);
            expected
                .iter()
                .for_each(|row| writer.write_record(row).unwrap());
            let bytes = writer.into_inner().unwrap();
            for size in 0..=bytes.len() {
                let (front, back) =
                    bytes.split_at(end_of_last_row(&bytes[..size], b',').unwrap_or(0));
                assert_eq!([rows(front), rows(back)].concat(), expected);
            }
        }
    }
}
