//! A learner's opinion of a set of rows.

use ndarray::{Array2, ArrayView2};

use crate::error::{check_count, check_positive};
use crate::pool::select_rows;
use crate::{ClassId, Result, RowId};

/// Class probabilities, `(rows, classes)`, with the class that each column stands for.
///
/// Any memory order works. Column-major is fastest, since rows are scanned a class at a time.
#[derive(Clone, Copy, Debug)]
pub struct Probabilities<'a> {
    classes: &'a [ClassId],
    values: ArrayView2<'a, f32>,
}

/// A row's most probable class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// The class; the first of equals.
    pub class: ClassId,
    /// Its probability.
    pub confidence: f32,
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

    /// Those of some `rows`.
    pub(crate) fn of_rows(&self, rows: &[RowId]) -> Result<Array2<f32>> {
        select_rows(self.values, rows)
    }

    /// The most probable class of every row, with its probability.
    pub fn best(self) -> impl ExactSizeIterator<Item = Prediction> {
        self.values.into_outer_iter().map(move |row| {
            let column = al_simd::argmax(row.iter().copied());
            Prediction {
                class: self.classes[column],
                confidence: row[column],
            }
        })
    }

    /// The most probable class of every row. Ties go to the first column.
    pub fn predictions(&self) -> Vec<ClassId> {
        self.best().map(|best| best.class).collect()
    }
}
