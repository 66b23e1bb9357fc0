//! FlowCam's `.lst`: a version, the number of fields, a line `name|type` for each, and the rows.

use std::fs::File;
use std::ops::Range;

use super::Opened;
use super::blocks::lines;
use super::delimited::Delimited;
use super::layout::{Layout, Origin};
use crate::error::{Fault, Result};
use crate::text::{tidy, utf8};

/// The number of fields, if the file that begins with `start` is such a list.
pub(super) fn n_fields(start: &[u8]) -> Option<usize> {
    let count = lines(start).nth(1)?.strip_prefix(b"num-fields|")?;
    str::from_utf8(count).ok()?.trim().parse().ok()
}

pub(super) fn open(
    file: File,
    mut range: Range<u64>,
    start: &[u8],
    n_fields: usize,
) -> Result<Opened> {
    let heading = Vec::from_iter(lines(start).take(n_fields.saturating_add(2)));
    if heading.len() - 2 < n_fields || n_fields == 0 {
        return Err(Fault::damaged("FlowCam list", "it ends among its fields"));
    }
    let name = |line: &&[u8]| Ok(tidy(utf8(line)?.split('|').next().unwrap_or_default()));
    let names = heading[2..].iter().map(name).collect::<Result<_>>()?;
    range.start += heading.iter().map(|line| line.len() as u64).sum::<u64>();
    let layout = Layout::of_rows(&file, range, b'|', Origin::File, names);
    let mut layout = layout.map_err(|fault| fault.after_rows(heading.len()))?;
    layout.rows_above_data = heading.len();
    Ok(Delimited::open(file, layout))
}
