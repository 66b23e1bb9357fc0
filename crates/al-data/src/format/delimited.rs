//! Reads delimited text, a block to a thread.

use std::fs::File;

use csv::ByteRecord;
use rayon::prelude::*;

use super::blocks::take_block;
use super::layout::{Layout, Origin};
use super::records::Records;
use super::{BLOCK_BYTES, BLOCK_CELLS, BLOCKS_PER_WAVE, Format, Opened};
use crate::error::{Fault, Result, counted};
use crate::outline::{Naming, Outline};
use crate::rows::{Plan, Rows, Slot};
use crate::text::{trim, utf8};

pub(super) struct Delimited {
    file: File,
    layout: Layout,
}

impl Delimited {
    pub fn open(file: File, mut layout: Layout) -> Opened {
        let mut outline = match layout.header.clone() {
            Some(names) => Outline::new(Naming::Header, names),
            None => Outline::numbered(Naming::Position, 1..layout.width + 1),
        };
        outline.notation = layout.notation;
        outline.notes = std::mem::take(&mut layout.notes);
        outline.first_rows = std::mem::take(&mut layout.first_rows);
        // A row that stops short is an error, and its cells may be in the wrong columns.
        outline
            .first_rows
            .retain(|cells| cells.len() >= layout.width);
        (Box::new(Self { file, layout }), outline)
    }
}

impl Format for Delimited {
    fn unread(&self) -> u64 {
        self.layout.data.end - self.layout.data.start
    }

    fn rows_above_data(&self) -> usize {
        self.layout.rows_above_data
    }

    fn read_wave(&mut self, plan: &Plan) -> Result<Vec<Result<Rows>>> {
        let layout = &self.layout;
        // A row of a few bytes still fills a whole row of the matrix.
        let shortest_row = if layout.origin == Origin::Sheet {
            2
        } else {
            layout.width
        };
        let width = layout.width.max(plan.n_numbers + plan.n_texts).max(1);
        let size = (BLOCK_CELLS * shortest_row / width).clamp(64, BLOCK_BYTES);
        let parser = Parser {
            layout,
            plan,
            texts: plan.texts().collect(),
            typed: plan.typed_columns(),
        };
        let mut unread = layout.data.clone();
        // Each thread reads a block just before parsing it, while it is still in its cache.
        let mut has_failed = false;
        let blocks = std::iter::from_fn(|| {
            let block = (!has_failed && !unread.is_empty())
                .then(|| take_block(&self.file, &mut unread, Some(layout.delimiter), size))?;
            has_failed = block.is_err();
            Some(block)
        });
        let parse = |(order, block): (usize, Result<Vec<u8>>)| {
            (order, block.and_then(|block| parser.parse(block)))
        };
        let mut wave: Vec<_> = blocks
            .take(BLOCKS_PER_WAVE)
            .enumerate()
            .par_bridge()
            .map(parse)
            .collect();
        wave.sort_by_key(|&(order, _)| order);
        self.layout.data = unread;
        Ok(wave.into_iter().map(|(_, rows)| rows).collect())
    }
}

/// Reads blocks of one file by a plan.
struct Parser<'a> {
    layout: &'a Layout,
    plan: &'a Plan,
    /// Each column that is kept as text, with its slot.
    texts: Vec<(usize, usize)>,
    typed: Vec<Option<usize>>,
}

impl Parser<'_> {
    fn parse(&self, block: Vec<u8>) -> Result<Rows> {
        let mut rows = Rows::new(self.plan);
        let mut records = Records::new(block, self.layout.delimiter);
        let mut buffer = Vec::new();
        while records.advance()? {
            rows.span = records.row();
            self.check_width(records.cells())
                .and_then(|()| self.parse_row(records.cells(), &mut rows))
                .map_err(|fault| fault.in_row(records.row()))?;
            if !self.typed.is_empty() {
                let cell = |&column: &Option<usize>| records.cells().get(column?);
                let cells = self
                    .typed
                    .iter()
                    .map(|column| cell(column).unwrap_or_default());
                rows.typed_numbers.push_joined(cells, &mut buffer);
            }
        }
        rows.span = records.row();
        Ok(rows)
    }

    fn parse_row(&self, cells: &ByteRecord, rows: &mut Rows) -> Result<()> {
        let (start, notation) = (rows.add_row(f32::NAN), self.layout.notation);
        let in_column = |column| move |fault: Fault| fault.in_column(&self.layout.title(column));
        let mut in_order = cells.iter();
        for (column, &slot) in self.plan.slots.iter().enumerate() {
            let cell = in_order.next().unwrap_or_default();
            match slot {
                Slot::Skip => {}
                Slot::Number(index) => {
                    rows.numbers[start + index] =
                        notation.value(cell).map_err(in_column(column))?;
                }
                Slot::Words(slot) => rows.push_word(slot, cell).map_err(in_column(column))?,
            }
        }
        self.texts.iter().try_for_each(|&(column, slot)| {
            let cell = cells.get(column).unwrap_or_default();
            rows.push_text(slot, cell).map_err(in_column(column))
        })
    }

    /// Blank cells may follow the last column, and a sheet's rows may stop short.
    fn check_width(&self, cells: &ByteRecord) -> Result<()> {
        let (found, expected) = (cells.len(), self.layout.width);
        let is_blank = |column| utf8(&cells[column]).is_ok_and(|text| trim(text).is_empty());
        let overflows = !(expected..found).all(is_blank);
        let advice = match self.layout.origin {
            Origin::File if overflows => "put quotes around a cell that holds the separator",
            Origin::File if found < expected => "complete the row or remove it",
            Origin::Sheet if overflows => "clear the cells beside the table",
            _ => return Ok(()),
        };
        Err(Fault::new(format!(
            "the row has {}, but the table has {}; {advice}",
            counted(found, "cell"),
            counted(expected, "column")
        )))
    }
}
