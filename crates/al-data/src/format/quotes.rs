//! What the `csv` crate does not tell about quotes.
//!
//! It never rejects its input, so a quote that is left open would silently swallow the rows below.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

/// The first quoted cell at or after `from`, with its quotes. If it is never closed, it ends past
/// the end of `text`. A quote inside a cell, as in `5" net`, is plain text.
pub(super) fn quoted_cell(text: &[u8], from: usize, delimiter: u8) -> Option<Range<usize>> {
    let start = memchr_iter(b'"', &text[from..])
        .map(|offset| from + offset)
        .find(|&quote| is_at_cell_edge(text[..quote].iter().rev(), delimiter))?;
    let mut end = start + 1;
    while let Some(offset) = memchr(b'"', &text[end..]) {
        end += offset + 1;
        if text.get(end) != Some(&b'"') {
            return Some(start..end);
        }
        end += 1;
    }
    Some(start..text.len() + 1)
}

/// Makes every quoted cell one that `csv` reads as it was meant, with no change of length. Gives
/// the places of the opening quotes that are not closed where their cells end.
pub(super) fn prepare(text: &mut [u8], delimiter: u8) -> Vec<usize> {
    let (mut unclosed, mut at) = (Vec::new(), 0);
    while let Some(Range { start, end }) = quoted_cell(text, at, delimiter) {
        at = end;
        if end > text.len() || !is_at_cell_edge(text[end..].iter(), delimiter) {
            // Without its quote, the row ends with its line.
            text[start] = b'?';
            unclosed.push(start);
            at = start + 1;
        } else if delimiter != b' ' {
            // `csv` sees a quote only at a cell's very start, so padding moves inside it.
            let n_spaces = text[..start]
                .iter()
                .rev()
                .take_while(|&&byte| byte == b' ')
                .count();
            text.swap(start, start - n_spaces);
        } else if end == start + 2 {
            // Between spaces an empty cell is dropped, and a blank one is not.
            text[start..end].fill(b'\t');
        }
    }
    unclosed
}

/// Whether `bytes` hold only padding before a separator, a line end or their own end.
fn is_at_cell_edge<'a>(mut bytes: impl Iterator<Item = &'a u8>, delimiter: u8) -> bool {
    bytes
        .find(|&&byte| byte != b' ' || byte == delimiter)
        .is_none_or(|byte| [delimiter, b'\n', b'\r'].contains(byte))
}
