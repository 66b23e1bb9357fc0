//! Rows that belong together, such as the objects of one sample.

use indexmap::IndexSet;

use crate::rows::retain_rows;

/// A name for each row, with each name stored once.
///
/// ```
/// let samples: al_data::Grouping = ["net 2", "net 1", "net 2"].into_iter().collect();
/// assert_eq!(samples.names, ["net 2", "net 1"]);
/// assert_eq!(samples.of_rows, [0, 1, 0]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grouping {
    /// The groups, in the order of their first rows. Rows that name none share the empty name.
    pub names: Vec<String>,
    /// Each row's index into `names`.
    pub of_rows: Vec<usize>,
}

impl Grouping {
    /// The name of the group that `row` is in.
    pub fn name_of(&self, row: usize) -> &str {
        &self.names[self.of_rows[row]]
    }

    /// Drops rows, and the groups that have none left.
    pub(crate) fn retain(&mut self, keep: &[bool]) {
        retain_rows(&mut self.of_rows, 1, keep);
        *self = (0..self.of_rows.len())
            .map(|row| self.name_of(row))
            .collect();
    }
}

impl<'a> FromIterator<&'a str> for Grouping {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names_of_rows: I) -> Self {
        let mut names = IndexSet::<_, foldhash::fast::RandomState>::default();
        let of_rows = (names_of_rows.into_iter())
            .map(|name| names.insert_full(name).0)
            .collect();
        Self {
            names: names.into_iter().map(String::from).collect(),
            of_rows,
        }
    }
}
