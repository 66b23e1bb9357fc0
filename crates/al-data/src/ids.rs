//! The rows' ids, without an allocation for each.

use std::borrow::Cow;
use std::ops::Range;

use crate::Cells;

/// One id for each row: the id column's text, or the row's number from 1.
#[derive(Clone, Debug)]
pub struct Ids(Form);

#[derive(Clone, Debug)]
enum Form {
    /// Row numbers, for as long as they are consecutive.
    Numbers(Range<usize>),
    Texts(Cells),
}

impl Ids {
    /// Ids that are the `numbers`, in order.
    pub fn numbered(numbers: Range<usize>) -> Self {
        Self(Form::Numbers(numbers))
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Numbers(numbers) => numbers.len(),
            Form::Texts(texts) => texts.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The id of `row`, counted from 0.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn get(&self, row: usize) -> Cow<'_, str> {
        match &self.0 {
            Form::Numbers(numbers) => {
                let number = numbers.clone().nth(row).expect("there is such a row");
                number.to_string().into()
            }
            Form::Texts(texts) => texts.get(row).into(),
        }
    }

    /// The ids in row order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        (0..self.len()).map(|row| self.get(row))
    }

    pub(crate) fn retain(&mut self, keep: &[bool]) {
        *self = self
            .iter()
            .zip(keep)
            .filter_map(|(id, keep)| keep.then_some(id))
            .collect();
    }
}

impl Default for Ids {
    fn default() -> Self {
        Self::numbered(0..0)
    }
}

impl From<Cells> for Ids {
    fn from(texts: Cells) -> Self {
        Self(Form::Texts(texts))
    }
}

impl<S: AsRef<str>> FromIterator<S> for Ids {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        Cells::from_iter(texts).into()
    }
}
