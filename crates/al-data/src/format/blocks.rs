//! Cuts text into blocks of whole rows, so that threads can read them independently.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use memchr::{memchr2, memrchr2};

use super::quotes::quoted_cell;
use crate::error::{Fault, Result};
use crate::limits::MAX_ROW_BYTES;

/// Takes about `size` bytes of whole rows from the front of `range`. Without a `delimiter` there
/// are no quoted cells, and every line is a row.
pub(super) fn take_block(
    file: &File,
    range: &mut Range<u64>,
    delimiter: Option<u8>,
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

/// Lines with their ends, which may be LF, CRLF or CR.
pub(super) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = memchr2(b'\n', b'\r', text).map_or(text.len(), |end| {
            end + 1 + usize::from(text[end..].starts_with(b"\r\n"))
        });
        text.split_off(..length).filter(|line| !line.is_empty())
    })
}

/// The place after the last line end that is not inside quotes.
fn end_of_last_row(block: &[u8], delimiter: Option<u8>) -> Option<usize> {
    // The last byte is held back to tell a CR from a CRLF.
    let (_, bytes) = block.split_last()?;
    let (mut end, mut at) = (None, 0);
    while at < bytes.len() {
        let quoted = delimiter.and_then(|delimiter| quoted_cell(bytes, at, delimiter));
        let quoted = quoted.unwrap_or(bytes.len()..bytes.len());
        if let Some(offset) = memrchr2(b'\n', b'\r', &bytes[at..quoted.start]) {
            end = Some(at + offset + 1);
        }
        at = quoted.end;
    }
    end.map(|end| end + usize::from(block[end - 1..].starts_with(b"\r\n")))
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::super::records::Records;
    use super::*;

    /// The cells of each row, and the number of rows spanned.
    fn rows(bytes: &[u8]) -> (Vec<Vec<Vec<u8>>>, usize) {
        let (mut records, mut rows) = (Records::new(bytes.to_vec(), b','), Vec::new());
        while records.advance().unwrap() {
            rows.push(records.cells().iter().map(Vec::from).collect());
        }
        (rows, records.row())
    }

    #[test]
    fn rows_and_their_count_are_the_same_wherever_a_block_is_cut() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..100 {
            let mut cell = || {
                (0..rng.random_range(0..5))
                    .map(|_| *b"a1,\"\n\r ".choose(&mut rng).unwrap())
                    .collect()
            };
            let expected: Vec<Vec<Vec<u8>>> =
                (0..4).map(|_| vec![cell(), b"x".into(), cell()]).collect();
            let mut bytes = Vec::new();
            for row in &expected {
                let mut writer = csv::WriterBuilder::new()
                    .terminator(csv::Terminator::CRLF)
                    .from_writer(&mut bytes);
                writer.write_record(row).unwrap();
                drop(writer);
                bytes.extend(b"\r\n");
            }
            for size in 0..=bytes.len() {
                let cut = end_of_last_row(&bytes[..size], Some(b',')).unwrap_or(0);
                let (front, back) = (rows(&bytes[..cut]), rows(&bytes[cut..]));
                assert_eq!([front.0, back.0].concat(), expected);
                assert_eq!(front.1 + back.1, 8, "four rows and four empty ones");
            }
        }
    }
}
