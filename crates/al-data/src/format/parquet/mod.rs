//! Reads Parquet. A list of numbers that is equally long in every row, such as an embedding,
//! becomes a column for each: `embedding_0`.

mod decode;

use std::fs::File;
use std::ops::Range;

use parquet::column::reader::ColumnReader;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;
use rayon::prelude::*;

use self::decode::decode;
use super::values::{FIRST_ROWS, NOTATION, Value, gather, n_first_rows};
use super::{BLOCK_CELLS, Format, Opened};
use crate::error::{Fault, Result, listed};
use crate::limits::check_columns;
use crate::outline::{Naming, Outline};
use crate::rows::{Plan, Rows, Slot};
use crate::text::tidy;

/// The rows of a wave are gathered in this many blocks.
const N_BLOCKS: usize = 4;

pub(super) struct Parquet {
    file: SerializedFileReader<File>,
    leaves: Vec<Leaf>,
    names: Vec<String>,
    next_group: usize,
    /// A reader for each leaf of the row group that is under way, and that group's unread rows.
    group: (Vec<ColumnReader>, usize),
    n_unread: u64,
}

/// One column of the file, which holds a value or a list in each row.
struct Leaf {
    index: usize,
    descriptor: ColumnDescPtr,
    /// The table's columns that it fills.
    columns: Range<usize>,
}

impl Parquet {
    pub fn open(file: File) -> Result<Opened> {
        let file = SerializedFileReader::new(file).map_err(damaged)?;
        let metadata = file.metadata().file_metadata();
        let mut table = Self {
            leaves: Vec::new(),
            names: Vec::new(),
            next_group: 0,
            group: (Vec::new(), 0),
            n_unread: metadata.num_rows().try_into().map_err(damaged)?,
            file,
        };
        let passed_over = table.find_leaves()?;
        let mut outline = Outline::new(Naming::Header, table.names.clone());
        outline.notation = NOTATION;
        outline.first_rows = table.first_rows()?;
        if !passed_over.is_empty() {
            let names = listed(passed_over.iter().map(String::as_str));
            (outline.notes).push(format!("passed over bytes and uneven lists in {names}"));
        }
        Ok((Box::new(table), outline))
    }

    /// Settles the columns by the first rows, and gives the names of the leaves that make none.
    fn find_leaves(&mut self) -> Result<Vec<String>> {
        let mut groups = self.file.metadata().row_groups().iter();
        let first = groups.position(|group| group.num_rows() > 0);
        let group = self.file.get_row_group(first.ok_or_else(Fault::no_rows)?);
        let group = group.map_err(damaged)?;
        let schema = self.file.metadata().file_metadata().schema_descr();
        let mut passed_over = Vec::new();
        for (index, descriptor) in schema.columns().iter().enumerate() {
            let parts = descriptor.path().parts();
            let is_list = descriptor.max_rep_level() > 0;
            // A list's own levels are called `list` and `element`, which would tell a user nothing.
            let n_telling = parts
                .len()
                .saturating_sub(if is_list { 2 } else { 0 })
                .max(1);
            let name = tidy(&parts[..n_telling].join("_"));
            let mut reader = group.get_column_reader(index).map_err(damaged)?;
            let width = decode(&mut reader, descriptor, FIRST_ROWS.start)?.and_then(|first| {
                let mut lengths = first.lengths.into_iter().filter(|&length| length > 0);
                let width = lengths.next().or((!is_list).then_some(1))?;
                lengths.all(|length| length == width).then_some(width)
            });
            let Some(width) = width else {
                passed_over.push(name);
                continue;
            };
            let start = self.names.len();
            check_columns(start + width)?;
            match is_list {
                true => self
                    .names
                    .extend((0..width).map(|at| format!("{name}_{at}"))),
                // pandas keeps an index that has no name under this one.
                false if name.starts_with("__index_level_") => self.names.push(String::new()),
                false => self.names.push(name),
            }
            self.leaves.push(Leaf {
                index,
                descriptor: descriptor.clone(),
                columns: start..start + width,
            });
        }
        match self.names.is_empty() {
            true => Err(Fault::new("it has no column of numbers or text")),
            false => Ok(passed_over),
        }
    }

    /// Reads the first rows as text, and then starts again.
    fn first_rows(&mut self) -> Result<Vec<Vec<String>>> {
        let mut plan = Plan::new(self.names.len());
        (0..self.names.len()).for_each(|column| _ = plan.keep_text(column));
        let wanted = n_first_rows(self.names.len());
        let (n_unread, mut first_rows) = (self.n_unread, Vec::new());
        for rows in self.read_rows(&plan, wanted)? {
            let rows = rows?;
            let row = |row| rows.texts.iter().map(|it| it.get(row).to_owned()).collect();
            first_rows.extend((0..rows.len).map(row));
        }
        (self.next_group, self.group.1, self.n_unread) = (0, 0, n_unread);
        Ok(first_rows)
    }

    /// Up to `most` further rows, in blocks.
    fn read_rows(&mut self, plan: &Plan, most: usize) -> Result<Vec<Result<Rows>>> {
        while self.group.1 == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(Vec::new());
            }
            let group = self.file.get_row_group(self.next_group).map_err(damaged)?;
            let readers = self
                .leaves
                .iter()
                .map(|leaf| group.get_column_reader(leaf.index));
            self.group = (
                readers.collect::<Result<_, _>>().map_err(damaged)?,
                group.metadata().num_rows().try_into().map_err(damaged)?,
            );
            self.next_group += 1;
        }
        let len = most.min(self.group.1);
        self.group.1 -= len;
        self.n_unread = self.n_unread.saturating_sub(len as u64);

        let is_read = |at: usize| plan.slots[at] != Slot::Skip || plan.text_slots[at].is_some();
        let mut values = Vec::new();
        for (leaf, reader) in self.leaves.iter().zip(&mut self.group.0) {
            values.push(match leaf.columns.clone().any(is_read) {
                true => leaf
                    .read(reader, len)
                    .map_err(|it| it.in_column(leaf.descriptor.path().parts()[0].as_str()))?,
                false => Vec::new(),
            });
        }
        // For each column: its values from the first row's on, and the step from row to row.
        let columns: Vec<_> = (self.leaves.iter().zip(&values))
            .flat_map(|(leaf, values)| {
                let width = leaf.columns.len();
                (0..width).map(move |at| (values.get(at..).unwrap_or_default(), width))
            })
            .collect();
        let (block_rows, names) = (len.div_ceil(N_BLOCKS), &self.names);
        let block = |first: usize| {
            gather(plan, names, block_rows.min(len - first), |row, column| {
                let (values, step) = columns[column];
                values[(first + row) * step].clone()
            })
        };
        Ok((0..len)
            .into_par_iter()
            .step_by(block_rows)
            .map(block)
            .collect())
    }
}

impl Format for Parquet {
    fn read_wave(&mut self, plan: &Plan) -> Result<Vec<Result<Rows>>> {
        self.read_rows(plan, (BLOCK_CELLS / self.names.len()).max(FIRST_ROWS.start))
    }

    fn unread(&self) -> u64 {
        self.n_unread
    }
}

impl Leaf {
    /// The values (`len`, columns) of the next rows. A list that is absent is missing throughout.
    fn read(&self, reader: &mut ColumnReader, len: usize) -> Result<Vec<Value>> {
        let width = self.columns.len();
        let decoded = decode(reader, &self.descriptor, len)?;
        let decoded =
            decoded.ok_or_else(|| Fault::new("it begins as text, but has other bytes"))?;
        if decoded.lengths.len() != len {
            return Err(damaged("a column is too short"));
        }
        if decoded.lengths.iter().all(|&length| length == width) {
            return Ok(decoded.values);
        }
        let (mut given, mut values) = (decoded.values.into_iter(), Vec::new());
        for (row, length) in (1..).zip(decoded.lengths) {
            if length != 0 && length != width {
                let problem =
                    format!("the list has {length} values, but earlier ones have {width}");
                return Err(Fault::new(problem).in_row(row));
            }
            values.extend(given.by_ref().take(length));
            values.resize(row * width, Value::Missing);
        }
        Ok(values)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::damaged("Parquet", cause)
}
