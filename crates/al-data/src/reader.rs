//! Draws rows from a file by a plan: all of them, or a wave at a time.

use crate::ecotaxa::Merger;
use crate::error::{Fault, Result, counted};
use crate::format::Source;
use crate::limits::check_cells;
use crate::rows::{Plan, Rows};

pub(crate) struct Reader {
    pub plan: Plan,
    /// Present for an EcoTaxa file.
    pub merger: Option<Merger>,
}

impl Reader {
    /// The next rows, or `None` at the end of the file.
    pub fn read_some(&mut self, source: &mut Source) -> Result<Option<Rows>> {
        let mut rows = Rows::new(&self.plan);
        while rows.len == 0 {
            let wave = source.read_wave(&self.plan)?;
            if wave.is_empty() {
                return Ok(None);
            }
            append(wave, &mut self.merger, &mut rows)?;
        }
        Ok(Some(rows))
    }

    /// Every row. `n_rows` is their number, where the format tells it beforehand.
    pub fn read_all(&mut self, source: &mut Source, n_rows: Option<usize>) -> Result<Rows> {
        check_cells(n_rows.unwrap_or(0), self.plan.n_numbers)?;
        let mut rows = Rows::new(&self.plan);
        let mut wave = source.read_wave(&self.plan)?;
        while !wave.is_empty() {
            // Touching the matrix's new pages takes about as long as parsing, so do both at once.
            let (appended, next) = rayon::join(
                || append(wave, &mut self.merger, &mut rows),
                || source.read_wave(&self.plan),
            );
            wave = appended.and(next)?;
        }
        if rows.len == 0 {
            return Err(Fault::no_rows());
        }
        Ok(rows)
    }

    pub fn note(&self) -> Option<String> {
        let n_merged = self
            .merger
            .as_ref()
            .map(|merger| merger.n_merged)
            .filter(|&n| n > 0)?;
        Some(format!(
            "merged {} into the first row of the same object",
            counted(n_merged, "row")
        ))
    }
}

fn append(wave: Vec<Rows>, merger: &mut Option<Merger>, rows: &mut Rows) -> Result<()> {
    for mut block in wave {
        if let Some(merger) = merger {
            merger.merge(&mut block);
        }
        let width = rows.n_numbers + rows.words.len().max(rows.texts.len());
        check_cells(rows.len + block.len, width)?;
        rows.append(block);
    }
    Ok(())
}
