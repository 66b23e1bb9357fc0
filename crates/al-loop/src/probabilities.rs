//! A learner's opinion of a set of rows.

use ndarray::{ArrayView2, Zip};

use crate::error::{check_count, check_positive};
use crate::{ClassId, Result};

/// Class probabilities, `(rows, classes)`, with the class that each column stands for.
///
/// Any memory order works. Column-major is fastest, since rows are scanned a class at a time.
#[derive(Clone, Copy, Debug)]
pub struct Probabilities<'a> {
    classes: &'a [ClassId],
    values: ArrayView2<'a, f32>,
}

impl<'a> Probabilities<'a> {
    /// Pairs `values` with `classes`, which names each of its columns.
    pub fn new(classes: &'a [ClassId], values: ArrayView2<'a, f32>) -> Result<Self> {
        check_positive("number of classes", classes.len())?;
        check_count("columns of probabilities", values.ncols(), classes.len())?;
        Ok(Self { classes, values })
    }

    /// The class of each column.
    pub fn classes(&self) -> &'a [ClassId] {
        self.classes
    }

    /// The probabilities: `(rows, classes)`.
    pub fn values(&self) -> ArrayView2<'a, f32> {
        self.values
    }

    /// The most probable class of every row. Ties go to the first column.
    pub fn predictions(&self) -> Vec<ClassId> {
        let mut best = vec![f32::NEG_INFINITY; self.values.nrows()];
        let mut winners = vec![0; best.len()];
        for (column, values) in (0_u32..).zip(self.values.columns()) {
            Zip::from(&mut best)
                .and(&mut winners)
                .and(values)
                .for_each(|best, winner, &value| {
                    *winner = if value > *best { column } else { *winner };
                    *best = best.max(value);
                });
        }
        winners
            .iter()
            .map(|&column| self.classes[column as usize])
            .collect()
    }
}
