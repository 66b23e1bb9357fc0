//! Reads LIBSVM text: a label, then `index:value` pairs. An absent index is a zero.

use std::fs::File;
use std::ops::Range;

use rayon::prelude::*;

use super::blocks::{lines, take_block};
use super::{BLOCK_BYTES, BLOCK_CELLS, BLOCKS_PER_WAVE, Format, Opened};
use crate::error::{Fault, Result, quoted};
use crate::limits::MAX_COLUMNS;
use crate::number::Notation;
use crate::outline::{LIBSVM_LABEL_COLUMN, Naming, Outline};
use crate::rows::{Plan, Rows, Slot};
use crate::text::utf8;

pub(super) struct Libsvm {
    file: File,
    unread: Range<u64>,
    /// 0 if any row has that index, as scikit-learn writes it, and otherwise 1.
    first_index: usize,
    n_features: usize,
}

impl Libsvm {
    /// Whether the first row with a feature has the form of this format.
    pub fn recognises(start: &[u8]) -> bool {
        let first = lines(start)
            .map(split_line)
            .find_map(|(label, mut pairs)| Some((label, pairs.next()?)));
        let is_label = |label: &[u8]| {
            label
                .split(|&byte| byte == b',')
                .all(|part| fast_float2::parse::<f32, _>(part).is_ok())
        };
        first.is_some_and(|(label, pair)| {
            let has_value = |(_, value)| fast_float2::parse::<f32, &[u8]>(value).is_ok();
            split_pair(pair).is_ok_and(has_value)
                && (label.is_empty()
                    || is_label(label)
                    || label.iter().all(u8::is_ascii_alphabetic))
        })
    }

    /// Goes through the file once for its size, so that it can be refused before it is made dense.
    pub fn open(file: File, range: Range<u64>) -> Result<Opened> {
        let (mut first_index, mut last_index, mut n_rows, mut row) = (1, 0, 0, 0);
        let mut unread = range.clone();
        while !unread.is_empty() {
            let block = take_block(&file, &mut unread, None, BLOCK_BYTES)
                .map_err(|fault| fault.after_rows(row))?;
            for (label, mut pairs) in lines(&block).map(split_line) {
                row += 1;
                // Indices ascend, which reading the rows checks.
                let ends = [pairs.next(), pairs.next_back()];
                n_rows += usize::from(!label.is_empty() || ends[0].is_some());
                for pair in ends.into_iter().flatten() {
                    let (index, _) = split_pair(pair).map_err(|fault| fault.in_row(row))?;
                    (first_index, last_index) = (first_index.min(index), last_index.max(index));
                }
            }
        }
        let mut outline = Outline::numbered(Naming::Index, first_index..last_index + 1);
        let n_features = outline.names.len();
        outline.names.push(LIBSVM_LABEL_COLUMN.to_owned());
        outline.n_rows = Some(n_rows);
        let text = Self {
            file,
            unread: range,
            first_index,
            n_features,
        };
        Ok((Box::new(text), outline))
    }
}

impl Format for Libsvm {
    fn unread(&self) -> u64 {
        self.unread.end - self.unread.start
    }

    fn read_wave(&mut self, plan: &Plan) -> Result<Vec<Result<Rows>>> {
        if self.unread.is_empty() {
            return Ok(Vec::new());
        }
        let start = self.unread.start;
        let text = take_block(
            &self.file,
            &mut self.unread,
            None,
            BLOCK_BYTES * BLOCKS_PER_WAVE / 4,
        )?;
        // Blocks go by rows, since a short line can make a long row.
        let block_rows = (BLOCK_CELLS / plan.slots.len().max(plan.n_numbers)).clamp(1, 2048);
        let lines: Vec<_> = lines(&text).take(block_rows * BLOCKS_PER_WAVE).collect();
        self.unread.start = start + lines.iter().map(|line| line.len() as u64).sum::<u64>();
        if lines.is_empty() {
            self.unread.start = self.unread.end;
        }
        Ok(lines
            .par_chunks(block_rows)
            .map(|lines| self.parse(lines, plan))
            .collect())
    }
}

impl Libsvm {
    fn parse(&self, lines: &[&[u8]], plan: &Plan) -> Result<Rows> {
        let mut rows = Rows::new(plan);
        for line in lines {
            rows.span += 1;
            self.parse_row(line, plan, &mut rows)
                .map_err(|fault| fault.in_row(rows.span))?;
        }
        Ok(rows)
    }

    fn parse_row(&self, line: &[u8], plan: &Plan, rows: &mut Rows) -> Result<()> {
        let (label, pairs) = split_line(line);
        if label.is_empty() && pairs.clone().next().is_none() {
            return Ok(());
        }
        if label.contains(&b',') {
            return Err(Fault::new(format!(
                "{} is several labels, but a row may have only one",
                quoted(utf8(label)?)
            )));
        }
        if let Slot::Words(slot) = plan.slots[self.n_features] {
            rows.push_word(slot, label)?;
        }
        let start = rows.add_row(0.0);
        let mut allowed = self.first_index..self.first_index + self.n_features;
        for pair in pairs {
            let (index, value) = split_pair(pair)?;
            if !allowed.contains(&index) {
                return Err(Fault::new(format!(
                    "index {index} is out of order; a row's indices must ascend"
                )));
            }
            allowed.start = index + 1;
            if let Slot::Number(slot) = plan.slots[index - self.first_index] {
                rows.numbers[start + slot] = Notation(None)
                    .value(value)
                    .map_err(|fault| fault.in_column(&index.to_string()))?;
            }
        }
        Ok(())
    }
}

/// A line's label, empty if it has none, and its pairs. Comments and query ids are dropped.
fn split_line(line: &[u8]) -> (&[u8], impl DoubleEndedIterator<Item = &[u8]> + Clone) {
    let line = line[..memchr::memchr(b'#', line).unwrap_or(line.len())].trim_ascii();
    let first = line
        .split(u8::is_ascii_whitespace)
        .next()
        .unwrap_or_default();
    let (label, rest) = line.split_at(if first.contains(&b':') {
        0
    } else {
        first.len()
    });
    (
        label,
        rest.split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty() && !word.starts_with(b"qid:")),
    )
}

fn split_pair(pair: &[u8]) -> Result<(usize, &[u8])> {
    let (digits, rest) =
        pair.split_at(pair.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let index = digits.iter().fold(0_usize, |index, digit| {
        index
            .saturating_mul(10)
            .saturating_add(usize::from(digit - b'0'))
    });
    let problem = match rest {
        [b':', value @ ..] if !digits.is_empty() && !value.is_empty() => {
            if index <= MAX_COLUMNS {
                return Ok((index, value));
            }
            format!("has an index over the limit of {MAX_COLUMNS}")
        }
        _ => "is not of the form index:value, such as 3:0.5".to_owned(),
    };
    Err(Fault::new(format!(
        "{} {problem}",
        quoted(&String::from_utf8_lossy(pair))
    )))
}
