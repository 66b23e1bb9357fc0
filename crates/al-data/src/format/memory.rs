//! Reads a [`Frame`].

use rayon::prelude::*;

use super::values::{NOTATION, Value, gather, n_first_rows};
use super::{BLOCK_CELLS, BLOCKS_PER_WAVE, Format, Opened};
use crate::error::Result;
use crate::frame::LABELS;
use crate::limits::check_columns;
use crate::outline::{Naming, Outline};
use crate::rows::{Plan, Rows};
use crate::text::tidy;
use crate::{Frame, FrameColumn};

pub(super) struct Memory {
    frame: Frame,
    names: Vec<String>,
    next_row: usize,
}

impl Memory {
    /// Any column of `frame` beyond its own `width` holds labels.
    pub fn open(frame: Frame, width: usize) -> Result<Opened> {
        check_columns(width)?;
        let mut outline = match &frame.names {
            Some(names) => Outline::new(Naming::Header, names.iter().map(|it| tidy(it)).collect()),
            None => Outline::numbered(Naming::Position, 1..width + 1),
        };
        let n_rows = frame.matrix.nrows();
        outline.names.resize(frame.width(), LABELS.into());
        outline.n_attached = frame.width() - width;
        (outline.n_rows, outline.notation) = (Some(n_rows), NOTATION);
        outline.keeps_every_row = true;
        let table = Self {
            frame,
            names: outline.names.clone(),
            next_row: 0,
        };
        if table.frame.matrix.ncols() < width {
            let wanted = n_first_rows(width);
            let text = |row, column| table.value(row, column).as_text(&mut String::new()).into();
            let cells = |row| (0..table.names.len()).map(|at| text(row, at)).collect();
            outline.first_rows = (0..n_rows.min(wanted)).map(cells).collect();
        }
        Ok((Box::new(table), outline))
    }

    #[inline(always)]
    fn value(&self, row: usize, column: usize) -> Value {
        let Some(column) = column.checked_sub(self.frame.matrix.ncols()) else {
            return Value::Single(self.frame.matrix[[row, column]]);
        };
        match &self.frame.columns[column] {
            FrameColumn::Numbers(numbers) => Value::Double(numbers[row]),
            FrameColumn::Texts(texts) => Value::Text(texts[row].clone()),
        }
    }
}

impl Format for Memory {
    fn read_wave(&mut self, plan: &Plan) -> Result<Vec<Result<Rows>>> {
        let (start, block_rows) = (self.next_row, BLOCK_CELLS.div_ceil(self.names.len().max(1)));
        let end = (start + BLOCKS_PER_WAVE * block_rows).min(self.frame.matrix.nrows());
        self.next_row = end;
        let block = |first: usize| {
            let len = block_rows.min(end - first);
            gather(plan, &self.names, len, |row, column| {
                self.value(first + row, column)
            })
        };
        let firsts = (start..end).into_par_iter().step_by(block_rows);
        Ok(firsts.map(block).collect())
    }

    fn unread(&self) -> u64 {
        (self.frame.matrix.nrows() - self.next_row) as u64
    }
}
