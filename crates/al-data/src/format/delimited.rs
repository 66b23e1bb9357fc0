//! Reads delimited text, a block to a thread. A zip's files are read as one table.

use std::collections::VecDeque;
use std::fs::File;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::digits::NumberScanner;
use super::layout::{Layout, Origin};
use super::records::{Cursor, take_block};
use super::unpack::Piece;
use super::{BLOCK_BYTES, BLOCK_CELLS, BLOCKS_PER_WAVE, Hints, Naming, Outline, Places};
use crate::columns::name_key;
use crate::ecotaxa::IMAGE_COLUMN;
use crate::error::{Fault, Result, counted};
use crate::limits::check_columns;
use crate::number::trim;
use crate::rows::{Plan, Rows, Slot, utf8};

/// Rows of a zip's later files are added to the sample up to this many cells.
const SAMPLE_MAX_CELLS: usize = 500_000;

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
            let header = layout.header.clone().unwrap_or_else(|| {
                (1..=layout.width)
                    .map(|number| number.to_string())
                    .collect()
            });
            // The second column of one name joins the second of that name in earlier files.
            let mut repeats = std::collections::HashMap::new();
            let columns: Vec<usize> = (header.into_iter())
                .map(|name| {
                    let repeat = *repeats
                        .entry(name.clone())
                        .and_modify(|count| *count += 1)
                        .or_insert(0_usize);
                    names.insert_full((name, repeat)).0
                })
                .collect();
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
            (order, block.and_then(|block| parser.parse(&block)))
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

struct Parser<'a> {
    layout: &'a Layout,
    plan: &'a Plan,
    /// The slot of each of this file's columns.
    slots: Vec<Slot>,
    /// For each column of numbers, its place in a row of the matrix.
    targets: Vec<usize>,
    /// For each column, the first at or after it that is not read as numbers.
    run_ends: Vec<usize>,
    scanner: NumberScanner,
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
        let (mut targets, mut run_ends) = (vec![0; slots.len()], vec![0; slots.len()]);
        let mut run_end = slots.len();
        for (column, slot) in slots.iter().enumerate().rev() {
            match *slot {
                Slot::Number(index) => targets[column] = index,
                _ => run_end = column,
            }
            run_ends[column] = run_end;
        }
        let mark = if part.layout.notation.reads_plain_numbers() {
            b'.'
        } else {
            b','
        };
        let scanner = NumberScanner::new(al_simd::level(), part.layout.delimiter, mark);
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
            targets,
            run_ends,
            scanner,
            absent,
            images: image_column.zip(folder),
        }
    }

    fn parse(&self, block: &[u8]) -> Result<Rows> {
        let mut rows = Rows::new(self.plan);
        let n_lines = memchr::memchr_iter(b'\n', block).count();
        rows.numbers
            .reserve(n_lines.min(block.len() / self.slots.len().max(1)) * rows.n_numbers);
        let mut cursor = Cursor::new(block, self.layout.delimiter);
        while cursor.start_row() {
            rows.span += 1;
            if cursor.has_cell() {
                let start = cursor.clone();
                // A cell in the wrong column is a symptom; the row's width is the cause.
                self.parse_row(&mut cursor, &mut rows)
                    .map_err(|fault| self.ragged(start).unwrap_or(fault).in_row(rows.span))?;
            }
        }
        Ok(rows)
    }

    fn parse_row(&self, cursor: &mut Cursor, rows: &mut Rows) -> Result<()> {
        let start = rows.numbers.len();
        rows.numbers.resize(start + rows.n_numbers, f32::NAN);
        rows.len += 1;
        let mut column = 0;
        while column < self.slots.len() {
            if self.run_ends[column] > column && cursor.has_cell() {
                let targets = &self.targets[column..self.run_ends[column]];
                column += cursor.numbers(self.scanner, targets, &mut rows.numbers[start..]);
            }
            if column < self.slots.len() {
                self.parse_cell(column, cursor, rows)
                    .map_err(|fault| self.in_column(fault, column))?;
                column += 1;
            }
        }
        if cursor
            .cells()
            .any(|cell| !cell.is_ok_and(|cell| is_blank(&cell)))
        {
            return Err(Fault::new("the row has too many cells"));
        }
        self.absent
            .iter()
            .try_for_each(|&slot| rows.push_text(slot, b""))
    }

    fn parse_cell(&self, column: usize, cursor: &mut Cursor, rows: &mut Rows) -> Result<()> {
        let cell = match (cursor.has_cell(), self.layout.origin) {
            (true, _) => cursor.cell()?,
            (false, Origin::Sheet) => b"".into(),
            (false, Origin::File) => return Err(Fault::new("the row has too few cells")),
        };
        match (self.slots[column], self.images) {
            (Slot::Number(index), _) => {
                rows.numbers[(rows.len - 1) * rows.n_numbers + index] =
                    self.layout.notation.value(utf8(&cell)?)?;
                Ok(())
            }
            (slot, Some((images, folder))) if images == column && !cell.is_empty() => {
                rows.push_text(slot, &[folder.as_bytes(), cell.trim_ascii()].concat())
            }
            (slot, _) => rows.push_text(slot, &cell),
        }
    }

    fn in_column(&self, fault: Fault, column: usize) -> Fault {
        match self.layout.header.as_ref().map(|names| &names[column]) {
            Some(name) if !name.is_empty() => fault.in_column(name),
            _ => fault.in_column(&(column + 1).to_string()),
        }
    }

    fn ragged(&self, mut row: Cursor) -> Option<Fault> {
        let (expected, mut found, mut overflows) = (self.slots.len(), 0, false);
        for cell in row.cells() {
            found += 1;
            overflows |= !is_blank(&cell.ok()?) && found > expected;
        }
        let advice = match self.layout.origin {
            Origin::File if overflows => "put quotes around a cell that holds the separator",
            Origin::File if found < expected => "complete the row or remove it",
            Origin::Sheet if overflows => "clear the cells beside the table",
            _ => return None,
        };
        Some(Fault::new(format!(
            "the row has {}, but the table has {}; {advice}",
            counted(found, "cell"),
            counted(expected, "column")
        )))
    }
}

fn is_blank(cell: &[u8]) -> bool {
    utf8(cell).is_ok_and(|text| trim(text).is_empty())
}
