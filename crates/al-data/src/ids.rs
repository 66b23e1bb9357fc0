//! The rows' ids, without an allocation for each.

use std::borrow::Cow;
use std::ops::Range;

/// One id for each row: the id column's text, or the row's number from 1.
#[derive(Clone, Debug, Default)]
pub struct Ids {
    /// Row numbers, kept as a range for as long as they are consecutive.
    numbers: Range<usize>,
    text: String,
    ends: Vec<usize>,
}

impl Ids {
    pub(crate) fn numbered(numbers: Range<usize>) -> Self {
        Self {
            numbers,
            ..Self::default()
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.numbers.len() + self.ends.len()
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
        if row < self.numbers.len() {
            return (self.numbers.start + row).to_string().into();
        }
        let start = row.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        self.text[start..self.ends[row]].into()
    }

    /// The ids in row order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Adds to ids that are text.
    pub(crate) fn push(&mut self, id: &str) {
        self.text.push_str(id);
        self.ends.push(self.text.len());
    }

    /// Adds to ids that are text.
    pub(crate) fn append(&mut self, other: &Self) {
        self.ends
            .extend(other.ends.iter().map(|end| end + self.text.len()));
        self.text.push_str(&other.text);
    }

    pub(crate) fn retain(&mut self, keep: &[bool]) {
        *self = self
            .iter()
            .zip(keep)
            .filter_map(|(id, keep)| keep.then_some(id))
            .collect();
    }
}

impl<S: AsRef<str>> FromIterator<S> for Ids {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut ids = Self::default();
        texts.into_iter().for_each(|text| ids.push(text.as_ref()));
        ids
    }
}
