//! Rewrites JSON Lines as CSV, so that its cells follow one set of rules.
//!
//! Each line is an object. A list, such as an embedding, or an inner object becomes a column for
//! each of its parts: `embedding_0`, `size_width`.

use std::fs::File;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde_json::value::RawValue;

use super::blocks::{lines, take_block};
use super::delimited::Delimited;
use super::layout::{Layout, Origin};
use super::unpack::Spool;
use super::{BLOCK_BYTES, BLOCKS_PER_WAVE, Opened};
use crate::error::{Fault, Result};
use crate::limits::check_columns;
use crate::text::{tidy, utf8};

/// Deeper values are kept as their JSON text.
const MAX_DEPTH: usize = 4;

type Object<'a> = IndexMap<String, &'a RawValue>;

pub(super) fn recognises(start: &[u8]) -> bool {
    let rest = start.trim_ascii_start().strip_prefix(b"{");
    rest.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

pub(super) fn open(file: File, mut range: Range<u64>) -> Result<Opened> {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Spool::new()?);
    let (mut names, mut n_rows) = (
        IndexSet::<String, foldhash::fast::RandomState>::default(),
        0,
    );
    while !range.is_empty() {
        let block = take_block(&file, &mut range, None, BLOCK_BYTES * BLOCKS_PER_WAVE / 4);
        let block = block.map_err(|fault| fault.after_rows(n_rows))?;
        let rows: Vec<_> = Vec::from_iter(lines(&block))
            .into_par_iter()
            .map(cells)
            .collect();
        for cells in rows {
            n_rows += 1;
            let mut row = vec![String::new(); names.len().max(1)];
            for (name, cell) in cells.map_err(|fault| fault.in_row(n_rows))? {
                let (column, _) = names.insert_full(name);
                row.resize(row.len().max(names.len()), String::new());
                row[column] = cell;
            }
            check_columns(names.len()).map_err(|fault| fault.in_row(n_rows))?;
            writer.write_record(row).map_err(std::io::Error::from)?;
        }
    }
    let csv = (writer
        .into_inner()
        .map_err(csv::IntoInnerError::into_error)?)
    .finish()?;
    let names = names.iter().map(|name| tidy(name)).collect();
    let layout = Layout::of_rows(&csv, 0..csv.metadata()?.len(), b',', Origin::Sheet, names)?;
    Ok(Delimited::open(csv, layout))
}

/// The name and the text of each value in a line.
fn cells(line: &[u8]) -> Result<Vec<(String, String)>> {
    let (line, mut cells) = (utf8(line)?.trim(), Vec::new());
    if line.is_empty() {
        return Ok(cells);
    }
    // Python's `json` writes a missing number as a bare `NaN`, which JSON lacks.
    let line = match line.contains("NaN") {
        true => &nan_as_null(line),
        false => line,
    };
    let flattened = serde_json::from_str(line).and_then(|object: Object| {
        (object.into_iter()).try_for_each(|(name, value)| flatten(name, value, 0, &mut cells))
    });
    flattened.map(|()| cells).map_err(|cause| {
        Fault::new(format!(
            "JSON Lines needs one whole JSON object on each line ({cause})"
        ))
    })
}

fn nan_as_null(line: &str) -> String {
    let mut is_quoted = false;
    let mend = |part: &str| {
        let was_quoted = is_quoted;
        let n_backslashes = part
            .bytes()
            .rev()
            .skip(1)
            .take_while(|&byte| byte == b'\\')
            .count();
        is_quoted ^= n_backslashes % 2 == 0;
        if was_quoted {
            part.to_owned()
        } else {
            part.replace("NaN", "null")
        }
    };
    line.split_inclusive('"').map(mend).collect()
}

fn flatten(
    name: String,
    value: &RawValue,
    depth: usize,
    cells: &mut Vec<(String, String)>,
) -> serde_json::Result<()> {
    let text = value.get();
    let mut inner = |part: &dyn std::fmt::Display, value| {
        flatten(format!("{name}_{part}"), value, depth + 1, cells)
    };
    match text.as_bytes()[0] {
        b'[' if depth < MAX_DEPTH => (serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter())
            .enumerate()
            .try_for_each(|(index, value)| inner(&index, value))?,
        b'{' if depth < MAX_DEPTH => (serde_json::from_str::<Object>(text)?.into_iter())
            .try_for_each(|(key, value)| inner(&key, value))?,
        b'"' => cells.push((name, serde_json::from_str(text)?)),
        b'n' => cells.push((name, String::new())),
        _ => cells.push((name, text.to_owned())),
    }
    Ok(())
}
