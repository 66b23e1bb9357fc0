//! Reads delimited text, a block to a thread. A zip's files are read as one table.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::ops::Range;

use csv::ByteRecord;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::blocks::take_block;
use super::layout::{Layout, Origin};
use super::records::Records;
use super::{BLOCK_BYTES, BLOCK_CELLS, BLOCKS_PER_WAVE, Hints, Naming, Outline, Places};
use crate::columns::name_key;
use crate::ecotaxa::IMAGE_COLUMN;
use crate::error::{Fault, Result, counted};
use crate::limits::check_columns;
use crate::rows::{Plan, Rows, Slot};
use crate::text::{trim, utf8};

/// Rows of a zip's later files are added to the sample up to this many cells.
const SAMPLE_MAX_CELLS: usize = 500_000;

/// One table's text within a file.
pub(super) struct Piece {
    /// Its name inside a zip.
    pub entry: Option<String>,
    pub range: Range<u64>,
}

pub(super) struct Delimited {
    file: File,
    parts: VecDeque<Part>,
}

struct Part {
    layout: Layout,
    /// The name inside a zip.
    entry: Option<String>,
    /// The table's column for each of this file's.
    columns: Vec<usize>,
    is_started: bool,
}

impl Delimited {
    pub fn open(
        file: File,
        pieces: Vec<Piece>,
        origin: Origin,
        hints: &Hints,
        places: &mut Places,
    ) -> Result<(Self, Outline)> {
        let mut outline = Outline::numbered(Naming::Position, 1..1);
        let mut names = IndexSet::new();
        let mut parts = VecDeque::new();
        for Piece { entry, range } in pieces {
            places.begin(entry.as_deref());
            let mut layout = Layout::find(&file, range, origin, hints)?;
            if parts.is_empty() {
                outline.notation = layout.notation;
                outline.naming = if layout.header.is_some() {
                    Naming::Header
                } else {
                    Naming::Position
                };
            }
            let columns = join_columns(&layout, &mut names);
            check_columns(names.len())?;
            for cells in std::mem::take(&mut layout.sample) {
                if cells.len() >= columns.len()
                    && (parts.is_empty() || outline.sample.len() * names.len() < SAMPLE_MAX_CELLS)
                {
                    let mut row = vec![String::new(); names.len()];
                    columns
                        .iter()
                        .zip(cells)
                        .for_each(|(&column, cell)| row[column] = cell);
                    outline.sample.push(row);
                }
            }
            outline.notes.append(&mut layout.notes);
            parts.push_back(Part {
                layout,
                entry,
                columns,
                is_started: false,
            });
        }
        outline.names = names.into_iter().map(|(name, _)| name).collect();
        Ok((Self { file, parts }, outline))
    }

    pub fn unread_bytes(&self) -> u64 {
        self.parts
            .iter()
            .map(|part| part.layout.data.end - part.layout.data.start)
            .sum()
    }

    pub fn read_wave(&mut self, plan: &Plan, places: &mut Places) -> Result<Vec<Result<Rows>>> {
        while self
            .parts
            .front()
            .is_some_and(|part| part.layout.data.is_empty())
        {
            self.parts.pop_front();
        }
        let Some(part) = self.parts.front_mut() else {
            return Ok(Vec::new());
        };
        if !std::mem::replace(&mut part.is_started, true) {
            places.begin(part.entry.as_deref());
            places.rows_read += part.layout.rows_above_data;
        }
        let layout = &part.layout;
        // A row of a few bytes still fills a whole row of the matrix.
        let shortest_row = if layout.origin == Origin::Sheet {
            2
        } else {
            layout.width
        };
        let size = (BLOCK_CELLS * shortest_row / plan.slots.len().max(1)).clamp(64, BLOCK_BYTES);
        let parser = Parser::new(part, plan);
        let mut unread = layout.data.clone();
        // Each thread reads a block just before parsing it, while it is still in its cache.
        let mut has_failed = false;
        let blocks = std::iter::from_fn(|| {
            let block = (!has_failed && !unread.is_empty())
                .then(|| take_block(&self.file, &mut unread, layout.delimiter, size))?;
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
        part.layout.data = unread;
        Ok(wave.into_iter().map(|(_, rows)| rows).collect())
    }
}

/// The place of each of a file's columns among `names`, to which new ones are added. The second
/// column of one name joins the second of that name in earlier files.
fn join_columns(layout: &Layout, names: &mut IndexSet<(String, usize)>) -> Vec<usize> {
    let mut repeats = HashMap::new();
    let join = |column| {
        let name = layout
            .header
            .as_ref()
            .map_or_else(|| layout.title(column), |header| header[column].clone());
        let repeat = repeats.entry(name.clone()).or_insert(0);
        *repeat += 1;
        names.insert_full((name, *repeat)).0
    };
    (0..layout.width).map(join).collect()
}

/// Reads blocks of one file by a plan.
struct Parser<'a> {
    layout: &'a Layout,
    plan: &'a Plan,
    /// The slot of each of this file's columns.
    slots: Vec<Slot>,
    /// Slots for text that only the zip's other files fill.
    absent: Vec<Slot>,
    /// The image column, and the folder inside the zip that its paths start from.
    images: Option<(usize, &'a str)>,
}

impl<'a> Parser<'a> {
    fn new(part: &'a Part, plan: &'a Plan) -> Self {
        let mut absent = plan.slots.clone();
        let slots: Vec<Slot> = part
            .columns
            .iter()
            .map(|&column| std::mem::replace(&mut absent[column], Slot::Skip))
            .collect();
        absent.retain(|slot| matches!(slot, Slot::Id | Slot::Words(_)));
        let folder = part
            .entry
            .as_deref()
            .and_then(|entry| Some(&entry[..=entry.rfind('/')?]));
        let image_column = part
            .layout
            .header
            .iter()
            .flatten()
            .position(|name| name_key(name) == IMAGE_COLUMN);
        Self {
            layout: &part.layout,
            plan,
            slots,
            absent,
            images: image_column.zip(folder),
        }
    }

    fn parse(&self, block: Vec<u8>) -> Result<Rows> {
        let mut rows = Rows::new(self.plan);
        let mut records = Records::new(block, self.layout.delimiter);
        while records.advance()? {
            rows.span = records.row();
            self.check_width(records.cells())
                .and_then(|()| self.parse_row(records.cells(), &mut rows))
                .map_err(|fault| fault.in_row(records.row()))?;
        }
        rows.span = records.row();
        Ok(rows)
    }

    fn parse_row(&self, cells: &ByteRecord, rows: &mut Rows) -> Result<()> {
        let start = rows.add_row(f32::NAN);
        let (mut cells, notation) = (cells.iter(), self.layout.notation);
        for (column, &slot) in self.slots.iter().enumerate() {
            let cell = cells.next().unwrap_or_default();
            let in_column = |fault: Fault| fault.in_column(&self.layout.title(column));
            match slot {
                Slot::Number(index) => {
                    rows.numbers[start + index] = notation.value(cell).map_err(in_column)?;
                }
                _ => self.push_text(column, cell, rows).map_err(in_column)?,
            }
        }
        self.absent
            .iter()
            .try_for_each(|&slot| rows.push_text(slot, b""))
    }

    fn push_text(&self, column: usize, cell: &[u8], rows: &mut Rows) -> Result<()> {
        let slot = self.slots[column];
        match self.images {
            Some((images, folder)) if images == column && !cell.is_empty() => {
                rows.push_text(slot, &[folder.as_bytes(), cell.trim_ascii()].concat())
            }
            _ => rows.push_text(slot, cell),
        }
    }

    /// Blank cells may follow the last column, and a sheet's rows may stop short.
    fn check_width(&self, cells: &ByteRecord) -> Result<()> {
        let (found, expected) = (cells.len(), self.slots.len());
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
