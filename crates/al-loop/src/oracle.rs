//! Who gives the labels.

use crate::{ClassId, Error, Result, RowId};

/// A source of labels: a column of known classes, or a person. Closures are oracles too.
pub trait Oracle {
    /// The answer for one row of the pool.
    fn answer(&mut self, row: RowId) -> Result<Answer>;
}

/// What an [`Oracle`] says about a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The row has this class.
    Class(ClassId),
    /// The row cannot be labelled. It costs no budget, and this run does not offer it again.
    Skip,
    /// No more answers will come. Those already given are kept.
    Quit,
}

/// The oracle of a simulation: the true class of every pool row.
#[derive(Clone, Copy, Debug)]
pub struct Truth<'a>(pub &'a [ClassId]);

impl Oracle for Truth<'_> {
    fn answer(&mut self, row: RowId) -> Result<Answer> {
        match self.0.get(row.0) {
            Some(&class) => Ok(Answer::Class(class)),
            None => Err(Error::NoSuchRow {
                row,
                n_rows: self.0.len(),
            }),
        }
    }
}

impl<F: FnMut(RowId) -> Result<Answer>> Oracle for F {
    fn answer(&mut self, row: RowId) -> Result<Answer> {
        self(row)
    }
}
